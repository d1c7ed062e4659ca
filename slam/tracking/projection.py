"""How stored points should look from a camera pose."""

from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.models.measurement import ray_of, rotate, unrotate
from gazeslam.slam.mapping.viewpoints import offset_in, view_novelty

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
        shift = offset_in(camera, anchor)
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
