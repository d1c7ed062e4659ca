"""The files of a recording folder that every kind of recording shares."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.formats.tables import TIME, Column, TextTable, read_table
from gazeslam.formats.trajectory_files import read_trajectory
from gazeslam.recordings.account import Account
from gazeslam.recordings.truth import true_poses
from gazeslam.slam.base.geometry import Array

ODOMETRY_FILES = ("odometry.tum", "odometry.csv", "odometry.txt", "odom.txt", "odom.csv")
TRUTH_FILES = ("groundtruth.tum", "groundtruth.csv", "groundtruth.txt")
HEAD_COLUMNS = (Column("pan_rad"), Column("tilt_rad"))


def find_file(folder: Path, *names: str) -> Path | None:
    """The first of `names` in the folder, in any letter case."""
    try:
        files = {path.name.lower(): path for path in sorted(folder.iterdir())}
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return next((files[name.lower()] for name in names if name.lower() in files), None)


def need_file(folder: Path, *names: str) -> Path:
    path = find_file(folder, *names)
    if path is None:
        raise InputError(f"{folder}: there is no {' or '.join(names)}")
    return path


def read_truth(
    path: Path | None, follows: str | None, body_from_camera: Callable[[Array], Array], account: Account
) -> Series | None:
    return true_poses(path, read_trajectory(path), follows, body_from_camera, account) if path else None


def read_head(folder: Path) -> Series | None:
    path = find_file(folder, "head.csv")
    return head_from(read_table(path, [TIME, *HEAD_COLUMNS]).in_time_order()) if path else None


def head_from(table: TextTable) -> Series:
    table.columns.setdefault("tilt_rad", np.zeros(len(table)))
    check_radians(table, "pan_rad", "tilt_rad")
    angles_rad = table.stack("pan_rad", "tilt_rad")
    table.require(np.isfinite(angles_rad.sum(axis=1)), "pan_rad or tilt_rad is empty")
    return Series(table.times_s(), angles_rad, first_angle=0)


def check_radians(table: TextTable, *names: str) -> None:
    for name in names:
        fix = f"name the column {name.removesuffix('_rad')}_deg"
        table.require(
            ~(np.abs(table[name]) > 6.3), f"{name} is more than a full turn; if it is in degrees, {fix}"
        )
