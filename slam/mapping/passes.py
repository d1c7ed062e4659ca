"""How often the robot has come this way."""

import math

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad

_STEP_M, _AWAY_M = 0.5, 3.0
_SAME_WAY_M, _SAME_WAY_RAD = 1.0, 1.0
_PASSES_TO_KNOW = 2


class Passes:
    def __init__(self) -> None:
        self._trail = np.zeros((0, 4))  # x_m, y_m, yaw_rad, travel_m; it ends where the way is well known
        self._last_travel_m = -math.inf
        self.is_well_known = False

    def note(self, pose: Array | None, travel_m: float) -> None:
        """A lost robot has no pose, and knows no way."""
        if pose is None:
            self.is_well_known = False
            return
        if travel_m - self._last_travel_m < _STEP_M:
            return
        self._last_travel_m, (x, y, yaw_rad, then_m) = travel_m, self._trail.T
        here = (np.hypot(x - pose[0], y - pose[1]) < _SAME_WAY_M) & (
            np.abs(wrap_rad(yaw_rad - pose[2])) < _SAME_WAY_RAD
        )
        earlier_passes = (np.diff(then_m[here], append=travel_m) >= _AWAY_M).sum()
        self.is_well_known = bool(earlier_passes >= _PASSES_TO_KNOW)
        if not self.is_well_known:
            self._trail = np.vstack([self._trail, [*pose, travel_m]])
