"""Drives to goals on the robot's own belief: maps, plans, replans, yields and gives up."""

import math
from collections.abc import Callable
from enum import StrEnum

import numpy as np

from gazeslam.slam.base.datasheets import DriveDatasheet, RangeRingDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array, to_world
from gazeslam.slam.base.sensors import Frame, Wheels
from gazeslam.slam.navigation.grid import OccupancyGrid
from gazeslam.slam.navigation.path import Path
from gazeslam.slam.navigation.planner import Planner
from gazeslam.slam.navigation.steering import Steering, scan_points_body_m
from gazeslam.slam.navigation.trail import Places

ARRIVAL_M = 0.015
LOOKAHEAD_M = 0.5
REPLAN_S = 1.0
WAIT_FOR_A_WAY_S = 15.0  # whoever stands in the doorway may walk on
SWEEPING = Wheels(0.0, 0.15)  # meanwhile, the beams pass over what lies between them
INSPECTION_M = 1.0
STUCK_M, STUCK_S = 0.3, 25.0
# Something where the floor has been free all round is taken to be a passer-by.
YIELD_AHEAD_M, YIELD_BESIDE_M, YIELD_S = 1.1, 0.45, 0.6
OPEN_FLOOR_M = 0.2


class Status(StrEnum):
    DRIVING = "driving"
    ARRIVED = "arrived"
    NO_WAY = "no way there"
    STUCK = "stuck"


class Navigator:
    """Call `sense` at every frame, then `go_to` or `pursue`, and send `wheels`."""

    def __init__(self, drive: DriveDatasheet, ring: RangeRingDatasheet) -> None:
        self.grid = OccupancyGrid(ring)
        self.pose: Array = np.zeros(3)
        self.wheels = Wheels()
        self.path: Path | None = None
        self._radius_m = drive.radius_m
        self._steering = Steering(drive)
        self._time_s = 0.0
        self._lost = False
        self._yield_until_s = self._replan_at_s = -math.inf
        self._inspected_m: list[Array] = []
        self._way_known_at_s: float | None = None
        self._last_progress: tuple[Array, float] | None = None

    def sense(self, frame: Frame, estimate: Estimate, places: Places) -> None:
        assert frame.ranges_m is not None
        self.pose, self._lost, self._time_s = estimate.pose, estimate.lost, frame.time_s
        self.wheels = Wheels()
        self._steering.add_scan(frame.ranges_m, frame.odometry_pose)
        if estimate.lost:
            self.grid.include(self.pose[None, :2])
            return
        if any(match.closes_loop for match in estimate.matches):
            self.grid.follow_map(places)
        if self._someone_is_passing(frame.ranges_m):
            self._yield_until_s = self._time_s + YIELD_S
        self.grid.add_scan(frame.ranges_m, self.pose, places)

    def go_to(self, goal_m: Array) -> Status:
        if math.dist(goal_m, self.pose[:2]) < ARRIVAL_M and not self._lost:
            return self._finish(Status.ARRIVED)
        self.grid.include(goal_m[None])
        return self.pursue(lambda planner: planner.path_to(goal_m), insist=True)

    def pursue(self, plan: Callable[[Planner], Array | None], insist: bool) -> Status:
        """Follow what `plan` returns, asking again every second. After an end, a new call starts afresh.

        A robot that insists checks every doubtful obstacle, and waits a while, before it gives up.
        """
        if self._time_s >= self._replan_at_s:
            self._replan(plan, insist)
        if self.path is not None or self._way_known_at_s is None:
            self._way_known_at_s = self._time_s
        if self.path is None:
            self.wheels = SWEEPING
            waited = not insist or self._time_s - self._way_known_at_s >= WAIT_FOR_A_WAY_S
            return self._finish(Status.NO_WAY) if waited else Status.DRIVING
        if self._is_stuck():
            return self._finish(Status.STUCK)
        target_body_m, left_m = self.path.target(self.pose, LOOKAHEAD_M)
        self.wheels = self._steering.towards(
            target_body_m, 0.0 if self._time_s < self._yield_until_s else left_m
        )
        return Status.DRIVING

    def route_ahead_body_m(self) -> Array:
        return np.zeros((0, 2)) if self.path is None else self.path.ahead_body_m(self.pose)

    def _replan(self, plan: Callable[[Planner], Array | None], insist: bool) -> None:
        self._replan_at_s = self._time_s + REPLAN_S
        points_m = plan(Planner(self.grid, self.grid.occupied, self.pose[:2], self._radius_m))
        if points_m is None:  # whoever barred the way may have gone, so go and look
            self._inspected_m.append(self.pose[:2])
            obstacles = self.grid.lasting_obstacles(self._inspected_m, self._radius_m + INSPECTION_M, insist)
            points_m = plan(Planner(self.grid, obstacles, self.pose[:2], self._radius_m, self.grid.driven_m))
        self.path = None if points_m is None else Path(points_m)

    def _is_stuck(self) -> bool:
        if self._last_progress is None or math.dist(self._last_progress[0], self.pose[:2]) > STUCK_M:
            self._last_progress = self.pose[:2], self._time_s
        return self._time_s - self._last_progress[1] > STUCK_S

    def _finish(self, status: Status) -> Status:
        self.path = self._last_progress = self._way_known_at_s = None
        self._replan_at_s, self._inspected_m = -math.inf, []
        return status

    def _someone_is_passing(self, ranges_m: Array) -> bool:
        points_m = scan_points_body_m(ranges_m, self._radius_m + YIELD_AHEAD_M)
        points_m = points_m[(points_m[:, 0] > 0) & (np.abs(points_m[:, 1]) < self._radius_m + YIELD_BESIDE_M)]
        return any(
            self.grid.is_open_floor(point_m, OPEN_FLOOR_M) for point_m in to_world(self.pose, points_m)
        )
