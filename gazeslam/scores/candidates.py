"""What became of each point that attention picked, and whether the truth calls it a fixed point."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from gazeslam.formats.columns import Columns
from gazeslam.results.paths import Paths
from gazeslam.results.sightings import LabelledSightings
from gazeslam.scores.labels import SurfacePoints
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array

_LONGEST_GAP_S = 1.0
_RETURN_RADIUS_M, _TRAIL_STEP_M = 1.0, 0.25
_STEP_PX = 1.5
_WINDOW_UV = _STEP_PX * (np.indices((7, 7)).reshape(2, -1).T - 3)
_CORNERS = [0, 48, 6, 42, 24]  # of the window: two diagonals, and the centre
# Surfaces are apart if they slide this far past each other in the image for each metre of baseline.
_APART_PX_PER_M = 3 * _STEP_PX
_NORMALS = np.array([f(np.linspace(0, 2 * np.pi, 48, endpoint=False)) for f in (np.cos, np.sin)])


def candidate_table(
    attended: Columns, paths: Paths, sightings: LabelledSightings, is_fixed: Array
) -> Columns:
    """`attended` has each candidate's `id`, `frame`, `pixel_uv`, and the `last_frame` of its trial."""
    count, frames = len(attended["id"]), attended["frame"]
    order = np.argsort(attended["id"])
    rows = np.flatnonzero(np.isin(sightings.landmark_ids, attended["id"]))
    rows = rows[np.argsort(sightings.landmark_ids[rows], kind="stable")]
    owners = order[np.searchsorted(attended["id"][order], sightings.landmark_ids[rows])]
    promoted = np.bincount(owners, minlength=count) > 0
    is_right = ~sightings.is_first[rows] & ~sightings.is_wrong[rows]
    owners, seen_at = owners[is_right], sightings.frames[rows[is_right]]

    # A life lasts until the first long gap between its views.
    last_frames = attended["last_frame"].copy()
    before = np.where(np.diff(owners, prepend=-1) == 0, np.roll(seen_at, 1), last_frames[owners])
    longest_gap_s = max(_LONGEST_GAP_S, 2.5 * np.diff(paths.times_s[:2]).sum())
    follows_gap = paths.times_s[seen_at] - paths.times_s[before] > longest_gap_s
    first_return = np.full(count, len(paths))
    np.minimum.at(first_return, owners[follows_gap], seen_at[follows_gap])
    in_first_life = seen_at < first_return[owners]
    np.maximum.at(last_frames, owners[in_first_life], seen_at[in_first_life])
    is_later = ~in_first_life & (paths.travel_m[seen_at] - paths.travel_m[frames[owners]] > LOOP_TRAVEL_M)
    found_again = np.bincount(owners[is_later], minlength=count) > 0
    return {
        "timestamp": paths.times_s[frames],
        "landmark": attended["id"],
        "u_px": attended["pixel_uv"][:, 0],
        "v_px": attended["pixel_uv"][:, 1],
        "promoted": promoted,
        "lifetime_s": paths.times_s[last_frames] - paths.times_s[frames],
        "matches": np.bincount(owners, minlength=count),
        "found_again": np.where(_is_revisited(paths)[frames], found_again, np.nan),
        "is_fixed": is_fixed,
    }


def candidate_metrics(table: Columns) -> dict[str, float | None]:
    def mean(values: Array) -> float | None:
        known = values[np.isfinite(values)]
        return float(known.mean()) if len(known) else None

    return {
        "candidates": len(table["landmark"]),
        "promoted_share": mean(table["promoted"]),
        "candidate_lifetime_s": mean(table["lifetime_s"]),
        "landmark_lifetime_s": mean(table["lifetime_s"][table["promoted"]]),
        "found_again_share": mean(table["found_again"]),
        "fixed_point_share": mean(table["is_fixed"]),
    }


def _is_revisited(paths: Paths) -> Array:
    """For each frame, whether the robot comes by that place again after a loop's travel."""
    places_m = np.where(paths.has_truth[:, None], paths.truth, paths.estimate)[:, :2]
    _, trail, steps = np.unique(paths.travel_m // _TRAIL_STEP_M, return_index=True, return_inverse=True)
    # Of the passes through one small cell only the last matters, which keeps many laps cheap.
    _, lasts = np.unique(places_m[trail[::-1]] // (_TRAIL_STEP_M / 2), axis=0, return_index=True)
    lasts = trail[::-1][lasts]
    near = KDTree(places_m[lasts]).query_ball_point(places_m[trail], _RETURN_RADIUS_M)
    latest_m = np.array([paths.travel_m[lasts[rows]].max() for rows in near])
    return (latest_m - paths.travel_m[trail] > LOOP_TRAVEL_M + _RETURN_RADIUS_M)[steps]


def label_fixed_points(
    frames: Array, pixels_uv: Array, origins_m: Array, focal_px: float, surface_points: SurfacePoints
) -> Array:
    """1 for a point on one still surface, or at a corner of its outline; 0 for any other. `frames` rise.

    What looks like a point on a straight outline is the crossing of two edges at different depths, which
    slides as the camera moves.
    """
    is_fixed = np.full(len(frames), np.nan)

    def look(frame: int, rows: Array, offsets_uv: Array) -> tuple[Array, Array]:
        """Disparities in pixels per metre of baseline, and what moves."""
        points_m, moves = surface_points(frame, (pixels_uv[rows, None] + offsets_uv).reshape(-1, 2))
        ranges_m = np.linalg.norm(points_m.reshape(len(rows), -1, 3) - origins_m[rows, None], axis=2)
        return np.fmax(focal_px / ranges_m, 0), moves.reshape(len(rows), -1)

    for start, end in pairwise(np.flatnonzero(np.diff(frames, prepend=-1, append=-1)).tolist()):
        rows, frame = start + np.flatnonzero(np.isfinite(pixels_uv[start:end, 0])), int(frames[start])
        if not len(rows):
            continue
        few, moves = look(frame, rows, _WINDOW_UV[_CORNERS])
        is_fixed[rows] = ~moves.any(axis=1)
        bends = np.abs(few[:, 0:4:2] + few[:, 1:4:2] - 2 * few[:, 4:]).max(axis=1)
        if len(rows := rows[(bends > _APART_PX_PER_M / 2) & ~moves.any(axis=1)]):
            is_fixed[rows] = ~_is_crossing(look(frame, rows, _WINDOW_UV)[0])
    return is_fixed


def _is_crossing(disparities: Array) -> Array:
    """Whether a straight outline runs near the middle of each window, between surfaces apart."""
    levels = np.sort(disparities, axis=1)
    gaps = np.diff(levels, axis=1)
    is_near = disparities > np.take_along_axis(levels, gaps.argmax(axis=1)[:, None], axis=1)
    across_px = _WINDOW_UV @ _NORMALS
    near_edge_px = np.where(is_near[:, :, None], across_px, np.inf).min(axis=1)
    far_edge_px = np.where(is_near[:, :, None], -np.inf, across_px).max(axis=1)
    is_straight = near_edge_px > far_edge_px - 0.2 * _STEP_PX
    is_by_the_middle = np.abs(near_edge_px + far_edge_px) / 2 < 2 * _STEP_PX
    has_outline = gaps.max(axis=1) > _APART_PX_PER_M
    return has_outline & (is_straight & is_by_the_middle).any(axis=1)
