"""What a lost robot does with its head."""

import math

from gazeslam.attention.images import to_grey
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.gaze.view import GazeView
from gazeslam.slam.health.images import is_featureless

_ARRIVED_RAD = 0.05
_MOST_BLUR_PX = 4.0
_NEAR_RAD = 1.3  # to either side of the pan at which the map was seen
_SWEEPS_PER_FULL = 4
# Before the first sweep: while the robot drives, while it stands, and while its lens may still be covered.
_PATIENCE_M, _PATIENCE_S, _BLANK_PATIENCE_S = 1.2, 0.5, 5.0


class LookAround:
    """Look the way that the map was seen, then sweep about it, now and then from end to end.

    A place that is suspected draws the head to where it can be tested.
    """

    def __init__(self) -> None:
        self._sweeps = 0
        self._side = 0.0
        self._last_time_s: float | None = None
        self._last_place_m: Array | None = None
        self._waited = 0.0  # as a share of the wait before the first sweep

    def pan_rad(self, view: GazeView) -> float:
        image, pan_rad, hints = view.frame.image, view.head.pan_rad, view.estimate.hints
        frame_s, self._last_time_s = view.time_s - (self._last_time_s or view.time_s), view.time_s
        place_m = view.frame.odometry_pose[:2]
        step_m = 0.0 if self._last_place_m is None else math.dist(place_m, self._last_place_m)
        self._last_place_m = place_m
        is_blank = image is not None and is_featureless(to_grey(image))
        patience_s = _BLANK_PATIENCE_S if is_blank else _PATIENCE_S
        self._waited += step_m * (not is_blank) / _PATIENCE_M if step_m else frame_s / patience_s
        wanted_rad = self._sweep_end_rad(view) if self._waited > 1 else hints.mapped_pan_rad
        if hints.telling_pan_rad is not None and abs(hints.telling_pan_rad) < view.head_limits.pan_limit_rad:
            wanted_rad = hints.telling_pan_rad
        step_rad = _MOST_BLUR_PX * frame_s / (view.camera.intrinsics[0] * view.camera.exposure_s + 1e-9)
        return min(max(wanted_rad, pan_rad - step_rad), pan_rad + step_rad)

    def _sweep_end_rad(self, view: GazeView) -> float:
        middle_rad, limit_rad = view.estimate.hints.mapped_pan_rad, view.head_limits.pan_limit_rad
        self._side = self._side or math.copysign(1, middle_rad)
        reach_rad = math.tau if self._sweeps % _SWEEPS_PER_FULL >= _SWEEPS_PER_FULL / 2 else _NEAR_RAD
        end_rad = min(max(middle_rad + self._side * reach_rad, -limit_rad), limit_rad)
        if abs(view.head.pan_rad - end_rad) < _ARRIVED_RAD:
            self._sweeps += 1
            self._side = -self._side
        return end_rad
