"""Compiles what a run is going to need, on the cores that it leaves idle."""

import atexit
import multiprocessing
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from gazeslam.base.compilation.signatures import expected_calls, resolve_call

_MOST_PROCESSES = 4  # more would only wait for the slowest function


def compile_expected() -> Iterator[str]:
    """One function a step. Those that other processes are compiling are left to them."""
    for call in expected_calls():
        with suppress(Exception):  # the list may be out of date, and a true error recurs at the call
            function, types = resolve_call(call)
            function.compile_unless_claimed(types)
        yield call["function"]


@cache
def start_processes() -> None:
    import loky

    if multiprocessing.parent_process():  # a pool's workers fill the cores, and share the work themselves
        return
    for _ in range(min(loky.cpu_count() - 1, _MOST_PROCESSES)):
        with suppress(OSError):
            # Not by multiprocessing, which would run the user's script again.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
            atexit.register(process.communicate)
            atexit.register(process.kill)  # which comes first


def _leave_with_parent() -> None:
    os.read(0, 1)  # returns when the parent is gone
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    for _ in compile_expected():
        pass
