"""Where a command's results go: never on its input, on a user's file, or where another command is writing.

A function that writes is decorated with `@guarded(command)`, and asks `choose_file` or `choose_folder` for a
place. From then on, the place's ledger decides which files may be replaced.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import locket

from gazeslam.base.errors import InputError, no_exit
from gazeslam.base.files import writing
from gazeslam.base.ledger import LEDGER_FILES, SCRATCH_MARK, Ledger, ledger_over, open_ledger

_LOCK_NAME = ".gazeslam-lock"  # in a folder; a file's lock lies beside it, with the file's name in front


class _Guard(NamedTuple):
    command: str
    inputs: list[Path]
    claims: ExitStack


_guard: ContextVar[_Guard] = ContextVar("guard")


@contextmanager
def guarded(command: str) -> Iterator[None]:
    """Until the block ends, its inputs cannot be chosen as outputs, and no other command gets its places.

    It may replace what an earlier block with the same `command` wrote.
    """
    outer = _guard.get(None)
    with ExitStack() as claims, no_exit():
        claims.callback(
            _guard.reset, _guard.set(_Guard(command, list(outer.inputs) if outer else [], claims))
        )
        yield


def protect(*inputs: Path | str | None) -> None:
    """Add files or folders to what the command reads, if it is one that writes."""
    if guard := _guard.get(None):
        guard.inputs.extend(Path(path).resolve() for path in inputs if path)


def choose_file(requested: Path | str | None, default: Path, overwrite: bool = False) -> Path:
    """The requested file, `default` in a requested folder, or else the first free of `default`, `default-2`.

    With `overwrite`, the very file that `requested` names may be anything, and is renamed unless intact.
    Any other file in the way must be an earlier result.
    """
    if requested is None:
        for path in _numbered(default, default.suffix):
            is_free = not path.exists() or (overwrite and _is_intact(path) and not is_input(path))
            if is_free and _claim(_lock_beside(path)) and (overwrite or not path.exists()):
                keep_ledger(path.parent)
                return path
    assert requested is not None
    path = Path(requested) / default.name if Path(requested).is_dir() else Path(requested)
    refuse_input(path)
    if path.exists() and not overwrite:
        raise _taken(path)
    if path != Path(requested):
        require_replaceable(path)
    if not _claim(_lock_beside(path)):
        raise _busy(path)
    keep_ledger(path.parent)
    return path


def choose_folder(
    requested: Path | str | None,
    default: Path,
    overwrite: bool = False,
    holds_nothing: Callable[[Path], bool] = lambda folder: not contents(folder),
) -> Path:
    """The requested folder, or the first free one of `default`, `default-2`, ...

    Which of the files in it may be replaced is for the caller to ask.
    """
    if requested is None:
        for path in _numbered(default, ""):
            if path.is_file() or is_input(path) or (path.exists() and not (overwrite or holds_nothing(path))):
                continue
            if _claim(path / _LOCK_NAME) and (overwrite or holds_nothing(path)):
                keep_ledger(path)
                return path
    assert requested is not None
    path = Path(requested)
    if path.is_file():
        raise InputError(f"{path} is a file, and these results need a folder; choose another --out")
    if is_input(path):
        raise _would_replace_input(path)
    if not _claim(path / _LOCK_NAME):
        raise _busy(path)
    if not overwrite and not holds_nothing(path):
        raise _taken(path)
    keep_ledger(path)
    return path


def keep_ledger(folder: Path) -> Ledger:
    """The folder's ledger, which stays open until the command ends."""
    return _guard.get().claims.enter_context(open_ledger(folder, _guard.get().command))


def read_ledger(folder: Path) -> Ledger:
    """The folder's ledger, only to look things up in."""
    return Ledger(folder, _guard.get().command)


def contents(folder: Path) -> list[Path]:
    """Without gazeslam's own hidden files."""
    return [path for path in folder.iterdir() if not is_bookkeeping(path)]


def is_bookkeeping(path: Path) -> bool:
    """A ledger, or a lock or a scratch file, which a killed command leaves behind."""
    return path.name in LEDGER_FILES or path.name.endswith(_LOCK_NAME) or SCRATCH_MARK in path.name


def require_replaceable(path: Path) -> None:
    """Refuse a file in the way, unless this command wrote it once and does not read it now."""
    refuse_input(path)
    if os.path.lexists(path) and not _ledger_for(path).is_recorded(path):
        raise InputError(
            f"{path} is not known to be an earlier result of this command, so it is kept; "
            "move it away, or choose another --out"
        )


def refuse_input(path: Path) -> None:
    """Refuse an input; and in a folder that is an input, all but an intact result."""
    if path.exists():
        is_inside = any(map(path.resolve().is_relative_to, _guard.get().inputs))
        if is_input(path) or (is_inside and not _is_intact(path)):
            raise _would_replace_input(path)


def is_input(path: Path) -> bool:
    """Whether it is itself one of the files or folders that the command reads."""
    if not path.exists():
        return False
    # Letter case counts only on some file systems.
    place = str(path.resolve()).casefold()
    return any(str(read).casefold() == place and read.samefile(path) for read in _guard.get().inputs)


def _ledger_for(path: Path) -> Ledger:
    return ledger_over(path) or read_ledger(path.parent)


def _is_intact(path: Path) -> bool:
    return _ledger_for(path).is_intact(path)


def _numbered(default: Path, suffix: str) -> Iterable[Path]:
    yield default
    for number in count(2):
        yield default.with_name(f"{default.name.removesuffix(suffix)}-{number}{suffix}")


def _lock_beside(path: Path) -> Path:
    return path.with_name(f".{path.name}{_LOCK_NAME}")


def _claim(lock_file: Path) -> bool:
    """False if a running command holds the lock. The system lets go of a killed one's."""
    new_folders = list(takewhile(lambda folder: not folder.exists(), lock_file.parents))
    lock = locket.lock_file(lock_file.absolute(), timeout=0)
    with writing(lock_file.parent):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except locket.LockError:
            return False

    def release() -> None:
        with suppress(OSError):
            lock_file.unlink()
        lock.release()
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()  # only if nothing was written

    _guard.get().claims.callback(release)
    return True


def _taken(path: Path) -> InputError:
    return InputError(f"{path} already exists; choose another --out, or pass --overwrite")


def _busy(path: Path) -> InputError:
    return InputError(f"another command is writing to {path}; wait for it, or choose another --out")


def _would_replace_input(path: Path) -> InputError:
    return InputError(f"{path} is this command's input, which results never replace; choose another --out")
