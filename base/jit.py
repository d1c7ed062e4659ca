"""Compilation of inner loops."""

import logging
import zlib
from collections.abc import Callable
from itertools import starmap
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops vectorise, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def compiled(function: Function) -> Function:
    """Compile on first use, serially, and keep the result on disk where a folder is writable."""
    return _compile(function, {})


def compiled_helper(function: Function) -> Function:
    """For a function that only compiled code calls. Without an entry from Python it compiles sooner."""
    return _compile(function, {"no_cpython_wrapper": True})


def _compile(function: Function, options: dict[str, Any]) -> Function:
    options |= {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    # A shared copy of a helper rounds differently when it comes from the cache, so each caller gets its own.
    options["forceinline"] = True
    # The cache watches the function's own file alone, so a change of what it imports must change the name.
    function.__qualname__ += _stamp_of_imports(function)
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # numba found no folder for its cache
        return cast(Function, numba.njit(**options)(function))


def _stamp_of_imports(function: Callable[..., Any]) -> str:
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


class _CompileNotice(event.Listener):
    """Says once why nothing seems to happen. Loading from the cache does not set it off."""

    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            logging.getLogger(__name__).warning("Compiling inner loops; this takes some seconds, once.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
