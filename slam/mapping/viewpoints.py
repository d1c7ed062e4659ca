"""How new a viewpoint is to a landmark."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.models.measurement import ray_of, unrotate


@compiled
def offset_in(frame: Array, other: Array) -> tuple[float, float, float]:
    """Where the origin of one pose lies in the frame of another."""
    return unrotate(frame, other[0, 3] - frame[0, 3], other[1, 3] - frame[1, 3], other[2, 3] - frame[2, 3])


@compiled
def view_novelty(camera: Array, anchor: Array, polar: Array, seen_to_m: Array) -> tuple[float, float]:
    """The camera's offset from the stretch that a point was seen from, over the point's distance and in m.

    The stretch runs from the point's key frame to `seen_to_m`, which is in that key frame.
    """
    x, y, z = offset_in(anchor, camera)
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
        x, y, z = offset_in(poses[anchors[row]], camera)
        if x * x + y * y + z * z > seen_to_m[row, 0] ** 2 + seen_to_m[row, 1] ** 2 + seen_to_m[row, 2] ** 2:
            seen_to_m[row, 0], seen_to_m[row, 1], seen_to_m[row, 2] = x, y, z
