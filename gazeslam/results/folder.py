"""The run folder. Paths are streamed into it as the run goes, and `metrics.json` marks them whole."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.base.files import append_rows, read_text, write_text
from gazeslam.base.text import to_csv
from gazeslam.formats.tables import TIME, Column, read_table
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import TUM_HEADER, format_rows, format_tum, read_trajectory, write_tum
from gazeslam.results.paths import Paths
from gazeslam.results.result import Closures, RunResult
from gazeslam.slam.base.geometry import Array

FORMAT_VERSION = 1
_COVARIANCE_COLUMNS = ("xx", "xy", "xt", "yy", "yt", "tt")
_UPPER = np.triu_indices(3)
_CLOSURE_COLUMNS = ("timestamp", "landmark", "x_m", "y_m", "error_px", "is_false")
PATH_FILES = ("groundtruth.tum", "odometry.tum", "estimate.tum", "covariance.csv")


def slug(name: str) -> str:
    """Users' text as a file name that every system accepts."""
    return re.sub(r"[^\w.]+", "-", name).strip("-.")[:60] or "run"


def append_paths(folder: Path, paths: Paths) -> None:
    """Add frames to the three TUM files and `covariance.csv`."""
    known = paths.has_truth
    poses = (
        (paths.times_s[known], paths.truth[known]),
        (paths.times_s, paths.odometry),
        (paths.times_s, paths.estimate),
    )
    tables = [(TUM_HEADER, format_tum(Trajectory.from_planar(*timed))) for timed in poses]
    rows = np.column_stack([paths.times_s, paths.covariance[:, *_UPPER]]).tolist()
    tables.append((f"timestamp,{','.join(_COVARIANCE_COLUMNS)}\n", format_rows(rows, ",")))
    append_rows((folder / name, *table) for name, table in zip(PATH_FILES, tables, strict=True))


def write_smoothed(folder: Path, paths: Paths) -> None:
    if paths.smoothed is not None:
        write_tum(folder / "smoothed.tum", Trajectory.from_planar(paths.times_s, paths.smoothed))


def read_metrics(folder: Path) -> dict[str, Any]:
    path = folder / "metrics.json"
    if not (folder / "estimate.tum").exists():
        raise InputError(f"{folder} is not a run folder: it holds no estimate.tum")
    if not path.exists():
        return {}  # the run was killed, or is still going
    try:
        metrics = json.loads(read_text(path))
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(metrics, dict) or metrics.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path}: not a run's metrics of format version {FORMAT_VERSION}")
    return metrics


def read_paths(folder: Path, metrics: dict[str, Any]) -> Paths:
    estimate, odometry = read_trajectory(folder / "estimate.tum"), read_trajectory(folder / "odometry.tum")
    table = read_table(folder / "covariance.csv", [TIME, *map(Column, _COVARIANCE_COLUMNS)])
    count = min(len(estimate), len(odometry), len(table))  # they differ if the run was killed as it wrote
    times_s = estimate.times_s[:count]
    covariance = np.empty((count, 3, 3))
    covariance[:, *_UPPER] = covariance[:, *_UPPER[::-1]] = table.stack(*_COVARIANCE_COLUMNS)[:count]
    truth = np.full((count, 3), np.nan)
    if (folder / "groundtruth.tum").exists():
        known = read_trajectory(folder / "groundtruth.tum")
        is_known = np.isin(times_s, known.times_s)
        truth[is_known] = known.planar[np.searchsorted(known.times_s, times_s[is_known])]
    lost = np.zeros(count, bool)
    for first, end in metrics.get("lost_spans", ()):
        lost[first:end] = True
    smoothed = read_trajectory(folder / "smoothed.tum").planar if "smoothed_ate_rmse_m" in metrics else None
    return Paths(times_s, truth, odometry.planar[:count], estimate.planar[:count], covariance, lost, smoothed)


def write_closures(folder: Path, closures: Closures) -> None:
    is_false = np.where(np.isfinite(closures.errors_px), closures.is_false, np.nan)
    columns = (closures.times_s, closures.landmark_ids, closures.landmarks_m, closures.errors_px, is_false)
    _write_numbers(folder / "loops.csv", _CLOSURE_COLUMNS, np.column_stack(columns))


def read_closures(folder: Path) -> Closures:
    path, rows = folder / "loops.csv", np.zeros((0, len(_CLOSURE_COLUMNS)))
    if path.exists() and len(read_text(path).split()) > 1:
        table = read_table(path, [TIME, *(Column(name, optional=True) for name in _CLOSURE_COLUMNS[1:])])
        rows = table.stack(TIME.name, *_CLOSURE_COLUMNS[1:])
    return Closures(rows[:, 0], rows[:, 1].astype(int), rows[:, 2:4], rows[:, 4], rows[:, 5] == 1)


def write_sightings(folder: Path, result: RunResult, head_angles_rad: Array) -> None:
    """The first four columns are those of a bearing log. Angles are from the camera's axis."""
    sightings, camera = result.sightings, result.settings.camera.pinhole
    right, down, _ = camera.rays(sightings.pixels_uv).T
    has_label = np.isfinite(sightings.errors_px)
    columns = {
        "timestamp": result.paths.times_s[sightings.frames],
        "landmark": sightings.landmark_ids,
        "azimuth_rad": -np.arctan(right),
        "elevation_rad": -np.arctan2(down, np.hypot(right, 1)),
        **dict(zip(("u_px", "v_px"), sightings.pixels_uv.T, strict=True)),
        **dict(zip(("pan_rad", "tilt_rad"), head_angles_rad[sightings.frames].T, strict=True)),
        "is_first": sightings.is_first,
        "closes_loop": sightings.closes_loop,
        **dict(zip(("true_x_m", "true_y_m", "true_z_m"), sightings.true_points_m.T, strict=True)),
        "on_mover": np.where(has_label, sightings.on_mover, np.nan),
        "error_px": sightings.errors_px,
        "is_wrong": np.where(has_label, sightings.is_wrong, np.nan),
    }
    _write_numbers(folder / "sightings.csv", tuple(columns), np.column_stack(list(columns.values())))


def _write_numbers(path: Path, header: tuple[str, ...], rows: Array) -> None:
    """A CSV in which whole numbers have no decimal point and what is unknown is an empty cell."""
    cells = ([None if x != x else int(x) if x.is_integer() else x for x in row] for row in rows.tolist())
    write_text(path, to_csv(header, cells))


def run_title(metrics: Mapping[str, Any]) -> str:
    return f"{metrics['scenario']}, seed {metrics['seed']}" if "seed" in metrics else str(metrics["scenario"])
