"""Compilation of inner loops."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

from numba import config, types
from numba.core import event, registry

from gazeslam.base.compilation import ahead
from gazeslam.base.compilation.cache import SharedCache
from gazeslam.base.compilation.interrupts import interrupts_deferred, unwrapped
from gazeslam.base.compilation.pipelines import OPTIONS, EntryPipeline, InlinedFunction
from gazeslam.base.compilation.signatures import describe_call, expected_calls
from gazeslam.base.compilation.stamps import stamp_of_imports

Function = TypeVar("Function", bound=Callable[..., Any])

_PATIENCE_S = 60.0  # with another process that is compiling the same function, and may have been suspended


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the result on disk where a folder is writable.

    The function must not return a named tuple to Python: numba crashes if Ctrl-C comes before it makes one.
    """
    if config.DISABLE_JIT:
        return function
    # The cache watches the function's own file alone, so a change of what it imports must change the name.
    function.__qualname__ += stamp_of_imports(function)
    return cast(Function, CompiledFunction(function))


class CompiledFunction(registry.CPUDispatcher):
    """A function as Python sees it. Of several processes that need it, one compiles it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        with interrupts_deferred():  # the first one starts LLVM
            super().__init__(function, targetoptions=dict(OPTIONS), pipeline_class=EntryPipeline)
        self._cache: Any
        with suppress(OSError):  # one that is typed at a prompt has no source file, and is not kept
            self._cache = SharedCache(function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except SystemError as error:
            raise unwrapped(error) from None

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
        """Numba calls this for each new set of argument types."""
        if not (isinstance(self._cache, SharedCache) and self._cache.cache_path):
            return self._compile_or_load(signature)
        # While another process compiles this function, there are others to do.
        other_work = ahead.compile_expected()
        with event.install_listener("numba:compile", _Sharing()):
            while not self.compile_unless_claimed(signature):
                if not next(other_work, None):
                    break
        with self._cache.claimed(_PATIENCE_S):
            return self._compile_or_load(signature)

    def compile_unless_claimed(self, signature: Any) -> bool:
        """False, at once, if another process is compiling it."""
        with self._cache.claimed(0) as is_ours:
            if is_ours:
                self._compile_or_load(signature)
        return is_ours

    def _compile_or_load(self, signature: Any) -> Any:
        with interrupts_deferred(), _garbage_collected_after():
            return super().compile(signature)


@contextmanager
def _garbage_collected_after() -> Iterator[None]:
    """Collections during compilation would add a tenth to its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.collect(0)  # now, since the finalisers of LLVM's objects would swallow a later Ctrl-C
            gc.enable()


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


class _Announcing(event.Listener):
    """Says why nothing seems to happen."""

    def on_start(self, start: event.Event) -> None:
        if isinstance(start.data["dispatcher"], CompiledFunction):
            _say_once()

    def on_end(self, _: event.Event) -> None:
        pass


@cache
def _say_once() -> None:
    logging.getLogger(__name__).warning("Compiling inner loops; this takes some seconds, once.")


event.register("numba:compile", _Announcing())
