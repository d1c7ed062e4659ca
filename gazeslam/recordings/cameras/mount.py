"""A camera's poses on the robot, as the mount and the head's angles that the estimator takes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gazeslam.formats.series import Series
from gazeslam.recordings.account import Account, listed
from gazeslam.recordings.settings import RecordedCamera, RecordingSettings, StatedSettings
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, Array, rotation_from_rpy, wrap_rad

_RIGID, _CLOSE = 1e-6, 1e-3  # in radians and in metres
# base_link may lie on the floor or at the axle, so a height above it is not yet one above the floor.
ABOVE_BASE_LINK = {"height_error_sigma_m": 0.1}
_STEADY_RAD, _ASIDE_RAD = 0.01, 0.05


class Mount(NamedTuple):
    """A row for each pose that it was made from."""

    keys: dict[str, Any]  # defaults of `[camera]`
    body_from_camera: Array
    angles_rad: Array | None = None  # pan and tilt, if the camera moves
    is_head: bool = True  # whether those angles say it all

    def settle(self, settings: RecordingSettings) -> RecordingSettings:
        """With the base that the head's angles count from, which leaves out a stated tilt of the head's."""
        camera = settings.camera.model_copy(update={"mount_rpy_rad": self.keys["mount_rpy_rad"]})
        return settings.model_copy(update={"camera": camera})

    def at(self, row: int) -> tuple[HeadAngles | None, Array | None]:
        """A frame's `head` and `body_from_camera`."""
        if self.angles_rad is None:
            return None, None
        return HeadAngles(*self.angles_rad[row].tolist()), None if self.is_head else self.body_from_camera[
            row
        ]


def fit_mount(body_from_camera: Array, stated: StatedSettings, account: Account) -> Mount:
    """From poses (n, 4, 4) in optical axes. A stated position or orientation replaces only itself."""
    given, is_turned = stated.alone.camera, stated.has("camera", "mount_rpy_rad")
    rotations, positions_m = body_from_camera[:, :3, :3] @ HEAD_FROM_OPTICAL.T, body_from_camera[:, :3, 3]
    position_m = np.median(positions_m, axis=0)
    shifts_m = positions_m - position_m
    is_rigid = np.ptp(rotations, axis=0).max() < _RIGID and np.abs(shifts_m).max() < _CLOSE
    base = rotations[0] if is_rigid else _head_base(rotations)
    rpy_rad = _roll_pitch_yaw(base[None])[0].round(12) + 0.0
    if is_turned and is_rigid:
        rpy_rad = np.array(given.mount_rpy_rad)
        rotations = rotation_from_rpy(*rpy_rad)[None]
    elif is_turned:
        base, rotations = _restate(rotations, base, rotation_from_rpy(*given.mount_rpy_rad), account)
        rpy_rad = _roll_pitch_yaw(base[None])[0].round(12) + 0.0
    keys = {"mount_xyz_m": (position_m.round(12) + 0.0).tolist(), "mount_rpy_rad": tuple(rpy_rad.tolist())}
    poses = body_from_camera.copy()
    poses[:, :3, :3] = rotations @ HEAD_FROM_OPTICAL
    poses[:, :3, 3] = shifts_m + (given.mount_xyz_m if stated.has_mount else position_m)
    if is_rigid:
        return Mount(keys, poses)
    roll_rad, pitch_rad, yaw_rad = _roll_pitch_yaw(base.T @ rotations).T
    is_head = max(np.abs(roll_rad).max(), np.abs(shifts_m).max()) < _CLOSE
    return Mount(keys, poses, np.column_stack([yaw_rad, -pitch_rad]), bool(is_head))


def camera_poses(
    camera: RecordedCamera, head: Series | None, mount: Mount | None = None, frames_s: Array | None = None
) -> Callable[[Array], Array]:
    """A function from times to `body_from_camera`. `mount` has a row for each of `frames_s`."""

    def poses_at(times_s: Array) -> Array:
        if mount and frames_s is not None:
            rows = np.interp(times_s, frames_s, np.arange(len(frames_s)))
            return mount.body_from_camera[rows.round().astype(int)]
        if head is None:
            return camera.body_from_camera(HeadAngles())[None]
        return np.array([camera.body_from_camera(HeadAngles(*head.at(time_s))) for time_s in times_s])

    return poses_at


