"""Folders of the UTIAS MR.CLAM data sets (Leung, Halpern, Barfoot and Liu, 2011), as published."""

import re
from pathlib import Path

from gazeslam.base.errors import InputError
from gazeslam.formats.tables import TIME, Column, read_table
from gazeslam.recordings.account import Account
from gazeslam.recordings.cameras.mount import camera_poses
from gazeslam.recordings.folders.bearings import WHEELED_ROBOT, TimedBearing, bearing_frames
from gazeslam.recordings.folders.layout import find_file, need_file, read_truth
from gazeslam.recordings.folders.odometry import read_odometry
from gazeslam.recordings.recording import Recording
from gazeslam.recordings.settings import StatedSettings
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Bearing

_LAST_ROBOT = 5  # subjects past this one are fixed landmarks

# The iRobot Create and its camera, measured against the truth of robots 1 and 2 in data set 6.
IROBOT_CREATE = {
    "odometry": {
        **WHEELED_ROBOT["odometry"],
        "turn_scale_sigma": 0.01,
        "heading_noise_rad_per_sqrt_m": 0.01,
        "turn_noise_rad_per_sqrt_rad": 0.03,
    },
    "bearings": {**WHEELED_ROBOT["bearings"], "sigma_rad": 0.01},
    "speeds": {
        "lag_s": 0.19,
        "speed_gain": 1.04,
        "turn_gain": 0.96,
        "turn_offset_rad_per_s": 0.005,
        "widest_turn_m": 2.0,
        "pivot_radius_m": 0.145,
    },
}


def robots_in(folder: Path) -> list[int]:
    names = (re.fullmatch(r"robot(\d+)_odometry\.dat", path.name.lower()) for path in folder.iterdir())
    return sorted(int(name[1]) for name in names if name)


def open_mrclam(folder: Path, stated: StatedSettings, robot: int | None) -> Recording:
    robots = robots_in(folder)
    if robot is None and len(robots) == 1:
        robot = robots[0]
    if robot not in robots:
        raise InputError(f"{folder}: choose a robot with --robot; there are {', '.join(map(str, robots))}")
    settings = stated.over(IROBOT_CREATE)
    account, mount = Account(), camera_poses(settings.camera, None)
    truth = read_truth(find_file(folder, f"Robot{robot}_Groundtruth.dat"), "body", mount, account)
    odometry = read_odometry(need_file(folder, f"Robot{robot}_Odometry.dat"), settings.speeds, truth, account)
    measurements = need_file(folder, f"Robot{robot}_Measurement.dat")
    bearings = _read_bearings(measurements, settings.bearings.sigma_rad)
    return Recording(
        folder,
        settings,
        bearing_frames(measurements, bearings, odometry, settings),
        odometry,
        truth=truth,
        true_landmarks=_read_landmarks(find_file(folder, "Landmark_Groundtruth.dat")),
        name=f"{folder.resolve().name}-robot{robot}",
        account=account,
    )


def _read_bearings(path: Path, sigma_rad: float) -> list[TimedBearing]:
    """Of fixed landmarks only. The column headed "Subject #" holds barcodes, a few of them misread."""
    barcodes = read_table(need_file(path.parent, "Barcodes.dat"), [Column("subject"), Column("barcode")])
    landmarks = {
        code: int(subject) for subject, code in barcodes.stack("subject", "barcode") if subject > _LAST_ROBOT
    }
    table = read_table(
        path, [TIME, Column("subject"), Column("range_m"), Column("bearing_rad")]
    ).in_time_order()
    rows = zip(table.times_s().tolist(), table["subject"], table["bearing_rad"].tolist(), strict=True)
    bearings = [
        (time_s, Bearing(landmarks[code], azimuth_rad, None, sigma_rad))
        for time_s, code, azimuth_rad in rows
        if code in landmarks
    ]
    if not bearings:
        raise InputError(f"{path}: no row has the barcode of a landmark in Barcodes.dat")
    return bearings


def _read_landmarks(path: Path | None) -> dict[int, Array]:
    if path is None:
        return {}
    table = read_table(path, [Column(name) for name in ("subject", "x_m", "y_m", "x_std_dev", "y_std_dev")])
    return dict(zip(map(int, table["subject"]), table.stack("x_m", "y_m"), strict=True))
