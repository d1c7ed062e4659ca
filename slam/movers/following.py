"""Keep one person in view and walk after them: the one, among the people found, who wears a colour."""

import math
from collections import deque

import numpy as np

from attention.images import to_rgb
from attention.motion.target.colours import SalienceDescriptor
from slam.base.camera import HeadAngles
from slam.base.datasheets import DriveDatasheet
from slam.base.estimates import Estimate
from slam.base.geometry import Array, to_body
from slam.base.sensors import Box, Command, Frame, Wheels
from slam.movers.finder import Mover, MoverFinder
from slam.navigation.steering import Steering

_LEAST_COLOUR_SHARE = 0.25  # of the chest
_STRIDE_M = 0.25  # between the points of the trail
_LOOKAHEAD_M = 0.7
_LEAD_S = 0.2  # the head aims where the person will be
_COAST_S = 1.0  # an unseen person is assumed to walk on for this long
_SEARCH_AFTER_S, _SEARCH_PERIOD_S, _SEARCH_PAN_RAD = 2.0, 6.0, 1.3
_TOP_SPEED_M_PER_S, _JUMP_M = 1.5, 1.0  # nobody reappears farther away than these allow


class Following:
    """Positions are in the odometry's frame."""

    finished = False

    def __init__(self, finder: MoverFinder, drive: DriveDatasheet, colour: str, distance_m: float) -> None:
        self.chosen: Mover | None = None
        """The person taken for the target in the last frame."""
        self._finder, self._distance_m = finder, distance_m
        self._colours = SalienceDescriptor.of_colour(colour)
        self._steering = Steering(drive)
        self._last_seen: Mover | None = None
        self._seen_at_s = 0.0
        self._trail_m: deque[Array] = deque()

    def route_ahead_body_m(self) -> Array:
        return np.zeros((0, 2))

    def act(self, frame: Frame, estimate: Estimate, estimator: object, command: Command) -> Command:
        assert frame.ranges_m is not None
        self._steering.add_scan(frame.ranges_m, frame.odometry_pose)
        self.chosen = self._choose(frame)
        if self.chosen is not None:
            self._last_seen, self._seen_at_s = self.chosen, frame.time_s
            if not self._trail_m or math.dist(self._trail_m[-1], self.chosen.position_m) > _STRIDE_M:
                self._trail_m.append(self.chosen.position_m)
        unseen_s = frame.time_s - self._seen_at_s
        searching_rad = _SEARCH_PAN_RAD * math.sin(
            math.tau * max(unseen_s - _SEARCH_AFTER_S, 0) / _SEARCH_PERIOD_S
        )
        if self._last_seen is None:
            return Command(HeadAngles(searching_rad), Wheels())
        expected_m = self._last_seen.position_m + self._last_seen.velocity_m_per_s * min(
            unseen_s + _LEAD_S, _COAST_S
        )
        ahead_m, left_m = to_body(frame.odometry_pose, expected_m)
        # Once the person is out of sight, go right up to where they vanished.
        spare_m = math.hypot(ahead_m, left_m) - self._distance_m * (unseen_s < _COAST_S)
        wheels = self._steering.towards(
            self._next_point_body_m(frame.odometry_pose, expected_m), max(spare_m, 0)
        )
        pan_rad = math.atan2(left_m, ahead_m) - wheels.turn_rate_rad_per_s * _LEAD_S / 2
        return Command(HeadAngles(pan_rad + searching_rad), wheels)

    def _choose(self, frame: Frame) -> Mover | None:
        people = [mover for mover in self._finder.movers if mover.is_person]
        if self._last_seen is not None:
            reach_m = _JUMP_M + _TOP_SPEED_M_PER_S * (frame.time_s - self._seen_at_s)
            people = [
                one for one in people if math.dist(one.position_m, self._last_seen.position_m) < reach_m
            ]
        assert frame.image is not None
        shares = [self._colour_share(frame.image, person.box) for person in people]
        return people[int(np.argmax(shares))] if max(shares, default=0) >= _LEAST_COLOUR_SHARE else None

    def _colour_share(self, image: Array, box: Box) -> float:
        width, height = box.right - box.left, box.bottom - box.top
        chest = image[
            box.top + height // 6 : box.top + height * 2 // 5, box.left + width // 4 : box.right - width // 4
        ]
        return float(self._colours.matches(to_rgb(chest)[::2, ::2]).mean()) if chest.size else 0.0

    def _next_point_body_m(self, pose: Array, expected_m: Array) -> Array:
        """Along the person's own trail, which leads through the doorways that they took."""
        if self._trail_m:
            passed = np.flatnonzero(np.hypot(*(np.array(self._trail_m) - pose[:2]).T) < _LOOKAHEAD_M)
            for _ in range(passed.max(initial=-1) + 1):
                self._trail_m.popleft()
        return to_body(pose, self._trail_m[0] if self._trail_m else expected_m)
