"""Remember a route while being steered along it, then drive it again by its landmarks."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from gazeslam.slam.base.datasheets import DriveDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Command, Frame, Wheels
from gazeslam.slam.navigation.navigator import ARRIVAL_M
from gazeslam.slam.navigation.path import Path
from gazeslam.slam.navigation.steering import Steering
from gazeslam.slam.navigation.trail import Places, Trail

POINT_SPACING_M = 0.04
LOOKAHEAD_M = 0.4
REFRESH_S = 1.0  # how often the taught path catches up with the map
# A lost robot stands while its head looks round, creeps on for another viewpoint, and then turns on the spot.
STAND_S, CREEP_S = 5.0, 5.0
CREEP_ROOM_M = 0.08  # steering keeps slow enough to stop within this, which makes 0.2 m/s
TURNING = Wheels(0.0, 0.4)


class Localiser(Places, Protocol):
    def forget_pose(self) -> None: ...


class TeachRepeat:
    def __init__(self, drive: DriveDatasheet) -> None:
        self.finished = False
        self._steering = Steering(drive)
        self._taught = Trail()
        self._path: Path | None = None
        self._pose: Array = np.zeros(3)
        self._taught_until_m: Array = np.full(2, np.inf)
        self._refresh_at_s = -math.inf
        self._placed_at_s = 0.0

    def begin_repeat(self, localiser: Localiser) -> None:
        """The operator's button: teaching is over, and the robot has been put down near the start."""
        self._path = Path(self._taught.poses(localiser)[:, :2])
        localiser.forget_pose()

    def route_ahead_body_m(self) -> Array | None:
        return None if self._path is None else self._path.ahead_body_m(self._pose)

    def act(self, frame: Frame, estimate: Estimate, places: Places, command: Command) -> Command:
        self._pose = estimate.pose
        if not estimate.lost:
            self._placed_at_s = frame.time_s
        if self._path is None:
            if not estimate.lost and math.dist(self._taught_until_m, self._pose[:2]) > POINT_SPACING_M:
                self._taught.append(self._pose, places)
                self._taught_until_m = self._pose[:2]
            return command
        if frame.ranges_m is not None:
            self._steering.add_scan(frame.ranges_m, frame.odometry_pose)
        if estimate.lost:
            return replace(command, wheels=self._search(frame.time_s - self._placed_at_s))
        if frame.time_s >= self._refresh_at_s:
            self._path = self._path.moved_to(self._taught.poses(places)[:, :2])
            self._refresh_at_s = frame.time_s + REFRESH_S
        target_body_m, left_m = self._path.target(self._pose, LOOKAHEAD_M)
        self.finished = left_m < ARRIVAL_M
        return replace(command, wheels=self._steering.towards(target_body_m, left_m))

    def _search(self, lost_for_s: float) -> Wheels:
        if lost_for_s < STAND_S:
            return Wheels()
        if lost_for_s < STAND_S + CREEP_S:
            return self._steering.towards(np.array([1.0, 0.0]), CREEP_ROOM_M)
        return TURNING
