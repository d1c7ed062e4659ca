"""Errors of the estimated poses, unaligned: the estimate starts at the true start pose."""

from dataclasses import replace
from typing import Any

import numpy as np

from gazeslam.results.paths import Paths
from gazeslam.scores.alignment import rmse
from gazeslam.slam.base.geometry import Array, wrap_rad

RPE_TRAVEL_M = 1.0


def pose_metrics(paths: Paths) -> dict[str, Any]:
    """None stands for a figure that this run cannot give."""
    odometry_errors = paths.errors_of(paths.odometry)[paths.has_truth]
    nees = paths.nees_per_dof[np.isfinite(paths.nees_per_dof)]
    from_start_m = paths.truth[paths.has_truth, :2] - paths.odometry[:1, :2]
    has_truth, is_wrong = paths.has_truth.any(), paths.confidently_wrong
    intervals_s = np.diff(paths.times_s, prepend=paths.times_s[:1])
    return {
        **_error_metrics(paths),
        **_smoothed_metrics(paths),
        "unscored_share": float(np.mean(~paths.scored)) if has_truth else None,
        "nees_per_dof": float(nees.mean()) if len(nees) else None,
        "confidently_wrong_frames": int(is_wrong.sum()) if has_truth else None,
        "confidently_wrong_s": round(float(intervals_s[is_wrong].sum()), 6) if has_truth else None,
        "odometry_ate_rmse_m": _rmse(np.hypot(odometry_errors[:, 0], odometry_errors[:, 1])),
        "odometry_heading_rmse_rad": _rmse(odometry_errors[:, 2]),
        "travel_m": float(paths.travel_m[-1]) if len(paths) else 0.0,
        "rms_distance_from_start_m": _rmse(np.hypot(*from_start_m.T)),
        "frames": len(paths),
        "scored_frames": int(paths.scored.sum()),
        "lost_frames": int(paths.lost.sum()),
        "lost_share": float(paths.lost.sum() / max(len(paths), 1)),
        "errors_with_lost_frames": (
            _error_metrics(replace(paths, lost=np.zeros_like(paths.lost))) if paths.lost.any() else {}
        ),
    }


def _error_metrics(paths: Paths) -> dict[str, float | None]:
    errors = paths.errors[paths.scored]
    distances_m = np.hypot(errors[:, 0], errors[:, 1])
    relative_m, relative_rad = _relative_errors(paths)
    return {
        "ate_rmse_m": _rmse(distances_m),
        "rescaled_ate_rmse_m": _rmse(_rescaled_errors_m(paths)),
        "ate_max_m": float(distances_m.max()) if len(errors) else None,
        "final_error_m": float(distances_m[-1]) if len(errors) else None,
        "heading_rmse_rad": _rmse(errors[:, 2]),
        "rpe_rmse_m": _rmse(relative_m),
        "rpe_heading_rmse_rad": _rmse(relative_rad),
    }


def _smoothed_metrics(paths: Paths) -> dict[str, float | None]:
    """Over the same frames as the running estimate's."""
    if paths.smoothed is None:
        return {}
    return {"smoothed_ate_rmse_m": _rmse(np.hypot(*paths.errors_of(paths.smoothed)[paths.scored, :2].T))}


def lost_spans(paths: Paths) -> list[list[int]]:
    """For each time that the robot was lost, the first such frame and the one after the last."""
    return np.flatnonzero(np.diff(paths.lost, prepend=False, append=False)).reshape(-1, 2).tolist()


def _rmse(errors: Array) -> float | None:
    return rmse(errors) if len(errors) else None


def _rescaled_errors_m(paths: Paths) -> Array:
    """After the least-squares scaling of the estimate about the start, which is known."""
    start_m = paths.odometry[:1, :2]
    estimate_m, truth_m = (poses[paths.scored, :2] - start_m for poses in (paths.estimate, paths.truth))
    scale = np.vdot(estimate_m, truth_m) / max(np.vdot(estimate_m, estimate_m), 1e-12)
    return np.hypot(*(scale * estimate_m - truth_m).T)


def _relative_errors(paths: Paths) -> tuple[Array, Array]:
    """Errors of the motion from each frame to the one `RPE_TRAVEL_M` further on, if no carry lies between."""
    ends = np.searchsorted(paths.travel_m, paths.travel_m + RPE_TRAVEL_M)
    starts = np.flatnonzero(ends < len(paths))
    ends = ends[starts]
    carries = np.cumsum(paths.carried)
    usable = paths.scored[starts] & paths.scored[ends] & (carries[starts] == carries[ends])
    starts, ends = starts[usable], ends[usable]

    def motions(poses: Array) -> tuple[Array, Array]:
        x_m, y_m, turns_rad = (poses[ends] - poses[starts]).T
        return (x_m + 1j * y_m) * np.exp(-1j * poses[starts, 2]), turns_rad

    (true_moves_m, true_turns_rad), (moves_m, turns_rad) = motions(paths.truth), motions(paths.estimate)
    return np.abs(moves_m - true_moves_m), wrap_rad(turns_rad - true_turns_rad)
