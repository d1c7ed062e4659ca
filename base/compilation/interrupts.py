"""Makes Ctrl-C safe while numba compiles, loads or runs code.

LLVM calls back into Python to store and fetch machine code, and an exception cannot leave such a callback.
A `KeyboardInterrupt` that is raised there is lost, and LLVM goes on without the code, which may crash.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType
from typing import Any

from numba.core import event

_STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Delays Python's handlers of SIGINT and SIGTERM until the next compiler pass, or the block's end."""
    with ExitStack() as stack:
        if _is_main_thread():
            waiting = _WaitingHandlers()
            stack.callback(waiting.run)
            for number in _STOPPING_SIGNALS:
                handler = signal.getsignal(number)
                if callable(handler):
                    stack.callback(signal.signal, number, handler)
                    signal.signal(number, partial(waiting.add, handler))
            stack.enter_context(event.install_listener("numba:run_pass", waiting))
        yield


def unwrapped(error: BaseException) -> BaseException:
    """The original exception, such as a `KeyboardInterrupt`, under a chain of `SystemError`s.

    A signal's handler may raise while numba converts a function's results to Python objects. Numba goes on
    to the remaining results, and wraps the exception in a `SystemError` for each.
    """
    while isinstance(error, SystemError) and error.__cause__:
        error = error.__cause__
    return error


class _WaitingHandlers(event.Listener):
    """Queues calls of signal handlers, and makes them between compiler passes, where raising is safe."""

    def __init__(self) -> None:
        self._calls: list[Callable[[], Any]] = []

    def add(self, handler: Callable[..., Any], number: int, frame: FrameType | None) -> None:
        self._calls.append(partial(handler, number, frame))

    def run(self) -> None:
        calls = self._calls
        self._calls = []
        for call in calls:
            call()

    def on_start(self, _: event.Event) -> None:
        if _is_main_thread():
            self.run()

    def on_end(self, _: event.Event) -> None:
        pass


def _is_main_thread() -> bool:
    """Python runs signal handlers in the main thread only."""
    return threading.current_thread() is threading.main_thread()
