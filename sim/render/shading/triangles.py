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
    vertices: Array,
    planes: Array,
    labels: Array,
) -> None:
    """Fills `vertices` with clip coordinates for OpenGL, and the tables."""
    clip, values = np.empty((3, 4)), np.empty((LEAST_LIGHT, 3))
    for row in range(len(triangles)):
        quad, half, number = triangles[row] >> 1, triangles[row] & 1, row + 1
        for k in range(3):
            corner = k + half * (k > 0)
            for axis in range(4):
                clip[k, axis] = clip_from_world[axis, 3]
                for i in range(3):
                    clip[k, axis] += clip_from_world[axis, i] * corners_m[quad, corner, i]
                vertices[row, k, axis] = clip[k, axis]
            clip[k, 0] = (clip[k, 0] * width + clip[k, 3] * (width - 1)) / 2
            clip[k, 1] = (clip[k, 1] * height + clip[k, 3] * (height - 1)) / 2
            values[NEARNESS, k] = 1
            for i in range(2):
                values[TEXTURE_U + i, k], values[ACROSS + i, k] = (
                    uv[quad, corner, i],
                    outline[quad, corner, i],
                )
            for i in range(3):
                values[RED + i, k] = light[quad, corner, i]
        (au, av, aw), (bu, bv, bw) = (
            (clip[0, 0], clip[0, 1], clip[0, 3]),
            (clip[1, 0], clip[1, 1], clip[1, 3]),
        )
        cu, cv, cw = clip[2, 0], clip[2, 1], clip[2, 3]
        x0, y0, k0 = bv * cw - bw * cv, bw * cu - bu * cw, bu * cv - bv * cu
        x1, y1, k1 = cv * aw - cw * av, cw * au - cu * aw, cu * av - cv * au
        x2, y2, k2 = av * bw - aw * bv, aw * bu - au * bw, au * bv - av * bu
        volume = au * x0 + av * y0 + aw * k0
        scale = volume / (volume * volume + 1e-18)
        for i in range(LEAST_LIGHT):
            a, b, c = values[i, 0] * scale, values[i, 1] * scale, values[i, 2] * scale
            planes[number, i, 0] = a * x0 + b * x1 + c * x2
            planes[number, i, 1] = a * y0 + b * y1 + c * y2
            planes[number, i, 2] = a * k0 + b * k1 + c * k2
        for i in range(3):
            a, b, c = values[RED + i, 0], values[RED + i, 1], values[RED + i, 2]
            planes[number, LEAST_LIGHT, i], planes[number, MOST_LIGHT, i] = (
                min(a, min(b, c)),
                max(a, max(b, c)),
            )
        labels[number, QUAD], labels[number, IS_OUTLINED] = quad, outline[quad, 0, 0] != outline[quad, 2, 0]
        labels[number, TEXTURE_START], labels[number, TOP_LEVEL] = (
            texture_places[quad, 0],
            texture_places[quad, 1],
        )
