"""What lies between two heights in a mesh of triangles, seen from above."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

STEP_M = 0.05  # the robot rolls over what is lower, such as rugs and thresholds
_FINEST_CELL_M, _MOST_CELLS = 0.01, 4_000_000


def fine_cell_m(low_m: Array, high_m: Array) -> float:
    return max(_FINEST_CELL_M, math.sqrt((high_m - low_m).prod() / _MOST_CELLS))


def cut_section(
    corners_m: Array, heights_m: tuple[float, float], low_m: Array, high_m: Array, cell_m: float
) -> Array:
    """A raster [y, x] of the cells that it touches. The first cell's centre is `low_m`."""
    touched = np.zeros(np.ceil((high_m - low_m) / cell_m).astype(int)[::-1] + 1, bool)
    _mark(corners_m, float(heights_m[0]), float(heights_m[1]), low_m.astype(float), cell_m, touched)
    return touched


@compiled
def _clip(points: Array, count: int, height: float, side: float, kept: Array) -> int:
    """Keeps the part of a polygon above a height, or with a negative `side` below it."""
    size = 0
    for k in range(count):
        following = (k + 1) % count
        here, there = side * (points[k, 2] - height), side * (points[following, 2] - height)
        if here >= 0:
            for axis in range(3):
                kept[size, axis] = points[k, axis]
            size += 1
        if here * there < 0:
            for axis in range(3):
                kept[size, axis] = points[k, axis] + here / (here - there) * (
                    points[following, axis] - points[k, axis]
                )
            size += 1
    return size


@compiled
def _mark(corners: Array, bottom: float, top: float, low: Array, cell: float, touched: Array) -> None:
    rows, columns = touched.shape
    points, spare = np.empty((6, 3)), np.empty((6, 3))
    for triangle in range(len(corners)):
        a, b, c = corners[triangle, 0, 2], corners[triangle, 1, 2], corners[triangle, 2, 2]
        if max(a, b, c) < bottom or min(a, b, c) > top:
            continue
        for k in range(3):
            for axis in range(2):
                points[k, axis] = (corners[triangle, k, axis] - low[axis]) / cell + 0.5
            points[k, 2] = corners[triangle, k, 2]
        count = _clip(spare, _clip(points, 3, bottom, 1.0, spare), top, -1.0, points)
        south, north = float(rows), -1.0
        for k in range(count):
            south, north = min(south, points[k, 1]), max(north, points[k, 1])
        for row in range(math.floor(max(south, 0)), math.floor(min(north, rows - 1)) + 1):
            west, east = float(columns), -1.0
            for k in range(count):
                x0, y0, x1, y1 = (
                    points[k, 0],
                    points[k, 1],
                    points[(k + 1) % count, 0],
                    points[(k + 1) % count, 1],
                )
                if row <= y0 <= row + 1:
                    west, east = min(west, x0), max(east, x0)
                for y in (row, row + 1):
                    if (y0 - y) * (y1 - y) < 0:
                        x = x0 + (y - y0) / (y1 - y0) * (x1 - x0)
                        west, east = min(west, x), max(east, x)
            for column in range(math.floor(max(west, 0)), math.floor(min(east, columns - 1)) + 1):
                touched[row, column] = True
