"""Which pictures are fit to use."""

import cv2
import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.health.journal import Journal

_DARK_GREY = 15.0
_GLARE_GREY, _GLARE_SHARE, _LONGEST_GLARE_S = 250, 0.15, 1.5


class ImageCheck:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._last = np.zeros(0, np.uint8)
        self._dark_at_s = -np.inf
        self.is_dark = self.is_dazzled = False

    def is_usable(self, grey: Array, has_moved: bool) -> bool:
        sample, time_s = grey[::4, ::4].copy(), self._journal.time_s
        self.is_dark = cv2.mean(sample)[0] < _DARK_GREY and sample.max() < 4 * _DARK_GREY
        is_repeat = has_moved and sample.tobytes() == self._last.tobytes()
        self._last = sample
        if self.is_dark or is_repeat:
            self._journal.note("dark" if self.is_dark else "repeat")
            self._dark_at_s = time_s if self.is_dark else self._dark_at_s
            return False
        # After darkness the exposure takes a while to come down.
        self.is_dazzled = time_s - self._dark_at_s < _LONGEST_GLARE_S and bool(
            (sample >= _GLARE_GREY).mean() > _GLARE_SHARE
        )
        return True
