"""Odometry and truth out of a bag, as poses of the robot's base."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.formats.trajectory import Trajectory
from gazeslam.recordings.account import Account
from gazeslam.recordings.bags.access import Message, pose_row, rows_in_order, stamp_s
from gazeslam.recordings.bags.tf.collecting import (
    NO_POSE,
    Rows,
    TransformLog,
    frame_name,
    no_path,
    valid_poses,
)
from gazeslam.recordings.bags.tf.robot import on_robot
from gazeslam.recordings.odometry import body_poses
from gazeslam.recordings.transforms import TransformTree, is_known
from gazeslam.recordings.truth import true_poses
from gazeslam.slam.base.geometry import Array

_log = logging.getLogger(__name__)


@dataclass
class PoseLog:
    """The poses of one topic: of the frame `child`, if they say so, in the frame `parent`."""

    topic: str
    parent: str = ""
    child: str = ""
    rows: Rows = field(default_factory=list)

    def add(self, message: Message) -> None:
        self.parent = self.parent or frame_name(message.header.frame_id)
        self.child = self.child or frame_name(getattr(message, "child_frame_id", ""))
        self.rows.append([stamp_s(message), *pose_row(message)])

    def ordered(self, path: Path, account: Account) -> tuple[Trajectory, Array]:
        """The sound poses, and the times of the others."""
        if not self.rows:
            raise InputError(f"{path}: cannot read this bag; no message on {self.topic} is whole")
        poses, is_valid = valid_poses(self.rows)
        rows = rows_in_order(path, self.topic, poses.times_s, account)
        holes = rows[~is_valid[rows]]
        account.count(f"Messages of {self.topic} left out for {NO_POSE}", len(holes), len(rows))
        return poses[rows[is_valid[rows]]], poses.times_s[holes]


def poses_in_tf(topic: str, tree: TransformTree, parent: str, child: str) -> PoseLog:
    times_s = tree.times_s(parent, child)
    poses = tree.lookup(parent, child, times_s)
    known = Trajectory.from_matrices(times_s[is_known(poses)], poses[is_known(poses)])
    return PoseLog(
        topic,
        parent,
        child,
        np.column_stack([known.times_s, known.positions_m, known.quaternions_xyzw]).tolist(),
    )


def base_odometry(path: Path, log: PoseLog, tree: TransformTree, base: str, account: Account) -> Series:
    poses, _ = log.ordered(path, account)
    poses = _moved_to(base, poses, log.child, tree)
    if not len(poses):
        raise InputError(f"{path}, {log.topic}: every pose holds NaN, or a quaternion that is no rotation")
    account.understood["odometry"] = f"{log.topic}: {len(poses)} poses of {log.child} in {log.parent}"
    return body_poses(f"{path}, {log.topic}", poses)


def truth_in_tf(
    path: Path, topic: str, transforms: TransformLog, tree: TransformTree, base: str, stated: str | None
) -> PoseLog:
    """From tf messages, which may follow many things."""
    own = transforms.tree(path, Account())
    moving = [frame for frame in own.frames if len(own.times_s(own.ancestors(frame)[-1], frame))]
    carried = sorted((len(way), frame) for frame in moving if (way := on_robot(tree, base, frame)))
    names = [stated] if stated in moving else [frame for _, frame in carried[:1]] or moving
    if len(names) != 1:
        choices = "".join(f"\n  --set frames.truth={name}" for name in names)
        raise InputError(
            f"{path}, {topic}: which frame is the robot? Choose:{choices}\n  --set topics.truth=false"
        )
    child, *ancestors = own.ancestors(str(names[0]))
    if len(ancestors) == 1:  # as it stands, so that a NaN leaves its gap
        return PoseLog(topic, ancestors[0], child, transforms.poses(ancestors[0], child))
    return poses_in_tf(topic, own, ancestors[-1], child)


def base_truth(
    path: Path,
    log: PoseLog,
    tree: TransformTree,
    base: str,
    stated: str | None,
    body_from_camera: Callable[[Array], Array],
    account: Account,
) -> Series | None:
    aside = Account()  # the truth has no say in the run's findings
    poses, holes_s = log.ordered(path, aside)
    for finding in aside.findings:
        _log.warning("%s: %s", path, finding.text)
    if not len(poses):
        return None
    follows = stated if stated in ("body", "camera") else None
    frame = "" if follows else frame_name(stated or log.child)
    is_carried = bool(frame and on_robot(tree, base, frame))
    if is_carried:
        poses, follows = _moved_to(base, poses, frame, tree), "body"
    elif stated and not follows and frame != log.child:
        raise no_path(path, tree, base, frame, "frames.truth must be body, camera or a frame on the robot")
    elif frame:
        _log.warning("%s: tf does not place %r, which the truth follows, on the robot", path, frame)
    truth = true_poses(f"{path}, {log.topic}", poses, follows, body_from_camera, account)
    if is_carried:
        account.understood["truth"] = f"{log.topic}: poses of {frame}" + f", moved to {base}" * (
            frame != base
        )
    return Series(truth.times_s, truth.values, 2, holes_s)


def _moved_to(base: str, poses: Trajectory, frame: str, tree: TransformTree) -> Trajectory:
    if frame == base or not len(poses):
        return poses
    moved = poses.matrices @ tree.lookup(frame, base, poses.times_s)
    known = is_known(moved)
    return Trajectory.from_matrices(poses.times_s[known], moved[known])
