"""Which quads can be seen, nearest first, so that drawing costs the same in any size of building."""

import math

import numpy as np

from attention.base.jit import compiled
from sim.scene.scene import Scene
from slam.base.geometry import Array

_BEARINGS = 512
_SHELL_DELAY_M = 2.5  # walls and floors are drawn after the things that stand before them


class Culler:
    def __init__(self, scene: Scene, batches: Array) -> None:
        """`batches` says in which of three draw calls each quad belongs."""
        self._scene, self._batches, self._ends = scene, batches, np.zeros(3, np.int64)
        self._quads = np.empty(len(scene.corners_m), np.int64)
        angles = np.arange(_BEARINGS) * math.tau / _BEARINGS
        self._compass = np.column_stack([np.cos(angles), np.sin(angles)])
        self._horizon_m = np.empty(_BEARINGS)
        self._keys = np.empty(len(scene.cluster_bounds), np.int64)
        self._indices = np.empty(6 * len(scene.corners_m), np.uint32)

    def visible_indices(self, clip_from_world: Array, eye_m: Array) -> tuple[Array, list[int]]:
        """Corner numbers, three for each triangle, and where in them each batch ends."""
        scene = self._scene
        _trace_horizon(scene.occluders, eye_m, self._compass, self._horizon_m)
        count = _select_clusters(
            scene.cluster_bounds, scene.cluster_is_shell, clip_from_world, eye_m, self._horizon_m, self._keys
        )
        keys = self._keys[:count]
        keys.sort()
        count = _select_quads(
            scene.corners_m, scene.cluster_starts, keys, clip_from_world, eye_m, self._quads
        )
        _list_corners(self._quads[:count], self._batches, self._indices, self._ends)
        return self._indices[: 6 * count], self._ends.tolist()


@compiled
def _trace_horizon(walls: Array, eye: Array, compass: Array, horizon: Array) -> None:
    """The distance to the first wall along each bearing."""
    for bearing in range(_BEARINGS):
        horizon[bearing] = 1e9
    for wall in range(len(walls)):
        ax, ay = walls[wall, 0, 0] - eye[0], walls[wall, 0, 1] - eye[1]
        bx, by = walls[wall, 1, 0] - eye[0], walls[wall, 1, 1] - eye[1]
        area = ax * by - ay * bx
        if area < 0:
            ax, ay, bx, by, area = bx, by, ax, ay, -area
        if area > 1e-6:
            first = math.atan2(ay, ax) * (_BEARINGS / math.tau)
            last = first + math.atan2(area, ax * bx + ay * by) * (_BEARINGS / math.tau)
            for unwrapped in range(math.ceil(first), math.floor(last) + 1):
                bearing = unwrapped % _BEARINGS
                distance = area / (compass[bearing, 0] * (by - ay) - compass[bearing, 1] * (bx - ax))
                horizon[bearing] = min(horizon[bearing], distance)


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
            nearest = math.sqrt(max(west, -east, 0.0) ** 2 + max(south, -north, 0.0) ** 2)
            x, y = (west + east) / 2, (south + north) / 2
            distance, radius = math.sqrt(x * x + y * y), math.sqrt((east - x) ** 2 + (north - y) ** 2)
            seen = distance <= radius * 1.01
            if not seen:
                middle = math.atan2(y, x) * (_BEARINGS / math.tau)
                spread = radius / math.sqrt(distance * distance - radius * radius) * (_BEARINGS / math.tau)
                for unwrapped in range(math.floor(middle - spread) - 1, math.ceil(middle + spread) + 2):
                    if horizon[unwrapped % _BEARINGS] > nearest:
                        seen = True
                        break
            if seen:
                keys[count] = (int(100 * (distance + _SHELL_DELAY_M * is_shell[cluster])) << 32) + cluster
                count += 1
    return count


@compiled
def _select_quads(corners: Array, starts: Array, keys: Array, clip: Array, eye: Array, quads: Array) -> int:
    """Of the clusters in `keys`, the quads that face the eye and reach into the view."""
    count = 0
    for key in keys:
        for quad in range(starts[key & 0xFFFFFFFF], starts[(key & 0xFFFFFFFF) + 1]):
            a, b, c, d = corners[quad, 0], corners[quad, 1], corners[quad, 2], corners[quad, 3]
            px, py, pz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
            qx, qy, qz = d[0] - b[0], d[1] - b[1], d[2] - b[2]
            facing = (py * qz - pz * qy) * (eye[0] - a[0]) + (pz * qx - px * qz) * (eye[1] - a[1])
            facing += (px * qy - py * qx) * (eye[2] - a[2])
            if facing <= 0:
                continue
            outside = 15
            for k in range(4):
                x, y, z = corners[quad, k, 0], corners[quad, k, 1], corners[quad, k, 2]
                u = clip[0, 0] * x + clip[0, 1] * y + clip[0, 2] * z + clip[0, 3]
                v = clip[1, 0] * x + clip[1, 1] * y + clip[1, 2] * z + clip[1, 3]
                w = clip[3, 0] * x + clip[3, 1] * y + clip[3, 2] * z + clip[3, 3]
                outside &= (u > w) + 2 * (u < -w) + 4 * (v > w) + 8 * (v < -w)
            if not outside:
                quads[count] = quad
                count += 1
    return count


@compiled
def _list_corners(quads: Array, batches: Array, indices: Array, ends: Array) -> None:
    count = 0
    for batch in range(len(ends)):
        for quad in quads:
            if batches[quad] == batch:
                for k in (0, 1, 2, 0, 2, 3):
                    indices[count] = 4 * quad + k
                    count += 1
        ends[batch] = count
