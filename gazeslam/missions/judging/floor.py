"""The true floor as a raster: where the robot could have gone, and by how short a way."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from gazeslam.sim.building.solids import Solid
from gazeslam.slam.base.geometry import Array

FINEST_CELL_M = 0.05
MOST_CELLS = 500_000
BORDER_M = 2.5  # a robot may start a little outside the walls
# With their opposites, sixteen directions: a straight line comes out at most 2.8% too long.
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1))


class TrueFloor:
    def __init__(self, solids: Sequence[Solid], radius_m: float) -> None:
        corners_m = np.concatenate([solid.corners() for solid in solids])
        self._low_m = corners_m.min(axis=0) - BORDER_M
        extent_m = corners_m.max(axis=0) + BORDER_M - self._low_m
        self.cell_m = max(FINEST_CELL_M, math.sqrt(extent_m.prod() / MOST_CELLS))
        axes_m = (np.arange(0, side_m, self.cell_m) + self.cell_m / 2 for side_m in extent_m)
        self.centres_m: Array = np.stack(np.meshgrid(*axes_m), axis=-1) + self._low_m
        self._radius_m = radius_m
        self.clearance_m: Array = np.full(self.centres_m.shape[:2], 2 * radius_m)
        """Each cell's distance from the nearest solid, up to the robot's diameter."""
        for solid in solids:
            corners_m = solid.corners()
            first, last = (
                self._cell(corners_m.min(0) - 2 * radius_m),
                self._cell(corners_m.max(0) + 2 * radius_m),
            )
            near = np.s_[first[0] : last[0] + 1, first[1] : last[1] + 1]
            self.clearance_m[near] = np.minimum(
                self.clearance_m[near], solid.distances_m(self.centres_m[near])
            )

    def reachable(self, start_m: Array) -> Array:
        """The mask of the floor that the base can drive over from a point."""
        labels = cv2.connectedComponents(self._standing_room().view(np.uint8))[1]
        elsewhere = labels != labels.flat[self._nearest_standing_room(start_m)]
        distances_m = self.cell_m * cv2.distanceTransform(elsewhere.view(np.uint8), cv2.DIST_L2, 5)
        return (distances_m <= self._radius_m) & (self.clearance_m > 0)

    def shortest_m(self, start_m: Array, goal_m: Array) -> float:
        """The length of the shortest way on which the base touches nothing; infinite if there is none."""
        room = self._standing_room()
        cells = np.flatnonzero(room)
        edges = []
        for down, across in STEPS:
            ends = cells + down * room.shape[1] + across
            ends, starts = ends[room.flat[ends]], cells[room.flat[ends]]
            edges.append((np.full(len(ends), self.cell_m * math.hypot(down, across)), starts, ends))
        lengths_m, starts, ends = map(np.concatenate, zip(*edges, strict=True))
        graph = coo_array((lengths_m, (starts, ends)), shape=(room.size, room.size)).tocsr()
        distances_m = dijkstra(graph, directed=False, indices=self._nearest_standing_room(start_m))
        return float(distances_m[self._nearest_standing_room(goal_m)])

    def _standing_room(self) -> Array:
        return np.pad(self.clearance_m[2:-2, 2:-2] >= self._radius_m, 2)

    def _nearest_standing_room(self, point_m: Array) -> int:
        distances_m = np.linalg.norm(self.centres_m - point_m, axis=-1)
        return int(np.where(self._standing_room(), distances_m, np.inf).argmin())

    def _cell(self, point_m: Array) -> tuple[int, int]:
        column, row = ((point_m - self._low_m) // self.cell_m).astype(int).tolist()
        return row, column
