"""The default gaze: look where the filter expects to be least uncertain, some way along the route."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import CALIBRATION_NAMES, LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array, to_body, wrap_rad
from gazeslam.slam.calibration.height import HeightPrior
from gazeslam.slam.gaze.information import ROUTE_STEP_M, forecast, way_ahead
from gazeslam.slam.gaze.look_around import LookAround
from gazeslam.slam.gaze.prospects import Cell, Prospects, free_chances, in_view
from gazeslam.slam.gaze.view import GazeView, KnownLandmarks

_DIRECTIONS_RAD = np.linspace(-math.pi, math.pi, 48, endpoint=False)  # in the odometry's frame
_TILTS_RAD, _REST_RAD = np.linspace(-0.6, 0.1, 8), -0.2
_STRAIGHT_ON_M = np.outer(np.arange(1, 13), (ROUTE_STEP_M, 0.0))
_REPLAN_S, _TRACKING_RAD_PER_S = 0.45, 0.6
_AHEAD_M = 1.0  # of the route, over which the filter's forecast runs
_TURN_M = 1.5  # of the route, whose turns count
_LEAD_M = 2.25  # along the route, to the point that the head faces when nothing draws it away
_SCALE = CALIBRATION_NAMES.index("odometry_scale")
_EXACT_FLOOR_M2 = 1e-12  # the variance of the floor's offset, once there is no more to learn
_LEVER_M = 8.0  # the way over which an error of heading or scale will act
# The unit of cost is the uncertainty that a metre driven blind adds. docs/gaze.md explains each cost.
_SWING_M = 0.08  # per radian of pan
_BARREN_M = 0.4  # more, per radian of pan through directions with nothing to track
_ASIDE_M = 0.25  # per radian away from the route
_STOOP_M = 0.45  # per radian below the resting tilt
_CAP_M = 1.5  # beyond which a gain counts by its logarithm
# A view of the floor alone proves no place. It costs this much, times the share of such views of late.
_STARE_M, _STARE_MEMORY_M = 4.0, 4.0
_MOST_SCALE_GAIN_M = 0.25  # the scale can wait, since it mends the whole map whenever it is learned
_FLOOR_ONLY_SHARE = 0.7  # of half the picture's height, by which such a view is tilted down


class ActiveGaze:
    """Chooses pan and tilt, or the pan alone if given a tilt. Between choices, gaze is held in the world."""

    def __init__(self, tilt_rad: float | None = None) -> None:
        self._tilts_rad = _TILTS_RAD if tilt_rad is None else np.array([tilt_rad])
        self._tilt_rad = _REST_RAD if tilt_rad is None else tilt_rad
        self._prospects = Prospects(len(_DIRECTIONS_RAD), len(self._tilts_rad))
        self._trail_m: deque[Array] = deque(maxlen=20)
        self._look_around: LookAround | None = None
        self._last: tuple[float, float] | None = None
        self._target_rad = self._planned_s = self._floor_only_share = 0.0

    def choose(self, view: GazeView) -> HeadAngles:
        yaw_rad, head = float(view.frame.odometry_pose[2]), view.head
        if self._last is None:
            self._last, self._target_rad, self._planned_s = (view.time_s, yaw_rad), yaw_rad, view.time_s
        frame_s, turn_rad = view.time_s - self._last[0], wrap_rad(yaw_rad - self._last[1])
        self._last = view.time_s, yaw_rad
        hints = view.estimate.hints
        if view.estimate.lost or hints.is_in_doubt:  # once found, it stays on what was recognised
            self._look_around = self._look_around or LookAround()
            self._target_rad = yaw_rad + head.pan_rad
            self._tilt_rad = self._lost_tilt_rad(hints.mapped_tilt_rad, view.camera.mount_rpy_rad[1])
            return HeadAngles(self._look_around.pan_rad(view), self._tilt_rad)
        self._look_around = None
        is_rich = len(view.estimate.matches) >= 0.8 * view.sightings_per_frame
        is_calm = is_rich and np.abs(view.route_ahead_body_m[:10, 1]).max(initial=0) < 0.3  # and straight
        if view.time_s > self._planned_s + _REPLAN_S * (1 + 2 * is_calm):
            self._planned_s, (self._target_rad, self._tilt_rad) = view.time_s, self._plan(view)

        step_rad = np.array([wrap_rad(self._target_rad - yaw_rad), self._tilt_rad]) - head
        step_rad[0] *= abs(step_rad[0]) < 1.5 * math.pi  # else the target has slipped behind the end stop
        reach_rad = _TRACKING_RAD_PER_S * frame_s
        if len(view.estimate.matches) > 1:  # slowly enough to take new landmarks on before these are lost
            step_rad *= reach_rad / max(math.hypot(*step_rad), reach_rad, 1e-9)
        elif abs(step_rad[0]) > 2 * reach_rad:  # a view is not judged before tracks have had time to begin
            self._planned_s = view.time_s
        return HeadAngles(head.pan_rad - turn_rad + step_rad[0], head.tilt_rad + step_rad[1])

    def _lost_tilt_rad(self, mapped_rad: float | None, mount_pitch_rad: float) -> float:
        """As the map was seen, but with walls in view, since the floor alone proves no place."""
        tilt_rad = _REST_RAD if mapped_rad is None else max(mapped_rad, _REST_RAD) + mount_pitch_rad
        return float(np.clip(tilt_rad, self._tilts_rad[0], self._tilts_rad[-1]))

    def _plan(self, view: GazeView) -> tuple[float, float]:
        pose, limit_rad = view.frame.odometry_pose, view.head_limits.tilt_limit_rad
        view = view if len(view.route_ahead_body_m) else replace(view, route_ahead_body_m=_STRAIGHT_ON_M)
        travel_m = math.dist(pose[:2], self._trail_m[-1]) if self._trail_m else ROUTE_STEP_M
        if travel_m := travel_m * (travel_m > 0.8 * ROUTE_STEP_M):
            self._trail_m.append(pose[:2])
        pans_rad, tilts_rad = wrap_rad(_DIRECTIONS_RAD - pose[2]), self._tilts_rad.clip(-limit_rad, limit_rad)
        now = np.abs(pans_rad - view.head.pan_rad).argmin(), np.abs(tilts_rad - view.head.tilt_rad).argmin()
        path_m = np.concatenate([view.route_ahead_body_m, to_body(pose, np.array(self._trail_m))])
        later_m = path_m - way_ahead(view.route_ahead_body_m, _AHEAD_M)[0]
        free = (free_chances(path_m, pans_rad) + free_chances(later_m, pans_rad)) / 2
        mended = self._prospects.mended(view, pans_rad, tilts_rad, free, now, travel_m)
        costs_m = _uncertainty_m(view, pans_rad, tilts_rad, mended, now)
        costs_m += _effort_m(view, pans_rad, tilts_rad, (mended[now][1] - mended[:, now[1], 1]).clip(0))
        costs_m += self._stare_m(view, tilts_rad, now, travel_m)
        pan, tilt = np.unravel_index(costs_m.argmin(), costs_m.shape)
        return float(_DIRECTIONS_RAD[pan]), float(tilts_rad[tilt])

    def _stare_m(self, view: GazeView, tilts_rad: Array, now: Cell, travel_m: float) -> Array:
        """The cost of each tilt that shows only floor. It grows with recent use, so they stay glances."""
        camera = view.camera
        half_height_rad = math.atan(camera.height / 2 / camera.intrinsics[1])
        is_floor_only = camera.mount_rpy_rad[1] - tilts_rad > _FLOOR_ONLY_SHARE * half_height_rad
        rate = min(travel_m / _STARE_MEMORY_M, 1)
        self._floor_only_share += rate * (is_floor_only[now[1]] - self._floor_only_share)
        return _STARE_M * self._floor_only_share * is_floor_only


def _uncertainty_m(view: GazeView, pans_rad: Array, tilts_rad: Array, mended: Array, now: Cell) -> Array:
    """The position's variance to come, in units of what a metre driven blind adds by its heading.

    `mended` has the shares of the drift, in distance and in heading, that each view is expected to remove.
    """
    odometry, route_m = view.odometry, view.route_ahead_body_m
    blind_m2 = (_LEVER_M * odometry.heading_noise_rad_per_sqrt_m) ** 2 + 1e-6
    wheels_m2 = odometry.distance_noise_m_per_sqrt_m**2
    if view.find_covariance is None:  # without it, nobody knows what the landmarks would tell
        view = replace(view, find_landmarks=KnownLandmarks)
    sighted = forecast(view, pans_rad[:, None], tilts_rad, _AHEAD_M, mended).sighted
    gains = (sighted[now] - sighted).diagonal(axis1=2, axis2=3) @ (1, 1, _LEVER_M**2) / blind_m2
    gains = np.minimum(gains, _CAP_M * np.log1p(gains.clip(0) / _CAP_M))  # old landmarks may all be hidden
    # In the metre beyond, those in hand will be gone, and the floor also teaches the wheels' scale.
    scale2 = _teachable_scale_variance(view)
    scale_gain = (_LEVER_M * scale2) ** 2 / (scale2 + wheels_m2 + 1e-12) / blind_m2
    turns_m2 = (_LEVER_M * odometry.turn_noise_rad_per_sqrt_rad) ** 2 * way_ahead(route_m, _TURN_M)[1]
    drifts = wheels_m2 / blind_m2 + min(scale_gain, _MOST_SCALE_GAIN_M), 1 + turns_m2 / blind_m2
    return (1 - mended) @ drifts - gains


def _teachable_scale_variance(view: GazeView) -> float:
    """What the floor could still take off, since it gives the scale only as well as the height is known."""
    if view.estimate.calibration is None:
        return 0.0
    exact_floor = HeightPrior(view.camera, view.odometry.scale_sigma).blame(0.0, _EXACT_FLOOR_M2)
    return max(float(view.estimate.calibration.sigmas[_SCALE]) ** 2 - exact_floor.scale_variance, 0.0)


def _effort_m(view: GazeView, pans_rad: Array, tilts_rad: Array, barren: Array) -> Array:
    """Of getting to each view, of looking away from the route, and of nearing the end stop."""
    head, limits, known, route_m = view.head, view.head_limits, view.landmarks, view.route_ahead_body_m
    slowness = max(_TRACKING_RAD_PER_S / limits.max_speed_rad_per_s, 1.0)
    is_passed = (pans_rad - head.pan_rad) * (pans_rad - pans_rad[:, None]) <= 0
    costs_m = slowness * (is_passed @ (_SWING_M + _BARREN_M * barren)) * math.tau / len(pans_rad)
    mapped = in_view(view, pans_rad, known.azimuths_rad) @ (known.chances * (known.age_m > 2 * LOOP_TRAVEL_M))
    lead_m, turns_rad = way_ahead(route_m, _LEAD_M)[0], way_ahead(route_m, _TURN_M)[1]
    costs_m += _ASIDE_M * np.abs(wrap_rad(pans_rad - np.angle(lead_m @ (1, 1j)))) / (1 + mapped**2)
    courses_rad = np.angle(np.diff(route_m[:14] @ (1, 1j), prepend=0))
    costs_m += (np.abs(pans_rad[:, None] - courses_rad).max(axis=1) - limits.pan_limit_rad - 0.3).clip(0, 1)
    costs_m[np.abs(pans_rad) > limits.pan_limit_rad + 0.07] = np.inf
    stoops_rad = (_REST_RAD + view.camera.mount_rpy_rad[1] - tilts_rad).clip(0) * max(1 - turns_rad, 0)
    return costs_m[:, None] + 0.3 * _SWING_M * np.abs(tilts_rad - head.tilt_rad) + _STOOP_M * stoops_rad
