"""Where the robot's base fits, among walls, furniture and movers."""

import numpy as np

from gazeslam.sim.world import World
from gazeslam.slam.base.geometry import Array

_STEP_M = 0.01
_LANDING_SPARE_M = 0.05


class FreeRoom:
    def __init__(self, world: World, radius_m: float) -> None:
        self._world, self._radius_m = world, radius_m

    def has_room_at(self, point_m: Array) -> bool:
        return bool(self._gaps_m(point_m[None])[0] > _LANDING_SPARE_M)

    def free_share(self, start_m: Array, end_m: Array) -> float:
        """How much of the straight way the base can slide before it meets something."""
        shares = np.linspace(0, 1, 2 + min(int(np.hypot(*(end_m - start_m)) / _STEP_M), 10_000))
        gaps_m = self._gaps_m(start_m + shares[:, None] * (end_m - start_m))
        is_blocked = gaps_m < min(gaps_m[0], 0)  # it may leave what it is pressed against
        return float(shares[is_blocked.argmax() - 1]) if is_blocked.any() else 1.0

    def _gaps_m(self, points_m: Array) -> Array:
        to_solids_m = (solid.distances_m(points_m) for solid in self._world.solids)
        to_movers_m = (np.hypot(*(points_m - disc[:2]).T) - disc[2] for disc in self._world.discs())
        return np.min([np.full(len(points_m), np.inf), *to_solids_m, *to_movers_m], axis=0) - self._radius_m
