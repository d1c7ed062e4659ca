"""The score of one trajectory file against another."""

import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from gazeslam.base.errors import InputError, suggest
from gazeslam.formats.tables import TIME, read_table
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import read_trajectory
from gazeslam.scores.alignment import (
    Alignment,
    AlignmentKind,
    absolute_errors,
    match_times,
    relative_errors,
    rmse,
    vertical_axis,
)
from gazeslam.scores.alignment import align as fit_alignment
from gazeslam.slam.base.geometry import Array

LOST_AFTER_S = 1.0
_LOW_COVERAGE = 0.8
_log = logging.getLogger(__name__)


def score(
    truth: Path | str,
    estimate: Path | str,
    align: str = "none",
    *,
    max_time_difference_s: float = 0.01,
    time_offset_s: float = 0.0,
    times: Path | str | None = None,
) -> dict[str, Any]:
    """APE, RPE and coverage of an estimate. Either file may be TUM, KITTI or EuRoC.

    `align` is `none`, `se2`, `se3` or `sim3`. `time_offset_s` is added to the estimate's times.
    `times` is a file with a time for each row of a KITTI file.
    """
    return compare_files(truth, estimate, align, max_time_difference_s, time_offset_s, times).scores


class ComparedFiles(NamedTuple):
    scores: dict[str, Any]
    truth: Trajectory
    aligned_m: Array  # every position of the estimate
    matched_s: Array
    errors_m: Array  # at those times


def compare_files(
    truth: Path | str,
    estimate: Path | str,
    align: str = "none",
    max_time_difference_s: float = 0.01,
    time_offset_s: float = 0.0,
    times: Path | str | None = None,
) -> ComparedFiles:
    kinds: dict[str, AlignmentKind] = {kind: kind for kind in get_args(AlignmentKind)}
    if align.lower() not in kinds:
        raise InputError(f"the alignment is {align!r}; {suggest(align, kinds)}")
    if not (max_time_difference_s >= 0 and math.isfinite(time_offset_s)):
        raise InputError("the largest time difference must be 0 or more, and the time offset a finite number")
    true_path, estimated_path = _read_pair(Path(truth), Path(estimate), times)
    try:
        true_rows, rows = match_times(
            true_path.times_s, estimated_path.times_s + time_offset_s, max_time_difference_s
        )
    except InputError as error:
        fix = "see --time-offset and --max-time-difference"
        raise InputError(f"{truth} and {estimate}: {error}; {fix}") from None
    coverage = _coverage(true_path.times_s, true_rows)
    if coverage < _LOW_COVERAGE:
        _log.warning(
            "the estimate covers %.0f%% of the truth; the errors are of that part only", 100 * coverage
        )
    alignment, errors_m, figures = _errors(true_path[true_rows], estimated_path[rows], kinds[align.lower()])
    scores = {
        "matched": len(rows),
        "estimate_poses": len(estimated_path),
        "truth_poses": len(true_path),
        "coverage": coverage,
        **figures,
    }
    aligned_m = alignment.scale * estimated_path.positions_m @ alignment.rotation.T + alignment.translation_m
    return ComparedFiles(scores, true_path, aligned_m, true_path.times_s[true_rows], errors_m)


def _read_pair(truth: Path, estimate: Path, times: Path | str | None) -> tuple[Trajectory, Trajectory]:
    first, second = _read_timed(truth, times), _read_timed(estimate, times)
    if first.timed != second.timed:
        raise InputError(
            f"{estimate if first.timed else truth}: a KITTI file has no times; give them with --times"
        )
    if not first.timed and len(first) != len(second):
        raise InputError(
            f"KITTI files are matched row by row, but {truth} has {len(first)} poses and {estimate} has "
            f"{len(second)}; if frames are lost, save the estimate as TUM and give the truth's --times"
        )
    return first, second


def _read_timed(path: Path, times: Path | str | None) -> Trajectory:
    trajectory = read_trajectory(path)
    if trajectory.timed or times is None:
        return trajectory
    times_s = read_table(Path(times), [TIME]).times_s()
    if len(times_s) != len(trajectory):
        raise InputError(f"{times} has {len(times_s)} times, but {path} has {len(trajectory)} poses")
    return replace(trajectory, times_s=times_s, timed=True)


def _coverage(truth_s: Array, matched_rows: Array) -> float:
    """The share of the truth's duration, less its own gaps, that lies between matches close in time."""
    intervals_s = np.diff(truth_s)
    if not intervals_s.any():
        return 1.0
    longest_s = max(LOST_AFTER_S, 1.5 * float(np.median(intervals_s)))
    elapsed_s = np.concatenate([[0.0], np.cumsum(np.where(intervals_s <= longest_s, intervals_s, 0))])
    spans_s = np.diff(elapsed_s[matched_rows])
    return round(float(spans_s[spans_s <= longest_s + 1e-6].sum() / elapsed_s[-1]), 12)


def _errors(
    truth: Trajectory, estimate: Trajectory, kind: AlignmentKind
) -> tuple[Alignment, Array, dict[str, Any]]:
    vertical = vertical_axis(truth)
    if kind == "se2" and vertical_axis(estimate) != vertical:
        _log.warning("one path has z as its vertical and the other y, which se2 cannot join; use --align se3")
    alignment = fit_alignment(truth.positions_m, estimate.positions_m, kind, vertical)
    if alignment.degenerate:
        _log.warning(
            "a path is straight or motionless, so the %s alignment's rotation is not determined", kind
        )
    absolute = absolute_errors(truth, estimate, alignment)
    relative = relative_errors(truth, estimate, alignment.scale) if len(truth) > 1 else None
    figures = {
        "align": kind,
        "alignment_degenerate": alignment.degenerate,
        "scale": alignment.scale,
        "ate_rmse_m": rmse(absolute.translation_m),
        "ate_mean_m": float(absolute.translation_m.mean()),
        "ate_median_m": float(np.median(absolute.translation_m)),
        "ate_max_m": float(absolute.translation_m.max()),
        "rotation_rmse_rad": None if alignment.degenerate else rmse(absolute.rotation_rad),
        "rpe_rmse_m": rmse(relative.translation_m) if relative else None,
        "rpe_rotation_rmse_rad": rmse(relative.rotation_rad) if relative else None,
    }
    return alignment, absolute.translation_m, figures
