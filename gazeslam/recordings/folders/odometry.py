"""An odometry file: poses, or speeds that are integrated here."""

from pathlib import Path

import numpy as np

from gazeslam.formats.series import Series
from gazeslam.formats.tables import TIME, Column, TextTable
from gazeslam.formats.trajectory_files import read_pose_table, trajectory_from
from gazeslam.recordings.account import Account
from gazeslam.recordings.odometry import body_poses, check_duration
from gazeslam.recordings.settings import SpeedResponse
from gazeslam.slam.base.geometry import Array, wrap_rad

SPEED = Column("speed_m_per_s", ("v", "forward_velocity", "linear_velocity", "velocity", "forward_speed"))
TURN_RATE = Column("turn_rate_rad_per_s", ("omega", "om", "w", "angular_velocity", "yaw_rate"))
_FASTEST_TURN_RAD_PER_S = 15.0


def read_odometry(path: Path, response: SpeedResponse, truth: Series | None, account: Account) -> Series:
    """Dead reckoning. Speeds have no frame of their own, so they start at the true pose, or else at zero."""
    table = read_pose_table(path, [TIME, SPEED, TURN_RATE])
    account.understood["odometry"] = f"{path}: {len(table)} {'speeds' if SPEED.name in table else 'poses'}"
    if SPEED.name not in table:
        return body_poses(path, trajectory_from(table))
    table.require_header("timestamp,speed,turn_rate")
    table = table.in_time_order()
    times_s = table.times_s()
    check_duration(path, times_s)
    table.require(
        np.abs(table[TURN_RATE.name]) < _FASTEST_TURN_RAD_PER_S,
        "no robot turns this fast; if it is in degrees, name the column turn_rate_deg_per_s",
    )
    return _integrate(table, response, truth.at(times_s[0]) if truth else np.zeros(3))


def _integrate(table: TextTable, response: SpeedResponse, start_pose: Array) -> Series:
    log_s = table.times_s()
    times_s = np.concatenate([log_s[:1], np.maximum(log_s + response.lag_s, log_s[0])])
    rates = _respond(table[SPEED.name], table[TURN_RATE.name], response)
    travel_m, turns_rad = (np.concatenate([[0.0], rate[:-1]]) * np.diff(times_s) for rate in rates)
    chords_m = travel_m * np.sinc(turns_rad / (2 * np.pi))
    directions_rad = start_pose[2] + np.cumsum(turns_rad) - turns_rad / 2
    steps = np.column_stack([chords_m * np.cos(directions_rad), chords_m * np.sin(directions_rad), turns_rad])
    poses = np.cumsum(np.vstack([start_pose, steps]), axis=0)
    poses[:, 2] = wrap_rad(poses[:, 2])
    return Series(times_s, poses, first_angle=2)


def _respond(speeds: Array, turn_rates: Array, response: SpeedResponse) -> tuple[Array, Array]:
    """The robot's speed and turn rate for those in its log."""
    speeds = speeds - response.speed_offset_m_per_s
    turn_rates = np.where(turn_rates == 0, 0.0, turn_rates - response.turn_offset_rad_per_s)
    if response.widest_turn_m:
        turn_rates = np.sign(turn_rates) * np.maximum(
            np.abs(turn_rates), np.abs(speeds) / response.widest_turn_m
        )
    tightness = response.pivot_radius_m * turn_rates / np.maximum(np.abs(speeds), 1e-9)
    return response.speed_gain * speeds * np.maximum(1 - tightness**2, 0), response.turn_gain * turn_rates
