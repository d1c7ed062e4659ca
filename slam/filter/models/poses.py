"""The error of a pose, and its algebra.

A true pose is `exp(error) @ estimate`, with the error (shift_m, turn_rad) in the world frame. Moving the
whole world is then the same error for every pose, whatever the estimates are. No bearing can see that error,
so the filter never gains false confidence in its global heading.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array


@compiled
def apply_error(pose: Array, shift_m: Array, turn_rad: Array) -> None:
    """`pose = exp(shift_m, turn_rad) @ pose`, in place."""
    x, y, z = turn_rad[0], turn_rad[1], turn_rad[2]
    squared = x * x + y * y + z * z
    a, b, c = 1.0 - squared / 6, 0.5 - squared / 24, 1.0 / 6
    if squared > 1e-8:
        angle = math.sqrt(squared)
        a, b = math.sin(angle) / angle, (1.0 - math.cos(angle)) / squared
        c = (1.0 - a) / squared
    for column in range(4):
        u, v, w = _rodrigues(x, y, z, a, b, pose[0, column], pose[1, column], pose[2, column])
        pose[0, column], pose[1, column], pose[2, column] = u, v, w
    u, v, w = _rodrigues(x, y, z, b, c, shift_m[0], shift_m[1], shift_m[2])
    pose[0, 3] += u
    pose[1, 3] += v
    pose[2, 3] += w


@compiled
def _rodrigues(
    x: float, y: float, z: float, a: float, b: float, u: float, v: float, w: float
) -> tuple[float, float, float]:
    """(I + a K + b K K) (u, v, w), where K is the cross product with (x, y, z)."""
    p, q, r = y * w - z * v, z * u - x * w, x * v - y * u
    return u + a * p + b * (y * r - z * q), v + a * q + b * (z * p - x * r), w + a * r + b * (x * q - y * p)


@compiled
def turn_about(pose: Array) -> Array:
    """The errors (6, 3) that turn a pose about the world's axes through its own origin."""
    errors = np.zeros((6, 3))
    for axis in range(3):
        i, j = (axis + 1) % 3, (axis + 2) % 3
        errors[i, axis], errors[j, axis], errors[3 + axis, axis] = pose[j, 3], -pose[i, 3], 1.0
    return errors


def planar_jacobian(position_m: Array) -> Array:
    """How (x, y, yaw) of a nearly level pose at this position follow its error, (3, 6)."""
    x, y, z = position_m.tolist()
    return np.array([[1, 0, 0, 0, z, -y], [0, 1, 0, -z, 0, x], [0, 0, 0, 0, 0, 1.0]])
