"""Digests of all that goes into a function's compiled code, by which the cache finds it."""

import hashlib
import sys
import zlib
from collections.abc import Callable
from functools import cache
from itertools import starmap
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import config
from numba.extending import is_jitted


def stamp_of_source(function: Callable[..., Any]) -> str:
    """A digest of the function's own file and of the compiler. Raises `OSError` if it has no file."""
    source = Path(function.__code__.co_filename).read_bytes()
    return hashlib.sha256(_compiler_stamp() + function.__module__.encode() + source).hexdigest()[:16]


@cache
def _compiler_stamp() -> bytes:
    pipelines = Path(__file__).with_name("pipelines.py").read_bytes()
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
    return hashlib.sha256(pipelines + repr((versions, config.OPT, config.BOUNDSCHECK)).encode()).digest()


def stamp_of_imports(function: Callable[..., Any]) -> str:
    """A checksum of what numba bakes in from other files: compiled helpers and constants.

    A helper's `__qualname__` ends in its own checksum, so the helpers of helpers are covered too.
    """
    checksum = 0
    for name, value in function.__globals__.items():
        if is_jitted(value) and value.__module__ != function.__module__:
            source = Path(value.py_func.__code__.co_filename).read_bytes()
            checksum = zlib.crc32(source + value.py_func.__qualname__.encode(), checksum)
        elif isinstance(value, ModuleType):
            if value.__name__.partition(".")[0] == function.__module__.partition(".")[0]:
                checksum = zlib.crc32(b"".join(starmap(_constant_bytes, vars(value).items())), checksum)
        else:  # an imported constant cannot be told from a local one, so both count
            checksum = zlib.crc32(_constant_bytes(name, value), checksum)
    return f"_{checksum:08x}" if checksum else ""


def _constant_bytes(name: str, value: object) -> bytes:
    """What a global adds to the checksum. It is empty for one that is not a constant."""
    if name.startswith("__"):
        return b""
    if isinstance(value, np.ndarray):
        return (
            b"" if value.dtype.hasobject else f"{name}{value.dtype}{value.shape}".encode() + value.tobytes()
        )
    if isinstance(value, type) and issubclass(value, tuple):  # numba compiles field names to indices
        return repr(getattr(value, "_fields", ())).encode()
    if isinstance(value, tuple):
        return b"".join(_constant_bytes(name, item) for item in value)
    return f"{name}={value!r}".encode() if isinstance(value, Number | str | slice) else b""
