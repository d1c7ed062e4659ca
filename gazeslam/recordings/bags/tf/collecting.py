"""tf messages, gathered into one robot's tree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.trajectory import Trajectory, normalise
from gazeslam.recordings.account import Account
from gazeslam.recordings.bags.access import Message, pose_row, rows_in_order, stamp_s
from gazeslam.recordings.transforms import Link, TransformTree
from gazeslam.slam.base.geometry import Array

NO_POSE = "NaN or a bad quaternion"
Rows = list[list[float]]  # each a stamp, a position and a quaternion


def frame_name(name: str) -> str:
    return name.strip().lstrip("/")


def valid_poses(rows: Rows) -> tuple[Trajectory, Array]:
    """The poses in the order given, and which of them are numbers and rotations."""
    table = np.array(rows)
    quaternions, is_rotation = normalise(table[:, 4:])
    return Trajectory(table[:, 0], table[:, 1:4], quaternions), is_rotation & np.isfinite(table).all(axis=1)


class TransformLog:
    """`ranks` lists groups of topics. A frame's link comes from the first group that has one."""

    def __init__(self, ranks: Sequence[Sequence[str]]) -> None:
        self._ranks = {topic: rank for rank, topics in enumerate(ranks) for topic in topics}
        # By child, then by rank and whether it is static, then by parent.
        self._rows: dict[str, dict[tuple[int, bool], dict[str, Rows]]] = defaultdict(dict)

    @property
    def topics(self) -> list[str]:
        return list(self._ranks)

    def add(self, topic: str, message: Message) -> None:
        is_static = topic.endswith("_static")
        for item in message.transforms:
            parent, child = frame_name(item.header.frame_id), frame_name(item.child_frame_id)
            if not parent or not child or parent == child:
                continue
            row = [stamp_s(item), *pose_row(item)]
            if not is_static:
                self._rows[child].setdefault((self._ranks[topic], False), {}).setdefault(parent, []).append(
                    row
                )
            elif valid_poses([row])[1][0]:  # the last one holds for all time, whatever its stamp
                self._rows[child][self._ranks[topic], True] = {parent: [row]}

    def tree(self, path: Path, account: Account, used: Sequence[str] = ()) -> TransformTree:
        """Faults are told only of the links between the frames in `used`; all others may be anything."""
        rough = TransformTree(list(self._links(path, account, set())))
        matter = {frame for other in used for frame in _children(rough, used[0], other)}
        return TransformTree(list(self._links(path, account, matter))) if matter else rough

    def poses(self, parent: str, child: str) -> Rows:
        """All that was reported of one link, its faulty rows included."""
        return self._rows[child][min(self._rows[child])].get(parent, [])

    def _links(self, path: Path, account: Account, matter: set[str]) -> Iterator[Link]:
        for child, sources in self._rows.items():
            rank = min(sources)[0]
            reported, fixed = sources.get((rank, False), {}), sources.get((rank, True), {})
            for parent, rows in fixed.items():
                poses = valid_poses(rows)[0]
                if not reported or (parent not in reported and parent in self._rows):
                    reported = {}  # the robot's own build goes before a tracker's word
                    yield Link(parent, child, poses)
                elif parent not in reported:  # as when odometry moves base_link, which hangs on a footprint
                    inverse = Trajectory.from_matrices(poses.times_s, np.linalg.inv(poses.matrices))
                    yield Link(child, parent, inverse)
            for parent, rows in reported.items():
                poses, is_valid = valid_poses(rows)
                name, told = f"tf from {parent} to {child}", account if child in matter else None
                if told:
                    told.count(f"Messages of {name} left out for {NO_POSE}", (~is_valid).sum(), len(rows))
                if is_valid.any():
                    yield Link(parent, child, _ordered(path, name, poses[is_valid], told))


def _children(tree: TransformTree, first: str, second: str) -> set[str]:
    return set(tree.ancestors(first)) ^ set(tree.ancestors(second)) if tree.path(first, second) else set()


def _ordered(path: Path, name: str, poses: Trajectory, account: Account | None) -> Trajectory:
    moves = np.ptp(poses.positions_m, axis=0).any() or np.ptp(poses.quaternions_xyzw, axis=0).any()
    # As in tf2, the later of two with one stamp holds.
    last_rows = len(poses) - 1 - np.unique(poses.times_s[::-1], return_index=True)[1]
    if not (account and moves and len(last_rows) > 1):
        return poses[last_rows]
    poses = poses[np.sort(last_rows)]
    return poses[rows_in_order(path, name, poses.times_s, account)]


def no_path(path: Path, tree: TransformTree, first: str, second: str, fix: str) -> InputError:
    frames = ", ".join(tree.frames) or "no frames"
    return InputError(
        f"{path}: tf does not join {first!r} and {second!r} on one robot; {fix}. It has: {frames}"
    )
