"""A tour of a whole house: it enters each room, and detours to any open floor that is still far away.

Places are nodes of `Ways`. Its `room_m` is a node's clearance from obstacles, not the size of a room.
"""

from itertools import combinations, pairwise

import numpy as np

from gazeslam.sim.sites.ways import Ways, length_m
from gazeslam.slam.base.geometry import Array

_WIDENING_M = 0.09  # a room's middle has this much more clearance than the way into it
_CLEARANCE_STEP_M = 0.025
_WIDEST_DOOR_M = 1.5
_LEAST_ROOM_M = 1.0  # across; anything narrower is a nook
_FAR_M = 3.0  # no open floor may be farther from the tour
_NEAR_M = 1.0  # a nearer place is not worth a detour, even to lengthen a short tour
# A detour ends at the clearest place that is at least this share as far as the farthest, for room to turn.
_REMOTE_SHARE = 0.7


class House:
    """The places that a tour should see."""

    def __init__(self, ways: Ways, reached: Array, roomy: Array) -> None:
        """`reached` masks the nodes that the robot can get to. `roomy` indexes those with good clearance."""
        self._ways = ways
        self._rooms = _find_rooms(ways, reached)
        self._roomy = roomy

    def is_seen_from(self, points_m: Array) -> bool:
        """Whether a route enters each room, and leaves no open floor far from it."""
        remoteness_m = self._ways.distances_from_m(points_m)
        enters_all = (remoteness_m[self._rooms] < self._ways.room_m[self._rooms]).all()
        return bool(enters_all and remoteness_m[self._roomy].max() <= _FAR_M)

    def draw_lap(self, first: int | None, wanted_m: float, random: np.random.Generator) -> Array:
        """The waypoints of a random lap through every room, from the node `first` or else from a room.

        Stops are added while any open floor is far away, and while the lap is shorter than `wanted_m`.
        It may still end up shorter.
        """
        stops = self._rooms if first is None else [first, *self._rooms]
        trees = {stop: self._ways.tree(stop) for stop in stops}
        home = random.choice(stops) if first is None else first
        while True:
            stops = [home, *(stop for stop in trees if stop != home)]
            order = _short_round_trip(np.array([trees[stop].costs[stops] for stop in stops]))
            legs = pairwise(stops[index] for index in order)
            lap_m = np.vstack([self._ways.straighten(trees[here].way_to(there)) for here, there in legs])
            remoteness_m = self._ways.distances_from_m(lap_m)[self._roomy]
            allowed_m = _NEAR_M if length_m(lap_m) < wanted_m else _FAR_M
            if len(stops) > 1 and remoteness_m.max() <= allowed_m:
                return lap_m[:: random.choice([-1, 1])]
            remote = self._roomy[remoteness_m >= _REMOTE_SHARE * remoteness_m.max()]
            stop = int(remote[self._ways.room_m[remote].argmax()])
            trees[stop] = self._ways.tree(stop)


def _find_rooms(ways: Ways, reached: Array) -> list[int]:
    """The node in the middle of each room.

    Nodes below a rising clearance are removed. Doorways go first, which cuts each room off from the others.
    A map does not tell furniture from walls, so a corner that furniture shuts off is a room too.
    """
    rooms = set(ways.widest_of_each(ways.parts, np.flatnonzero(reached)).tolist())
    for clearance_m in np.arange(
        ways.room_m.min(), _WIDEST_DOOR_M / 2 + _CLEARANCE_STEP_M, _CLEARANCE_STEP_M
    ):
        parts = ways.parts_among(ways.room_m > clearance_m)
        wide = np.flatnonzero(reached & (ways.room_m >= max(clearance_m + _WIDENING_M, _LEAST_ROOM_M / 2)))
        rooms.update(ways.widest_of_each(parts, wide).tolist())
    return sorted(rooms)


def _short_round_trip(costs: Array) -> list[int]:
    """An order of all the stops, from the first and back: the nearest next, then improved by 2-opt."""
    order = [0]
    while len(order) < len(costs):
        left = [stop for stop in range(len(costs)) if stop not in order]
        order.append(left[costs[order[-1], left].argmin()])
    order.append(0)
    is_improved = True
    while is_improved:
        is_improved = False
        for first, last in combinations(range(1, len(costs)), 2):
            before = order[first - 1]
            after = order[last + 1]
            present = costs[before, order[first]] + costs[order[last], after]
            reversed_between = costs[before, order[last]] + costs[order[first], after]
            if reversed_between < present - 1e-6:
                order[first : last + 1] = order[first : last + 1][::-1]
                is_improved = True
    return order
