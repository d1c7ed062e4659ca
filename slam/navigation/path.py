"""A line to drive, and how far along it the robot has come."""

import math

import numpy as np

from gazeslam.slam.base.geometry import Array, to_body

SEARCH_WINDOW_M = 1.0  # so that a path which crosses itself is driven in order
ROUTE_AHEAD_M = np.arange(1, 17) * 0.25


class Path:
    def __init__(self, points_m: Array) -> None:
        self.points_m = points_m
        self._distances_m = np.append(0.0, np.hypot(*np.diff(points_m, axis=0).T).cumsum())
        self._index = 0
        self._done_m = 0.0

    def moved_to(self, points_m: Array) -> "Path":
        """The same progress along the same points, after the map has shifted them."""
        moved = Path(points_m)
        moved._index, moved._done_m = self._index, float(moved._distances_m[self._index])
        return moved

    def _advance(self, position_m: Array) -> None:
        """Move on to the nearest point of the stretch just ahead."""
        end = int(np.searchsorted(self._distances_m, self._done_m + SEARCH_WINDOW_M)) + 1
        self._index += int(np.hypot(*(self.points_m[self._index : end] - position_m).T).argmin())
        self._done_m = float(self._distances_m[self._index])

    def target(self, pose: Array, lookahead_m: float) -> tuple[Array, float]:
        """Advance, and return the point to steer at (body frame) and the distance left by way of it."""
        self._advance(pose[:2])
        target_body_m = self.ahead_body_m(pose, np.array([lookahead_m]))[0]
        beyond_m = max(float(self._distances_m[-1]) - self._done_m - lookahead_m, 0.0)
        return target_body_m, beyond_m + math.hypot(*target_body_m)

    def ahead_body_m(self, pose: Array, distances_m: Array = ROUTE_AHEAD_M) -> Array:
        """The points (n, 2) that lie these distances further on, or at the end, as seen from the robot."""
        along_m = self._done_m + distances_m
        ahead_m = np.array([np.interp(along_m, self._distances_m, axis) for axis in self.points_m.T])
        return to_body(pose, ahead_m.T)
