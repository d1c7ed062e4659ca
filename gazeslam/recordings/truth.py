"""A recorded truth as the body's planar poses, whatever part of the robot it followed."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.formats.trajectory import Trajectory
from gazeslam.recordings.account import Account
from gazeslam.recordings.odometry import body_poses, is_level
from gazeslam.slam.base.geometry import Array, between, wrap_rad

_STRIDE_M, _LEAST_STRIDES, _ASKEW_RAD = 0.1, 10, 0.35
_log = logging.getLogger(__name__)


def true_poses(
    place: Path | str,
    truth: Trajectory,
    follows: str | None,
    body_from_camera: Callable[[Array], Array],
    account: Account,
) -> Series:
    """`follows` is `body` or `camera`. If it is None, poses that are not level are tried as the camera's."""
    if follows not in (None, "body", "camera"):
        raise InputError(f"{place}: frames.truth is {follows!r}; for a table, choose one of: body, camera")
    if follows == "camera" or (follows is None and not is_level(truth)):
        truth, follows = _under_camera(truth, body_from_camera(truth.times_s)), "camera"
    account.understood["truth"] = f"{place}: poses of the {follows or 'body'}"
    return body_poses(place, truth)


def _under_camera(cameras: Trajectory, body_from_camera: Array) -> Trajectory:
    """The body, placed so that a camera on it would be where the true one was, even if the robot rocks."""
    poses = cameras.matrices
    poses[:, :3, :3] = poses[:, :3, :3] @ body_from_camera[:, :3, :3].transpose(0, 2, 1)
    if not is_level(Trajectory.from_matrices(cameras.times_s, poses)):
        # The world has a camera's axes too, as in KITTI. The floor under the first pose stands in.
        poses = np.linalg.inv(poses[0]) @ poses
    headings = np.exp(1j * np.arctan2(poses[:, 1, 0], poses[:, 0, 0]))
    offsets_m = headings * (body_from_camera[:, 0, 3] + 1j * body_from_camera[:, 1, 3])
    poses[:, :2, 3] -= np.column_stack([offsets_m.real, offsets_m.imag])
    return replace(Trajectory.from_matrices(cameras.times_s, poses), timed=cameras.timed)


def check_heading(path: Path, truth: Series, odometry: Series) -> None:
    """A marker that is turned on the robot makes the truth seem to drive sideways, and spoils the scores."""
    first_s, last_s = max(truth.span_s[0], odometry.span_s[0]), min(truth.span_s[1], odometry.span_s[1])
    angles_rad = []
    for start_s in np.linspace(first_s, last_s - 1, 50).tolist():
        believed, true = (between(poses.at(start_s), poses.at(start_s + 1)) for poses in (odometry, truth))
        if min(np.hypot(*believed[:2]), np.hypot(*true[:2])) > _STRIDE_M:
            angles_rad.append(np.arctan2(true[1], true[0]) - np.arctan2(believed[1], believed[0]))
    if len(angles_rad) >= _LEAST_STRIDES:
        askew_rad = float(np.median(np.abs(wrap_rad(np.array(angles_rad)))))
        if askew_rad > _ASKEW_RAD:
            _log.warning(
                "%s: the truth travels %.0f degrees off the odometry's direction, so the scores mean little; "
                "if it follows a turned marker or the camera, say which with frames.truth",
                path,
                np.degrees(askew_rad),
            )
