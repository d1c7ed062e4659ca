"""The default gaze: look where the most information is expected, less the cost of getting there."""

import math

import numpy as np

from slam.base.camera import HeadAngles
from slam.base.geometry import Array, wrap_rad
from slam.gaze.view import GazeView

_DIRECTIONS_RAD = np.linspace(-math.pi, math.pi, 48, endpoint=False)  # in the world
_REPLAN_FRAMES = 3
_SLOTS = 10  # landmarks beyond this many add nothing
_LOOK_AHEAD_POINTS = 8  # of the route
_ADVANCE_POINTS = 2  # where the robot will be when the head has turned
_AGE_WEIGHT, _AGE_M = 0.6, 4.0
_TYPICAL_FLOW_RAD_PER_M = 0.3
_NEW_ANYWHERE, _NEW_AHEAD, _NEW_BEHIND, _NEW_SPREAD_RAD = 0.3, 0.6, 0.45, 0.5
_USUAL_RICHNESS, _RICHNESS_FADES_M = 0.9, 3.0
_COST_PER_RAD = 1.0
# While landmarks are being tracked the camera turns slowly enough to take new ones on before they are lost.
_TRACKING_RAD_PER_S, _ENOUGH_TRACKED = 0.7, 3


class ActiveGaze:
    """Gaze is held in the world, so that landmarks stay in view and measure the robot's own turns.

    A direction is worth the sum of its best landmarks: the known ones, and new ones to fill the rest.
    """

    def __init__(self) -> None:
        self._target_rad: float | None = None
        self._richness = np.full(len(_DIRECTIONS_RAD), _USUAL_RICHNESS)
        self._frames = 0
        self._last_time_s, self._last_pose = 0.0, np.zeros(3)

    def choose(self, view: GazeView) -> HeadAngles:
        # Odometry's heading is smooth even when a loop closes, which keeps the head from jerking.
        pose, limit_rad = view.frame.odometry_pose, view.head_limits.pan_limit_rad
        if self._target_rad is None:
            self._target_rad, self._last_time_s, self._last_pose = float(pose[2]), view.time_s, pose
        frame_s, step = view.time_s - self._last_time_s, pose - self._last_pose
        self._last_time_s, self._last_pose = view.time_s, pose
        self._frames += 1
        if self._frames % _REPLAN_FRAMES == 0 and self._frames > 2 * _REPLAN_FRAMES:
            pans_rad = wrap_rad(_DIRECTIONS_RAD - pose[2])
            self._learn_richness(view, pans_rad, _REPLAN_FRAMES * math.hypot(step[0], step[1]))
            worth = self._worth(view, pans_rad) - _COST_PER_RAD * np.abs(pans_rad - view.head.pan_rad)
            worth[np.abs(pans_rad) > limit_rad + 0.1] = -np.inf
            self._target_rad = float(_DIRECTIONS_RAD[worth.argmax()])

        turn_rad = wrap_rad(float(step[2]))  # the body will likely turn as much again
        held_rad = view.head.pan_rad - turn_rad
        wanted_rad = wrap_rad(self._target_rad - float(pose[2])) - turn_rad
        if abs(wanted_rad - held_rad) > 1.5 * math.pi:  # the target has slipped behind the head's end stop
            wanted_rad = held_rad
        if len(view.estimate.matches) >= _ENOUGH_TRACKED:
            reach_rad = _TRACKING_RAD_PER_S * frame_s
            wanted_rad = min(max(wanted_rad, held_rad - reach_rad), held_rad + reach_rad)
        return HeadAngles(wanted_rad)

    def _learn_richness(self, view: GazeView, pans_rad: Array, travel_m: float) -> None:
        """Remember which directions have lately had little to see."""
        self._richness += (_USUAL_RICHNESS - self._richness) * min(travel_m / _RICHNESS_FADES_M, 1.0)
        points = len(view.estimate.matches) + len(view.estimate.trajectory_pixels_uv) / 2
        in_view = np.abs(wrap_rad(pans_rad - view.head.pan_rad)) < 0.6 * view.camera.half_fov_rad
        self._richness[in_view] += 0.3 * (
            min(points / (0.5 * _SLOTS), 1.0) * _USUAL_RICHNESS - self._richness[in_view]
        )

    def _worth(self, view: GazeView, pans_rad: Array) -> Array:
        route_m = view.route_ahead_body_m
        advance_m, ahead_m = np.zeros(2), np.array([1.0, 0.0])
        if len(route_m):
            advance_m = route_m[:_ADVANCE_POINTS][-1]
            ahead_m = route_m[:_LOOK_AHEAD_POINTS].mean(axis=0)
        # The route and the way just come are open, so they promise far landmarks that stay long in view.
        off_route_rad = wrap_rad(pans_rad - math.atan2(ahead_m[1], ahead_m[0]))
        new = _NEW_ANYWHERE + _NEW_AHEAD * np.exp(-0.5 * (off_route_rad / _NEW_SPREAD_RAD) ** 2)
        new += _NEW_BEHIND * np.exp(-0.5 * ((math.pi - np.abs(pans_rad)) / _NEW_SPREAD_RAD) ** 2)
        new *= self._richness

        known = view.landmarks
        offsets_m = known.offsets_m[:, :2] - advance_m
        azimuths_rad, distances_m = np.arctan2(offsets_m[:, 1], offsets_m[:, 0]), np.hypot(*offsets_m.T) + 0.1
        flows_rad_per_m = np.abs(np.sin(azimuths_rad - math.atan2(advance_m[1], advance_m[0]))) / distances_m
        gains = 0.2 + 0.8 / (1 + (flows_rad_per_m / _TYPICAL_FLOW_RAD_PER_M) ** 2)
        # An old landmark cancels all the drift since it was mapped.
        gains *= 1 + _AGE_WEIGHT * np.log1p(np.clip(known.age_m / _AGE_M - 1, 0.0, 25.0))
        gains *= np.where(known.is_tracked, 1.0, 0.8 * 0.6**known.misses * (1 - known.novelty))
        gains *= np.abs(known.offsets_m[:, 2]) < 0.8 * view.camera.half_fov_rad * distances_m
        off_axis = np.abs(wrap_rad(azimuths_rad - pans_rad[:, None])) / view.camera.half_fov_rad
        seen = gains * np.minimum(np.maximum(3 * (1 - off_axis), 0.0), 1.0)
        slots = np.concatenate([seen, new[:, None].repeat(_SLOTS, axis=1)], axis=1)
        return np.sort(slots, axis=1)[:, -_SLOTS:].sum(axis=1)
