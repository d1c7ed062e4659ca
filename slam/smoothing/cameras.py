"""The camera of each node, and how it follows the unknowns. Errors are the filter's own."""

from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array, rotation_from_rpy
from gazeslam.slam.filter.ekf import MOUNT, TIME_OFFSET
from gazeslam.slam.filter.models.poses import apply_error
from gazeslam.slam.smoothing.history import Records


class Cameras(NamedTuple):
    world_from_camera: Array
    effects: Array  # (n, 6, 15): by the body's own errors, the wobble, the mount and the time offset

    @property
    def by_body(self) -> Array:
        return self.effects[:, :, :6]

    @property
    def rates(self) -> Array:
        return self.effects[:, :, -1]


def place_cameras(nodes: Records, bodies: Array, wobble: Array, calibration: Array) -> Cameras:
    """`wobble` (n, 5) is each frame's own error in sigmas: pan, tilt, the body's roll and pitch, stamp."""
    mounts = nodes["body_from_camera"].copy()
    mounts[:, :3, :3] = rotation_from_rpy(*calibration[MOUNT].tolist()) @ mounts[:, :3, :3]
    cameras, effects = bodies @ mounts, np.zeros((len(bodies), 6, 15))
    effects[:, :3, :3] = axes = bodies[:, :3, :3]
    effects[:, :, 3:6], effects[:, :, 11:14] = _turns(axes, bodies), _turns(axes, cameras)
    pan, tilt = effects[:, :, 13], _turns(cameras[:, :3, :1], cameras)[:, :, 0]
    speed, turn_rate, pan_rate, tilt_rate = nodes["rates"].T[:, :, None]
    rate = speed * effects[:, :, 0] + turn_rate * effects[:, :, 5] + (pan_rate - turn_rate) * pan
    effects[:, :, 14] = rate = rate + tilt_rate * tilt
    sigmas = np.sqrt(nodes["aim_variances"][:, None, [0, 1, 2, 2, 3]])
    effects[:, :, 6:11] = np.stack([pan, tilt, effects[:, :, 3], effects[:, :, 4], rate], axis=2) * sigmas
    late_s = calibration[TIME_OFFSET] - nodes["time_offset_s"]
    errors = np.einsum("nij,nj->ni", effects[:, :, 6:11], wobble) + rate * late_s[:, None]
    return Cameras(with_errors(cameras, errors), effects)


@compiled
def with_errors(poses: Array, errors: Array) -> Array:
    moved = poses.copy()
    for row in range(len(moved)):
        apply_error(moved[row], errors[row, :3], errors[row, 3:])
    return moved


def _turns(axes: Array, poses: Array) -> Array:
    """The errors (n, 6, k) of turning about `axes` (n, 3, k) through the origins of `poses`."""
    return np.concatenate([np.cross(poses[:, :3, 3:], axes, axis=1), axes], axis=1)
