"""The filter's uncertainty in the world's own coordinates, for those who plan with it."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.measurement import ray_of, rotate
from gazeslam.slam.filter.models.poses import planar_jacobian
from gazeslam.slam.filter.state import BODY, FARTHEST_M


def joint_covariance(ekf: Ekf, landmarks: Array) -> Array:
    """Of the body's (x, y, yaw) and the landmarks' positions. Asking leaves the filter exactly as it is."""
    anchors = ekf.landmarks.anchor[landmarks]
    blocks = np.empty((1 + len(landmarks), 3), np.int64)
    blocks[0] = ekf.poses.blocks[BODY, (0, 1, 1)]
    blocks[1:, :2], blocks[1:, 2] = ekf.poses.blocks[anchors], ekf.landmarks.block[landmarks]
    jacobians = np.zeros((len(blocks), 3, 9))
    jacobians[0, :, :6] = planar_jacobian(ekf.world_from_body[:3, 3])
    _fill_position_jacobians(
        ekf.poses.world_from_frame, anchors, ekf.landmarks.polar[landmarks], jacobians[1:]
    )
    return ekf.covariance.peek_jointly(blocks, jacobians)


@compiled
def _fill_position_jacobians(poses: Array, anchors: Array, polar: Array, out: Array) -> None:
    """By the key frame's error and the landmark's own three numbers."""
    for m in range(len(polar)):
        anchor, distance_m = poses[anchors[m]], 1 / max(polar[m, 2], 1 / FARTHEST_M)
        x, y, z = ray_of(polar[m, 0], polar[m, 1])
        ray, by_azimuth = rotate(anchor, x, y, z), rotate(anchor, -z, 0.0, x)
        x, y, z = ray_of(polar[m, 0], polar[m, 1] + np.pi / 2)
        by_elevation = rotate(anchor, x, y, z)
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            out[m, axis, axis] = 1.0
            out[m, axis, 3 + i] = anchor[j, 3] + distance_m * ray[j]
            out[m, axis, 3 + j] = -anchor[i, 3] - distance_m * ray[i]
            out[m, axis, 6], out[m, axis, 7] = distance_m * by_azimuth[axis], distance_m * by_elevation[axis]
            out[m, axis, 8] = -(distance_m**2) * ray[axis]
