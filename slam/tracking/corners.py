"""The point that stands for a region. A region's centre wanders with the viewpoint; a corner stays put."""

import cv2
import numpy as np

from attention.attend import Region
from slam.base.geometry import Array

_BORDER_PX = 9
_WINDOW_PX = 5
_MARGIN_PX = 4  # what the filters need around a box
_MIN_STRENGTH = 2.5e-4  # of OpenCV's smaller eigenvalue; noise of 2 grey levels stays well below it


def corner_of(grey: Array, region: Region, taken_uv: Array, spacing_px: float) -> tuple[int, int] | None:
    """The best corner in a region that keeps its distance from the points `taken_uv`, if there is one."""
    left, top, right, bottom = region.box
    left, top = max(left, _BORDER_PX), max(top, _BORDER_PX)
    right, bottom = min(right, grey.shape[1] - _BORDER_PX), min(bottom, grey.shape[0] - _BORDER_PX)
    if left >= right or top >= bottom:
        return None
    crop = grey[top - _MARGIN_PX : bottom + _MARGIN_PX, left - _MARGIN_PX : right + _MARGIN_PX]
    strength = cv2.cornerMinEigenVal(cv2.GaussianBlur(crop, (3, 3), 0), _WINDOW_PX)
    strength = strength[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]
    _, best, _, (u, v) = cv2.minMaxLoc(strength)
    corner = left + u, top + v
    if best < _MIN_STRENGTH or (np.abs(taken_uv - corner).max(axis=1) < spacing_px).any():
        return None
    return corner
