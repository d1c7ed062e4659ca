"""Wheel speeds that hold the robot to its route, and the limits of the drive and the head."""

import math

import numpy as np

from gazeslam.sim.robot.route import PlannedRoute
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.datasheets import DriveDatasheet, HeadDatasheet
from gazeslam.slam.base.geometry import Array, between
from gazeslam.slam.base.sensors import Wheels

_ALONG_GAIN_PER_S, _ACROSS_GAIN_PER_M2, _HEADING_GAIN_PER_S = 1.0, 8.0, 3.0
_TURN_ACCELERATION_PER_M = 8.0  # rad/s^2 for each m/s^2 of the datasheet
_TUNED_SPEED_M_PER_S = 0.5  # faster than this, the full gain across the route would overshoot
_LAG_M = 0.06
_WAITS_BEYOND_M = 0.3
_PATIENCE_S = 10.0


class RouteFollower:
    """Tracks the route's timed poses from the true pose, after Kanayama et al."""

    def __init__(self, route: PlannedRoute, tick_s: float, tick: int) -> None:
        self._route, self._tick_s = route, tick_s
        self._waited_s = 0.0
        self.tick = tick

    @property
    def finished(self) -> bool:
        return self.tick >= len(self._route.poses) - 1

    def steer(self, pose: Array) -> Wheels:
        """The wheel speeds for the next tick. The route waits a while for a robot that has fallen behind."""
        if self.finished:
            return Wheels()
        wanted, following = self._route.poses[self.tick : self.tick + 2]
        ahead_m, left_m, turn_rad = between(pose, wanted).tolist()
        if math.hypot(ahead_m, left_m) > _WAITS_BEYOND_M and self._waited_s < _PATIENCE_S:
            self._waited_s += self._tick_s
            bearing_rad = math.atan2(left_m, ahead_m)
            return Wheels(2 * max(ahead_m, 0) * math.cos(bearing_rad) ** 8, _HEADING_GAIN_PER_S * bearing_rad)
        if math.hypot(ahead_m, left_m) < _LAG_M:
            self._waited_s = 0.0
        speed, _, turn_rate = (between(wanted, following) / self._tick_s).tolist()
        if ahead_m * math.copysign(1, speed) > _LAG_M and self._waited_s < _PATIENCE_S:
            self._waited_s += self._tick_s
        else:
            self.tick += 1
        across_gain = _ACROSS_GAIN_PER_M2 / max(1.0, (speed / _TUNED_SPEED_M_PER_S) ** 2)
        return Wheels(
            speed * math.cos(turn_rad) + _ALONG_GAIN_PER_S * ahead_m,
            turn_rate + across_gain * speed * left_m + _HEADING_GAIN_PER_S * turn_rad,
        )

    def resume_at(self, travel_m: float) -> None:
        self.tick = self._route.frame_at(travel_m)

    def resume_near(self, pose: Array) -> None:
        """Goes on from the nearest place, heading included; of equally near ones, from the next to come."""
        poses = np.roll(self._route.poses, -self.tick, axis=0)
        gaps = np.hypot(*(poses[:, :2] - pose[:2]).T) + 0.5 * (1 - np.cos(poses[:, 2] - pose[2]))
        self.tick = (self.tick + int(np.argmax(gaps <= gaps.min() + 0.03))) % len(poses)


def limit_wheels(wanted: Wheels, now: Wheels, drive: DriveDatasheet, tick_s: float) -> Wheels:
    change = drive.acceleration_m_per_s2 * tick_s
    return Wheels(
        _approach(now.speed_m_per_s, wanted.speed_m_per_s, drive.speed_m_per_s, change),
        _approach(
            now.turn_rate_rad_per_s,
            wanted.turn_rate_rad_per_s,
            drive.turn_rate_rad_per_s,
            change * _TURN_ACCELERATION_PER_M,
        ),
    )


def move_head(wanted: HeadAngles, now: HeadAngles, head: HeadDatasheet, frame_s: float) -> HeadAngles:
    change_rad = head.max_speed_rad_per_s * frame_s
    return HeadAngles(
        _approach(now.pan_rad, wanted.pan_rad, head.pan_limit_rad, change_rad),
        _approach(now.tilt_rad, wanted.tilt_rad, head.tilt_limit_rad, change_rad),
    )


def _approach(now: float, wanted: float, limit: float, most_change: float) -> float:
    if not math.isfinite(wanted):
        raise ValueError(f"a command asks for {wanted}; head angles and wheel speeds must be finite")
    return min(max(float(wanted), -limit, now - most_change), limit, now + most_change)
