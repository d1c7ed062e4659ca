"""Where a run writes, and how it takes the place of an earlier one."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from gazeslam.base.destinations import choose_folder, contents, is_input, refuse_input, require_replaceable
from gazeslam.base.files import writing
from gazeslam.running.writing.ledger import LEDGER, Written, digest, matching, write_ledger, written_files

_STAGE = "unfinished-run"
_SCRATCH = tuple(f"{place}.*.[0-9]*.partial.*" for place in ("", "recording/", "recording/rgb/", "bag/"))
_RESERVE = ".reserve.0.partial.bin"
_log = logging.getLogger(__name__)


class RunFolder:
    """In a folder that is in use, a run writes into a subfolder, which `commit` moves up at its end."""

    def __init__(self, out: Path | None, default: Path, overwrite: bool, planned: Sequence[str]) -> None:
        """`planned` are patterns of all that the run may write. What stands in its way is refused now."""
        self.destination = self.path = choose_folder(out, default, overwrite, _holds_no_results)
        self._is_open = False
        self._planned = (*planned, *_SCRATCH)
        earlier = written_files(self.destination)
        for name in self._outdated(earlier):
            refuse_input(self.destination / name, lambda path: True)
        for name in {Path(pattern).parts[0] for pattern in planned}:
            if not any(Path(own).parts[0] == name for own in earlier):  # a folder is never shared either
                _refuse_unless_empty(self.destination / name)
        self._require_room(planned, earlier)

    def open(self) -> None:
        with writing(self.destination):
            if _holds_no_results(self.destination):
                _remove_run(self.destination)
            else:
                names = (_STAGE if number == 1 else f"{_STAGE}-{number}" for number in count(1))
                self.path = next(path for name in names if not (path := self.destination / name).exists())
        write_ledger(self.path, dict.fromkeys(self._planned))
        self._is_open = True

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

    def seal(self) -> None:
        """List what was written after all, so that a file that the user adds later is not taken for ours."""
        with writing(self.path):
            files = {name: digest(self.path / name) for name in sorted(matching(self.path, self._planned))}
        write_ledger(self.path, files)

    def commit(self) -> None:
        if self.path == self.destination:
            return
        new, earlier = written_files(self.path), written_files(self.destination)
        self._require_room(new, earlier)
        outdated = self._outdated(earlier)
        # Whenever this is cut short, the ledger knows every file, and no metrics.json vouches for a mixture.
        write_ledger(self.destination, earlier | dict.fromkeys(new))
        with writing(self.destination):
            _remove(self.destination, outdated)
            for name in sorted(new, key=lambda name: name == "metrics.json"):
                (self.destination / name).parent.mkdir(parents=True, exist_ok=True)
                (self.path / name).replace(self.destination / name)
            _remove(self.path, new)
            for stage in list(self.destination.glob(f"{_STAGE}*/")):
                if stage == self.path or self._is_superseded(stage):
                    _remove_run(stage)
                    _prune([stage])
        self.path = self.destination
        write_ledger(
            self.path, {name: known for name, known in earlier.items() if name not in outdated} | new
        )

    def discard(self) -> None:
        """For a run that failed before its first estimate."""
        if self._is_open:
            _remove_run(self.path)
        if self.path != self.destination:
            _prune([self.path])

    def _outdated(self, earlier: Written) -> Written:
        """What would belie the new run. A recording or a bag stays until another takes its place."""
        renewed = {Path(pattern).parts[0] for pattern in self._planned if pattern not in _SCRATCH}
        return {
            name: known
            for name, known in earlier.items()
            if "/" not in name or Path(name).parts[0] in renewed
        }

    def _is_superseded(self, stage: Path) -> bool:
        """An earlier attempt that failed goes with the run that it was to replace, but for its recording."""
        files = written_files(stage)
        is_read = any(is_input(stage / name) for name in files)
        return not (is_read or stage.is_symlink()) and self._outdated(files) == files

    def _require_room(self, patterns: Iterable[str], earlier: Written) -> None:
        for pattern in patterns:
            for path in self.destination.glob(pattern):
                if path.relative_to(self.destination).as_posix() not in earlier:
                    require_replaceable(path, lambda path: False)


def _refuse_unless_empty(path: Path) -> None:
    if not path.is_dir() or path.is_symlink() or any(path.iterdir()):
        require_replaceable(path, lambda path: False)


def _holds_no_results(folder: Path) -> bool:
    """It is empty, or its run was killed before a frame reached the disk."""
    own = written_files(folder)
    own_entries = {LEDGER, *(Path(name).parts[0] for name in own)}
    if any(path.name not in own_entries for path in contents(folder)):
        return False
    files = (path for entry in contents(folder) for path in (entry, *entry.rglob("*")) if path.is_file())
    return all(
        path.name == LEDGER or (path.relative_to(folder).as_posix() in own and _is_preamble(path))
        for path in files
    )


def _is_preamble(path: Path) -> bool:
    return path.suffix == ".toml" or path.name.startswith(".") or not path.stat().st_size


def _remove_run(folder: Path) -> None:
    _remove(folder, written_files(folder))
    (folder / LEDGER).unlink(missing_ok=True)


def _remove(folder: Path, files: Written) -> None:
    """A file that was edited since is the user's, and is kept under another name."""
    for name in sorted(files, key=lambda name: name != "metrics.json"):
        path = folder / name
        if path.exists() and files[name] not in (None, digest(path)):
            names = (f"{path.stem}-edited{f'-{number}' * (number > 1)}" for number in count(1))
            kept = path.rename(next(free for stem in names if not (free := path.with_stem(stem)).exists()))
            _log.warning("%s had been changed since it was written, so it is kept as %s", path, kept.name)
        path.unlink(missing_ok=True)
    _prune({folder / parent for name in files for parent in Path(name).parents[:-1]})


def _prune(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()  # only if it is empty
