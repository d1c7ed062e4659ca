"""Trajectory files: TUM, KITTI, EuRoC and planar tables in; TUM out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazeslam.base.files import write_text
from gazeslam.formats.tables import LEAST_STEP_NS, TIME, Column, TextTable, read_table
from gazeslam.formats.trajectory import Trajectory, normalise
from gazeslam.slam.base.geometry import wrap_rad

TUM_HEADER = "# timestamp tx ty tz qx qy qz qw\n"
# Where ROS's pose, odometry and transform messages keep a position and an orientation.
_ROS_FIELDS = [
    (f"{tool}{message}.{position}.", f"{tool}{message}.{orientation}.")
    for tool in ("field.", "")
    for message, position, orientation in (
        *((message, "position", "orientation") for message in ("pose", "pose.pose")),
        ("transform", "translation", "rotation"),
    )
]
_POSITION = [
    Column(f"t{axis}_m", tuple(start + axis for start in ("", "p", "p_RS_R_", "pos_", *dict(_ROS_FIELDS))))
    for axis in "xyz"
]
_QUATERNION = [
    Column(f"q{axis}", tuple(start + axis for start in ("q_RS_", "quat_", *dict(_ROS_FIELDS).values())))
    for axis in "xyzw"
]
TUM = (TIME, *_POSITION, *_QUATERNION)
PLANAR = (TIME, *_POSITION[:2], Column("yaw_rad", ("theta", "heading", "orientation")))
_KITTI = [Column(f"p{row}{column}") for row in "123" for column in "1234"]
_EUROC = (TIME, *_POSITION, _QUATERNION[3], *_QUATERNION[:3])
_EUROC_RATES = [Column(f"{kind}{axis}") for kind in ("v", "bw", "ba") for axis in "xyz"]
_EUROC_MARK = Column("p_RS_R_x")
_EUROC_NAMED = (*_EUROC, _EUROC_MARK)
_OPENLORIS = (*TUM, *(Column(f"twist_{kind}_{axis}") for kind in ("linear", "angular") for axis in "xyz"))
_SPLIT_STAMP = (
    Column("header.stamp.secs", ("header.stamp.sec",)),
    Column("header.stamp.nsecs", ("header.stamp.nanosec",)),
    *TUM[1:],
)


def read_trajectory(path: Path) -> Trajectory:
    """Read a TUM, KITTI, EuRoC, ROS or `timestamp x y yaw` table. Its content tells which, not its name."""
    return trajectory_from(read_pose_table(path))


def read_pose_table(path: Path, *other_layouts: Sequence[Column]) -> TextTable:
    euroc = [(*_EUROC, *_EUROC_RATES[:count]) for count in (3, 9)]
    layouts = (TUM, _KITTI, PLANAR, _OPENLORIS, *euroc, *other_layouts)
    return read_table(path, *layouts, named=(_SPLIT_STAMP, _EUROC_NAMED))


def trajectory_from(table: TextTable) -> Trajectory:
    if "p11" in table:
        return _from_kitti(table)
    is_unix_ns = TIME.name in table and table[TIME.name][0] > 1e17
    table = _with_seconds(table).in_time_order()
    if "yaw_rad" in table:
        return _from_planar(table)
    quaternions = table.stack("qx", "qy", "qz", "qw")
    if (
        is_unix_ns
        and table.separator
        and not table.has_header
        and not ("vx" in table or "twist_linear_x" in table)
    ):
        quaternions = np.roll(quaternions, -1, axis=1)  # EuRoC's first eight columns, which put w first
    quaternions, is_rotation = normalise(quaternions)
    table.require(is_rotation, "qx qy qz qw is not a rotation: its length is far from 1")
    return Trajectory(table.times_s(), table.stack("tx_m", "ty_m", "tz_m"), quaternions)


def _with_seconds(table: TextTable) -> TextTable:
    """EuRoC counts nanoseconds, wherever its clock starts, though some tools write seconds there."""
    is_euroc = _EUROC_MARK.name in table or "vx" in table
    if _SPLIT_STAMP[0].name in table:
        table.columns[TIME.name] = table[_SPLIT_STAMP[0].name] + table[_SPLIT_STAMP[1].name] / 1e9
    elif is_euroc and len(table) > 1 and np.median(np.diff(table[TIME.name])) > LEAST_STEP_NS:
        table.columns[TIME.name] = table[TIME.name] / 1e9
    return table


def _from_planar(table: TextTable) -> Trajectory:
    table.require_header("timestamp,x,y,yaw")  # the fourth value could as well be a height
    yaw_rad = table["yaw_rad"]
    if np.abs(yaw_rad).max() > 6.3:  # either degrees, or radians that keep count of the turns
        smooth = np.abs(wrap_rad(np.diff(yaw_rad, prepend=yaw_rad[0]))) < 1
        table.require(smooth, "the heading jumps; if it is in degrees, name the column yaw_deg")
    return Trajectory.from_planar(table.times_s(), table.stack("tx_m", "ty_m", "yaw_rad"))


def _from_kitti(table: TextTable) -> Trajectory:
    poses = table.stack(*(column.name for column in _KITTI)).reshape(-1, 3, 4)
    rotations = poses[:, :, :3]
    skew = np.abs(rotations @ rotations.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
    table.require(
        (skew < 0.05) & (np.linalg.det(rotations) > 0),
        "twelve values are read as a KITTI pose, but their left 3x3 block is not a rotation",
    )
    return replace(Trajectory.from_matrices(np.arange(len(poses), dtype=float), poses), timed=False)


def format_rows(rows: list[list[float]], separator: str) -> str:
    """Lines of numbers, each with the fewest digits that read back exactly."""
    return "".join(separator.join(map(repr, row)) + "\n" for row in rows)


def format_tum(trajectory: Trajectory) -> str:
    """Lines of strict eight-column TUM, with no digit lost."""
    rows = np.column_stack([trajectory.times_s, trajectory.positions_m, trajectory.quaternions_xyzw])
    return format_rows(rows.tolist(), " ")


def write_tum(path: Path, trajectory: Trajectory) -> None:
    write_text(path, TUM_HEADER + format_tum(trajectory))
