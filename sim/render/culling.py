"""Which quads can be seen, nearest first, so that drawing costs the same in any size of building.

Walls reach the ceiling, so hiding is a planar matter: the horizon holds the first wall along each bearing.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array

BATCHES = 4
_BEARINGS = 512
_PER_RAD = _BEARINGS / math.tau
_WALL_DEPTH_M = 0.02  # a wall hides what is this far behind its line, and so never its own face
_SHELL_DELAY_M = 2.5  # walls and floors are drawn after the things that stand before them


class Culler:
    def __init__(self, scene: Scene, batches: Array) -> None:
        """`batches` gives each quad a number below `BATCHES`. They are listed batch by batch."""
        self._scene, self._batches = scene, batches
        angles = np.arange(_BEARINGS) / _PER_RAD
        self._compass = np.column_stack([np.cos(angles), np.sin(angles)])
        self._horizon = np.empty((_BEARINGS, 3))
        self._keys = np.empty(len(scene.cluster_bounds), np.int64)
        self._quads = np.empty(len(scene.corners_m), np.uint32)
        self._indices = np.empty(6 * len(scene.corners_m), np.uint32)

    def visible_indices(
        self, clip_from_world: Array, eye_m: Array, size_px: tuple[int, int]
    ) -> tuple[Array, Array]:
        """Corner numbers, three for each triangle, and the bounds of the batches among them."""
        scene, horizon, view = self._scene, self._horizon, (clip_from_world, eye_m, self._horizon)
        assert scene.occluders is not None
        _trace_horizon(scene.occluders, eye_m, self._compass, horizon)
        keys = self._keys[: _select_clusters(scene.cluster_bounds, scene.cluster_is_shell, *view, self._keys)]
        keys.sort()
        count = _select_quads(scene.corners_m, scene.cluster_starts, keys, *view, self._quads)
        starts = _list_corners(self._quads[:count], self._batches, self._indices)
        return self._indices[: 6 * count], starts


@compiled
def _trace_horizon(walls: Array, eye: Array, compass: Array, horizon: Array) -> None:
    """For each bearing: one over the first wall's distance, and (a, b) such that a x + b y > 1 behind it."""
    for bearing in range(_BEARINGS):
        horizon[bearing, 0] = horizon[bearing, 1] = horizon[bearing, 2] = 0.0
    for wall in range(len(walls)):
        ax, ay = walls[wall, 1, 0] - eye[0], walls[wall, 1, 1] - eye[1]
        bx, by = walls[wall, 0, 0] - eye[0], walls[wall, 0, 1] - eye[1]
        area = ax * by - ay * bx
        if area > 1e-6:
            behind = area + _WALL_DEPTH_M * math.sqrt((bx - ax) ** 2 + (by - ay) ** 2)
            a, b = (by - ay) / behind, (ax - bx) / behind
            first = math.atan2(ay, ax) * _PER_RAD
            last = first + math.atan2(area, ax * bx + ay * by) * _PER_RAD
            for unwrapped in range(math.ceil(first), math.floor(last) + 1):
                bearing = unwrapped % _BEARINGS
                nearness = a * compass[bearing, 0] + b * compass[bearing, 1]
                if nearness > horizon[bearing, 0]:
                    horizon[bearing, 0], horizon[bearing, 1], horizon[bearing, 2] = nearness, a, b


@compiled
def _is_hidden(west: float, east: float, south: float, north: float, horizon: Array) -> bool:
    """Whether a box, given relative to the eye, lies behind the first wall on every bearing it spans."""
    x, y, half_x, half_y = (west + east) / 2, (south + north) / 2, (east - west) / 2, (north - south) / 2
    tangent2 = (x * x + y * y) / (half_x * half_x + half_y * half_y + 1e-9) - 1
    if tangent2 < 0.1:
        return False
    middle, spread = math.atan2(y, x) * _PER_RAD, _PER_RAD / math.sqrt(tangent2)
    for unwrapped in range(math.floor(middle - spread) - 1, math.ceil(middle + spread) + 2):
        a, b = horizon[unwrapped % _BEARINGS, 1], horizon[unwrapped % _BEARINGS, 2]
        if a * x + b * y - abs(a) * half_x - abs(b) * half_y < 0.99999:
            return False
    return True


