"""Readings that a sensor took on its own clock, asked for at other times."""

from bisect import bisect_right

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad

MAX_DISORDER_S = 1.0


class Series:
    """Rows of values in order of time. Columns from `first_angle` on are angles in radians."""

    def __init__(self, times_s: Array, values: Array, first_angle: int, holes_s: Array | None = None) -> None:
        """`holes_s` are the times, in order, at which the sensor said that it had no reading."""
        self.holes_s = np.zeros(0) if holes_s is None else holes_s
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
        """False beyond the ends and in a gap: an interval with a hole, or far longer than the usual one."""
        before, after = self.around(time_s)
        if before == after:
            return bool(abs(self.times_s[before] - time_s) < 1e-3)
        first_s, last_s = self.times_s[[before, after]]
        if self.holes_s.searchsorted(first_s, "right") < self.holes_s.searchsorted(last_s):
            return bool(min(time_s - first_s, last_s - time_s) < 1e-6)
        return bool(last_s - first_s <= self.longest_interval_s(least_gap_s))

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


def disorder_s(times_s: Array) -> Array:
    """How far each time is out of place: zero for as many as can be, and else the way to its neighbours'."""
    if (np.diff(times_s) >= 0).all():
        return np.zeros(len(times_s))
    in_place = _longest_rise(times_s.tolist())
    after = np.searchsorted(in_place, np.arange(len(times_s)))
    low_s, high_s = (times_s[in_place[rows.clip(0, len(in_place) - 1)]] for rows in (after - 1, after))
    return np.abs(times_s - times_s.clip(low_s, high_s))


def _longest_rise(values: list[float]) -> Array:
    """The rows of a longest subsequence that never falls."""
    ends: list[float] = []
    end_rows, previous = [-1], []
    for row, value in enumerate(values):
        length = bisect_right(ends, value)
        previous.append(end_rows[length])
        ends[length : length + 1], end_rows[length + 1 : length + 2] = [value], [row]
    rows = [end_rows[-1]]
    while previous[rows[-1]] >= 0:
        rows.append(previous[rows[-1]])
    return np.array(rows[::-1])
