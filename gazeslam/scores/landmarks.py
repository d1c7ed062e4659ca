"""Scores of the map, the matches and the loop closures."""

from collections.abc import Mapping

import numpy as np

from gazeslam.results.paths import Paths
from gazeslam.results.sightings import LabelledSightings
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Landmarks
from gazeslam.slam.base.geometry import Array

REVISIT_RADIUS_M = 1.0
STRETCH_M = 2.0


def landmark_metrics(
    paths: Paths, sightings: LabelledSightings, landmarks: Landmarks, true_landmarks_m: Mapping[int, Array]
) -> dict[str, float | None]:
    """`true_landmarks_m` holds surveyed positions, planar or not; labelled sightings add their own."""
    labelled, closures = sightings.is_labelled_match, sightings.closes_loop
    defined = sightings.is_first & np.isfinite(sightings.true_points_m[:, 0])
    labels = zip(sightings.landmark_ids[defined].tolist(), sightings.true_points_m[defined], strict=True)
    has_labels = bool(defined.any())
    return {
        "landmarks": len(landmarks.ids),
        "landmarks_created": int(sightings.is_first.sum()),
        "landmarks_on_movers": int((sightings.is_first & sightings.on_mover).sum()) if has_labels else None,
        "map_error_m": _median_map_error_m(landmarks, {**dict(labels), **true_landmarks_m}),
        "matches": int((~sightings.is_first).sum()),
        "wrong_matches": _count_wrong(sightings, ~sightings.is_first),
        "unjudged_matches": int((~sightings.is_first & ~labelled).sum()),
        "match_error_px": float(np.median(sightings.errors_px[labelled])) if labelled.any() else None,
        "loop_closures": int(closures.sum()),
        "false_loop_closures": _count_wrong(sightings, closures),
        "unjudged_loop_closures": int((closures & ~labelled).sum()),
        "loop_recall": loop_recall(paths, sightings),
    }


def _count_wrong(sightings: LabelledSightings, among: Array) -> int | None:
    """None if there are matches to judge and none of them has a label."""
    if among.any() and not sightings.is_labelled_match[among].any():
        return None
    return int(sightings.is_wrong[among].sum())


def _median_map_error_m(landmarks: Landmarks, truth_m: Mapping[int, Array]) -> float | None:
    errors_m = [
        np.linalg.norm(position_m[: len(truth_m[id_])] - truth_m[id_])
        for id_, position_m in zip(landmarks.ids.tolist(), landmarks.positions_world_m, strict=True)
        if id_ in truth_m
    ]
    return float(np.median(errors_m)) if errors_m else None


def loop_recall(paths: Paths, sightings: LabelledSightings) -> float | None:
    """The share of revisited stretches in which the robot matched a landmark that had closed a loop.

    Wrong matches do not count. None if the true path revisits nothing.
    """
    stretch_of_frame = (paths.travel_m // STRETCH_M).astype(int)
    revisited = np.unique(stretch_of_frame[_revisiting_frames(paths)])
    if not len(revisited):
        return None
    ids, owners = np.unique(sightings.landmark_ids, return_inverse=True)
    closing = sightings.closes_loop & ~sightings.is_wrong
    closed_at = np.full(len(ids), len(paths))
    np.minimum.at(closed_at, owners[closing], sightings.frames[closing])
    recalling = (sightings.frames >= closed_at[owners]) & ~sightings.is_wrong
    return float(np.isin(revisited, stretch_of_frame[sightings.frames[recalling]]).mean())


def _revisiting_frames(paths: Paths) -> Array:
    """The middle frame of each stretch, where it lies near a place passed `LOOP_TRAVEL_M` or more before."""
    known = np.flatnonzero(paths.has_truth)
    if not len(known):
        return known
    travel_m = paths.travel_m[known]
    middles = known[np.searchsorted(travel_m, np.arange(STRETCH_M / 2, travel_m[-1], STRETCH_M))]
    trail = known[np.searchsorted(travel_m, np.arange(0, travel_m[-1], REVISIT_RADIUS_M / 4))]
    trail_m = paths.truth[trail, 0] + 1j * paths.truth[trail, 1]
    long_ago = np.searchsorted(paths.travel_m[trail], paths.travel_m[middles] - LOOP_TRAVEL_M)
    is_near = [
        (np.abs(trail_m[:count] - complex(*paths.truth[frame, :2])) < REVISIT_RADIUS_M).any()
        for frame, count in zip(middles, long_ago, strict=True)
    ]
    return middles[np.array(is_near, bool)]
