"""How much of the odometry's drift each view would mend by what is not mapped: floor, and new landmarks.

Arrays are (pans, tilts). What the building offers is learned on the way. docs/gaze.md gives the model.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.gaze.view import GazeView

Cell = tuple[np.intp, np.intp]  # a pan's index and a tilt's
_RANGES_M, _NEAR = np.arange(1, 21) * 0.25, 12  # the first so many are the near floor
_CLEAR_M, _WALL_M = 1.0, 2.8  # the usual room beside a path, and the usual height of a wall
_PAIR_HEIGHTS, _STRIP_HEIGHTS = 0.45, 0.9  # the floor odometer's baseline and the floor that it needs
_FLOOR_PX, _FLOOR_RAD = 0.08, 3e-4  # errors of a pair of views: in the picture, and of the tilt between them
_MATCH_PX, _SLIDE, _LIFE_M, _FEW = 0.5, 0.6, 4.0, 2.0  # of new landmarks; with few, they may all fail
_MEMORY_M, _MARKS = 3.0, 3.0  # the floor has more marks than are tracked, as the walls take their share


class Prospects:
    def __init__(self, pans: int, tilts: int) -> None:
        self._usual_per_m2, self._walls_per_m2 = 0.5, np.full(pans, 0.5)  # in frames' worth of landmarks
        self._marks = np.array([0.02, 0.1])  # frames' worth lately tracked on the floor, and its solid angle
        self._found, self._missed, self._pairs = np.zeros(tilts), np.zeros(tilts), 0  # pairs of floor views

    def mended(
        self, view: GazeView, pans_rad: Array, tilts_rad: Array, free: Array, now: Cell, travel_m: float
    ) -> Array:
        """The shares of the distance's and the heading's drift, on a last axis. `now` is the present view."""
        camera, odometry, known = view.camera, view.odometry, view.landmarks
        (fx, fy, *_), half_rad, height_m = camera.intrinsics, camera.half_fov_rad, camera.mount_xyz_m[2]
        edges_rad = np.add.outer(np.arctan([-camera.height / 2 / fy, camera.height / 2 / fy]), tilts_rad)
        edges_rad = (edges_rad - camera.mount_rpy_rad[1]).clip(-1.5, 1.5)
        nearest_m, farthest_m = height_m / np.tan((-edges_rad).clip(0.01))
        ends = np.searchsorted(_RANGES_M, nearest_m + (_PAIR_HEIGHTS / 2 + _STRIP_HEIGHTS) * height_m)
        pair_chances = free.take(ends, axis=1, mode="clip") * (ends < len(_RANGES_M))
        depths_m = 0.25 + 0.25 * free.sum(axis=1, keepdims=True)
        bottoms_m, tops_m = (height_m + depths_m * np.tan(edges_rad)[:, None]).clip(0, _WALL_M)
        walls_m2 = (tops_m - bottoms_m) * depths_m * 2 * math.tan(half_rad)
        rings_rad = np.diff(np.arctan(-height_m / _RANGES_M[:_NEAR, None]).clip(*edges_rad), axis=0)
        floors_sr = free[:, 1:_NEAR] @ rings_rad * 2 * half_rad
        self._learn_pairs(view, tilts_rad, pair_chances[now] / (_PAIR_HEIGHTS * height_m), travel_m)
        self._learn_landmarks(view, pans_rad, walls_m2[now], floors_sr[now], travel_m)

        pair_chances *= (view.floor_pairs is not None) * (1 - self._missed / (self._found + self._missed + 1))
        lever_m = (nearest_m + height_m / 2) ** 2 / height_m + height_m
        floor_m = lever_m**2 * ((_FLOOR_PX / fy) ** 2 + _FLOOR_RAD**2) / (_PAIR_HEIGHTS * height_m)
        wheels_m = odometry.distance_noise_m_per_sqrt_m**2
        offered = walls_m2 * self._walls_per_m2[:, None] + _MARKS * floors_sr * np.divide(*self._marks)
        chances = in_view(view, pans_rad, known.azimuths_rad) * known.chances
        offered += 0.5 * (chances @ ~known.is_tracked)[:, None] / view.sightings_per_frame
        known_m = chances @ (np.hypot(*known.offsets_m.T[:2]) - 1).clip(0, 5) / (chances.sum(axis=1) + 2)
        depths_m = np.maximum(depths_m, known_m[:, None])
        counts = 1e-6 - view.sightings_per_frame * np.expm1(-offered)
        # Near landmarks and those to the side soon pass, and confuse a turn with a step.
        flows_rad_per_m = np.hypot(np.sin(pans_rad), 0.4)[:, None] / np.minimum(depths_m, 0.7 * farthest_m)
        drifts_rad2_per_m = (_MATCH_PX / fx) ** 2 / counts * (1 / _LIFE_M + flows_rad_per_m / half_rad)
        drifts_rad2_per_m += (_SLIDE * flows_rad_per_m) ** 2 * wheels_m
        blind_rad2_per_m = odometry.heading_noise_rad_per_sqrt_m**2
        heading = blind_rad2_per_m / (blind_rad2_per_m + drifts_rad2_per_m) / (1 + (_FEW / counts) ** 3)
        return np.dstack([pair_chances * wheels_m / (wheels_m + floor_m), heading])

    def _learn_pairs(self, view: GazeView, tilts_rad: Array, per_m: float, travel_m: float) -> None:
        """Faint grain shows only from near: a success speaks for steeper views, a miss against flatter."""
        pairs, self._pairs = (view.floor_pairs or 0) - self._pairs, view.floor_pairs or 0
        kept, above_rad = math.exp(-travel_m / (4 * _MEMORY_M)), tilts_rad - view.head.tilt_rad
        self._found = kept * self._found + (above_rad < 0.05) * pairs
        self._missed = (kept * self._missed + (above_rad > -0.05) * (per_m * travel_m - pairs)).clip(0)

    def _learn_landmarks(
        self, view: GazeView, pans_rad: Array, wall_m2: float, floor_sr: float, travel_m: float
    ) -> None:
        x_m, y_m, z_m = view.landmarks.offsets_m[view.landmarks.is_tracked].T
        is_mark = (z_m < -0.93 * view.camera.mount_xyz_m[2]) & (np.hypot(x_m, y_m) < _RANGES_M[_NEAR])
        others = len(view.estimate.matches) + len(view.estimate.trajectory_pixels_uv) / 3 - is_mark.sum()
        self._marks += 0.1 * ((is_mark.sum() / view.sightings_per_frame, floor_sr + 0.01) - self._marks)
        offered = -math.log(1 - min(max(others / view.sightings_per_frame, 0), 0.95))
        per_m2 = (offered + 0.3 * self._usual_per_m2) / (wall_m2 + 0.3)
        self._usual_per_m2 += 0.05 * (per_m2 - self._usual_per_m2)
        self._walls_per_m2 += min(travel_m / _MEMORY_M, 1) * (self._usual_per_m2 - self._walls_per_m2)
        # A direction beside the present one is the richer, the more of these points it would keep.
        overlaps = (1 - np.abs(wrap_rad(pans_rad - view.head.pan_rad)) / (2 * view.camera.half_fov_rad)).clip(
            0
        )
        leanings = (in_view(view, pans_rad, np.arctan2(y_m, x_m)).sum(axis=1) + 1) / (overlaps * len(x_m) + 1)
        self._walls_per_m2 += 0.4 * (overlaps > 0.6) * (per_m2 * leanings - self._walls_per_m2)


def in_view(view: GazeView, pans_rad: Array, azimuths_rad: Array) -> Array:
    return np.cos(np.subtract.outer(pans_rad, azimuths_rad)) > math.cos(0.8 * view.camera.half_fov_rad)


@compiled
def free_chances(path_m: Array, pans_rad: Array) -> Array:
    """That each direction is free out to each range, (pans, ranges). Only the path is known to be."""
    out = np.empty((len(pans_rad), len(_RANGES_M)))
    for i, pan_rad in enumerate(pans_rad):
        cos, sin, widest_m2 = math.cos(pan_rad), math.sin(pan_rad), 0.0
        for j, range_m in enumerate(_RANGES_M):
            nearest_m2 = range_m**2
            for x_m, y_m in path_m:
                nearest_m2 = min(nearest_m2, (range_m * cos - x_m) ** 2 + (range_m * sin - y_m) ** 2)
            widest_m2 = max(widest_m2, nearest_m2)
            out[i, j] = (1 + widest_m2 / _CLEAR_M**2) ** -1.5
    return out
