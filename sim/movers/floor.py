"""Where movers can stand, and the way from anywhere to the places that they visit."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gazeslam.sim.building.solids import Solid
from gazeslam.slam.base.geometry import Array

CELL_M = 0.1
_PASSAGE_M = 0.33  # the clearance that a way needs
_COMFORT_M = 0.6
_OFF_WAY_COST = 200.0  # finite, so that a mover who was pushed aside finds the way back
_LOOK_M = 0.3
_DIRECTIONS = np.column_stack([wave(np.radians(np.arange(0, 360, 15))) for wave in (np.cos, np.sin)])


class Floor:
    """A grid indexed [x, y]."""

    def __init__(self, solids: Sequence[Solid], points_m: Array) -> None:
        """The grid covers the solids and `points_m`, and its rim counts as a wall."""
        outlines = [solid.corners() for solid in solids]
        extremes = np.vstack([*outlines, points_m - 1, points_m + 1])
        self.origin_m = extremes.min(axis=0)
        free = np.pad(np.ones(np.ceil(np.ptp(extremes, axis=0) / CELL_M).astype(int), np.uint8), 1)
        for outline in outlines:
            cv2.fillConvexPoly(free, self.cells(outline)[:, ::-1].astype(np.int32), 0)
        self.clearance_m = CELL_M * cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)

    def cells(self, points_m: Array) -> Array:
        return np.round((points_m - self.origin_m) / CELL_M).astype(int)

    def roomy_points_m(self, start_m: Array) -> Array:
        """Every point with room to stand about that can be reached from the start."""
        _, rooms = cv2.connectedComponents((self.clearance_m > _PASSAGE_M).view(np.uint8))
        reachable = rooms == rooms[*self.cells(start_m)]
        return self.origin_m + CELL_M * np.argwhere(reachable & (self.clearance_m >= _COMFORT_M))

    def costs_to(self, places_m: Array) -> Array:
        """For each place, a grid of the cost of the way there, which keeps off the walls where it can."""
        crowding = np.maximum(_COMFORT_M - self.clearance_m, 0)
        costs = np.where(self.clearance_m > _PASSAGE_M, 1 + 2 * crowding, _OFF_WAY_COST).ravel()
        nodes = np.arange(costs.size).reshape(self.clearance_m.shape)
        neighbours = (nodes[2:, 1:-1], nodes[1:-1, 2:], nodes[2:, 2:], nodes[2:, :-2])
        starts, ends = np.tile(nodes[1:-1, 1:-1].ravel(), 4), np.ravel(neighbours)
        lengths_m = CELL_M * np.repeat(np.sqrt([1, 1, 2, 2]), len(starts) // 4)
        graph = csr_array((lengths_m * (costs[starts] + costs[ends]) / 2, (starts, ends)), (costs.size,) * 2)
        grids = dijkstra(graph, directed=False, indices=nodes[*self.cells(places_m).T])
        return np.minimum(grids, 1e6).astype(np.float32).reshape(-1, *nodes.shape)

    def downhill(self, costs: Array, places: Array, positions_m: Array) -> Array:
        """The direction from each position towards its place, which indexes grids from `costs_to`."""
        around = self.cells(positions_m[:, None] + _LOOK_M * _DIRECTIONS)
        around = np.clip(around, 0, np.subtract(costs.shape[1:], 1))
        return _DIRECTIONS[costs[places[:, None], around[..., 0], around[..., 1]].argmin(axis=1)]
