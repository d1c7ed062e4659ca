"""How stored points should look from a camera pose, and pixels as bearings."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.models.measurement import ray_of, rotate, unrotate

_BORDER_PX = 5.0
# Beyond these scales a patch no longer resembles its first view.
_MIN_ZOOM, _MAX_ZOOM = 0.38, 3.4


class Looks(NamedTuple):
    """The points in view, a row each."""

    rows: Array
    pixels_uv: Array
    warps: Array  # see `Searches.warps`
    novelty: Array  # see `view_novelty`

    def take(self, index: Array) -> "Looks":
        return Looks._make([column[index] for column in self])


@compiled
def _offset_in(frame: Array, other: Array) -> tuple[float, float, float]:
    """Where the origin of one pose lies in the frame of another."""
    return unrotate(frame, other[0, 3] - frame[0, 3], other[1, 3] - frame[1, 3], other[2, 3] - frame[2, 3])


@compiled
def view_novelty(camera: Array, anchor: Array, polar: Array, seen_to_m: Array) -> tuple[float, float]:
    """The camera's offset from the stretch that a point was seen from, over the point's distance and in m.

    The stretch runs from the point's key frame to `seen_to_m`, which is in that key frame.
    """
    x, y, z = _offset_in(anchor, camera)
    a, b, c = seen_to_m[0], seen_to_m[1], seen_to_m[2]
    along = min(max((x * a + y * b + z * c) / (a * a + b * b + c * c + 1e-9), 0.0), 1.0)
    offset_m = math.sqrt((x - along * a) ** 2 + (y - along * b) ** 2 + (z - along * c) ** 2)
    rho = max(polar[2], 0.02)
    if offset_m * rho > 4.0:
        return offset_m * rho, offset_m
    x, y, z = ray_of(polar[0], polar[1])
    range_m = math.sqrt((x / rho - along * a) ** 2 + (y / rho - along * b) ** 2 + (z / rho - along * c) ** 2)
    return offset_m / range_m, offset_m


@compiled
def view_novelties(camera: Array, poses: Array, anchors: Array, polars: Array, seen_to_m: Array) -> Array:
    """The two results of `view_novelty`, (2, m)."""
    out = np.zeros((2, len(anchors)))
    for m in range(len(anchors)):
        out[0, m], out[1, m] = view_novelty(camera, poses[anchors[m]], polars[m], seen_to_m[m])
    return out


@compiled
def extend_stretches(camera: Array, poses: Array, anchors: Array, rows: Array, seen_to_m: Array) -> None:
    """Note that the points `rows` were seen from a camera, if that is the farthest from their key frames."""
    for row in rows:
        x, y, z = _offset_in(poses[anchors[row]], camera)
        if x * x + y * y + z * z > seen_to_m[row, 0] ** 2 + seen_to_m[row, 1] ** 2 + seen_to_m[row, 2] ** 2:
            seen_to_m[row, 0], seen_to_m[row, 1], seen_to_m[row, 2] = x, y, z


@compiled
def find_in_view(
    camera: Array,
    intrinsics: Array,
    max_novelty: float,
    candidates: Array,
    poses: Array,
    anchors: Array,
    polars: Array,
    slants: Array,
    seen_to_m: Array,
) -> tuple[Array, Array, Array, Array]:
    """The fields of `Looks`. `intrinsics` is (fx, fy, cx, cy, width, height)."""
    fx, fy, cx, cy, width, height = intrinsics
    most = len(candidates)
    rows, novelty = np.empty(most, np.int64), np.empty(most)
    pixels, warps = np.empty((most, 2)), np.empty((most, 3, 3))
    count = 0
    for row in candidates:
        anchor = poses[anchors[row]]
        novelty[count] = view_novelty(camera, anchor, polars[row], seen_to_m[row])[0]
        if not novelty[count] <= max_novelty:
            continue
        x, y, z = ray_of(polars[row, 0], polars[row, 1])
        inverse_depth = polars[row, 2] / z
        x, y, z = rotate(anchor, x / z, y / z, 1.0)
        x, y, z = unrotate(camera, x, y, z)
        shift = _offset_in(camera, anchor)
        depth = z + inverse_depth * shift[2]
        x, y = (x + inverse_depth * shift[0]) / depth, (y + inverse_depth * shift[1]) / depth
        u, v = cx + fx * x, cy + fy * y
        if not (depth > 0 and _BORDER_PX <= u < width - _BORDER_PX and _BORDER_PX <= v < height - _BORDER_PX):
            continue
        warp = warps[count]
        for column in range(3):
            if column < 2:
                a, b, c = unrotate(camera, anchor[0, column], anchor[1, column], anchor[2, column])
                scale = 1 / (depth * intrinsics[column])
            else:
                a, b, c = shift
                scale = inverse_depth / (depth * fx)
            warp[0, column], warp[1, column] = fx * (a - x * c) * scale, fy * (b - y * c) * scale
            warp[2, column] = c * scale
        for i in range(3):
            for j in range(2):
                warp[i, j] += warp[i, 2] * slants[row, j]
        area = warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0]
        if _MIN_ZOOM < warp[0, 0] < _MAX_ZOOM and _MIN_ZOOM < warp[1, 1] < _MAX_ZOOM and area > _MIN_ZOOM**2:
            rows[count], pixels[count, 0], pixels[count, 1] = row, u, v
            count += 1
    return rows[:count], pixels[:count], warps[:count], novelty[:count]


@compiled
def to_bearings(intrinsics: Array, pixels_uv: Array) -> tuple[Array, Array, Array]:
    """The bearings (m, 2) of pixels, their derivatives (m, 2, 2) by the pixels, and the inverse of those."""
    count = len(pixels_uv)
    bearings, forward, inverse = np.zeros((count, 2)), np.zeros((count, 2, 2)), np.zeros((count, 2, 2))
    for m in range(count):
        x, y = (
            (pixels_uv[m, 0] - intrinsics[2]) / intrinsics[0],
            (pixels_uv[m, 1] - intrinsics[3]) / intrinsics[1],
        )
        level = math.sqrt(1 + x * x)
        bearings[m, 0], bearings[m, 1] = math.atan(-x), math.atan(-y / level)
        a = -1 / (level * level * intrinsics[0])
        b = x * y / (level * (level * level + y * y) * intrinsics[0])
        c = -level / ((level * level + y * y) * intrinsics[1])
        forward[m, 0, 0], forward[m, 1, 0], forward[m, 1, 1] = a, b, c
        inverse[m, 0, 0], inverse[m, 1, 0], inverse[m, 1, 1] = 1 / a, -b / (a * c), 1 / c
    return bearings, forward, inverse
