"""Reading users' text and writing results so that nothing is lost."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gazeslam.base.errors import GazeslamError, InputError


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, whatever its line endings and with or without a byte-order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8 text; save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` once the block has ended well."""
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise GazeslamError(f"{path}: cannot write: {error.strerror or error}") from None


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def choose_output(requested: Path | None, default: Path, overwrite: bool = False) -> Path:
    """Where a command's file or folder goes, without ever landing on earlier results unasked.

    With nothing requested, that is `default` or the first free one of `default-2`, `default-3`, ...
    """
    if requested is not None:
        if _is_taken(requested) and not overwrite:
            raise InputError(f"{requested} already exists; choose another --out, or pass --overwrite")
        return requested
    free, number = default, 1
    while _is_taken(free) and not overwrite:
        number += 1
        free = default.with_stem(f"{default.stem}-{number}")
    return free


def _is_taken(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()
