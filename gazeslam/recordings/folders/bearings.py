"""Logs of identified bearings, cut into frames."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from gazeslam.formats.cells import is_number
from gazeslam.formats.series import Series
from gazeslam.formats.tables import TIME, Column, read_table
from gazeslam.recordings.folders.layout import HEAD_COLUMNS, check_radians, head_from
from gazeslam.recordings.recording import Capture, Captures, check_overlap
from gazeslam.recordings.settings import RecordingSettings
from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.base.sensors import Bearing

_LANDMARK = Column("landmark", ("landmark_id", "id", "tag", "tag_id", "marker"), text=True)
_AZIMUTH = Column("azimuth_rad", ("bearing",))
_OPTIONAL = (Column("elevation_rad", optional=True), Column("sigma_rad", optional=True))
_FRAME_RATE_HZ = 10
_SAME_INSTANT_S = 0.003  # some loggers stamp each bearing of one image separately

# What is assumed of a real robot, for each key that its bearing log's settings leave out.
WHEELED_ROBOT = {
    "odometry": {
        "scale_sigma": 0.02,
        "turn_scale_sigma": 0.03,
        "drift_sigma_rad_per_m": 0.02,
        "crab_sigma_rad": 0.05,
        "distance_noise_m_per_sqrt_m": 0.02,
        "heading_noise_rad_per_sqrt_m": 0.02,
        "turn_noise_rad_per_sqrt_rad": 0.05,
    },
    "bearings": {
        "timing_sigma_s": 0.1,
        "start_sigma_m": 0.01,
        "start_sigma_rad": 0.02,
        "slip_m_per_sqrt_rad": 0.015,
        "creep_m_per_s": 0.03,
    },
}

TimedBearing = tuple[float, Bearing]


class LandmarkNames:
    """Numbers for the names in a user's files. A whole number stands for itself."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        if name not in self._numbers:
            value = float(name) if is_number(name) and name.isascii() and "," not in name else -1.0
            whole = value.is_integer() and 0 <= value < 2**53
            self._numbers[name] = int(value) if whole else -1 - len(self._numbers)
        return self._numbers[name]


def read_bearings(
    path: Path, default_sigma_rad: float, names: LandmarkNames
) -> tuple[list[TimedBearing], Series | None]:
    """The bearings, and the head's angles if the file has them too."""
    head_columns = (column._replace(optional=True) for column in HEAD_COLUMNS)
    table = read_table(path, [TIME, _LANDMARK, _AZIMUTH, *_OPTIONAL, *head_columns]).in_time_order()
    if "elevation_rad" in table:  # many logs have a range before the bearing
        table.require_header("timestamp,landmark,azimuth_rad,elevation_rad")
    for column in _OPTIONAL:
        table.columns.setdefault(column.name, np.full(len(table), np.nan))
    check_radians(table, "azimuth_rad", "elevation_rad")
    table.require(~(np.abs(table["elevation_rad"]) > np.pi / 2), "elevation_rad is past straight up or down")
    table.require(~(table["sigma_rad"] <= 0), "sigma_rad must be more than 0")
    azimuths_rad = table["azimuth_rad"]
    rows = zip(
        map(names.number, table["landmark"]),
        np.where(np.abs(azimuths_rad) > np.pi, wrap_rad(azimuths_rad), azimuths_rad).tolist(),
        [None if math.isnan(angle_rad) else angle_rad for angle_rad in table["elevation_rad"].tolist()],
        np.nan_to_num(table["sigma_rad"], nan=default_sigma_rad).tolist(),
        strict=True,
    )
    bearings = [(time_s, Bearing(*row)) for time_s, row in zip(table.times_s().tolist(), rows, strict=True)]
    return bearings, head_from(table) if "pan_rad" in table else None


def read_landmarks(path: Path | None, names: LandmarkNames) -> dict[int, Array]:
    if path is None:
        return {}
    table = read_table(path, [_LANDMARK, Column("x_m"), Column("y_m")])
    return dict(zip(map(names.number, table["landmark"]), table.stack("x_m", "y_m"), strict=True))


def bearing_frames(
    path: Path, bearings: list[TimedBearing], odometry: Series, settings: RecordingSettings
) -> Captures:
    """A frame at each instant of sightings, and frames at 10 Hz between them, so that gaps are scored too."""
    seen: dict[float, list[Bearing]] = defaultdict(list)
    instant_s = -np.inf
    for time_s, bearing in bearings:
        if time_s - instant_s > _SAME_INSTANT_S:
            instant_s = time_s
        seen[instant_s + settings.camera.time_offset_s].append(bearing)
    seen_s = np.array(list(seen))
    check_overlap(path, "camera", (seen_s[0], seen_s[-1]), odometry)
    is_simulated = settings.slam.sightings == "ideal"  # then the odometry has a row for each frame
    other_s = odometry.times_s if is_simulated else _idle_times_s(seen_s, *odometry.span_s)
    times_s = np.union1d(seen_s, other_s)
    stream = (Capture(time_s, None, tuple(seen.get(time_s, ()))) for time_s in times_s.tolist())
    return Captures(stream, len(times_s), (times_s[0], times_s[-1]), has_images=False)


def _idle_times_s(seen_s: Array, first_s: float, last_s: float) -> Array:
    """The start, and each later tick that has no sightings near it."""
    ticks = np.arange(1, int((last_s - first_s) * _FRAME_RATE_HZ + 1e-3) + 1)
    idle_ticks = np.setdiff1d(ticks, np.round((seen_s - first_s) * _FRAME_RATE_HZ))
    return first_s + np.append(0, idle_ticks) / _FRAME_RATE_HZ
