"""Compilation of inner loops."""

import gc
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

from numba.core import config, event, registry, types

from gazeslam.base.compilation import ahead
from gazeslam.base.compilation.cache import SharedCache, stamp_of_imports
from gazeslam.base.compilation.pipelines import OPTIONS, EntryPipeline, InlinedFunction
from gazeslam.base.compilation.signatures import describe_call, expected_calls

Function = TypeVar("Function", bound=Callable[..., Any])

_PATIENCE_S = 60.0  # with another process that is compiling the same function, and may have been suspended


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the result on disk where a folder is writable."""
    if config.DISABLE_JIT:
        return function
    # The cache watches the function's own file alone, so a change of what it imports must change the name.
    function.__qualname__ += stamp_of_imports(function)
    return cast(Function, CompiledFunction(function))


class CompiledFunction(registry.CPUDispatcher):
    """A function as Python sees it. Of several processes that need it, one compiles it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=dict(OPTIONS), pipeline_class=EntryPipeline)
        self._cache: Any
        with suppress(RuntimeError):  # no folder for the cache
            self._cache = SharedCache(function)

    def __reduce__(self) -> Any:
        """By name, as a plain function travels to a worker."""
        return resolve_name, (f"{self.py_func.__module__}:{self.py_func.__name__}",)

    @cached_property
    def _inlined(self) -> InlinedFunction:
        return InlinedFunction(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        """What compiled callers get."""
        return types.Dispatcher(self._inlined)

    def compile(self, signature: Any) -> Any:
        if not isinstance(self._cache, SharedCache):
            return super().compile(signature)
        # While another process compiles this function, there are others to do.
        other_work = ahead.compile_expected()
        with event.install_listener("numba:compile", _Sharing()):
            while not self.compile_unless_claimed(signature):
                if not next(other_work, None):
                    break
        with self._cache.claimed(_PATIENCE_S):
            return super().compile(signature)

    def compile_unless_claimed(self, signature: Any) -> bool:
        with self._cache.claimed(0) as is_ours:
            if is_ours:
                super().compile(signature)
        return is_ours


class _Sharing(event.Listener):
    """When a run's function is not in the cache, the others will be missing too."""

    def on_start(self, start: event.Event) -> None:
        function = start.data["dispatcher"]
        if isinstance(function, CompiledFunction) and (
            describe_call(function.py_func, start.data["args"]) in expected_calls()
        ):
            ahead.start_processes()

    def on_end(self, _: event.Event) -> None:
        pass


class _Compiling(event.Listener):
    """Says why nothing seems to happen, and holds off the garbage collector, which would add a tenth."""

    _was_collecting = False

    def on_start(self, start: event.Event) -> None:
        if isinstance(start.data["dispatcher"], CompiledFunction):
            _say_once()
            self._was_collecting = gc.isenabled()
            gc.disable()

    def on_end(self, end: event.Event) -> None:
        if isinstance(end.data["dispatcher"], CompiledFunction) and self._was_collecting:
            gc.enable()


@cache
def _say_once() -> None:
    logging.getLogger(__name__).warning("Compiling inner loops; this takes some seconds, once.")


event.register("numba:compile", _Compiling())
