"""Time per frame and per stage, on one thread and without the cost of compiling."""

import gc
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import cv2
from numba.core import event
from threadpoolctl import ThreadpoolController


class FrameTimes(event.Listener):
    """The first frame, and any in which numba compiles or loads code, is warm-up and does not count."""

    def __init__(self) -> None:
        self._is_warm_up = True
        self._before_s: Mapping[str, float] = {}
        self._warm_up_s: Counter[str] = Counter()
        self._frames = 0
        self._slowest_estimator_s = 0.0

    def on_start(self, event: event.Event) -> None:
        self._is_warm_up = True

    def on_end(self, event: event.Event) -> None:
        pass

    def lap(self, so_far_s: Mapping[str, float]) -> None:
        """End a frame, given each stage's time since the start, with `loop` and `estimator` among them."""
        if self._is_warm_up:
            self._warm_up_s.update(so_far_s)
            self._warm_up_s.subtract(self._before_s)
        else:
            self._frames += 1
            estimator_s = so_far_s["estimator"] - self._before_s["estimator"]
            self._slowest_estimator_s = max(self._slowest_estimator_s, estimator_s)
        self._before_s, self._is_warm_up = so_far_s, False

    def metrics(self) -> dict[str, Any]:
        stage_ms = {
            stage: 1e3 * (total_s - self._warm_up_s[stage]) / self._frames
            for stage, total_s in (self._before_s if self._frames else {}).items()
        }
        loop_ms, estimator_ms = stage_ms.pop("loop", None), stage_ms.pop("estimator", None)
        if loop_ms is not None:
            stage_ms["other"] = max(loop_ms - sum(stage_ms.values()), 0.0)
        return {
            "loop_ms": loop_ms,
            "estimator_ms": estimator_ms,
            "slowest_estimator_ms": 1e3 * self._slowest_estimator_s if self._frames else None,
            "stage_ms": stage_ms,
        }

    @contextmanager
    def running(self) -> Iterator[None]:
        gc.freeze()  # a full collection of what the libraries hold would stall a frame for 70 ms
        try:
            with one_thread(ThreadpoolController()), event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            gc.unfreeze()


@contextmanager
def one_thread(libraries: ThreadpoolController) -> Iterator[None]:
    """One thread is fastest for matrices and images this small, and makes results repeat exactly."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with libraries.limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(threads)
