"""The person who walks the route."""

import math

import numpy as np

from gazeslam.sim.movers.floor import Floor
from gazeslam.sim.robot.route import PlannedRoute
from gazeslam.slam.base.geometry import Array

_LOOKAHEAD_M = 0.6
_DETOUR_AFTER_S = 1.5


class Leader:
    """Makes straight for a point that runs ahead on the route, and finds a way to it when cut off."""

    def __init__(self, route: PlannedRoute, floor: Floor, start_m: float) -> None:
        self._route, self._floor, self._travel_m = route, floor, start_m
        self._detour_costs: Array | None = None

    @property
    def has_arrived(self) -> bool:
        return self._travel_m >= self._route.length_m

    def direction(self, position_m: Array, held_up_s: float) -> Array:
        while math.dist(target_m := self._route.pose_at(self._travel_m)[:2], position_m) <= _LOOKAHEAD_M:
            if self.has_arrived:
                return np.zeros(2)
            self._travel_m, self._detour_costs = self._travel_m + 0.05, None
        if self._detour_costs is None and held_up_s > _DETOUR_AFTER_S:
            self._detour_costs = self._floor.costs_to(target_m[None])
        if self._detour_costs is None:
            return (target_m - position_m) / math.dist(target_m, position_m)
        return self._floor.downhill(self._detour_costs, np.zeros(1, int), position_m[None])[0]
