"""The default gaze: look where the most information is expected, less the cost of getting there."""

import math
from collections import deque

import numpy as np

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import Array, to_body, wrap_rad
from gazeslam.slam.gaze.look_around import LookAround
from gazeslam.slam.gaze.view import GazeView
from gazeslam.slam.gaze.worth import OPEN_M, USUAL_RICHNESS, worth_of_pans

_DIRECTIONS_RAD = np.linspace(-math.pi, math.pi, 48, endpoint=False)  # in the odometry's frame
_REPLAN_FRAMES = 3
_TRAIL_STEP_M = 0.25
_RICH_POINTS, _RICHNESS_FADES_M = 7, 3.0
_COST_PER_RAD = 1.0  # at the usual head speed
_USUAL_SPEED_RAD_PER_S = 1.5
_TURN_POINTS, _TURN_COST = 4, 2.0  # a turn is where odometry needs the landmarks most
_PEEK_POINTS, _BLIND_PEEK_POINTS = 3, 6  # of the route
_BEND_RAD, _CORNER_RAD, _CORNER_END_RAD = 0.15, 1.2, 0.4
_FEW_MATCHES, _AMPLE_MATCHES = 2, 5  # ample: enough for some to last through a turn
_TILT_RAD = 0.12  # the near floor leaves the view at once; lamps and the tops of far walls stay
_END_STOP_POINTS, _END_STOP_COST_PER_RAD = 14, 1.5
# While landmarks are being tracked the camera turns slowly enough to take new ones on before they are lost.
_TRACKING_RAD_PER_S, _ENOUGH_TRACKED = 0.7, 3


