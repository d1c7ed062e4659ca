"""Noticing that the robot has been moved without its wheels' knowledge."""

from itertools import pairwise

import cv2
import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array

_DARK_GREY = 15.0
_MIN_MISSING = 4
_THUMBNAIL_WIDTH = 40
_STRIPS, _SLIDE_CELLS, _NOISE_GREY = 3, 3, 1.0
_SAME_VIEW_CORRELATION = 0.7


class LossMonitor:
    """Losing every landmark at once proves little: a door frame can hide them all. It takes a cut in the
    whole picture too, or a spell of darkness in which the wheels stood still."""

    def __init__(self, camera: Camera) -> None:
        shrink = _THUMBNAIL_WIDTH / camera.width
        self._size = _THUMBNAIL_WIDTH, max(round(camera.height * shrink), 2)
        self._matrix = np.diag([shrink, shrink, 1.0]) @ camera.matrix
        self._last: tuple[Array, Array] | None = None
        self.may_be_carried = self.was_carried = False
        self._dark_frames = 0

    @property
    def is_blind(self) -> bool:
        return self._dark_frames > 0

    @property
    def last_grey(self) -> Array:
        assert self._last is not None
        return self._last[0]

    def was_moved(
        self, grey: Array, world_from_camera: Array, believed: int, missing: int, is_still: bool
    ) -> bool:
        """`missing` counts the landmarks that were being tracked and are now not believed."""
        last, self._last = self._last, (grey, world_from_camera[:3, :3].copy())
        was_doubtful = self.may_be_carried
        self.was_carried = was_doubtful and self._dark_frames > 1
        is_dark = not believed and cv2.mean(grey)[0] < _DARK_GREY
        self._dark_frames = self._dark_frames + 1 if is_dark else 0
        # The wheels may still have been turning when the light went.
        self.may_be_carried = self.is_blind and (is_still or self._dark_frames == 1)
        if self.is_blind or last is None:
            return False
        if was_doubtful:
            return True
        if missing < max(_MIN_MISSING, 6 * believed):
            return False
        return self._correlation(last, self._last) < _SAME_VIEW_CORRELATION

    def _correlation(self, before: tuple[Array, Array], after: tuple[Array, Array]) -> float:
        """Of the most alike upright strips of two views, given the turn between them."""
        old, new = (
            cv2.resize(grey, self._size, interpolation=cv2.INTER_AREA).astype(np.float32)
            for grey, _ in (before, after)
        )
        turn = self._matrix @ after[1].T @ before[1] @ np.linalg.inv(self._matrix)
        old = cv2.warpPerspective(old, turn, self._size, borderMode=cv2.BORDER_REPLICATE)
        # Near walls slide past from frame to frame, so each strip may shift a little.
        edges = np.linspace(_SLIDE_CELLS, self._size[0] - _SLIDE_CELLS, _STRIPS + 1).astype(int)
        return max(
            _row_free_correlation(old[:, left + shift : right + shift], new[:, left:right])
            for left, right in pairwise(edges)
            for shift in range(-_SLIDE_CELLS, _SLIDE_CELLS + 1)
        )


def _row_free_correlation(first: Array, second: Array) -> float:
    """Row means are left out, because floors and ceilings look alike everywhere."""
    first, second = (strip - strip.mean(axis=1, keepdims=True) for strip in (first, second))
    floor = _NOISE_GREY**2 * first.size
    return float((first * second).sum() / np.sqrt(((first**2).sum() + floor) * ((second**2).sum() + floor)))
