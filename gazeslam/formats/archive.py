"""Versioned `.npz` files, each holding one dataclass of plain arrays."""

import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.base.files import atomic_path

Record = TypeVar("Record")
Arrays = dict[str, Any]

MAX_UNPACKED_BYTES = 2**31


def write_archive(path: Path, kind: str, version: int, record: Any) -> None:
    arrays = {field.name: getattr(record, field.name) for field in fields(record)}
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, format=f"gazeslam {kind}", version=version, **arrays)


def read_archive(
    path: Path,
    kind: str,
    version: int,
    record_class: type[Record],
    migrations: Sequence[Callable[[Arrays], Arrays]] = (),
) -> Record:
    """Refuses a damaged or foreign file by name. The class may refuse its arrays with a ValueError.

    Each of the `migrations` takes the arrays of one version to the next, the last one to `version`.
    """
    readable = [str(each) for each in range(version - len(migrations), version + 1)]
    foreign = f"{path}: not a gazeslam {kind} file"
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path}: holds more than {MAX_UNPACKED_BYTES / 2**30:.0f} GiB of data")
            if str(archive.get("format")) != f"gazeslam {kind}":
                raise InputError(foreign)
            if (found := str(archive["version"])) not in readable:
                raise InputError(f"{path}: a {kind} of version {found}; only {' or '.join(readable)} is read")
            arrays: Arrays = dict(archive)
        for migrate in migrations[readable.index(found) :]:
            arrays = migrate(arrays)
        return record_class(**{field.name: arrays[field.name] for field in fields(record_class)})  # type: ignore[arg-type]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise InputError(f"{foreign}, or a truncated or damaged one") from None
    except (LookupError, ValueError, MemoryError) as error:
        raise InputError(f"{path}: a damaged {kind} file: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
