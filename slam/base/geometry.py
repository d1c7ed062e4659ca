"""Poses and angles.

World: z up. Body: x forward, y left, z up, origin on the floor. Camera: x right, y down, z forward.
A planar pose is the array `(x_m, y_m, yaw_rad)`; `a_from_b` is a 4x4 matrix that takes points of b into a.
"""

import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Angle = TypeVar("Angle", float, Array)

# The only definition of the optical axes: its columns are the camera's axes in a level, forward head.
HEAD_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


def wrap_rad(angle_rad: Angle) -> Angle:
    """The same angle in [-pi, pi)."""
    return (angle_rad + math.pi) % math.tau - math.pi


def compose(pose: Array, step: Array) -> Array:
    """The planar pose reached from `pose` by `step`, which is given in the frame of `pose`."""
    x, y, yaw = pose.tolist()
    forward, left, turn = step.tolist()
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([x + cos * forward - sin * left, y + sin * forward + cos * left, wrap_rad(yaw + turn)])


def between(start: Array, end: Array) -> Array:
    """The step, in the frame of `start`, that leads to `end`."""
    east, north, turn = (end - start).tolist()
    cos, sin = math.cos(start[2]), math.sin(start[2])
    return np.array([cos * east + sin * north, cos * north - sin * east, wrap_rad(turn)])


def to_world(pose: Array, points_body_m: Array) -> Array:
    """Planar points (n, 2) from the frame of `pose` into the world."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    return points_body_m @ np.array([[cos, sin], [-sin, cos]]) + pose[:2]


def to_body(pose: Array, points_world_m: Array) -> Array:
    """Planar points (n, 2) from the world into the frame of `pose`."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    return (points_world_m - pose[:2]) @ np.array([[cos, -sin], [sin, cos]])


def rotation_from_rpy(roll_rad: float, pitch_rad: float, yaw_rad: float) -> Array:
    """Rz(yaw) Ry(pitch) Rx(roll), as in ROS: a positive pitch points the x axis down."""
    cr, sr = math.cos(roll_rad), math.sin(roll_rad)
    cp, sp = math.cos(pitch_rad), math.sin(pitch_rad)
    cy, sy = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def rpy_from_rotation(rotation: Array) -> tuple[float, float, float]:
    """The inverse of `rotation_from_rpy`."""
    (xx, _, _), (yx, _, _), (zx, zy, zz) = rotation.tolist()
    return math.atan2(zy, zz), math.atan2(-zx, math.hypot(zy, zz)), math.atan2(yx, xx)


def rigid(rotation: Array, translation_m: Array | tuple[float, float, float]) -> Array:
    transform = np.zeros((4, 4))
    transform[:3, :3] = rotation
    transform[:3, 3] = translation_m
    transform[3, 3] = 1.0
    return transform


def invert(a_from_b: Array) -> Array:
    rotation = a_from_b[:3, :3].T
    return rigid(rotation, -rotation @ a_from_b[:3, 3])


def lift(pose: Array) -> Array:
    """`world_from_body` of a planar pose."""
    return rigid(rotation_from_rpy(0.0, 0.0, pose[2]), (pose[0], pose[1], 0.0))


def flatten(world_from_body: Array) -> Array:
    """The planar pose under a body that may pitch and roll."""
    yaw_rad = math.atan2(world_from_body[1, 0], world_from_body[0, 0])
    return np.array([world_from_body[0, 3], world_from_body[1, 3], yaw_rad])
