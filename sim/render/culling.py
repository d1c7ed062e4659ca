"""Which quads can be seen, so that drawing costs the same in any size of building.

Walls reach the ceiling, so hiding is a planar matter: the horizon holds the first wall along each bearing.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array

_BEARINGS = 512
_PER_RAD = _BEARINGS / math.tau
_WALL_DEPTH_M = 0.02  # a wall hides what is this far behind its line, and so never its own face


class Culler:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        angles = np.arange(_BEARINGS) / _PER_RAD
        self._compass = np.column_stack([np.cos(angles), np.sin(angles)])
        self._horizon = np.empty((_BEARINGS, 3))
        self._triangles = np.empty(2 * len(scene.corners_m), np.uint32)

    def visible_triangles(self, clip_from_world: Array, eye_m: Array) -> Array:
        """Each as twice its quad's number plus its half."""
        scene = self._scene
        assert scene.occluders is not None
        _trace_horizon(scene.occluders, eye_m, self._compass, self._horizon)
        quads = (scene.corners_m, scene.cluster_starts, scene.cluster_bounds)
        return self._triangles[: _select(*quads, clip_from_world, eye_m, self._horizon, self._triangles)]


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
def _is_in_view(low: Array, high: Array, clip: Array, eye: Array, horizon: Array) -> bool:
    """Whether a box reaches into the view, and is not hidden."""
    for plane in range(4):
        sign = 1 - 2 * (plane & 1)
        inside = clip[3, 3] + sign * clip[plane >> 1, 3]
        for axis in range(3):
            slope = clip[3, axis] + sign * clip[plane >> 1, axis]
            inside += max(slope * low[axis], slope * high[axis])
        if inside < 0:
            return False
    return not _is_hidden(low[0] - eye[0], high[0] - eye[0], low[1] - eye[1], high[1] - eye[1], horizon)


@compiled
def _select(
    corners: Array, starts: Array, bounds: Array, clip: Array, eye: Array, horizon: Array, triangles: Array
) -> int:
    """Fills `triangles` with those of the quads in view that face the eye."""
    count, box = 0, np.empty((2, 3), np.float32)
    for cluster in range(len(bounds)):
        if not _is_in_view(bounds[cluster, 0], bounds[cluster, 1], clip, eye, horizon):
            continue
        for quad in range(starts[cluster], starts[cluster + 1]):
            a, b, c, d = corners[quad, 0], corners[quad, 1], corners[quad, 2], corners[quad, 3]
            px, py, pz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
            qx, qy, qz = d[0] - b[0], d[1] - b[1], d[2] - b[2]
            facing = (py * qz - pz * qy) * (eye[0] - a[0]) + (pz * qx - px * qz) * (eye[1] - a[1])
            if facing + (px * qy - py * qx) * (eye[2] - a[2]) <= 0:
                continue
            for axis in range(3):
                box[0, axis] = min(min(a[axis], b[axis]), min(c[axis], d[axis]))
                box[1, axis] = max(max(a[axis], b[axis]), max(c[axis], d[axis]))
            if _is_in_view(box[0], box[1], clip, eye, horizon):
                triangles[count], triangles[count + 1] = 2 * quad, 2 * quad + 1
                count += 2
    return count
