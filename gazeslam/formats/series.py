"""Readings that a sensor took on its own clock, asked for at other times."""

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad


class Series:
    """Rows of values in order of time. Columns from `first_angle` on are angles in radians."""

    def __init__(self, times_s: Array, values: Array, first_angle: int) -> None:
        self.times_s = times_s
        self.values = values
        self._angles = slice(first_angle, None)
        intervals_s = np.diff(times_s)
        self.usual_interval_s = float(np.median(intervals_s)) if len(intervals_s) else 0.0

    @property
    def span_s(self) -> tuple[float, float]:
        return float(self.times_s[0]), float(self.times_s[-1])

    def at(self, time_s: float) -> Array:
        """Exact at a reading, linear between two (angles go the shorter way), and held beyond the ends."""
        before, after = self.around(time_s)
        values = self.values[before].copy()
        if before != after:
            change = self.values[after] - values
            change[self._angles] = wrap_rad(change[self._angles])
            values += change * (
                (time_s - self.times_s[before]) / (self.times_s[after] - self.times_s[before])
            )
            values[self._angles] = wrap_rad(values[self._angles])
        return values

    def covers(self, time_s: float, least_gap_s: float) -> bool:
        """False beyond the ends and inside a gap, which is an interval far longer than the usual one."""
        before, after = self.around(time_s)
        if before == after:
            return bool(abs(self.times_s[before] - time_s) < 1e-3)
        return bool(self.times_s[after] - self.times_s[before] <= self.longest_interval_s(least_gap_s))

    def longest_interval_s(self, least_gap_s: float) -> float:
        return max(least_gap_s, 2.5 * self.usual_interval_s)

    def around(self, time_s: float) -> tuple[int, int]:
        """The rows before and after a time. They are one row at a reading, and beyond the ends."""
        after = int(self.times_s.searchsorted(time_s, "right"))
        if after == 0:
            return 0, 0
        if after == len(self.times_s) or self.times_s[after - 1] == time_s:
            return after - 1, after - 1
        return after - 1, after
