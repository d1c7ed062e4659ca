"""Compilation of inner loops."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops vectorise, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def compiled(function: Function) -> Function:
    """Compile on first use, serially, and keep the result on disk where a folder is writable."""
    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "nogil": True}
    # A shared copy of a helper rounds differently when it comes from the cache, so each caller gets its own.
    options["forceinline"] = True
    # The cache watches the function's own file alone, so a change of a helper must change the name.
    function.__qualname__ += _stamp_of_helpers(function)
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # numba found no folder for its cache
        return cast(Function, numba.njit(**options)(function))


def _stamp_of_helpers(function: Callable[..., Any]) -> str:
    """A checksum of the files from which a function's module imports compiled helpers, and of theirs."""
    checksum = 0
    for value in function.__globals__.values():
        if is_jitted(value) and value.__module__ != function.__module__:
            source = Path(value.py_func.__code__.co_filename).read_bytes()
            checksum = zlib.crc32(source + value.py_func.__qualname__.encode(), checksum)
    return f"_{checksum:08x}" if checksum else ""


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
