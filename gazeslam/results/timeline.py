"""A run as a table with a row per frame."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.columns import Columns, read_columns, write_columns
from gazeslam.results.paths import Paths
from gazeslam.results.sightings import LabelledSightings
from gazeslam.slam.base.geometry import Array

TABLE_FILES = ("timeline.csv", "candidates.csv")
TEXT_COLUMNS = ("event", "finding")
BUILT_IN_COLUMNS = (
    *("timestamp", "error_m", "sigma_m", "heading_error_rad", "nees_per_dof", "lost", "pan_rad", "tilt_rad"),
    *("matches", "wrong_matches", "loop_closures", "false_loop_closures", "new_landmarks", *TEXT_COLUMNS),
)


def timeline_of(
    paths: Paths,
    head_angles_rad: Array,
    sightings: LabelledSightings,
    events: Iterable[tuple[float, str]],
    metrics: Mapping[str, Any],
) -> Columns:
    def count(rows: Array) -> Array:
        return np.bincount(sightings.frames[rows], minlength=len(paths))

    sigmas_m = np.sqrt((paths.covariance[:, 0, 0] + paths.covariance[:, 1, 1]).clip(0))
    findings = zip(metrics.get("finding_times_s", ()), metrics.get("findings", ()), strict=False)
    columns = (
        paths.times_s,
        np.hypot(*paths.errors[:, :2].T),
        np.where(paths.lost, np.nan, sigmas_m),
        paths.errors[:, 2],
        paths.nees_per_dof,
        paths.lost.astype(int),
        *head_angles_rad.T,
        count(~sightings.is_first),
        count(~sightings.is_first & sightings.is_wrong),
        count(sightings.closes_loop),
        count(sightings.closes_loop & sightings.is_wrong),
        count(sightings.is_first),
        _by_frame(paths.times_s, events),
        _by_frame(paths.times_s, findings),
    )
    return dict(zip(BUILT_IN_COLUMNS, columns, strict=True))


def _by_frame(times_s: Array, notes: Iterable[tuple[float | None, str]]) -> Array:
    """A note with no time is of the whole run, and has no frame."""
    texts = np.full(len(times_s), "", object)
    for time_s, text in notes:
        if time_s is not None:
            frame = np.abs(times_s - time_s).argmin()
            texts[frame] = f"{texts[frame]} | {text}" if texts[frame] else text
    return texts


def logged_names(timeline: Columns) -> list[str]:
    return [name for name in timeline if name not in BUILT_IN_COLUMNS]


def write_tables(folder: Path, timeline: Columns, candidates: Columns) -> None:
    for name, columns in zip(TABLE_FILES, (timeline, candidates), strict=True):
        write_columns(folder / name, columns)


def read_timeline(folder: Path) -> Columns:
    if not (path := folder / TABLE_FILES[0]).exists():
        raise InputError(f"{folder} has no {path.name}: the run is unfinished, or older than release 0.3.0")
    return read_columns(path, BUILT_IN_COLUMNS, TEXT_COLUMNS)
