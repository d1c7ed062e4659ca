"""What a lost robot does with its head."""

import math
from collections import deque

from slam.gaze.view import GazeView

_DWELL_FRAMES, _FIRST_DWELL_FRAMES = 10, 6
_ARRIVED_RAD, _END_MARGIN_RAD, _FACING_BACK_RAD = 0.05, 0.2, 1.5
_DARK_LEVEL = 15


class LookAround:
    """Stop and look ahead and behind, since the map may have been made facing any way. A sweep would blur."""

    def __init__(self, view: GazeView) -> None:
        pan_rad = view.head.pan_rad
        end_rad = math.copysign(max(view.head_limits.pan_limit_rad - _END_MARGIN_RAD, 0.0), pan_rad)
        faces_back = abs(pan_rad) >= _FACING_BACK_RAD
        onward_rad = [0.0, -end_rad, 0.0, end_rad] if faces_back else [end_rad, 0.0, -end_rad, 0.0]
        self._stops_rad = deque([pan_rad, *onward_rad])
        self._frames_left = _FIRST_DWELL_FRAMES

    def pan_rad(self, view: GazeView) -> float:
        image = view.frame.image
        is_dark = image is not None and image[::8, ::8].mean() < _DARK_LEVEL
        if abs(view.head.pan_rad - self._stops_rad[0]) < _ARRIVED_RAD and not is_dark:
            self._frames_left -= 1
        if not self._frames_left:
            self._stops_rad.rotate(-1)
            self._frames_left = _DWELL_FRAMES
        return self._stops_rad[0]
