"""What each direction of gaze is expected to tell the filter."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.gaze.view import GazeView

# Information grows as the logarithm of the number of sightings, so the first few are worth the most.
_SLOT_WEIGHTS = 5.0 / np.arange(11, 1, -1)
_ADVANCE_POINTS = 2  # of the route: where the robot will be when the head has turned
_AGE_WEIGHT, _AGE_M, _OPEN_LOOP_WEIGHT = 0.6, 4.0, 2.5
_TYPICAL_FLOW_RAD_PER_M = 0.3
_NEW_ANYWHERE, _NEW_AHEAD, _NEW_BEHIND, _NEW_SPREAD_RAD = 0.2, 0.65, 0.35, 0.45
USUAL_RICHNESS = 0.85
_CLEAR_HALF_WIDTH_M, OPEN_M = 0.5, 4.0


def worth_of_pans(view: GazeView, pans_rad: Array, richness: Array, trail_body_m: Array) -> Array:
    """The sum over a direction's best landmarks: the known ones, and new ones to fill the rest."""
    route_m = view.route_ahead_body_m
    if not len(route_m):
        route_m = np.array([[0.25, 0.0], [0.5, 0.0], [OPEN_M, 0.0]])
    new = _NEW_ANYWHERE + np.maximum(
        _NEW_AHEAD * _vista(route_m, pans_rad), _NEW_BEHIND * _vista(trail_body_m, pans_rad)
    )
    known = _known(view, pans_rad, route_m[:_ADVANCE_POINTS][-1])
    # Where a direction has proved barren, the landmarks that should lie there are behind a wall.
    known *= np.where(view.landmarks.is_tracked, 1.0, richness[:, None] / USUAL_RICHNESS)
    slots = np.concatenate([known, (new * richness)[:, None].repeat(len(_SLOT_WEIGHTS), axis=1)], axis=1)
    return np.sort(slots, axis=1)[:, -len(_SLOT_WEIGHTS) :] @ _SLOT_WEIGHTS


def _vista(path_m: Array, pans_rad: Array) -> Array:
    """A path is open ground, so the view along it promises far landmarks that stay long in sight."""
    visible_m, direction_rad = _farthest_visible(np.ascontiguousarray(path_m, float))
    off_axis = wrap_rad(pans_rad - direction_rad) / _NEW_SPREAD_RAD
    return min(0.3 + visible_m / OPEN_M, 1.0) * np.exp(-0.5 * off_axis**2)


@compiled
def _farthest_visible(path_m: Array) -> tuple[float, float]:
    """The distance and direction of the farthest point whose line of sight keeps near the earlier ones."""
    visible_m = direction_rad = 0.0
    for point in range(len(path_m)):
        x, y = path_m[point, 0], path_m[point, 1]
        length_m, widest_m2 = math.hypot(x, y) + 1e-6, 0.0
        for earlier in range(point):
            widest_m2 = max(widest_m2, abs(x * path_m[earlier, 1] - y * path_m[earlier, 0]))
        if length_m > visible_m and widest_m2 < _CLEAR_HALF_WIDTH_M * length_m:
            visible_m, direction_rad = length_m, math.atan2(y, x)
    return visible_m, direction_rad


def _known(view: GazeView, pans_rad: Array, advance_m: Array) -> Array:
    """Each known landmark's worth at each pan, (pans, landmarks)."""
    known, half_fov_rad = view.landmarks, view.camera.half_fov_rad
    offsets_m = known.offsets_m[:, :2] - advance_m
    azimuths_rad, distances_m = np.arctan2(offsets_m[:, 1], offsets_m[:, 0]), np.hypot(*offsets_m.T) + 0.1
    # One that sweeps quickly across the view is soon gone, and confuses a turn with a step.
    flows_rad_per_m = np.abs(np.sin(azimuths_rad - math.atan2(advance_m[1], advance_m[0]))) / distances_m
    gains = 0.25 + 0.75 / (1 + (flows_rad_per_m / _TYPICAL_FLOW_RAD_PER_M) ** 2)
    # An old one cancels all the drift since it was mapped.
    gains *= 1 + _AGE_WEIGHT * np.log1p(np.clip(known.age_m / _AGE_M - 1, 0.0, 25.0))
    gains *= known.chances
    if not (known.is_tracked & (known.age_m > 2 * LOOP_TRAVEL_M)).any():
        gains[known.unseen_for_m >= LOOP_TRAVEL_M] *= _OPEN_LOOP_WEIGHT
    gains *= np.abs(known.offsets_m[:, 2]) < 0.8 * half_fov_rad * distances_m
    return _in_view(gains, azimuths_rad, pans_rad, half_fov_rad)


@compiled
def _in_view(gains: Array, azimuths_rad: Array, pans_rad: Array, half_fov_rad: float) -> Array:
    """The gains at each pan, fading toward the edge of the view."""
    out = np.empty((len(pans_rad), len(gains)))
    for i in range(len(pans_rad)):
        for j in range(len(gains)):
            turn_rad = abs(azimuths_rad[j] - pans_rad[i])
            off_axis = min(turn_rad, math.tau - turn_rad) / half_fov_rad
            out[i, j] = gains[j] * min(max(3 * (1 - off_axis), 0.0), 1.0)
    return out
