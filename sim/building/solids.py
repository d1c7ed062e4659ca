"""What the robot can run into."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.sim.building.walls import HALF_THICKNESS_M
from gazeslam.slam.base.geometry import Array, to_body, to_world

_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


class Solid(NamedTuple):
    """A rectangle of floor that is taken: `length_m` along the yaw, `width_m` across it."""

    x_m: float
    y_m: float
    yaw_rad: float
    length_m: float
    width_m: float

    def corners(self) -> Array:
        """(4, 2), anticlockwise."""
        return to_world(np.array(self[:3]), _SQUARE * (self.length_m, self.width_m))

    def distances_m(self, points_m: Array) -> Array:
        beyond = abs(to_body(np.array(self[:3]), points_m)) - (self.length_m / 2, self.width_m / 2)
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1)


def wall_solid(wall: Array) -> Solid:
    (x0, y0), (x1, y1) = wall.tolist()
    yaw_rad, length_m = math.atan2(y1 - y0, x1 - x0), math.hypot(x1 - x0, y1 - y0)
    return Solid((x0 + x1) / 2, (y0 + y1) / 2, yaw_rad, length_m, 2 * HALF_THICKNESS_M)
