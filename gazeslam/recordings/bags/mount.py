"""The camera's place on the robot, from tf."""

import logging
from collections import defaultdict
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.formats.trajectory import Trajectory
from gazeslam.recordings.bags.access import Message, pose_row, stamp_ns, trajectory_of
from gazeslam.scores.alignment import nearest_rows
from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, Array

_FLOOR_FRAME = "base_footprint"
_RIGID_RAD = 1e-6
_MAX_ROLL_RAD, _MAX_SHIFT_M = 0.02, 0.1  # how far a real head may be from one that turns about the lens
_log = logging.getLogger(__name__)


class TransformTree:
    def __init__(self, place: str) -> None:
        self._place = place
        self._parents: dict[str, str] = {}
        self._rows: dict[str, dict[int, list[float]]] = defaultdict(dict)  # by child frame, then by stamp

    def add(self, message: Message) -> None:
        for item in message.transforms:
            child = item.child_frame_id.lstrip("/")
            self._parents[child] = item.header.frame_id.lstrip("/")
            self._rows[child][stamp_ns(item)] = pose_row(item.transform.translation, item.transform.rotation)

    def joins(self, first: str, second: str) -> bool:
        return self._ancestors(first)[-1] == self._ancestors(second)[-1]

    def mount(self, body: str, camera: str) -> tuple[dict[str, Any], Series | None]:
        """The mount's keys of `[camera]`, and the head's angles if the camera turns."""
        times_s, body_from_camera = self._between(body, camera)
        rotations = body_from_camera[:, :3, :3]
        if "optical" not in camera and np.median(rotations[:, 2, 2]) > 0.7:
            _log.warning("%s: %r has z up, so the camera is taken to look along its x", self._place, camera)
        else:
            rotations = rotations @ HEAD_FROM_OPTICAL.T
        angles_rad = _roll_pitch_yaw(rotations)
        position_m = np.median(body_from_camera[:, :3, 3], axis=0)
        shift_m = np.abs(body_from_camera[:, :3, 3] - position_m).max()
        if self.joins(_FLOOR_FRAME, body):
            position_m[2] += np.median(self._between(_FLOOR_FRAME, body)[1][:, 2, 3])
        turns = np.ptp(rotations, axis=0).max() > _RIGID_RAD
        if shift_m > _MAX_SHIFT_M or (turns and np.abs(angles_rad[:, 0]).max() > _MAX_ROLL_RAD):
            raise InputError(
                f"{self._place}: {camera!r} slides or rolls on {body!r}; it may only pan and tilt"
            )
        if not turns:
            return {"mount_xyz_m": position_m.tolist(), "mount_rpy_rad": angles_rad[0].tolist()}, None
        pan_and_tilt_rad = angles_rad[:, [2, 1]] * (1, -1)
        return {"mount_xyz_m": position_m.tolist()}, Series(times_s, pan_and_tilt_rad, first_angle=0)

    def _between(self, target: str, source: str) -> tuple[Array, Array]:
        """`target_from_source` (n, 4, 4) at each time that a link between them was reported."""
        up, down = self._ancestors(source), self._ancestors(target)
        if not self.joins(target, source):
            frames = ", ".join(sorted({*self._parents, *self._parents.values()}))
            raise InputError(
                f"{self._place}: tf does not join {target!r} and {source!r}; set camera.mount_xyz_m "
                f"and camera.mount_rpy_rad. It has: {frames}"
            )
        links = {frame: self._link(frame) for frame in set(up) ^ set(down)}
        moving = [link.times_s for link in links.values() if len(link) > 1]
        times_s = np.unique(np.concatenate(moving)) if moving else np.zeros(1)

        def chain(frames: list[str]) -> Array:
            product = np.tile(np.eye(4), (len(times_s), 1, 1))
            for link in (links[frame] for frame in frames if frame in links):
                poses, step = link[nearest_rows(link.times_s, times_s)], np.zeros_like(product)
                step[:, :3, :3], step[:, :3, 3], step[:, 3, 3] = poses.rotations, poses.positions_m, 1
                product = step @ product
            return product

        return times_s, np.linalg.inv(chain(down)) @ chain(up)

    def _ancestors(self, frame: str) -> list[str]:
        frames = [frame.lstrip("/")]
        while frames[-1] in self._parents and self._parents[frames[-1]] not in frames:
            frames.append(self._parents[frames[-1]])
        return frames

    def _link(self, child: str) -> Trajectory:
        rows = sorted(self._rows[child].items())
        return trajectory_of(f"{self._place}, tf of {child!r}", rows)


def _roll_pitch_yaw(rotations: Array) -> Array:
    level = np.hypot(rotations[:, 0, 0], rotations[:, 1, 0])
    upright = level > 1e-9  # looking straight up or down, roll and yaw are one
    roll = np.where(upright, np.arctan2(rotations[:, 2, 1], rotations[:, 2, 2]), 0.0)
    yaw = np.arctan2(*np.where(upright, rotations[:, [1, 0], 0].T, (rotations[:, :2, 1] * (-1, 1)).T))
    return np.column_stack([roll, np.arctan2(-rotations[:, 2, 0], level), yaw])
