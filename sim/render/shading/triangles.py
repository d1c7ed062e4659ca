"""What varies over each triangle in view, as planes over the pixels.

A value divided by depth is a x + b y + c at pixel (x, y), and so is one over the depth, the nearness.
"""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.render.view import BACKGROUND, FAR_M
from gazeslam.slam.base.geometry import Array

# The rows of a triangle's table. Each holds a plane (a, b, c), or the three colours.
NEARNESS, TEXTURE_U, TEXTURE_V, RED, GREEN, BLUE, ACROSS, UP, LEAST_LIGHT, MOST_LIGHT = range(10)
# The columns of its labels.
QUAD, TEXTURE_START, TOP_LEVEL, IS_OUTLINED = range(4)


def empty_tables(count: int) -> tuple[Array, Array]:
    """Planes and labels for so many triangles, after those of the background, which is number 0."""
    planes, labels = np.empty((count + 1, 10, 3), np.float32), np.empty((count + 1, 4), np.uint32)
    planes[0], labels[0] = 0, (2**32 - 1, 0, 0, 0)
    planes[0, NEARNESS, 2], planes[0, LEAST_LIGHT:] = 1 / FAR_M, BACKGROUND
    return planes, labels


@compiled
def table_row(planes: Array, number: int, row: int) -> tuple[float, float, float]:
    return planes[number, row, 0], planes[number, row, 1], planes[number, row, 2]


@compiled
def set_up(
    triangles: Array,
    corners_m: Array,
    uv: Array,
    light: Array,
    outline: Array,
    texture_places: Array,
    clip_from_world: Array,
    width: int,
    height: int,
    planes: Array,
    labels: Array,
) -> None:
    """Fills the tables `planes` and `labels`, with a row for each of `triangles`."""
    m = clip_from_world
    vertices = np.empty((3, 4), np.float32)  # one triangle's corners, in clip coordinates
    for row in range(len(triangles)):
        quad, half, number = triangles[row] >> 1, triangles[row] & 1, row + 1
        for k in range(3):
            corner = k + half * (k > 0)
            x, y, z = corners_m[quad, corner, 0], corners_m[quad, corner, 1], corners_m[quad, corner, 2]
            for axis in range(4):
                vertices[k, axis] = m[axis, 0] * x + m[axis, 1] * y + m[axis, 2] * z + m[axis, 3]
            # Until they become planes, the rows hold the values at the three corners.
            planes[number, NEARNESS, k] = 1
            for i in range(2):
                planes[number, TEXTURE_U + i, k] = uv[quad, corner, i]
                planes[number, ACROSS + i, k] = outline[quad, corner, i]
            for i in range(3):
                planes[number, RED + i, k] = light[quad, corner, i]
        for i in range(3):
            a, b, c = table_row(planes, number, RED + i)
            planes[number, LEAST_LIGHT, i], planes[number, MOST_LIGHT, i] = (
                min(min(a, b), c),
                max(max(a, b), c),
            )
        _make_planes(vertices, number, width, height, planes)
        labels[number, QUAD], labels[number, IS_OUTLINED] = (
            quad,
            outline[quad, 0, 0] != 0.5 or outline[quad, 2, 0] != 0.5,
        )
        labels[number, TEXTURE_START] = texture_places[quad, 0]
        labels[number, TOP_LEVEL] = texture_places[quad, 1]


@compiled
def _make_planes(vertices: Array, number: int, width: int, height: int, planes: Array) -> None:
    """By the inverse of the matrix of the corners' homogeneous coordinates, which needs no clipping."""
    ax, ay, aw = np.float64(vertices[0, 0]), np.float64(vertices[0, 1]), np.float64(vertices[0, 3])
    bx, by, bw = np.float64(vertices[1, 0]), np.float64(vertices[1, 1]), np.float64(vertices[1, 3])
    cx, cy, cw = vertices[2, 0], vertices[2, 1], vertices[2, 3]
    x0, y0, k0 = by * cw - bw * cy, bw * cx - bx * cw, bx * cy - by * cx
    x1, y1, k1 = cy * aw - cw * ay, cw * ax - cx * aw, cx * ay - cy * ax
    x2, y2, k2 = ay * bw - aw * by, aw * bx - ax * bw, ax * by - ay * bx
    volume = ax * x0 + ay * y0 + aw * k0
    scale = volume / (volume * volume + 1e-26)
    for i in range(LEAST_LIGHT):
        a, b, c = table_row(planes, number, i)
        per_x, per_y = (a * x0 + b * x1 + c * x2) * scale, (a * y0 + b * y1 + c * y2) * scale
        middle = (a * k0 + b * k1 + c * k2) * scale
        planes[number, i, 0], planes[number, i, 1] = 2 * per_x / width, 2 * per_y / height
        planes[number, i, 2] = middle - per_x * (1 - 1 / width) - per_y * (1 - 1 / height)
