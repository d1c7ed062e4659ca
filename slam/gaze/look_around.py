"""What a lost robot does with its head."""

import math

from gazeslam.slam.gaze.view import GazeView

_ARRIVED_RAD = 0.05
_DARK_LEVEL = 15
_MOST_BLUR_PX = 4.0
_NEAR_RAD = 1.3  # to either side of the pan at which the map was seen
_SWEEPS_PER_FULL = 4


class LookAround:
    """Sweep about the way that the map was seen, now and then from end to end, and follow up finds."""

    def __init__(self) -> None:
        self._sweeps, self._side = 0, 0.0
        self._last_time_s: float | None = None

    def pan_rad(self, view: GazeView) -> float:
        image, pan_rad, hints = view.frame.image, view.head.pan_rad, view.estimate.hints
        frame_s, self._last_time_s = view.time_s - (self._last_time_s or view.time_s), view.time_s
        if image is not None and image[::8, ::8].mean() < _DARK_LEVEL:
            return hints.mapped_pan_rad
        limit_rad = view.head_limits.pan_limit_rad
        self._side = self._side or math.copysign(1, hints.mapped_pan_rad)
        reach_rad = math.tau if self._sweeps % _SWEEPS_PER_FULL >= _SWEEPS_PER_FULL / 2 else _NEAR_RAD
        end_rad = min(max(hints.mapped_pan_rad + self._side * reach_rad, -limit_rad), limit_rad)
        if abs(pan_rad - end_rad) < _ARRIVED_RAD:
            self._sweeps, self._side = self._sweeps + 1, -self._side
        wanted_rad = end_rad if hints.telling_pan_rad is None else hints.telling_pan_rad
        step_rad = _MOST_BLUR_PX * frame_s / (view.camera.intrinsics[0] * view.camera.exposure_s + 1e-9)
        return min(max(wanted_rad, pan_rad - step_rad), pan_rad + step_rad)
