"""Reading users' text and writing results so that nothing is lost."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gazeslam.base.errors import GazeslamError, InputError

# In the metadata of pictures, figures and videos, by which `--overwrite` tells them from a user's own.
SIGNATURE = "written by gazeslam"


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
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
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
            if not lines:
                continue
            with writing(path):
                if path.exists():
                    undo.callback(os.truncate, path, path.stat().st_size)
                    with path.open("ab") as file:
                        file.write(lines.encode())
                else:
                    write_text(path, header + lines)
                    undo.callback(path.unlink)
        undo.pop_all()
