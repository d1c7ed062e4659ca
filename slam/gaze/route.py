"""The route that the robot was told to drive, and where along it the robot believes that it is."""

import cmath
import math

import numpy as np

from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array, to_body

_SPACING_M = 0.05
_AHEAD_POINTS = np.arange(1, 17) * 5  # every 0.25 m
_WINDOW_POINTS = 20  # to either side, so that a route which crosses itself is taken in order
_FACING_M = 0.3  # a pose is compared by its position, and by the point this far before it
_OFF_ROUTE_M = 0.5
# Where the route doubles back, the two passes fit alike, and the distance driven tells them apart.
_DOUBT_OF_SKIPPING = 0.1


class RouteProgress:
    """`poses` (n, 3) lie `travel_m` along the route."""

    def __init__(self, poses: Array, travel_m: Array) -> None:
        along_m = np.arange(0, travel_m[-1] + _SPACING_M, _SPACING_M)
        x_m, y_m, yaws_rad = (np.interp(along_m, travel_m, column) for column in poses.T)
        self._points_m = np.column_stack([x_m, y_m])
        self._places_m, self._facings_m = x_m + 1j * y_m, _FACING_M * np.exp(1j * yaws_rad)
        self._done_m, self._unsearched_m = 0.0, math.inf
        self._odometry_m: Array | None = None

    def ahead_body_m(self, estimate: Estimate, odometry_pose: Array) -> Array:
        """A point every 0.25 m of the next 4 m. A lost robot has none."""
        step_m = 0.0 if self._odometry_m is None else math.dist(odometry_pose[:2], self._odometry_m)
        self._odometry_m = odometry_pose[:2]
        if estimate.lost:
            self._unsearched_m = math.inf
            return np.zeros((0, 2))
        point = self._locate(estimate.pose, step_m)
        return to_body(estimate.pose, self._points_m.take(point + _AHEAD_POINTS, axis=0, mode="clip"))

    def _locate(self, pose: Array, step_m: float) -> int:
        self._done_m += step_m
        self._unsearched_m += step_m
        count = len(self._points_m)
        expected = min(round(self._done_m / _SPACING_M), count - 1)
        near = np.arange(max(expected - _WINDOW_POINTS, 0), min(expected + _WINDOW_POINTS + 1, count))
        gaps_m = self._gaps_m(pose, near) + _DOUBT_OF_SKIPPING * _SPACING_M * np.abs(near - expected)
        point, gap_m = int(near[gaps_m.argmin()]), gaps_m.min()
        if gap_m > _OFF_ROUTE_M and self._unsearched_m > _OFF_ROUTE_M:
            self._unsearched_m = 0.0
            onward = np.roll(np.arange(count), -expected)
            gaps_m = self._gaps_m(pose, onward)
            if gaps_m.min() < gap_m / 2:  # of laps that fit alike, the next to come
                point = int(onward[np.argmax(gaps_m <= gaps_m.min() + _SPACING_M)])
        if point != expected:
            self._done_m = point * _SPACING_M
        return point

    def _gaps_m(self, pose: Array, points: Array) -> Array:
        x_m, y_m, yaw_rad = pose.tolist()
        turns_m = np.abs(self._facings_m[points] - cmath.rect(_FACING_M, yaw_rad))
        return np.hypot(np.abs(self._places_m[points] - complex(x_m, y_m)), turns_m)
