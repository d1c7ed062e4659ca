"""The one rule for all that gazeslam writes: it replaces or removes only a file whose digest it recorded.

Each folder of results has a ledger, a hidden file of names and digests. A file is *intact* if it matches its
entry, and the same kind of command wrote it. Any other file is renamed if its name is needed.
"""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import NamedTuple

LEDGER_FILE = ".gazeslam-written.jsonl"
_HEADER = json.dumps({"format": "gazeslam ledger", "format_version": 2}) + "\n"
_VERSION_1_FILE = ".written.json"
LEDGER_FILES = (LEDGER_FILE, _VERSION_1_FILE)
SCRATCH_MARK = ".gazeslam-partial"  # in the name of a file that is still being written
_DIGEST_DIGITS = 16
_log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    command: str
    digest: str
    # An entry is appended just before its file changes, so after a kill the file may still have this one.
    previous_digest: str = ""


class Ledger:
    """What one kind of command, such as `run`, wrote in a folder and below it."""

    def __init__(self, folder: Path, command: str) -> None:
        self.folder = folder
        self._prefix = f"{folder.absolute().as_posix().rstrip('/')}/"  # text is far quicker than a `Path`
        self._command = command
        self._entries = _read_entries(folder)
        self._growing: dict[Path, hashlib._Hash] = {}  # the tables that this command appends to
        self._changed: set[str] = set()  # the names that this command wrote or removed

    def files(self) -> list[Path]:
        """The recorded files that still exist, edited or not."""
        return list(filter(self.is_recorded, self._files_of_any_command()))

    def covers(self, path: Path) -> bool:
        """Whether the path lies in the folder or below it."""
        return path.absolute().as_posix().startswith(self._prefix)

    def is_recorded(self, path: Path) -> bool:
        entry = self._entries.get(self._name(path))
        return entry is not None and entry.command == self._command

    def is_intact(self, path: Path) -> bool:
        """Whether the file is just as this kind of command wrote it."""
        if not self.is_recorded(path) or path.is_symlink() or not path.is_file():
            return False
        entry = self._entries[self._name(path)]
        return file_digest(path) in (entry.digest, entry.previous_digest)

    def replace(self, path: Path, new_file: Path, digest: str | None = None) -> None:
        """Move `new_file` to `path`. `digest` is the new file's as it was written, if that was earlier."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._keep_if_not_intact(path)
        self._record(path, digest or file_digest(new_file))
        new_file.replace(path)

    def take_over(self, other: "Ledger", file: Path) -> None:
        """Move a file from another ledger's folder to the same place in this one's."""
        name = other._name(file)
        digest = None if other.is_intact(file) else other._entries[name].digest
        self.replace(self.folder / name, file, digest)
        other._changed.add(name)

    def remove(self, paths: Iterable[Path]) -> None:
        """Remove the intact files, rename the others, and remove the subfolders that this leaves empty."""
        paths = list(paths)
        for path in paths:
            self._keep_if_not_intact(path)
            path.unlink(missing_ok=True)
        self._changed.update(map(self._name, paths))
        parents = {parent for path in paths for parent in Path(self._name(path)).parents[:-1]}
        remove_empty_folders(self.folder / parent for parent in parents)

    def record_as_it_is(self, path: Path) -> None:
        """For a file that a library has written in place."""
        self._record(path, file_digest(path))

    def is_growing(self, path: Path) -> bool:
        return path in self._growing and path.exists()

    def start_growing(self, path: Path, content: bytes) -> None:
        """For a table that was just written. Its digest is carried on, so that it is never read again."""
        self._growing[path] = hashlib.sha256(content)

    def record_growth(self, path: Path, added: bytes, undo: ExitStack) -> None:
        """Call it before appending. `undo` takes the entry back."""
        before = self._growing[path]
        after = before.copy()
        after.update(added)
        self._record_running(path, after)
        undo.callback(self._record_running, path, before)

    def tidy(self) -> None:
        """Rewrite the ledger with one entry for each file that exists, or remove it if there is none."""
        if not self._changed:
            return
        own = {name: entry for name, entry in self._entries.items() if name in self._changed}
        self._entries = _read_entries(self.folder) | own  # another command may have added to it
        self._changed.clear()
        ledger, scratch = self.folder / LEDGER_FILE, self.folder / f".{os.getpid()}{SCRATCH_MARK}"
        with suppress(OSError):  # the longer ledger says the same
            if lines := [self._final_line(path) for path in self._files_of_any_command()]:
                scratch.write_text(_HEADER + "".join(lines), encoding="utf-8")
                scratch.replace(ledger)
            else:
                ledger.unlink(missing_ok=True)
            if _version_1_digests(self.folder) is not None:
                (self.folder / _VERSION_1_FILE).unlink()
        with suppress(OSError):
            scratch.unlink()

    def _files_of_any_command(self) -> list[Path]:
        """None that `..` or a link leads to."""
        root = self.folder.resolve()
        names = (name for name in self._entries if (root / name).resolve() == root / name)
        return [self.folder / name for name in names if (root / name).is_file()]

    def _final_line(self, path: Path) -> str:
        command, digest, previous_digest = self._entries[self._name(path)]
        if previous_digest and file_digest(path) == previous_digest:  # the last write failed
            digest = previous_digest
        return _line(self._name(path), digest, command)

    def _record_running(self, path: Path, running: "hashlib._Hash") -> None:
        self._growing[path] = running
        self._record(path, running.hexdigest()[:_DIGEST_DIGITS])

    def _record(self, path: Path, digest: str) -> None:
        name = self._name(path)
        _add_entry(self._entries, name, digest, self._command)
        self._changed.add(name)
        # On a full disk the results come first. A file that goes unrecorded is only kept for longer.
        with suppress(OSError), (self.folder / LEDGER_FILE).open("a", encoding="utf-8") as file:
            file.write(("" if file.tell() else _HEADER) + _line(name, digest, self._command))

    def _keep_if_not_intact(self, path: Path) -> None:
        if not os.path.lexists(path) or self.is_intact(path):
            return
        if self.is_recorded(path):
            set_aside(path, "edited", "had been changed since it was written")
        else:
            set_aside(path, "kept", "is not known to be an earlier result of this command")

    def _name(self, path: Path) -> str:
        return path.absolute().as_posix().removeprefix(self._prefix)


_open_ledgers: ContextVar[tuple[Ledger, ...]] = ContextVar("open_ledgers", default=())


@contextmanager
def open_ledger(folder: Path, command: str) -> Iterator[Ledger]:
    """Until the block ends, what `base.files` writes in the folder or below it obeys the folder's ledger."""
    others = _open_ledgers.get()
    ledger = next((each for each in others if each.folder == folder), None) or Ledger(folder, command)
    token = _open_ledgers.set((*others, ledger))
    try:
        yield ledger
    finally:
        _open_ledgers.reset(token)
        ledger.tidy()


