"""Trajectory files: TUM, KITTI, EuRoC and planar tables in; TUM out."""

from pathlib import Path

import numpy as np

from gazeslam.base.files import write_text
from gazeslam.formats.tables import TIME, Column, TextTable, read_table
from gazeslam.formats.trajectory import Trajectory, normalise
from gazeslam.slam.base.geometry import wrap_rad

TUM_HEADER = "# timestamp tx ty tz qx qy qz qw\n"
_POSITION = [Column(f"t{axis}_m", (axis, f"p{axis}", f"p_RS_R_{axis}", f"pos_{axis}")) for axis in "xyz"]
_QUATERNION = [Column(f"q{axis}", (f"q_RS_{axis}", f"quat_{axis}")) for axis in "xyzw"]
TUM = (TIME, *_POSITION, *_QUATERNION)
PLANAR = (TIME, *_POSITION[:2], Column("yaw_rad", ("theta", "heading", "orientation")))
_KITTI = [Column(f"p{row}{column}") for row in "123" for column in "1234"]
_EUROC = (TIME, *_POSITION, _QUATERNION[3], *_QUATERNION[:3])
_EUROC_RATES = [Column(f"{kind}{axis}") for kind in ("v", "bw", "ba") for axis in "xyz"]


def read_trajectory(path: Path) -> Trajectory:
    """Read a TUM, KITTI, EuRoC or `timestamp x y yaw` file. Its content tells which, not its name."""
    euroc_layouts = [(*_EUROC, *_EUROC_RATES[:count]) for count in (3, 9)]
    return trajectory_from(read_table(path, TUM, _KITTI, PLANAR, *euroc_layouts))


def trajectory_from(table: TextTable) -> Trajectory:
    if "p11" in table:
        return _from_kitti(table)
    if "yaw_rad" in table:
        return _from_planar(table)
    quaternions = table.stack("qx", "qy", "qz", "qw")
    in_nanoseconds = table[TIME.name][0] != table.times_s()[0]
    if in_nanoseconds and table.separator and not table.has_header and "vx" not in table:
        quaternions = np.roll(quaternions, -1, axis=1)  # EuRoC's first eight columns, which put w first
    quaternions, is_rotation = normalise(quaternions)
    table.require(is_rotation, "qx qy qz qw is not a rotation: its length is far from 1")
    return Trajectory(table.times_s(), table.stack("tx_m", "ty_m", "tz_m"), quaternions)


def _from_planar(table: TextTable) -> Trajectory:
    table.require_header("timestamp,x,y,yaw")  # the fourth value could as well be a height
    yaw_rad = table["yaw_rad"]
    if np.abs(yaw_rad).max() > 6.3:  # either degrees, or radians that keep count of the turns
        smooth = np.abs(wrap_rad(np.diff(yaw_rad, prepend=yaw_rad[0]))) < 1
        table.require(smooth, "the heading jumps; if it is in degrees, name the column yaw_deg")
    return Trajectory.from_planar(table.times_s(), table.stack("tx_m", "ty_m", "yaw_rad"))


def _from_kitti(table: TextTable) -> Trajectory:
    from scipy.spatial.transform import Rotation

    poses = table.stack(*(column.name for column in _KITTI)).reshape(-1, 3, 4)
    rotations = poses[:, :, :3]
    skew = np.abs(rotations @ rotations.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
    table.require(
        (skew < 0.05) & (np.linalg.det(rotations) > 0),
        "twelve values are read as a KITTI pose, but their left 3x3 block is not a rotation",
    )
    rows = np.arange(len(poses), dtype=float)
    return Trajectory(rows, poses[:, :, 3], Rotation.from_matrix(rotations).as_quat(), timed=False)


def format_rows(rows: list[list[float]], separator: str) -> str:
    """Lines of numbers, each with the fewest digits that read back exactly."""
    return "".join(separator.join(map(repr, row)) + "\n" for row in rows)


def format_tum(trajectory: Trajectory) -> str:
    """Lines of strict eight-column TUM, with no digit lost."""
    rows = np.column_stack([trajectory.times_s, trajectory.positions_m, trajectory.quaternions_xyzw])
    return format_rows(rows.tolist(), " ")


def write_tum(path: Path, trajectory: Trajectory) -> None:
    write_text(path, TUM_HEADER + format_tum(trajectory))
