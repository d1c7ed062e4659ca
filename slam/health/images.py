"""Which pictures are fit to use."""

from typing import Literal

import cv2
import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.health.journal import Journal

Cover = Literal["dark", "blank"]

_DARK_GREY = 15.0
_CELLS = (48, 36)
_FAINTEST_GREY = 4.0  # by which a cell must differ from those around it to show any detail
_UNCOVERING_GREY = 6.0  # the same, to end a spell of cover, which noise alone must not do
_SUDDEN_GREY = 10.0  # the mean change of the cells in one frame
_GREY_PER_RAD = 150.0  # more, as the camera turns from a lit wall to a dim one
_GLARE_GREY, _GLARE_SHARE, _LONGEST_GLARE_S = 250, 0.15, 1.5


def is_featureless(grey: Array) -> bool:
    """As a picture is through a covered lens, in the dark, or close to a blank wall."""
    return _is_black(grey) or _detail_grey(_cells_of(grey)) < _FAINTEST_GREY


class ImageCheck:
    """A lens counts as covered if the picture is black, or from when it loses all detail at once."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._last = np.zeros(0, np.uint8)
        self._covered_at_s = -np.inf
        self._cells: Array | None = None
        self.cover: Cover | None = None
        self.is_overexposed = False

    def is_usable(self, grey: Array, has_moved: bool, turn_rad: float) -> bool:
        """`turn_rad` is how far the camera has turned since the last picture."""
        sample, cells, time_s = grey[::4, ::4].copy(), _cells_of(grey), self._journal.time_s
        change = 0.0 if self._cells is None else cv2.mean(cv2.absdiff(cells, self._cells))[0]
        is_sudden = change > _SUDDEN_GREY + _GREY_PER_RAD * turn_rad
        faintest_grey = _UNCOVERING_GREY if self.cover else _FAINTEST_GREY
        is_blank = (self.cover or is_sudden) and _detail_grey(cells) < faintest_grey
        self.cover = "dark" if _is_black(sample) else "blank" if is_blank else None
        is_repeat = has_moved and sample.tobytes() == self._last.tobytes()
        self._last, self._cells = sample, cells
        if self.cover or is_repeat:
            self._journal.note("dark" if self.cover else "repeat")
            self._covered_at_s = time_s if self.cover else self._covered_at_s
            return False
        # After darkness the exposure takes a while to come down.
        is_early = time_s - self._covered_at_s < _LONGEST_GLARE_S
        self.is_overexposed = is_early and bool((sample >= _GLARE_GREY).mean() > _GLARE_SHARE)
        return True


def _is_black(grey: Array) -> bool:
    return bool(cv2.mean(grey)[0] < _DARK_GREY and grey.max() < 4 * _DARK_GREY)


def _cells_of(grey: Array) -> Array:
    return cv2.resize(grey[::2, ::2], _CELLS, interpolation=cv2.INTER_AREA).astype(np.float32)


def _detail_grey(cells: Array) -> float:
    return float(np.abs(cells - cv2.blur(cells, (3, 3)))[1:-1, 1:-1].max())
