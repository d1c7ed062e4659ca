"""Reading users' text and writing results so that nothing is lost."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.ledger import SCRATCH_MARK, ledger_over


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, whatever its line endings and with or without a byte-order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8 text; save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns what the system refuses, such as a full disk, into a message that names the place."""
    try:
        yield
    except OSError as error:
        raise GazeslamError(f"{path}: cannot write: {error.strerror or error}") from None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` once the block has ended well."""
    scratch = path.with_name(f".{path.stem}.{os.getpid()}{SCRATCH_MARK}{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if ledger := ledger_over(path):
                ledger.replace(path, scratch)
            else:
                scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def append_rows(tables: Iterable[tuple[Path, str, str]]) -> None:
    """Add lines to each `(path, header, lines)`, in order: to all of the files, or to none."""
    with ExitStack() as undo:
        for path, header, lines in tables:
            if lines:
                with writing(path):
                    _append(path, header, lines, undo)
        undo.pop_all()


def _append(path: Path, header: str, lines: str, undo: ExitStack) -> None:
    ledger = ledger_over(path)
    is_started = ledger.is_growing(path) if ledger else path.exists()
    if not is_started:
        write_text(path, header + lines)
        undo.callback(path.unlink)
        if ledger:
            ledger.start_growing(path, (header + lines).encode())
        return
    if ledger:
        ledger.record_growth(path, lines.encode(), undo)
    undo.callback(os.truncate, path, path.stat().st_size)
    with path.open("ab") as file:
        file.write(lines.encode())
