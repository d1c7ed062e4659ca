"""Cheapest paths over the occupancy grid, to a goal or to the nearest frontier."""

import heapq
import math

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.navigation.grid import CELL_M, OccupancyGrid

STRIDE = 2  # the search visits every second cell
NODE_M = STRIDE * CELL_M
MARGIN_M = 0.04  # beyond the base's radius; range noise has already thickened the walls
COMFORT_M = 0.35  # nearer than this beyond the radius costs extra
CROWDING_COST = 4.0
UNSEEN_COST = 0.2
ESCAPE_NODES = 3  # a robot that finds itself too near an obstacle may leave through this many
FRONTIER_SIDE_CELLS = 4  # narrower unseen patches are gaps between beams
FRONTIER_AREA_M2 = 0.1  # of room for the robot's centre; a smaller nook is not worth a journey
NOWHERE = np.zeros((0, 2))


class Planner:
    """Plans on the grid as it stands when the planner is made. Unseen floor is taken to be free.

    Where the robot has stood (`driven_m`) there is room, however the walls around have thickened since.
    """

    def __init__(
        self,
        grid: OccupancyGrid,
        obstacles: Array,
        start_m: Array,
        radius_m: float,
        driven_m: Array = NOWHERE,
    ) -> None:
        free = (~obstacles).view(np.uint8)
        clearance_m = cv2.distanceTransform(free, cv2.DIST_L2, 5)[::STRIDE, ::STRIDE] * CELL_M
        self._unseen = ~grid.seen
        self._first_node_m = grid.origin_m + CELL_M / 2
        self._start = self._node(start_m)
        crowding = np.maximum(1 - (clearance_m - radius_m) / COMFORT_M, 0)
        cost = 1 + CROWDING_COST * crowding**2 + np.float32(UNSEEN_COST) * self._unseen[::STRIDE, ::STRIDE]
        passable = clearance_m >= radius_m + MARGIN_M
        around = tuple(slice(index - ESCAPE_NODES, index + ESCAPE_NODES + 1) for index in self._start)
        passable[around] |= clearance_m[around] >= max(clearance_m[self._start], CELL_M)
        driven = tuple(self._nodes(driven_m).T)
        passable[driven] |= clearance_m[driven] >= radius_m - CELL_M
        self._cost = np.where(passable, cost, np.float32(np.inf))
        self._cost[[0, -1], :] = self._cost[:, [0, -1]] = np.inf

    def path_to(self, goal_m: Array) -> Array | None:
        """Points (n, 2) from the robot to a goal inside the grid, or None if there is no way."""
        row, column = self._node(goal_m)
        targets = np.zeros(self._cost.shape, bool)
        targets[row, column] = True
        path_m = self._search(targets, (row, column), 1.0) if self._cost[row, column] < np.inf else None
        return None if path_m is None else np.vstack([path_m[:-1], goal_m])

    def path_to_frontier(self, shunned_m: list[Array], shun_radius_m: float) -> Array | None:
        """The way to the nearest unseen patch of floor, other than around the shunned points."""
        square = np.ones((FRONTIER_SIDE_CELLS, FRONTIER_SIDE_CELLS), np.uint8)
        unseen = cv2.erode(self._unseen.view(np.uint8), square)[::STRIDE, ::STRIDE] & np.isfinite(self._cost)
        _, patches, statistics, _ = cv2.connectedComponentsWithStats(unseen)
        targets = unseen & (statistics[:, cv2.CC_STAT_AREA] >= FRONTIER_AREA_M2 / NODE_M**2)[patches]
        for point_m in shunned_m:
            cv2.circle(targets, self._node(point_m)[::-1], round(shun_radius_m / NODE_M), 0, cv2.FILLED)
        return self._search(targets.view(bool), self._start, 0.0)

    def _node(self, point_m: Array) -> tuple[int, int]:
        row, column = self._nodes(point_m).tolist()
        return row, column

    def _nodes(self, points_m: Array) -> Array:
        return np.rint((points_m - self._first_node_m) / NODE_M).astype(int)[..., ::-1]

    def _search(self, targets: Array, aim: tuple[int, int], pull: float) -> Array | None:
        width = self._cost.shape[1]
        parents = np.full(self._cost.size, -1, np.int32)
        start = self._start[0] * width + self._start[1]
        totals = np.full(self._cost.size, np.inf)
        nodes = [_expand(self._cost.ravel(), targets.ravel(), width, start, *aim, pull, totals, parents)]
        if nodes[0] < 0:
            return None
        while nodes[-1] != start:
            nodes.append(int(parents[nodes[-1]]))
        rows, columns = np.divmod(nodes[::-1], width)
        return np.column_stack([columns, rows]) * NODE_M + self._first_node_m


@compiled
def _expand(
    cost: Array,
    targets: Array,
    width: int,
    start: int,
    aim_row: int,
    aim_column: int,
    pull: float,
    totals: Array,
    parents: Array,
) -> int:
    """A* over a flattened grid with an impassable border: the first target reached, or -1.

    `pull` weighs the distance left to the aim; at zero this is Dijkstra's search.
    """
    totals[start] = 0.0
    queue = [(0.0, start)]
    while queue:
        node = heapq.heappop(queue)[1]
        if targets[node]:
            return node
        total = totals[node]
        if total < 0:
            continue
        totals[node] = -1.0  # settled
        for down in range(-1, 2):
            for across in range(-1, 2):
                beside = node + down * width + across
                reached = total + cost[beside] * (math.sqrt(2.0) if down and across else 1.0)
                if reached < totals[beside]:
                    totals[beside], parents[beside] = reached, node
                    left = math.sqrt((beside // width - aim_row) ** 2 + (beside % width - aim_column) ** 2)
                    heapq.heappush(queue, (reached + pull * left, beside))
    return -1
