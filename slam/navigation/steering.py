"""Wheel speeds that head for a nearby point without touching anything that the range ring has just seen.

It works in the odometry's frame, so a jump of the estimate cannot move an obstacle.
"""

import math
from collections import deque

import numpy as np

from gazeslam.slam.base.datasheets import DriveDatasheet
from gazeslam.slam.base.geometry import Array, to_body, to_world
from gazeslam.slam.base.sensors import Wheels

REMEMBERED_SCANS = 6  # fills in dropouts and the gaps between beams
HORIZON_M = 1.2
MARGIN_M = 0.04
WISHED_MARGIN_M, WISH_WEIGHT = 0.15, 0.5  # kept where a small detour is enough
DETOURS_RAD = np.radians([0, *(sign * degrees for degrees in range(6, 97, 6) for sign in (1, -1))])
TURN_GAIN_PER_S = 2.5
TURN_ON_THE_SPOT_RAD = 0.8  # further off course than this, the robot does not advance
BRAKING_SHARE = 0.5  # of the drive's acceleration; the rest allows for delay
APPROACH_GAIN_PER_S = 2.5


def scan_points_body_m(ranges_m: Array, within_m: float) -> Array:
    """Where the beams that read less than `within_m` ended, (n, 2)."""
    beams = np.flatnonzero(ranges_m < within_m)
    angles_rad = beams * (math.tau / len(ranges_m))
    return np.column_stack([np.cos(angles_rad), np.sin(angles_rad)]) * ranges_m[beams, None]


def free_travel_m(obstacles_body_m: Array, headings_rad: Array, radius_m: float) -> Array:
    """How far a disc can move along each heading before it meets one of the points, up to the horizon."""
    cos, sin = np.cos(headings_rad), np.sin(headings_rad)
    along_m = obstacles_body_m @ np.array([cos, sin])
    half_chord_m2 = radius_m**2 - (obstacles_body_m @ np.array([-sin, cos])) ** 2
    in_the_way = (half_chord_m2 > 0) & (along_m > 0)
    contact_m = along_m - np.sqrt(np.abs(half_chord_m2))
    return contact_m.min(axis=0, where=in_the_way, initial=HORIZON_M).clip(min=0)


class Steering:
    def __init__(self, drive: DriveDatasheet) -> None:
        self._drive = drive
        self._scans_odometry_m: deque[Array] = deque([np.zeros((0, 2))], maxlen=REMEMBERED_SCANS)
        self._odometry_pose: Array = np.zeros(3)

    def add_scan(self, ranges_m: Array, odometry_pose: Array) -> None:
        points_body_m = scan_points_body_m(ranges_m, HORIZON_M + self._drive.radius_m)
        self._scans_odometry_m.append(to_world(odometry_pose, points_body_m))
        self._odometry_pose = odometry_pose

    def towards(self, target_body_m: Array, stop_within_m: float) -> Wheels:
        """Head for the target, or as nearly as obstacles allow, slowly enough to stop in `stop_within_m`."""
        distance_m = math.hypot(*target_body_m)
        headings_rad = np.append(math.atan2(target_body_m[1], target_body_m[0]) + DETOURS_RAD, 0.0)
        obstacles_body_m = to_body(self._odometry_pose, np.concatenate(self._scans_odometry_m))
        free_m = free_travel_m(obstacles_body_m, headings_rad, self._drive.radius_m + MARGIN_M)
        roomy_m = free_travel_m(obstacles_body_m, headings_rad, self._drive.radius_m + WISHED_MARGIN_M)
        reach_m = np.minimum(free_m, distance_m) + WISH_WEIGHT * np.minimum(roomy_m, distance_m)
        progress_m = reach_m[:-1] * np.cos(DETOURS_RAD / 1.2)
        off_course_rad = math.remainder(headings_rad[progress_m.argmax()], math.tau)

        room_m = min(float(free_m[-1]), stop_within_m)
        speed = min(
            self._drive.speed_m_per_s * max(1 - (off_course_rad / TURN_ON_THE_SPOT_RAD) ** 2, 0),
            math.sqrt(2 * BRAKING_SHARE * self._drive.acceleration_m_per_s2 * room_m),
            APPROACH_GAIN_PER_S * room_m,
        )
        limit = self._drive.turn_rate_rad_per_s
        return Wheels(speed, min(max(TURN_GAIN_PER_S * off_course_rad, -limit), limit))
