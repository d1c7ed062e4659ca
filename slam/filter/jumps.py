"""Corrections too large for a bearing's Jacobian, given as the body's pose near an old key frame."""

import numpy as np

from gazeslam.slam.base.geometry import Array, invert, lift, rotation_from_rpy, wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.poses import planar_jacobian, turn_about
from gazeslam.slam.filter.state import BODY, CAMERA

_HEIGHT_SIGMA_M, _TILT_SIGMA_RAD = 0.02, 0.01


def _relative(ekf: Ekf, key_frame: int) -> tuple[Array, Array]:
    """The blocks and the Jacobian of the body's planar error, given that the key frame is right."""
    blocks = ekf.poses.blocks[[BODY, key_frame]].reshape(1, -1)
    ekf.fetch(blocks[0])
    jacobian = planar_jacobian(ekf.world_from_body[:3, 3])
    return blocks, np.concatenate([jacobian, -jacobian], axis=1)[None]


def discrepancy(ekf: Ekf, key_frame: int, pose: Array) -> tuple[Array, Array]:
    """How far a pose is from the filter's, and how far the filter thinks that it could be."""
    covariance = ekf.covariance.project(*_relative(ekf, key_frame))[0]
    offset = pose - ekf.pose
    offset[2] = wrap_rad(offset[2])
    offset[:2] = rotation_from_rpy(0.0, 0.0, -offset[2] / 2)[:2, :2] @ offset[:2]  # the chord, as an arc
    return offset, covariance


def bend_to(ekf: Ekf, key_frame: int, pose: Array, covariance: Array) -> None:
    """Bend the whole path and map so that the body comes to a pose."""
    offset, _ = discrepancy(ekf, key_frame, pose)
    ekf.covariance.update(*_relative(ekf, key_frame), offset[None], covariance[None])
    ekf.settle()


def jump_to(ekf: Ekf, key_frame: int, pose: Array, covariance: Array, carried: Array) -> None:
    """Put the body at a pose and forget how it got there. The key frames `carried` jump with it."""
    ekf.settle()
    frames = ekf.poses.world_from_frame
    target = lift(pose)
    target[2, 3] = frames[key_frame, 2, 3] - (frames[CAMERA, 2, 3] - frames[BODY, 2, 3])
    moved = np.concatenate([[BODY, CAMERA], carried]).astype(np.int64)
    frames[moved] = target @ invert(frames[BODY]) @ frames[moved]

    effects = np.concatenate([np.eye(6, 3), turn_about(target)], axis=1)
    local = np.diag([0.0, 0.0, _HEIGHT_SIGMA_M, _TILT_SIGMA_RAD, _TILT_SIGMA_RAD, 0.0]) ** 2
    local[np.ix_([0, 1, 5], [0, 1, 5])] = covariance
    blocks = ekf.poses.blocks
    ekf.fetch(blocks[np.append(moved, key_frame)].ravel())
    ekf.covariance.transform(blocks[BODY], blocks[key_frame], np.eye(6), effects @ local @ effects.T)
    for row in moved[1:]:
        ekf.covariance.transform(blocks[row], blocks[BODY], np.eye(6), np.zeros((6, 6)))
