"""Bare trajectory files, whoever made them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gazeslam.base.errors import InputError
from gazeslam.figures.paths import DrawnPath, PathsFigure
from gazeslam.figures.request import Request
from gazeslam.formats.trajectory_files import read_trajectory
from gazeslam.scores.alignment import vertical_axis
from gazeslam.scores.trajectories import compare_files


def plot_trajectories(
    files: Sequence[Path], truth: Path | str | None, scoring: Mapping[str, Any], request: Request
) -> None:
    """`scoring` holds arguments of `score`. A run folder stands for its estimate."""
    if request.kind == "timeline":
        raise InputError("a trajectory file has no timeline; give a run folder or a sweep")
    names = request.names(files)
    files = [file / "estimate.tum" if file.is_dir() else file for file in files]
    if truth is None:
        if request.wants_scores or scoring:
            raise InputError("trajectory files are scored and aligned against a truth; add --truth FILE")
        paths = list(map(read_trajectory, files))
        reference = paths[0]
    else:
        compared = [compare_files(truth, file, **scoring) for file in files]
        if request.wants_scores:
            return request.save_single_scores({n: c.scores for n, c in zip(names, compared, strict=True)})
        reference = compared[0].truth
    level = [axis for axis in range(3) if axis != vertical_axis(reference)]
    if truth is None:
        drawn = [DrawnPath(name, path.positions_m[:, level]) for name, path in zip(names, paths, strict=True)]
    else:
        drawn = [
            DrawnPath(
                name,
                each.aligned_m[:, level],
                reference.positions_m[:, level],
                each.matched_s - reference.times_s[0],
                each.errors_m,
                each.scores["ate_rmse_m"],
            )
            for name, each in zip(names, compared, strict=True)
        ]
    axis_names = ("x (m)", f"{'xyz'[level[1]]} (m)", "time (s)" if reference.timed else "frame")
    request.save(PathsFigure(drawn, with_errors=request.kind != "paths", axis_names=axis_names))