def describe_camera(camera: RecordedCamera, mount: Mount | None = None) -> dict[str, str]:
    """Rows for an `Account`."""
    lens = f"{camera.width}x{camera.height}; fx, fy, cx, cy = {listed(camera.intrinsics, 2)} px; "
    lens += (
        f"{camera.distortion_model} {listed(camera.distortion, 4)}"
        if camera.is_distorted
        else "no distortion"
    )
    place = f"{listed(camera.mount_xyz_m)} m forward, left and up; "
    place += f"{listed(camera.mount_rpy_rad)} rad of roll, pitch and yaw"
    rows = {"lens": lens, "mount": place}
    if mount and mount.angles_rad is not None:
        pans, tilts = (
            listed((angles.min(), angles.max())).replace(", ", " to ") for angles in mount.angles_rad.T
        )
        rows["head"] = f"pan {pans} rad, tilt {tilts} rad" + "; it also rolls or slides" * (not mount.is_head)
    return rows | ({"mask": str(camera.mask)} if camera.mask else {})


def _head_base(rotations: Array) -> Array:
    """The frame whose z is the pan axis. On a head, the camera's sideways axis stays square to that."""
    sideways = rotations[:, :, 1]
    scatter = sideways.T @ sideways / len(sideways) - np.diag((0, 0, 1e-12))  # upright, where it is free
    upright = np.array([0.0, 0.0, 1.0])
    for axis in (upright, np.linalg.eigh(scatter)[1][:, 0]):
        if abs(axis[2]) > 0.5 and np.abs(sideways @ axis).max() < _CLOSE:
            break
    else:
        axis = upright
    axis = axis * np.copysign(1, np.median(rotations[:, :, 2] @ axis))
    forward = (1, 0, 0) - axis[0] * axis
    forward /= np.linalg.norm(forward)
    return np.column_stack([forward, np.cross(axis, forward), axis])


def _restate(rotations: Array, base: Array, wanted: Array, account: Account) -> tuple[Array, Array]:
    """A stated angle replaces the head's base's or the camera's own, whichever it is nearer to."""
    angles_rad, stated_rad = _roll_pitch_yaw(base.T @ rotations), _roll_pitch_yaw((base.T @ wanted)[None])[0]
    usual_rad = np.angle(np.exp(1j * angles_rad).mean(axis=0))
    changes_rad = wrap_rad(stated_rad - usual_rad)
    means_camera = (np.abs(changes_rad) < np.abs(stated_rad)) & (np.abs(usual_rad) > _ASIDE_RAD)
    is_steady = np.abs(wrap_rad(angles_rad - usual_rad)).max(axis=0) < _STEADY_RAD
    for name in np.array(["roll", "pitch", "yaw"])[means_camera & ~is_steady]:
        account.note(f"The camera's {name} changes in tf, so it follows tf and not camera.mount_rpy_rad.")
    base = base @ rotation_from_rpy(*np.where(means_camera, 0, stated_rad))
    angles_rad += np.where(means_camera & is_steady, changes_rad, 0)
    return base, base @ np.array([rotation_from_rpy(*row) for row in angles_rad.tolist()])


def _roll_pitch_yaw(rotations: Array) -> Array:
    level = np.hypot(rotations[:, 0, 0], rotations[:, 1, 0])
    upright = level > 1e-9  # looking straight up or down, roll and yaw are one
    roll = np.where(upright, np.arctan2(rotations[:, 2, 1], rotations[:, 2, 2]), 0.0)
    yaw = np.arctan2(*np.where(upright, rotations[:, [1, 0], 0].T, (rotations[:, :2, 1] * (-1, 1)).T))
    return np.column_stack([roll, np.arctan2(-rotations[:, 2, 0], level), yaw])
