"""Keep one person in view and walk after them: the one, among the people found, who wears a colour."""

import math
from collections import deque

import numpy as np

from gazeslam.attention.images import to_rgb
from gazeslam.attention.motion.target.colours import SalienceDescriptor
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.datasheets import DriveDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array, to_body, wrap_rad
from gazeslam.slam.base.sensors import Box, Command, Frame, Wheels
from gazeslam.slam.movers.finder import Mover, MoverFinder
from gazeslam.slam.navigation.steering import Steering

_LEAST_COLOUR_SHARE = 0.25  # of the chest
_STRIDE_M = 0.25  # between the points of the trail
_LOOKAHEAD_M = 0.7
_SHORTCUT_M = 1.2  # to someone seen this near, the way is straight, whatever loop they walked
_LEAD_S = 0.2  # the head aims where the person will be
_COAST_S = 1.0  # an unseen person's place is predicted for this long
_PURSUE_S = 12.0  # and the robot carries on in their direction for this long
_COURSE_STRIDES = 5  # over which that direction is taken
_HIDING_RAD = 0.3  # a mover this near the line of sight may be hiding the person
_SEARCH_AFTER_S, _SEARCH_PERIOD_S, _SEARCH_PAN_RAD = 2.0, 6.0, 1.3
_TURNING = Wheels(0.0, 0.5)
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
        self._seen_at_s = self._accounted_for_at_s = 0.0
        self._trail_m: deque[Array] = deque()  # what the robot has yet to drive
        self._course_m: deque[Array] = deque(maxlen=_COURSE_STRIDES + 1)  # the last points, driven or not

    def route_ahead_body_m(self) -> Array:
        return np.zeros((0, 2))

    def act(self, frame: Frame, estimate: Estimate, estimator: object, command: Command) -> Command:
        assert frame.ranges_m is not None
        self._steering.add_scan(frame.ranges_m, frame.odometry_pose)
        self.chosen = self._choose(frame)
        if self.chosen is not None:
            self._note(self.chosen, frame)
        if self._last_seen is None:
            return Command(HeadAngles(self._search_rad(frame.time_s)), Wheels())
        unseen_s = frame.time_s - self._seen_at_s
        if unseen_s > _PURSUE_S:
            return Command(HeadAngles(self._search_rad(frame.time_s)), _TURNING)
        pan_rad, wheels = self._pursue(frame.odometry_pose, self._last_seen, unseen_s)
        if self._is_hidden(frame.odometry_pose, pan_rad):
            self._accounted_for_at_s = frame.time_s
        pan_rad += self._search_rad(frame.time_s) - wheels.turn_rate_rad_per_s * _LEAD_S / 2
        return Command(HeadAngles(pan_rad), wheels)

    def _note(self, person: Mover, frame: Frame) -> None:
        self._last_seen = person
        self._seen_at_s = self._accounted_for_at_s = frame.time_s
        if math.dist(frame.odometry_pose[:2], person.position_m) < _SHORTCUT_M:
            self._trail_m.clear()
        if not self._course_m:
            self._course_m.append(frame.odometry_pose[:2])
        if math.dist(self._course_m[-1], person.position_m) > _STRIDE_M:
            self._course_m.append(person.position_m)
            self._trail_m.append(person.position_m)

    def _pursue(self, pose: Array, person: Mover, unseen_s: float) -> tuple[float, Wheels]:
        """The pan and the wheels: along the person's own trail, which leads through their doorways."""
        if self._trail_m:
            passed = np.flatnonzero(np.hypot(*(np.array(self._trail_m) - pose[:2]).T) < _LOOKAHEAD_M)
            for _ in range(passed.max(initial=-1) + 1):
                self._trail_m.popleft()
        if unseen_s > _COAST_S and not self._trail_m:
            # They have walked on from where they vanished. Steering bends their course along the walls.
            onward_body_m = to_body(pose, pose[:2] + self._course_m[-1] - self._course_m[0])
            return 0.0, self._steering.towards(onward_body_m, math.inf)
        expected_m = person.position_m + person.velocity_m_per_s * min(unseen_s + _LEAD_S, _COAST_S)
        ahead_m, left_m = to_body(pose, expected_m)
        spare_m = math.hypot(ahead_m, left_m) - self._distance_m * (unseen_s < _COAST_S)
        next_body_m = to_body(pose, self._trail_m[0] if self._trail_m else expected_m)
        return math.atan2(left_m, ahead_m), self._steering.towards(next_body_m, max(spare_m, 0))

    def _is_hidden(self, pose: Array, pan_rad: float) -> bool:
        offsets_m = (to_body(pose, mover.position_m) for mover in self._finder.movers)
        return any(abs(wrap_rad(math.atan2(y, x) - pan_rad)) < _HIDING_RAD for x, y in offsets_m)

    def _search_rad(self, time_s: float) -> float:
        """The head sweeps once the person has for a while been neither seen nor behind someone."""
        searching_s = max(time_s - self._accounted_for_at_s - _SEARCH_AFTER_S, 0)
        return _SEARCH_PAN_RAD * math.sin(math.tau * searching_s / _SEARCH_PERIOD_S)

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
