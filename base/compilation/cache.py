"""Compiled code on disk, found by the content of its source, so that a user's environments share it."""

import hashlib
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import starmap
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import locket
import numba
import numpy as np
from numba.core import caching, config
from numba.extending import is_jitted
from numba.misc.appdirs import user_cache_dir


@cache
def _compiler_stamp() -> bytes:
    pipelines = Path(__file__).with_name("pipelines.py").read_bytes()
    settings = numba.__version__, llvmlite.__version__, np.__version__, config.OPT, config.BOUNDSCHECK
    return hashlib.sha256(pipelines + repr(settings).encode()).digest()


class _ByContent(caching.UserWideCacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        content = _compiler_stamp() + function.__module__.encode() + Path(file).read_bytes()
        self._stamp = hashlib.sha256(content).hexdigest()[:16]

    def get_cache_path(self) -> str:
        return str(Path(config.CACHE_DIR or user_cache_dir("gazeslam", False), "compiled", self._stamp))

    def get_source_stamp(self) -> str:
        return self._stamp


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = (_ByContent, caching.InTreeCacheLocator)  # type: ignore[assignment]


class SharedCache(caching.FunctionCache):
    """One function's compiled code. Raises `RuntimeError` where no folder can be written."""

    _impl_class = _Files

    @contextmanager
    def claimed(self, patience_s: float) -> Iterator[bool]:
        """Keeps other processes from compiling the function meanwhile. False if one of them is at it."""
        path, is_ours = Path(self.cache_path, f"{self._impl.filename_base}.lock"), True
        with ExitStack() as stack:
            with suppress(OSError):  # some clusters' file systems have no locks
                try:
                    stack.enter_context(locket.lock_file(path, timeout=patience_s))
                except locket.LockError:
                    is_ours = False
            yield is_ours


def stamp_of_imports(function: Callable[..., Any]) -> str:
    """A checksum of what numba bakes in from other files: compiled helpers, theirs, and constants."""
    checksum = 0
    for name, value in function.__globals__.items():
        if is_jitted(value) and value.__module__ != function.__module__:
            source = Path(value.py_func.__code__.co_filename).read_bytes()
            checksum = zlib.crc32(source + value.py_func.__qualname__.encode(), checksum)
        elif isinstance(value, ModuleType):
            if value.__name__.partition(".")[0] == function.__module__.partition(".")[0]:
                checksum = zlib.crc32(b"".join(starmap(_constant_bytes, vars(value).items())), checksum)
        else:  # a constant does not tell where it was defined, so all count
            checksum = zlib.crc32(_constant_bytes(name, value), checksum)
    return f"_{checksum:08x}" if checksum else ""


def _constant_bytes(name: str, value: object) -> bytes:
    if name.startswith("__"):
        return b""
    if isinstance(value, np.ndarray):
        return (
            b"" if value.dtype.hasobject else f"{name}{value.dtype}{value.shape}".encode() + value.tobytes()
        )
    if isinstance(value, tuple):
        return b"".join(_constant_bytes(name, item) for item in value)
    return f"{name}={value!r}".encode() if isinstance(value, Number | str | slice) else b""
