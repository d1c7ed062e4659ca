"""Labels every match right or wrong by the truth.

A landmark is the surface point on the ray through its first pixel. A match is wrong if its own ray misses
that point by more than `WRONG_RAD`, as seen from the farther of the two views: the coarser view limits how
well anybody could tell two points apart. A loop closure is wrong too if something hides that point,
however well the ray is aimed.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gazeslam.results.paths import step_lengths_m
from gazeslam.results.sightings import LabelledSightings
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array

WRONG_RAD = 0.013  # 3 px in the default camera
# A corner often lies on an outline, where half a pixel decides which surface its ray meets. So the rays
# around it offer their depths too. The point stays on the central ray, so they never widen the tolerance.
_AROUND_RAD = np.arange(8) * np.pi / 4
_OFFSETS_UV = np.vstack([(0, 0), 1.5 * np.column_stack([np.cos(_AROUND_RAD), np.sin(_AROUND_RAD)])])
_HIDDEN_WITHIN = 0.8  # of the way to the point
_CHUNK_ROWS = 50_000

# From a frame's number and pixels (n, 2) to the world points (n, 3) that they show, and whether each moves.
SurfacePoints = Callable[[int, Array], tuple[Array, Array]]
# From frames' numbers (n,) and pixels (n, 2) to the origins and unit directions (n, 3) of their true rays.
TrueRays = Callable[[Array, Array], tuple[Array, Array]]


def mark_closures(sightings: LabelledSightings, odometry: Array) -> LabelledSightings:
    """A match after a long gap closes a loop whether or not the estimator said so."""
    travel_m = np.cumsum(step_lengths_m(odometry))[sightings.frames]
    order = np.argsort(sightings.landmark_ids, kind="stable")
    follows = (np.diff(sightings.landmark_ids[order]) == 0) & ~sightings.is_first[order[1:]]
    closes_loop = sightings.closes_loop.copy()
    closes_loop[order[1:]] |= follows & (np.diff(travel_m[order]) > LOOP_TRAVEL_M + 1e-6)
    return replace(sightings, closes_loop=closes_loop)


def label_sightings(
    sightings: LabelledSightings, focal_px: float, true_rays: TrueRays, surface_points: SurfacePoints
) -> LabelledSightings:
    """Landmarks of a loaded map stay unlabelled."""
    firsts = np.flatnonzero(sightings.is_first & np.isfinite(sightings.pixels_uv[:, 0]))
    if not len(firsts):
        return sightings
    firsts = firsts[np.argsort(sightings.landmark_ids[firsts])]
    rows = np.flatnonzero(np.isin(sightings.landmark_ids, sightings.landmark_ids[firsts]))
    owners = np.searchsorted(sightings.landmark_ids[firsts], sightings.landmark_ids[rows])

    origins_m, directions = true_rays(sightings.frames, sightings.pixels_uv)
    ranges_m, moves = _candidate_ranges_m(sightings, firsts, origins_m, surface_points)
    candidates_m = origins_m[firsts, None] + ranges_m[:, :, None] * directions[firsts, None]

    costs = np.zeros(ranges_m.shape)
    costs[:, 0] = -1e-6  # the central ray wins a tie
    for start in range(0, len(rows), _CHUNK_ROWS):
        some, their = rows[start : start + _CHUNK_ROWS], owners[start : start + _CHUNK_ROWS]
        misses_rad = _misses_rad(
            candidates_m[their] - origins_m[some, None], directions[some], ranges_m[their]
        )
        np.add.at(costs, their, np.fmin(misses_rad, 2 * WRONG_RAD))
    best = owners, costs.argmin(axis=1)[owners]

    points_m, on_mover = sightings.true_points_m.copy(), sightings.on_mover.copy()
    points_m[rows], on_mover[rows] = candidates_m[best], moves[best]
    errors_rad = np.full(len(points_m), np.nan)
    offsets_m = points_m[rows] - origins_m[rows]
    errors_rad[rows] = _misses_rad(offsets_m[:, None], directions[rows], ranges_m[best][:, None])[:, 0]
    is_wrong = errors_rad > WRONG_RAD
    closing = rows[sightings.closes_loop[rows]]
    seen_m, _ = _candidate_ranges_m(sightings, closing, origins_m, surface_points)
    point_ranges_m = np.linalg.norm(points_m[closing] - origins_m[closing], axis=1)
    is_wrong[closing] |= seen_m.max(axis=1) < _HIDDEN_WITHIN * point_ranges_m
    return replace(
        sightings,
        true_points_m=points_m,
        on_mover=on_mover,
        errors_px=errors_rad * focal_px,
        is_wrong=is_wrong,
    )


def _candidate_ranges_m(
    sightings: LabelledSightings, rows: Array, origins_m: Array, surface_points: SurfacePoints
) -> tuple[Array, Array]:
    """For each of the views `rows` and offset, the distance to the surface and whether that surface moves."""
    shape = (len(rows), len(_OFFSETS_UV))
    points_m, moves = np.empty((*shape, 3)), np.empty(shape, bool)
    frames = sightings.frames[rows]
    for frame in np.unique(frames):
        group = np.flatnonzero(frames == frame)
        pixels_uv = sightings.pixels_uv[rows[group], None] + _OFFSETS_UV
        found_m, found_moves = surface_points(int(frame), pixels_uv.reshape(-1, 2))
        points_m[group] = found_m.reshape(len(group), -1, 3)
        moves[group] = found_moves.reshape(len(group), -1)
    return np.linalg.norm(points_m - origins_m[rows, None], axis=2), moves


def _misses_rad(offsets_m: Array, directions: Array, first_ranges_m: Array) -> Array:
    """The angle between each ray and its candidates (n, k, 3), shrunk if the first view was farther."""
    ranges_m = np.linalg.norm(offsets_m, axis=2)
    cosines = np.einsum("nkj,nj->nk", offsets_m, directions) / ranges_m
    return np.arccos(np.clip(cosines, -1, 1)) * np.minimum(ranges_m / first_ranges_m, 1)
