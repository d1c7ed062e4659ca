"""The head's scan. It moves in steps, because a close-up taken while it turns is a smear."""

from itertools import cycle

import numpy as np

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.datasheets import HeadDatasheet

_STOPS_RAD = (0.55, 1.15, 0.55, -0.55, -1.15, -0.55)
_TILT_RAD = -0.15  # things stand on floors and tables more often than they hang from ceilings
_ARRIVED_RAD = 0.01


class Scan:
    def __init__(self, head: HeadDatasheet) -> None:
        pans_rad = np.clip(_STOPS_RAD, -head.pan_limit_rad, head.pan_limit_rad).tolist()
        self._stops = cycle(
            [HeadAngles(pan_rad, max(_TILT_RAD, -head.tilt_limit_rad)) for pan_rad in pans_rad]
        )
        self._tolerance_rad = _ARRIVED_RAD + 4 * head.encoder_sigma_rad
        self._stop = next(self._stops)

    def target(self, head: HeadAngles, has_looked: bool) -> HeadAngles:
        if has_looked and np.abs(np.subtract(head, self._stop)).max() < self._tolerance_rad:
            self._stop = next(self._stops)
        return self._stop
