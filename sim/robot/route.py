"""From waypoints to the pose that the robot should have at each tick of its controller."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazeslam.sim.building.walls import HALF_THICKNESS_M, nearest_on_segments
from gazeslam.sim.fields import Point
from gazeslam.sim.robot.settings import Manoeuvre, RouteSettings
from gazeslam.slam.base.datasheets import DriveDatasheet
from gazeslam.slam.base.geometry import Array, wrap_rad

_CORNER_RADII_M = (0.7, 0.5, 0.35, 0.2)
_SHARPEST_ROUNDED_RAD = 2.1  # beyond this the robot stops and turns on the spot
_ELEMENT_M = 0.02
_TURN_RADIUS_M = 0.3  # makes a turn on the spot into a distance, for the speed profile
_RESERVE = 0.9  # of the drive's turn rate and acceleration; the follower has the rest


class Move(NamedTuple):
    """A straight line, an arc, a turn on the spot, or with neither a stop."""

    distance_m: float = 0.0
    turn_rad: float = 0.0
    wait_s: float = 0.0


@dataclass(frozen=True)
class PlannedRoute:
    poses: Array  # (ticks, 3); the yaw is not wrapped
    travel_m: Array  # (ticks,), the distance driven so far

    @property
    def length_m(self) -> float:
        return float(self.travel_m[-1])

    def frame_at(self, distance_m: float) -> int:
        """The row of `poses`. A tick is a frame, unless the camera runs below 10 Hz."""
        return min(int(np.searchsorted(self.travel_m, distance_m)), len(self.poses) - 1)

    def pose_at(self, distance_m: float) -> Array:
        x, y, yaw = self.poses[self.frame_at(distance_m)]
        return np.array([x, y, wrap_rad(yaw)])

    def points_at(self, distances_m: Array) -> Array:
        return self.poses[np.minimum(np.searchsorted(self.travel_m, distances_m), len(self.poses) - 1), :2]


def plan_route(route: RouteSettings, walls: Array, drive: DriveDatasheet, rate_hz: float) -> PlannedRoute:
    points = route_points(route)
    if len(points) < 2:
        return PlannedRoute(np.array([route.start or (*points[0], 0.0)]), np.zeros(1))
    moves = list(_moves(points, {m.at: m for m in route.manoeuvres}, walls, drive.radius_m))
    distances, turns, durations, speeds = _time_moves(moves, drive)
    yaws = math.atan2(points[1][1] - points[0][1], points[1][0] - points[0][0]) + _accumulate(turns)
    middles = yaws[:-1] + turns / 2
    xs = points[0][0] + _accumulate(distances * np.cos(middles))
    ys = points[0][1] + _accumulate(distances * np.sin(middles))
    places = _places_at_ticks(durations, speeds, rate_hz)
    tracks = (xs, ys, yaws, _accumulate(abs(distances)))
    *pose, travel_m = (np.interp(places, np.arange(len(track)), track) for track in tracks)
    return PlannedRoute(np.column_stack(pose), travel_m)


def route_points(route: RouteSettings) -> list[Point]:
    """The waypoints of all laps, without immediate repeats."""
    points = route.waypoints * route.laps
    return [
        point for index, point in enumerate(points) if not index or math.dist(point, points[index - 1]) > 1e-6
    ]


def _moves(
    points: list[Point], manoeuvres: dict[Point, Manoeuvre], walls: Array, radius_m: float
) -> Iterator[Move]:
    legs = [np.subtract(end, start) for start, end in pairwise(points)]
    used_m = 0.0  # of this leg, by the corner before it
    for corner, leg, following in zip(points[1:], legs, [*legs[1:], legs[-1]], strict=True):
        turn_rad = wrap_rad(math.atan2(following[1], following[0]) - math.atan2(leg[1], leg[0]))
        manoeuvre = manoeuvres.get(corner)
        corner_radius_m = (
            0.0 if manoeuvre else _corner_radius_m(corner, leg, following, turn_rad, walls, radius_m)
        )
        cut_m = corner_radius_m * math.tan(abs(turn_rad) / 2)
        yield Move(math.hypot(*leg) - used_m - cut_m)
        used_m = cut_m
        if manoeuvre:
            yield from (Move(wait_s=manoeuvre.stop_s), Move(turn_rad=manoeuvre.spin_rad))
            yield from (Move(turn_rad=-wrap_rad(manoeuvre.spin_rad)), Move())
            yield from (Move(-manoeuvre.reverse_m), Move(), Move(manoeuvre.reverse_m))
        if abs(turn_rad) > 1e-9:
            yield Move(corner_radius_m * abs(turn_rad), turn_rad)


def _corner_radius_m(
    corner: Point, leg: Array, following: Array, turn_rad: float, walls: Array, radius_m: float
) -> float:
    """The widest arc that fits both legs and keeps clear of the walls; 0 if none does."""
    if not 1e-9 < abs(turn_rad) <= _SHARPEST_ROUNDED_RAD:
        return 0.0
    along, side = leg / math.hypot(*leg), math.copysign(1, turn_rad)
    inward = side * np.array([-along[1], along[0]])
    angles = np.linspace(0, abs(turn_rad), 9)[:, None]
    tangent = math.tan(abs(turn_rad) / 2)
    for arc_radius_m in _CORNER_RADII_M:
        if arc_radius_m * tangent <= min(math.hypot(*leg), math.hypot(*following)) / 2:
            arc = corner + arc_radius_m * ((np.sin(angles) - tangent) * along + (1 - np.cos(angles)) * inward)
            if nearest_on_segments(arc, walls)[0].min() > radius_m + HALF_THICKNESS_M + 0.1:
                return arc_radius_m
    return 0.0


def _time_moves(moves: list[Move], drive: DriveDatasheet) -> tuple[Array, Array, Array, Array]:
    """Distance, turn and duration of short elements, as fast as the drive allows, and the speeds between."""
    distance, turn, wait = np.array(moves).T
    progress = np.maximum(abs(distance), abs(turn) * _TURN_RADIUS_M)
    counts = np.where(progress > 0, np.ceil(progress / _ELEMENT_M) + 1, 1).astype(int)
    distance, turn, wait, progress = (np.repeat(a / counts, counts) for a in (distance, turn, wait, progress))
    least_s = np.maximum(
        abs(distance) / drive.speed_m_per_s, abs(turn) / (_RESERVE * drive.turn_rate_rad_per_s)
    )
    top_speed = progress / np.maximum(least_s, 1e-12)
    rolls_on = (distance[:-1] != 0) == (distance[1:] != 0)
    squares = np.concatenate([[0], np.minimum(top_speed[:-1], top_speed[1:]) * rolls_on, [0]]) ** 2
    # v^2 may change by at most 2 a s, forwards and backwards.
    ramp = 2 * _RESERVE * drive.acceleration_m_per_s2 * _accumulate(progress)
    squares = np.minimum.accumulate(squares - ramp) + ramp
    squares = np.minimum.accumulate((squares + ramp)[::-1])[::-1] - ramp
    speeds = np.sqrt(np.maximum(squares, 0))
    return distance, turn, wait + 2 * progress / np.maximum(speeds[:-1] + speeds[1:], 1e-4), speeds


def _places_at_ticks(durations: Array, speeds: Array, rate_hz: float) -> Array:
    """How many elements lie behind the robot at each tick. Within one, it accelerates evenly."""
    times = _accumulate(durations)
    by_time = np.interp(np.arange(math.ceil(times[-1] * rate_hz) + 1) / rate_hz, times, np.arange(len(times)))
    elements = np.minimum(by_time.astype(int), len(durations) - 1)
    share, entry, leaving = by_time - elements, speeds[elements], speeds[elements + 1]
    return elements + share * (2 * entry + (leaving - entry) * share) / np.maximum(entry + leaving, 1e-9)


def _accumulate(steps: Array) -> Array:
    return np.concatenate([[0.0], np.cumsum(steps)])
