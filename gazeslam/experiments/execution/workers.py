"""Where a sweep's runs are done. Each place is an `Executor`, so that the sweep has one code path."""

import logging
import os
import queue
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import loky

from gazeslam.base.errors import GazeslamError, InputError

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_ATTEMPTS = 2
_DIED = f"its worker died {_ATTEMPTS} times: a crash in native code, or too little memory"


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """`jobs` processes here, by default one per core; or a Dask scheduler's. Zero means this process.

    Also gives how many runs can go at once.
    """
    if scheduler:
        with _dask_client(scheduler) as client:
            if not client.nthreads():
                logging.getLogger(__name__).warning("Waiting for a worker to join %s ...", scheduler)
            yield ClusterWorkers(client), len(client.nthreads()) or 1
        return
    count = loky.cpu_count() if jobs is None else jobs
    workers = LocalWorkers(count) if count else ThreadPoolExecutor(1)
    try:
        yield workers, count or 1
    finally:
        workers.shutdown(cancel_futures=True)


class LocalWorkers(ThreadPoolExecutor):
    """A process per thread, started afresh and never forked. One that dies costs only its own run."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._idle: queue.SimpleQueue[loky.ProcessPoolExecutor] = queue.SimpleQueue()
        self._processes: list[loky.ProcessPoolExecutor] = []
        self._is_stopping = False

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._in_process, function, *arguments, **keywords)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_stopping = True
        super().shutdown(wait=False, cancel_futures=cancel_futures)
        for process in self._processes:
            process.shutdown(kill_workers=True)
        super().shutdown(wait=wait)

    def _in_process(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        for _ in range(_ATTEMPTS):
            if self._is_stopping:
                break
            process = self._take_process()
            with suppress(BrokenExecutor):
                future = process.submit(function, *arguments, **keywords)
                if not isinstance(future.exception(), BrokenExecutor):
                    self._idle.put(process)
                    return future.result()
        raise GazeslamError(_DIED)

    def _take_process(self) -> loky.ProcessPoolExecutor:
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        process = loky.ProcessPoolExecutor(
            1, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        self._processes.append(process)
        return process


class ClusterWorkers(Executor):
    """A Dask scheduler would let one run kill four workers, so each run counts its own starts."""

    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return self._executor.submit(_counted, f"gazeslam-{uuid.uuid4()}", function, *arguments, **keywords)


def _counted(name: str, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    from distributed import get_client

    client = get_client()
    if (starts := client.get_metadata(name, default=0)) >= _ATTEMPTS:
        raise GazeslamError(_DIED)
    client.set_metadata(name, starts + 1)
    try:
        return function(*arguments, **keywords)
    finally:
        client.set_metadata(name, 0)  # a result that is lost with its worker may be computed again


def _start_worker(parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the sweep to handle
    os.dup2(2, 1)  # stdout carries the sweep's results, whatever a plug-in prints
    if os.name == "posix":
        threading.Thread(target=_leave_when_orphaned, args=(parent_id,), daemon=True).start()


def _leave_when_orphaned(parent_id: int) -> None:
    while os.getppid() == parent_id:
        time.sleep(1)
    os._exit(1)


def _dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        return Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