class ActiveGaze:
    """Gaze is held in the world, so that landmarks stay in view and measure the robot's own turns.

    Directions are kept in the odometry's frame, which does not jump when a loop closes.
    """

    def __init__(self, tilt_rad: float = _TILT_RAD) -> None:
        self._tilt_rad = tilt_rad
        self._richness = np.full(len(_DIRECTIONS_RAD), USUAL_RICHNESS)
        self._trail_m: deque[Array] = deque(maxlen=round(OPEN_M / _TRAIL_STEP_M))
        self._frames = 0
        self._is_peeking = False
        self._look_around: LookAround | None = None
        self._target_rad = self._last_time_s = self._last_yaw_rad = 0.0

    def choose(self, view: GazeView) -> HeadAngles:
        yaw_rad = float(view.frame.odometry_pose[2])
        if not self._frames:
            self._target_rad, self._last_time_s, self._last_yaw_rad = yaw_rad, view.time_s, yaw_rad
        frame_s, turn_rad = view.time_s - self._last_time_s, wrap_rad(yaw_rad - self._last_yaw_rad)
        self._last_time_s, self._last_yaw_rad = view.time_s, yaw_rad
        self._frames += 1
        if view.estimate.lost:
            self._look_around = self._look_around or LookAround()
            self._target_rad = yaw_rad + view.head.pan_rad  # once found, stay on what was recognised
            return HeadAngles(self._look_around.pan_rad(view), self._tilt_rad)
        self._look_around = None
        if self._frames % _REPLAN_FRAMES == 0 and self._frames > 2 * _REPLAN_FRAMES:
            self._target_rad = self._plan(view)

        held_rad = view.head.pan_rad - turn_rad  # the body will likely turn as much again
        wanted_rad = wrap_rad(self._target_rad - yaw_rad) - turn_rad
        if abs(wanted_rad - held_rad) > 1.5 * math.pi:  # the target has slipped behind the head's end stop
            wanted_rad = held_rad
        if len(view.estimate.matches) >= _ENOUGH_TRACKED:
            reach_rad = _TRACKING_RAD_PER_S * frame_s
            wanted_rad = min(max(wanted_rad, held_rad - reach_rad), held_rad + reach_rad)
        return HeadAngles(wanted_rad, self._tilt_rad)

    def _plan(self, view: GazeView) -> float:
        pose, limits = view.frame.odometry_pose, view.head_limits
        pans_rad = wrap_rad(_DIRECTIONS_RAD - pose[2])
        self._remember(view, pans_rad)
        turns_rad = _turns_ahead_rad(view.route_ahead_body_m)
        if self._should_peek(view, turns_rad):
            x, y = view.route_ahead_body_m[-1]
            return float(wrap_rad(pose[2] + turns_rad[-1] + wrap_rad(math.atan2(y, x) - turns_rad[-1]) / 2))

        worth = worth_of_pans(view, pans_rad, self._richness, to_body(pose, np.array(self._trail_m)))
        cost_per_rad = _COST_PER_RAD * _USUAL_SPEED_RAD_PER_S / limits.max_speed_rad_per_s
        if view.estimate.matches:
            cost_per_rad += _TURN_COST * min(np.abs(turns_rad[:_TURN_POINTS]).max(), 1.0)
        worth -= cost_per_rad * np.abs(pans_rad - view.head.pan_rad)
        overrun_rad = np.abs(pans_rad - turns_rad[:_END_STOP_POINTS][-1]) - limits.pan_limit_rad
        worth -= _END_STOP_COST_PER_RAD * np.clip(overrun_rad, 0.0, 1.0)
        worth[np.abs(pans_rad) > limits.pan_limit_rad + 0.1] = -np.inf
        return float(_DIRECTIONS_RAD[worth.argmax()])

    def _should_peek(self, view: GazeView, turns_rad: Array) -> bool:
        """Short of landmarks at a corner, look down the next leg and keep to it: blind turns cost most."""
        points = len(view.estimate.matches)
        # With nothing left to lose it starts sooner, so as to see the next leg the moment that it opens.
        reach = _BLIND_PEEK_POINTS if self._is_peeking or points < _FEW_MATCHES else _PEEK_POINTS
        onward_rad = turns_rad * math.copysign(1, turns_rad[-1])
        is_near = onward_rad[:reach].max() > _BEND_RAD and onward_rad.min() > -_BEND_RAD
        if self._is_peeking:
            self._is_peeking = is_near and onward_rad[-1] > _CORNER_END_RAD
        else:  # on a gentle or winding way, the next leg is in sight anyhow, or behind a wall for long
            self._is_peeking = is_near and onward_rad[-1] > _CORNER_RAD and points < _AMPLE_MATCHES
        return self._is_peeking

    def _remember(self, view: GazeView, pans_rad: Array) -> None:
        """Keep the way just come, and which directions have lately had little to see."""
        here_m = view.frame.odometry_pose[:2]
        travel_m = math.dist(here_m, self._trail_m[0]) if self._trail_m else math.inf
        if travel_m >= _TRAIL_STEP_M:
            self._trail_m.appendleft(here_m)
            self._richness += (USUAL_RICHNESS - self._richness) * min(travel_m / _RICHNESS_FADES_M, 1.0)
        points = len(view.estimate.matches) + len(view.estimate.trajectory_pixels_uv) / 3
        in_view = np.abs(wrap_rad(pans_rad - view.head.pan_rad)) < 0.8 * view.camera.half_fov_rad
        self._richness[in_view] += 0.3 * (
            min(points / _RICH_POINTS, 1.0) * USUAL_RICHNESS - self._richness[in_view]
        )


def _turns_ahead_rad(route_m: Array) -> Array:
    """How far the body will have turned at each point of the route."""
    steps_m = route_m.copy()
    steps_m[1:] -= route_m[:-1]
    steps_m = steps_m[np.hypot(*steps_m.T) > 0.05]
    turns_rad = np.arctan2(steps_m[:, 1], steps_m[:, 0])
    turns_rad[1:] = wrap_rad(turns_rad[1:] - turns_rad[:-1])
    return turns_rad.cumsum() if len(steps_m) else np.zeros(1)
