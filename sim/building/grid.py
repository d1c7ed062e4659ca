"""A raster of the floor."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from gazeslam.sim.building.solids import Solid
from gazeslam.slam.base.geometry import Array

CELL_M = 0.05
_SHIFT = 4  # OpenCV's fixed-point bits


class Grid:
    """Layers are arrays indexed [y, x]."""

    def __init__(self, low_m: Array, high_m: Array) -> None:
        self.low_m, self.high_m = low_m, high_m
        self._size = np.ceil((high_m - low_m) / CELL_M).astype(int) + 1

    def layer(self, solids: Iterable[Solid] = ()) -> Array:
        layer = np.zeros(self._size[::-1], np.uint8)
        for solid in solids:
            self.fill(layer, solid)
        return layer

    def fill(self, layer: Array, solid: Solid) -> None:
        cv2.fillConvexPoly(layer, self._fixed_point(solid.corners()), 1, shift=_SHIFT)

    def inside(self, outlines_m: Sequence[Array]) -> Array:
        """True inside an odd number of these closed lines, but not on one."""
        layer, lines = self.layer(), [self._fixed_point(points_m) for points_m in outlines_m]
        cv2.fillPoly(layer, lines, 1, shift=_SHIFT)
        return cv2.polylines(layer, lines, True, 0, shift=_SHIFT).view(bool)

    def trace(self, layer: Array, points_m: Array, half_width_m: float) -> None:
        line = self._fixed_point(np.concatenate([points_m, points_m[-1:]]))
        cv2.polylines(layer, [line], False, 1, round(2 * half_width_m / CELL_M), shift=_SHIFT)

    def at(self, layer: Array, points_m: Array) -> Array:
        """The layer's value at each point (..., 2); beyond the edge, that of the edge."""
        return layer[self.cells(points_m)]

    def cells(self, points_m: Array) -> tuple[Array, Array]:
        cells = np.minimum(np.maximum((points_m - self.low_m) / CELL_M + 0.5, 0).astype(int), self._size - 1)
        return cells[..., 1], cells[..., 0]

    def touches(self, layer: Array, solid: Solid) -> bool:
        corners = self._fixed_point(solid.corners())
        (left, bottom), (right, top) = (
            np.maximum(corners.min(axis=0) >> _SHIFT, 0),
            corners.max(axis=0) >> _SHIFT,
        )
        window = layer[bottom : top + 2, left : right + 2]
        if not window.any():
            return False
        mask = np.zeros_like(window)
        cv2.fillConvexPoly(mask, corners - (np.array([left, bottom], np.int32) << _SHIFT), 1, shift=_SHIFT)
        return bool((mask & window).any())

    def _fixed_point(self, points_m: Array) -> Array:
        return ((points_m - self.low_m) * ((1 << _SHIFT) / CELL_M) + 0.5).astype(np.int32)
