"""The bearing at which a landmark should be seen, and its derivatives.

A landmark is (azimuth_rad, elevation_rad, inverse_distance_per_m) in the camera of the key frame that first
saw it. Azimuth is positive to the left and elevation upward.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

# Rows of a measurement's Jacobian. Only the first two are measured; the others serve to size its noise.
BEARING, BASELINE, INVERSE_DISTANCE = slice(0, 2), slice(2, 4), 4


@compiled
def ray_of(azimuth_rad: float, elevation_rad: float) -> tuple[float, float, float]:
    """The unit vector of a bearing, in the camera frame."""
    level = math.cos(elevation_rad)
    return -level * math.sin(azimuth_rad), -math.sin(elevation_rad), level * math.cos(azimuth_rad)


def rays_of(cameras: Array, bearings_rad: Array) -> Array:
    """The unit vectors (m, 3) of bearings, in the world."""
    azimuths_rad, elevations_rad = bearings_rad[:, 0], bearings_rad[:, 1]
    level = np.cos(elevations_rad)
    rays = np.array([-level * np.sin(azimuths_rad), -np.sin(elevations_rad), level * np.cos(azimuths_rad)])
    return (cameras[:, :3, :3] @ rays.T[:, :, None])[:, :, 0]


@compiled
def rotate(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z,
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z,
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z,
    )


@compiled
def unrotate(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[1, 0] * y + pose[2, 0] * z,
        pose[0, 1] * x + pose[1, 1] * y + pose[2, 1] * z,
        pose[0, 2] * x + pose[1, 2] * y + pose[2, 2] * z,
    )


@compiled
def linearise_bearings(
    poses: Array, observers: Array, anchors: Array, landmarks: Array, blocks: int = 5
) -> tuple[Array, Array]:
    """Bearings (m, 2), and Jacobians (m, 5, 3 blocks) by the observer, the anchor and, last, the landmark.

    The `BASELINE` rows are the part of the bearing's derivative that a unit of inverse distance multiplies.
    """
    bearings = np.zeros((len(landmarks), 2))
    jacobians = np.zeros((len(landmarks), 5, 3 * blocks))
    for m in range(len(landmarks)):
        observer, anchor, out = poses[observers[m]], poses[anchors[m]], jacobians[m]
        azimuth, elevation, rho = landmarks[m, 0], landmarks[m, 1], landmarks[m, 2]
        x, y, z = ray_of(azimuth, elevation)
        ray = rotate(anchor, x, y, z)
        by_azimuth = rotate(anchor, -z, 0.0, x)
        x, y, z = ray_of(azimuth, elevation + math.pi / 2)
        by_elevation = rotate(anchor, x, y, z)
        base = anchor[0, 3] - observer[0, 3], anchor[1, 3] - observer[1, 3], anchor[2, 3] - observer[2, 3]

        x, y, z = unrotate(observer, ray[0] + rho * base[0], ray[1] + rho * base[1], ray[2] + rho * base[2])
        level = math.sqrt(x * x + z * z) + 1e-12
        bearings[m, 0], bearings[m, 1] = math.atan2(-x, z), math.atan2(-y, level)
        lift = y / level / (level * level + y * y)
        slopes = (
            rotate(observer, -z / level**2, 0.0, x / level**2),
            rotate(observer, x * lift, -level / (level * level + y * y), z * lift),
        )
        for row in range(2):
            slope = slopes[row]
            for axis in range(3):
                i, j = (axis + 1) % 3, (axis + 2) % 3
                lever = anchor[i, 3] * slope[j] - anchor[j, 3] * slope[i]
                out[2 + row, 6 + axis], out[2 + row, 9 + axis] = slope[axis], lever
                out[row, 6 + axis] = rho * slope[axis]
                out[row, 9 + axis] = rho * lever + ray[i] * slope[j] - ray[j] * slope[i]
                out[row, -3] += slope[axis] * by_azimuth[axis]
                out[row, -2] += slope[axis] * by_elevation[axis]
                out[row, -1] += slope[axis] * base[axis]
        # Only the relative pose matters, so the observer's derivative is the anchor's, negated.
        for row in range(4):
            for k in range(6):
                out[row, k] = -out[row, 6 + k]
        out[4, -1] = 1.0
    return bearings, jacobians
