"""Where a run writes, and how it takes the place of an earlier one."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from gazeslam.base.destinations import (
    choose_folder,
    is_bookkeeping,
    is_input,
    keep_ledger,
    read_ledger,
    refuse_input,
    require_replaceable,
)
from gazeslam.base.files import writing
from gazeslam.base.ledger import SCRATCH_MARK, Ledger, remove_empty_folders, set_aside

RECORDING, BAG = "recording", "bag"
_STAGE = "unfinished-run"
_RESERVE = f".reserve{SCRATCH_MARK}"


class RunFolder:
    """In a folder that is in use, a run writes into a subfolder, which `commit` moves up at its end."""

    def __init__(
        self,
        out: Path | None,
        default: Path,
        overwrite: bool,
        planned: Collection[str],
        outdated: Collection[str],
    ) -> None:
        """Refuses now what stands in the run's way.

        `planned` names the files and subfolders that the run may write, and `outdated` those of an earlier
        run that go when this one ends well.
        """
        self.destination = choose_folder(out, default, overwrite, _holds_no_results)
        self.path = self.destination
        self._outdated = outdated
        self._destination_ledger = keep_ledger(self.destination)
        self._own_ledger: Ledger | None = None
        earlier = self._outdated_files(self._destination_ledger)
        for path in filter(is_input, earlier):
            refuse_input(path)
        earlier_names = {path.relative_to(self.destination).parts[0] for path in earlier}
        for name in planned:
            if name not in earlier_names and not _is_empty_folder(self.destination / name):
                require_replaceable(self.destination / name)

    def open(self) -> None:
        with writing(self.destination):
            if _holds_no_results(self.destination):
                _remove_run(self._destination_ledger, self._destination_ledger.files())
            else:
                names = (_STAGE if number == 1 else f"{_STAGE}-{number}" for number in count(1))
                places = (self.destination / name for name in names)
                self.path = next(place for place in places if not os.path.lexists(place))
        self._own_ledger = keep_ledger(self.path)

    def reserve(self, size_bytes: int) -> None:
        """Hold room on the disk, so that images cannot crowd out the results; half of it, if it is short."""
        path = self.path / _RESERVE
        with suppress(OSError):
            held_bytes = path.stat().st_size if path.exists() else 0
            try:
                with path.open("ab") as file:
                    file.write(os.urandom(max(size_bytes - held_bytes, 0)))  # zeros might be compressed away
            except OSError:
                os.truncate(path, (held_bytes + path.stat().st_size) // 2)

    def release_reserve(self) -> None:
        (self.path / _RESERVE).unlink(missing_ok=True)

    def commit(self) -> None:
        """`metrics.json` goes first and comes last, so that it never vouches for a mixture of two runs."""
        if self._own_ledger is None or self.path == self.destination:
            return
        with writing(self.destination):
            _remove_run(self._destination_ledger, self._outdated_files(self._destination_ledger))
            for path in sorted(self._own_ledger.files(), key=lambda path: path.name == "metrics.json"):
                self._destination_ledger.take_over(self._own_ledger, path)
            for stage in list(self.destination.iterdir()):
                if re.fullmatch(rf"{_STAGE}(-\d+)?", stage.name) and stage.is_dir():
                    self._remove_if_superseded(stage)
        self.path = self.destination

    def discard(self) -> None:
        """For a run that failed before its first estimate."""
        if self._own_ledger:
            _remove_run(self._own_ledger, self._own_ledger.files())
        if self.path != self.destination:
            remove_empty_folders([self.path])

    def _outdated_files(self, ledger: Ledger) -> list[Path]:
        return [path for path in ledger.files() if path.relative_to(ledger.folder).parts[0] in self._outdated]

    def _remove_if_superseded(self, stage: Path) -> None:
        """An earlier attempt that failed goes with the run that it was to replace, but for its recording."""
        ledger = keep_ledger(stage)
        files = ledger.files()
        if stage.is_symlink() or any(map(is_input, files)) or files != self._outdated_files(ledger):
            return
        _remove_run(ledger, files)
        remove_empty_folders([stage])


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not any(path.iterdir())


def _holds_no_results(folder: Path) -> bool:
    """It is empty, or its run was killed before a frame reached the disk."""
    ledger = read_ledger(folder)
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return all(is_bookkeeping(path) or (_is_preamble(path) and ledger.is_intact(path)) for path in files)


def _is_preamble(path: Path) -> bool:
    """The settings, or a bag that is still empty."""
    return path.name in ("scenario.toml", "recording.toml") or not path.lstat().st_size


def _remove_run(ledger: Ledger, files: list[Path]) -> None:
    """Remove these of a run's files, and what a killed run was in the middle of writing."""
    folder, bag = ledger.folder, ledger.folder / BAG
    if any(path.parent == bag for path in files) and not all(map(ledger.is_intact, bag.glob("*.mcap"))):
        # Two of these in one folder would read as the parts of one bag.
        set_aside(bag, "kept", "was changed or never finished")
    subfolders = [folder / RECORDING / "rgb", folder / RECORDING / "depth", folder / RECORDING, bag]
    for place in (folder, *subfolders):
        for scratch in place.glob(f".*{SCRATCH_MARK}*"):
            scratch.unlink()
    ledger.remove(sorted(files, key=lambda path: path.name != "metrics.json"))
    ledger.tidy()
    remove_empty_folders(subfolders)
