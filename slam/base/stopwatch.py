"""Time per stage."""

from collections import defaultdict
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self.stage_s: dict[str, float] = defaultdict(float)
        self.start()

    def start(self) -> None:
        self._mark_s = perf_counter()

    def lap(self, stage: str) -> None:
        """Charge a stage with the time since the last lap."""
        now_s = perf_counter()
        self.stage_s[stage] += now_s - self._mark_s
        self._mark_s = now_s
