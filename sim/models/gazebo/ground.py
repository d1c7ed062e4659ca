"""Which of a world's planes is the ground under everything. The others are shapes like any other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazeslam.sim.models.shapes import Shape
from gazeslam.slam.base.geometry import Array

_LEVEL_M = 1e-3
_LEVEL_COSINE = 0.999
_OVERHANG_M = 0.5  # walls often stand on the very edge of their floor


class Plane(NamedTuple):
    """A visual's plane."""

    shape: Shape
    is_solid: bool  # its link has a collision plane too, which in Gazebo is infinite


def find_ground(planes: Sequence[Plane], shapes: Sequence[Shape]) -> Shape | None:
    """The lowest horizontal plane under the whole world, if there is one.

    Of several at one height, one with no image is chosen, so that those with images are drawn on top of it.
    """
    level = [plane for plane in planes if plane.shape.placement[2, 2] > _LEVEL_COSINE]
    # The bounding boxes of the shapes that have some height.
    standing_m = np.array(
        [box for box in map(_bounds_m, shapes if level else ()) if np.ptp(box[:, 2]) > _LEVEL_M]
    )
    if not len(standing_m):
        return None
    low_m, high_m = standing_m[:, 0].min(axis=0), standing_m[:, 1].max(axis=0)

    def is_under_all(plane: Plane) -> bool:
        own_m = _bounds_m(plane.shape)
        is_endless = plane.is_solid and plane.shape.material.image is None
        is_wide = np.maximum(own_m[0] - low_m, high_m - own_m[1])[:2].max() < _OVERHANG_M
        is_low = plane.is_solid or plane.shape.placement[2, 3] < (low_m[2] + high_m[2]) / 2
        return (is_endless or is_wide) and is_low

    def rank(shape: Shape) -> tuple[int, bool, float]:
        area_m2 = np.ptp(_bounds_m(shape), axis=0)[:2].prod()
        return round(shape.placement[2, 3] / _LEVEL_M), shape.material.image is not None, -area_m2

    return min((plane.shape for plane in level if is_under_all(plane)), key=rank, default=None)


def _bounds_m(shape: Shape) -> Array:
    """The lowest and the highest x, y and z."""
    points_m = shape.placement[:3, :3] @ shape.mesh.corners_m.reshape(-1, 3).T
    return np.array([points_m.min(axis=1), points_m.max(axis=1)]) + shape.placement[:3, 3]
