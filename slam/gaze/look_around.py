"""What a lost robot does with its head."""

import math

from gazeslam.slam.gaze.view import GazeView

_ARRIVED_RAD = 0.05
_DARK_LEVEL = 15


class LookAround:
    """Sweep from end to end, since the map may have been made facing any way, and follow up what is found."""

    def __init__(self) -> None:
        self._end_rad: float | None = None

    def pan_rad(self, view: GazeView) -> float:
        image, pan_rad, hints = view.frame.image, view.head.pan_rad, view.estimate.hints
        if image is not None and image[::8, ::8].mean() < _DARK_LEVEL:
            return pan_rad
        if self._end_rad is None:
            self._end_rad = math.copysign(view.head_limits.pan_limit_rad, hints.mapped_pan_rad)
        elif abs(pan_rad - self._end_rad) < _ARRIVED_RAD:
            self._end_rad = -self._end_rad
        return self._end_rad if hints.telling_pan_rad is None else hints.telling_pan_rad
