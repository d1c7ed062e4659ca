"""Whatever a user does to run and sweep folders, finished or killed, no later command loses it."""

import random
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

import gazeslam
from gazeslam.base.destinations import is_bookkeeping

STEPS = 24
# Most are names that a command will want for itself.
NAMES = [
    *("notes.txt", "report.html", "metrics.json", "estimate.tum", "scenario.toml", "sightings.csv"),
    *("results.csv", "comparisons.csv", "summary.tex", "inputs.json", "000001.png", "head.csv", "bag.mcap"),
    *("scenario-edited.toml", "results-kept.csv", "earlier", "unfinished-run"),
]


class Killed(BaseException):
    pass


class Workspace:
    """A folder in which a user and gazeslam take turns."""

    def __init__(self, root, kind, seed, quick):
        self.root, self.kind, self.quick = root, kind, quick
        self.random = random.Random(seed)
        self.users_contents = set()
        self.counts = Counter()

    def files(self):
        return sorted(path for path in self.root.rglob("*") if path.is_file() and not is_bookkeeping(path))

    def meddle(self):
        files = self.files()
        if not files:
            return
        # Folders are drawn first, or the many files of runs and images would hide the few tables.
        folder = self.random.choice(sorted({path.parent for path in files}) + [self.root / "out"] * 2)
        action = self.random.choice(["edit", "edit", "add", "remove"])
        present = [path for path in files if path.parent == folder]
        path = (
            self.random.choice(present) if present and action != "add" else folder / self.random.choice(NAMES)
        )
        if path.is_dir():
            return
        content = path.read_bytes() if path.exists() else b""
        self.users_contents.discard(content)
        if action == "remove":
            path.unlink(missing_ok=True)
        else:
            content += f"\n# mine {self.random.random()}\n".encode()
            path.write_bytes(content)
            self.users_contents.add(content)

    def command(self, overwrite):
        options = {"settings": self.quick, "out": self.root / "out", "overwrite": overwrite}
        if self.kind == "run":
            extras = {name: self.random.random() < 0.5 for name in ("record", "bag", "sightings")}
            gazeslam.run("room", frames=self.random.randint(1, 3), **extras, **options)
        else:
            vary = {"slam.loop_closure": [True, False]} if self.random.random() < 0.2 else {}
            gazeslam.sweep("room", range(self.random.randint(1, 2)), vary=vary, frames=1, jobs=0, **options)

    def killed_command(self, overwrite):
        """The folder is put back as it was just before one of the command's changes to it."""
        changes_left, snapshot = self.random.randrange(40), self.root.with_name("snapshot")

        def counted(change):
            def change_or_die(path, *arguments, **options):
                nonlocal changes_left
                changes_left -= path.is_relative_to(self.root)
                if changes_left == 0 and not snapshot.exists():
                    shutil.copytree(self.root, snapshot)
                    raise Killed
                return change(path, *arguments, **options)

            return change_or_die

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            for name in ("replace", "rename", "unlink"):
                patch.setattr(Path, name, counted(getattr(Path, name)))
            self.command(overwrite)
        if snapshot.exists():
            shutil.rmtree(self.root)
            snapshot.rename(self.root)
            self.counts["killed"] += 1

    def give_way(self, refusal):
        """The user moves the file that is in the way, as the message asks."""
        path = Path(str(refusal).partition(" is not ")[0].partition(": ")[0])
        if path.exists():
            path.rename(self.root / f"moved{self.random.random()}")
        self.counts["refused"] += 1


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_no_command_loses_a_users_file_or_an_earlier_result(kind, seed, tmp_path, quick, blank_sweep_reports):
    space = Workspace(tmp_path / "space", kind, seed, quick)
    space.root.mkdir()
    for _ in range(STEPS):
        overwrite = space.random.random() < (0.85 if kind == "run" else 0.4)
        results = {path.read_bytes() for path in space.files() if path.name == "metrics.json"}
        try:
            (space.killed_command if space.random.random() < 0.4 else space.command)(overwrite)
            space.counts["done"] += 1
        except gazeslam.InputError as refusal:
            space.give_way(refusal)
        contents = {path.read_bytes() for path in space.files()}
        assert space.users_contents <= contents
        assert overwrite or results <= contents
        for _ in range(space.random.randint(0, 3)):
            space.meddle()
    assert (
        space.counts["killed"] >= 2 and space.counts["done"] >= STEPS // 3 and len(space.users_contents) >= 5
    )
