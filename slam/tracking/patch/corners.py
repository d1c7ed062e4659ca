"""The point that stands for a region. A region's centre wanders with the viewpoint; a corner stays put."""

import cv2
import numpy as np

from gazeslam.attention.attend import Region
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.tracking.patch.windows import best_two_peaks, correlate

_BORDER_PX = 11
_WINDOW_PX = 5
_TIP_REACH_PX = 4
_MARGIN_PX = 8  # what the filters need around a box
_COMPARED_PX, _TWIN_SCORE = 6, 0.85
_MIN_STRENGTH = 2.5e-4  # of OpenCV's smaller eigenvalue; noise of 2 grey levels stays well below it


def corner_of(grey: Array, region: Region, taken_uv: Array, spacing_px: float) -> tuple[int, int] | None:
    """The best corner in a region that keeps its distance from the points `taken_uv`, if there is one."""
    left, top, right, bottom = region.box
    left, top = max(left, _BORDER_PX), max(top, _BORDER_PX)
    right, bottom = min(right, grey.shape[1] - _BORDER_PX), min(bottom, grey.shape[0] - _BORDER_PX)
    if left >= right or top >= bottom:
        return None
    crop = grey[top - _MARGIN_PX : bottom + _MARGIN_PX, left - _MARGIN_PX : right + _MARGIN_PX]
    crop = cv2.GaussianBlur(crop, (3, 3), 0)
    strength = cv2.cornerMinEigenVal(crop, _WINDOW_PX)[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]
    _, best, _, place = cv2.minMaxLoc(strength)
    if best < _MIN_STRENGTH:
        return None
    # The strongest response lies inside the wedge, perhaps on the wall behind an opening, so move to its tip.
    u, v = np.rint(to_tips(crop, np.array([place]) + _MARGIN_PX)[0]).astype(int).tolist()
    corner = left + u - _MARGIN_PX, top + v - _MARGIN_PX
    return None if (np.abs(taken_uv - corner).max(axis=1) < spacing_px).any() else corner


def has_a_twin(patch: Array) -> bool:
    """Whether the middle of a grey patch recurs within it, so that no match would lead its rival."""
    smooth = cv2.GaussianBlur(patch, (3, 3), 0).astype(np.float32)
    reach = len(patch) // 2 - _COMPARED_PX
    scores = correlate(smooth, smooth[reach:-reach, reach:-reach].copy())
    return best_two_peaks(scores, (0.0, 0.0), (0.0, 0.0, 0.0))[3] > _TWIN_SCORE


def all_corners(grey: Array) -> tuple[Array, Array, Array]:
    """Every corner that `corner_of` might choose: where its response peaks, how strongly, and its tip."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    strength = cv2.cornerMinEigenVal(smooth, _WINDOW_PX)
    is_peak = strength >= np.maximum(cv2.dilate(strength, np.ones((2 * _WINDOW_PX + 1,) * 2)), _MIN_STRENGTH)
    v, u = np.add(is_peak[_BORDER_PX:-_BORDER_PX, _BORDER_PX:-_BORDER_PX].nonzero(), _BORDER_PX)
    peaks_uv = np.column_stack([u, v])
    return peaks_uv, strength[v, u], np.rint(to_tips(smooth, peaks_uv)) if len(u) else peaks_uv


def to_tips(smooth: Array, corners_uv: Array) -> Array:
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.1
    return cv2.cornerSubPix(
        smooth, corners_uv.astype(np.float32), (_TIP_REACH_PX,) * 2, (-1, -1), stop
    ).reshape(-1, 2)
