"""Corrections too large for a bearing's Jacobian, given as the body's pose near an old key frame."""

import numpy as np

from gazeslam.slam.base.geometry import Array, rotation_from_rpy, wrap_rad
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
    arc = rotation_from_rpy(0.0, 0.0, -offset[2] / 2)[:2, :2] / np.sinc(offset[2] / (2 * np.pi))
    offset[:2] = arc @ offset[:2]
    return offset, covariance


def correct_loop(ekf: Ekf, key_frame: int, pose: Array, covariance: Array) -> None:
    """Bend the whole path and map so that the body comes to a pose."""
    offset, _ = discrepancy(ekf, key_frame, pose)
    ekf.measure(*_relative(ekf, key_frame), offset[None], covariance[None])
    ekf.settle()


def loosen_since(ekf: Ekf, serial: int, covariance: Array) -> None:
    """Add an error that the body shares with the key frames from this serial on.

    `covariance` is of the body's (x, y, yaw).
    """
    poses = ekf.poses
    rows = np.union1d(np.flatnonzero(poses.alive & (poses.serial >= serial)), [BODY, CAMERA])
    blocks = poses.blocks[rows].ravel()
    ekf.fetch(blocks)
    effects = np.tile(np.column_stack([np.eye(6, 2), turn_about(ekf.world_from_body)[:, 2]]), (len(rows), 1))
    ekf.covariance.transform(blocks, blocks, np.eye(len(effects)), effects @ covariance @ effects.T)


def move_submaps(ekf: Ekf, is_moved: Array, motion: Array, key_frame: int, covariance: Array) -> None:
    """Move some of the poses rigidly, to where the body is known to lie against a key frame.

    One of those two is among the moved. `covariance` is that of the body's planar pose against the other.
    """
    ekf.settle()
    poses = ekf.poses
    moved = is_moved.nonzero()[0]
    pivot, reference = (BODY, key_frame) if is_moved[BODY] else (key_frame, BODY)
    ekf.fetch(poses.blocks[np.append(moved, reference)].ravel())
    ekf.fetch(ekf.landmarks.block[ekf.landmarks.alive & is_moved[ekf.landmarks.anchor]])
    poses.world_from_frame[moved] = motion @ poses.world_from_frame[moved]
    adjoint = np.column_stack([np.eye(6, 3), turn_about(motion)]) @ np.kron(np.eye(2), motion[:3, :3])
    effects = np.column_stack([np.eye(6, 3), turn_about(ekf.world_from_body)])
    local = np.diag([0.0, 0.0, _HEIGHT_SIGMA_M, _TILT_SIGMA_RAD, _TILT_SIGMA_RAD, 0.0]) ** 2
    local[np.ix_([0, 1, 5], [0, 1, 5])] = covariance
    # All keep their errors relative to the pivot, which takes the reference's and the fix's.
    common = ekf.add_pose(np.eye(4))
    blocks, transform = poses.blocks, ekf.covariance.transform
    sources = blocks[[reference, pivot]].ravel()
    transform(blocks[common], sources, np.hstack([np.eye(6), -adjoint]), effects @ local @ effects.T)
    for row in moved:
        sources = blocks[np.array([common, row])].ravel()
        transform(blocks[row], sources, np.hstack([np.eye(6), adjoint]), np.zeros((6, 6)))
    ekf.release(common)
    if is_moved[BODY]:
        ekf.camera_rate = adjoint @ ekf.camera_rate