def ledger_over(path: Path) -> Ledger | None:
    """The open ledger of the nearest folder above the path."""
    above = [each for each in _open_ledgers.get() if each.covers(path)]
    return max(above, key=lambda each: len(each._prefix), default=None)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_DIGITS]


def set_aside(path: Path, label: str, reason: str) -> None:
    """Rename a file or a folder to the first free one of `NAME-label`, `NAME-label-2`, ..., and say so."""
    labels = (label if number == 1 else f"{label}-{number}" for number in count(1))
    places = (path.with_stem(f"{path.stem}-{each}") for each in labels)
    kept = path.rename(next(place for place in places if not os.path.lexists(place)))
    _log.warning("%s %s, so it is kept as %s", path, reason, kept.name)


def remove_empty_folders(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):  # inner ones first
        with suppress(OSError):
            folder.rmdir()


def _line(name: str, digest: str, command: str) -> str:
    return json.dumps([name, digest, command]) + "\n"


def _add_entry(entries: dict[str, _Entry], name: str, digest: str, command: str) -> None:
    earlier = entries.get(name)
    entries[name] = _Entry(command, digest, earlier.digest if earlier and earlier.command == command else "")


def _read_entries(folder: Path) -> dict[str, _Entry]:
    """By name. A damaged line is passed over, and its file then counts as a user's."""
    lines: list[object] = [[*item, "run"] for item in (_version_1_digests(folder) or {}).items()]
    with suppress(OSError):
        for text in (folder / LEDGER_FILE).read_bytes().splitlines():
            with suppress(ValueError):
                lines.append(json.loads(text))
    entries: dict[str, _Entry] = {}
    for line in lines:
        match line:
            case [str(name), str(digest), str(command)] if not Path(name).is_absolute() and "\0" not in name:
                _add_entry(entries, name, digest, command)
    return entries


def _version_1_digests(folder: Path) -> dict[str, str | None] | None:
    """From a run folder of 0.3.0. A run that was killed has names without digests there."""
    with suppress(OSError, ValueError):
        match json.loads((folder / _VERSION_1_FILE).read_bytes()):
            case {"format_version": 1, "files": dict(files)}:
                return files
    return None
