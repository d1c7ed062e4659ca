"""The ways that the robot can drive, as a graph that keeps to the middle of corridors."""

import math
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from gazeslam.sim.building.grid import CELL_M, Grid
from gazeslam.slam.base.geometry import Array

COMFORT_M = 1.1  # more room than this makes a way no better
_MARGIN_M = 0.1  # beside the base
_LEAST_GAP_M = 0.4  # what lies behind a narrower one is no room that anybody enters
_CROWDING_COST = 12.0
_MOST_NODES = 300_000
_LEAST_ISLAND_M2 = 0.5
_KEPT_ROOM = 0.85  # a straight leg keeps this share of the room that the way had
_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Tree(NamedTuple):
    """The cheapest ways from one node."""

    costs: Array
    parents: Array

    def way_to(self, node: int) -> list[int]:
        nodes = [int(node)]
        while self.parents[nodes[-1]] >= 0:
            nodes.append(int(self.parents[nodes[-1]]))
        return nodes[::-1]


class Ways:
    """A lattice of nodes. `room_m` is each one's clearance, and joined ones share a label in `parts`."""

    def __init__(self, grid: Grid, free: Array, allowed: Array, radius_m: float) -> None:
        """`free` and `allowed` are layers of the grid: the bare floor, and where on it the robot is to go."""
        self._grid, self._least_m = grid, radius_m + _MARGIN_M
        self._clearances_m = CELL_M * cv2.distanceTransform(
            free.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
        )
        self._is_open = allowed & (self._clearances_m >= _LEAST_GAP_M / 2)
        passable = allowed & (self._clearances_m >= self._least_m)
        stride = max(2, math.ceil(math.sqrt(passable.sum() / _MOST_NODES)))
        rows, columns = np.nonzero(passable[::stride, ::stride])
        self.points_m = grid.low_m + stride * CELL_M * np.column_stack([columns, rows])
        self._node_m2 = (stride * CELL_M) ** 2
        self.room_m = self._clearances_m[stride * rows, stride * columns]
        # By Green's theorem, a way's integral of this over y is the blocked area that it goes round.
        self._blocked_west_m = CELL_M * (~free[::stride]).cumsum(axis=1)[rows, stride * columns]

        numbers = np.full(np.add(passable[::stride, ::stride].shape, 2), -1)
        numbers[rows + 1, columns + 1] = np.arange(len(rows))
        ends = np.concatenate([numbers[rows + 1 + up, columns + 1 + right] for up, right in _STEPS])
        self._edges = np.array([np.tile(np.arange(len(rows)), len(_STEPS)), ends])[:, ends >= 0]
        crowding = np.maximum(COMFORT_M - self.room_m, 0) / max(COMFORT_M - self._least_m, 0.1)
        lengths_m = np.linalg.norm(np.subtract(*self.points_m[self._edges]), axis=1)
        costs = lengths_m * (1 + _CROWDING_COST * crowding**3)[self._edges].mean(axis=0)
        self._graph = csr_array((costs, tuple(self._edges)), (len(rows),) * 2)
        self._lengths_m = csr_array((lengths_m, tuple(self._edges)), self._graph.shape)
        self.parts = connected_components(self._graph, directed=False)[1]

    def areas_m2(self) -> Array:
        """Of each part: where the robot's centre can be."""
        return self._node_m2 * np.bincount(self.parts, minlength=1)

    def parts_among(self, is_kept: Array) -> Array:
        """As `parts`, if only these nodes were there."""
        edges = self._edges[:, is_kept[self._edges].all(axis=0)]
        graph = csr_array((np.ones(edges.shape[1]), tuple(edges)), self._graph.shape)
        return connected_components(graph, directed=False)[1]

    def rooms_cut_off_m(self, node: int, least_m2: float) -> Array:
        """The middle (n, 2) of each other part that is open to this node's, but by too narrow a gap."""
        openings = cv2.connectedComponents(self._is_open.view(np.uint8))[1]
        opening = self._grid.at(openings, self.points_m)
        is_cut_off = (opening == opening[node]) & (self.parts != self.parts[node])
        nodes = np.flatnonzero(is_cut_off & (self.areas_m2() >= least_m2)[self.parts])
        return self.points_m[self.widest_of_each(self.parts, nodes)]

    def widest_of_each(self, parts: Array, nodes: Array) -> Array:
        """Of these nodes, the one with the most room in each of `parts`."""
        widest_first = nodes[np.argsort(-self.room_m[nodes], kind="stable")]
        return widest_first[np.unique(parts[widest_first], return_index=True)[1]]

    def distances_from_m(self, waypoints_m: Array) -> Array:
        """How far the robot must drive from a route to each node."""
        legs_m = [np.linspace(*leg, 2 + int(math.dist(*leg) / CELL_M)) for leg in pairwise(waypoints_m)]
        passed = KDTree(self.points_m).query(np.vstack(legs_m))[1]
        return dijkstra(self._lengths_m, directed=False, indices=np.unique(passed), min_only=True)

    def nearest(self, point_m: Array) -> int:
        return int(np.linalg.norm(self.points_m - point_m, axis=1).argmin())

    def tree(self, root: int) -> Tree:
        return Tree(*dijkstra(self._graph, directed=False, indices=root, return_predecessors=True))

    def loops(self, tree: Tree, count: int) -> list[list[int]]:
        """Closed ways round things, the cheapest first: where two branches of the tree meet beyond one."""
        nodes = np.arange(len(tree.parents))
        above = np.where(tree.parents < 0, nodes, tree.parents)
        swept_m2 = self._swept_m2(above, nodes)
        while (above[above] != above).any():
            swept_m2, above = swept_m2 + swept_m2[above], above[above]
        one, other = self._edges
        around_m2 = abs(swept_m2[one] + self._swept_m2(one, other) - swept_m2[other])
        costs = tree.costs[one] + tree.costs[other]
        meetings = np.flatnonzero((around_m2 > _LEAST_ISLAND_M2) & np.isfinite(costs))
        meetings = meetings[np.argsort(costs[meetings], kind="stable")]
        firsts = np.sort(np.unique(around_m2[meetings].round(1), return_index=True)[1])
        loops = []
        for edge in meetings[firsts[:count]]:
            out, back = tree.way_to(one[edge]), tree.way_to(other[edge])
            shared = sum(a == b for a, b in zip(out, back, strict=False))
            loops.append(out[shared - 1 :] + back[shared - 1 :][::-1])
        return loops

    def straighten(self, nodes: list[int]) -> Array:
        """Few waypoints (n, 2), from the first node to the last."""
        points_m = self.points_m[nodes]
        wanted_m = np.maximum(_KEPT_ROOM * np.minimum(self.room_m[nodes], COMFORT_M), self._least_m)
        kept = [0]
        for end in range(2, len(nodes)):
            shares = np.linspace(0, 1, 2 * (end - kept[-1]) + 1)[:, None]
            line_m = points_m[kept[-1]] + shares * (points_m[end] - points_m[kept[-1]])
            if (self._grid.at(self._clearances_m, line_m) < wanted_m[kept[-1] : end + 1].repeat(2)[1:]).any():
                kept.append(end - 1)
        return points_m[[*kept, len(nodes) - 1]]

    def _swept_m2(self, starts: Array, ends: Array) -> Array:
        rises_m = self.points_m[ends, 1] - self.points_m[starts, 1]
        return rises_m * (self._blocked_west_m[starts] + self._blocked_west_m[ends]) / 2


def length_m(waypoints_m: Array) -> float:
    """Of the straight legs between them."""
    return float(np.linalg.norm(np.diff(waypoints_m, axis=0), axis=1).sum())