@compiled
def _select_clusters(
    bounds: Array, is_shell: Array, clip: Array, eye: Array, horizon: Array, keys: Array
) -> int:
    """Fills `keys` with each visible cluster's number, under its distance in the high bits."""
    count = 0
    for cluster in range(len(bounds)):
        for plane in range(4):
            sign = 1 - 2 * (plane % 2)
            inside = clip[3, 3] + sign * clip[plane // 2, 3]
            for axis in range(3):
                slope = clip[3, axis] + sign * clip[plane // 2, axis]
                inside += max(slope * bounds[cluster, 0, axis], slope * bounds[cluster, 1, axis])
            if inside < 0:
                break
        else:
            west, east = bounds[cluster, 0, 0] - eye[0], bounds[cluster, 1, 0] - eye[0]
            south, north = bounds[cluster, 0, 1] - eye[1], bounds[cluster, 1, 1] - eye[1]
            if not _is_hidden(west, east, south, north, horizon):
                distance = math.sqrt((west + east) ** 2 + (south + north) ** 2) / 2
                keys[count] = (int(100 * (distance + _SHELL_DELAY_M * is_shell[cluster])) << 32) + cluster
                count += 1
    return count


@compiled
def _select_quads(
    corners: Array, starts: Array, keys: Array, clip: Array, eye: Array, horizon: Array, quads: Array
) -> int:
    """Of the clusters in `keys`, the quads that face the eye, reach into the view and are not hidden."""
    count = 0
    for key in keys:
        for quad in range(starts[key & 0xFFFFFFFF], starts[(key & 0xFFFFFFFF) + 1]):
            a, b, c, d = corners[quad, 0], corners[quad, 1], corners[quad, 2], corners[quad, 3]
            px, py, pz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
            qx, qy, qz = d[0] - b[0], d[1] - b[1], d[2] - b[2]
            facing = (py * qz - pz * qy) * (eye[0] - a[0]) + (pz * qx - px * qz) * (eye[1] - a[1])
            if facing + (px * qy - py * qx) * (eye[2] - a[2]) <= 0:
                continue
            outside = 15
            for k in range(4):
                x, y, z = corners[quad, k, 0], corners[quad, k, 1], corners[quad, k, 2]
                u = clip[0, 0] * x + clip[0, 1] * y + clip[0, 2] * z + clip[0, 3]
                v = clip[1, 0] * x + clip[1, 1] * y + clip[1, 2] * z + clip[1, 3]
                w = clip[3, 0] * x + clip[3, 1] * y + clip[3, 2] * z + clip[3, 3]
                outside &= (u > w) + 2 * (u < -w) + 4 * (v > w) + 8 * (v < -w)
            west, east = min(a[0], b[0], c[0], d[0]) - eye[0], max(a[0], b[0], c[0], d[0]) - eye[0]
            south, north = min(a[1], b[1], c[1], d[1]) - eye[1], max(a[1], b[1], c[1], d[1]) - eye[1]
            if not (outside or _is_hidden(west, east, south, north, horizon)):
                quads[count] = quad
                count += 1
    return count


@compiled
def _list_corners(quads: Array, batches: Array, indices: Array) -> Array:
    count, starts = 0, np.zeros(BATCHES + 1, np.int64)
    for batch in range(BATCHES):
        for quad in quads:
            if batches[quad] == batch:
                for k in (0, 1, 2, 0, 2, 3):
                    indices[count] = 4 * quad + k
                    count += 1
        starts[batch + 1] = count
    return starts
