"""What each direction of gaze is expected to tell the filter."""

import math

import numpy as np

from slam.base.estimates import LOOP_TRAVEL_M
from slam.base.geometry import Array, wrap_rad
from slam.gaze.view import GazeView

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
    lengths_m = np.hypot(*path_m.T) + 1e-6
    # Row i: how far each earlier point lies from the line of sight to point i.
    off_line_m = (
        np.tril(np.abs(path_m[:, :1] * path_m[:, 1] - path_m[:, 1:] * path_m[:, 0])) / lengths_m[:, None]
    )
    visible_m = lengths_m * (off_line_m.max(axis=1) < _CLEAR_HALF_WIDTH_M)
    x, y = path_m[visible_m.argmax()]
    off_axis = wrap_rad(pans_rad - math.atan2(y, x)) / _NEW_SPREAD_RAD
    return min(0.3 + visible_m.max() / OPEN_M, 1.0) * np.exp(-0.5 * off_axis**2)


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
    gains *= np.where(known.is_tracked, 1.0, 0.8 * 0.6**known.misses * (1 - known.novelty))
    if not (known.is_tracked & (known.age_m > 2 * LOOP_TRAVEL_M)).any():
        gains[known.unseen_for_m >= LOOP_TRAVEL_M] *= _OPEN_LOOP_WEIGHT
    gains *= np.abs(known.offsets_m[:, 2]) < 0.8 * half_fov_rad * distances_m
    off_axis = np.abs(wrap_rad(azimuths_rad - pans_rad[:, None])) / half_fov_rad
    return gains * np.clip(3 * (1 - off_axis), 0.0, 1.0)
