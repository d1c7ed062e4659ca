"""Draws saved runs: one in full, or several together."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError, suggest
from gazeslam.drawing.run_figure import RunView, save_run_figure, unscored_note
from gazeslam.drawing.shapes import Plan
from gazeslam.drawing.timeline_figure import TimelineFigure
from gazeslam.figures.paths import DrawnPath, PathsFigure
from gazeslam.figures.request import Request
from gazeslam.results.folder import read_closures, read_metrics, read_paths, run_title
from gazeslam.results.maps import read_positions_m
from gazeslam.results.timeline import TEXT_COLUMNS, read_timeline

_log = logging.getLogger(__name__)


def plot_runs(folders: Mapping[str, Path], request: Request) -> None:
    """`folders` are by label. Paths are drawn on the first one's floor plan."""
    metrics = {label: read_metrics(folder) for label, folder in folders.items()}
    if request.wants_scores:
        return request.save_single_scores(metrics)
    if request.kind == "timeline":
        timelines = {label: read_timeline(folder) for label, folder in folders.items()}
        known = {name for timeline in timelines.values() for name in timeline if name not in TEXT_COLUMNS}
        if unknown := [name for name in request.metrics if name not in known]:
            raise InputError(f"the timeline has no column {unknown[0]}; {suggest(unknown[0], known)}")
        titles = dict(label.partition("=")[::2] for label in request.labels if "=" in label)
        return request.save(TimelineFigure(timelines, request.metrics, titles))
    first, folder = next(iter(folders.items()))
    plan = Plan() if "recording" in metrics[first] else _read_plan(folder)
    if len(folders) == 1 and not (request.kind or request.size_in):
        title = run_title(metrics[first]) if metrics[first] else f"{folder} (unfinished)"
        return save_run_figure(request.path, _read_view(folder, first if request.labels else title, plan))
    drawn = [_read_path(folder, label) for label, folder in folders.items()]
    request.save(PathsFigure(drawn, plan, with_errors=request.kind != "paths"), usual_width_in=12)


def _read_view(folder: Path, title: str, plan: Plan) -> RunView:
    metrics, has_map = read_metrics(folder), (folder / "map.npz").exists()
    landmarks_m = read_positions_m(folder / "map.npz")[:, :2] if has_map else np.zeros((0, 2))
    return RunView(title, metrics, read_paths(folder, metrics), landmarks_m, read_closures(folder), plan)


def _read_path(folder: Path, label: str) -> DrawnPath:
    paths = read_paths(folder, metrics := read_metrics(folder))
    truth_m = np.where(paths.carried[:, None], np.nan, paths.truth[:, :2]) if paths.has_truth.any() else None
    elapsed_s, errors_m = paths.times_s - paths.times_s[0], np.hypot(*paths.errors[:, :2].T)
    return DrawnPath(
        label, paths.placed_m, truth_m, elapsed_s, errors_m, metrics.get("ate_rmse_m"), unscored_note(paths)
    )


def _read_plan(folder: Path) -> Plan:
    from gazeslam.scenarios.loader import load_scenario
    from gazeslam.sim.planning.plan import plan_building

    try:
        return Plan.of(plan_building(load_scenario(folder / "scenario.toml")))
    except InputError as error:
        _log.warning("Drawing without a floor plan: %s", error)
        return Plan()
