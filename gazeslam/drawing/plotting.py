"""Draws saved runs: one in full, or several together."""

import logging
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np

from gazeslam.base.destinations import choose_file, guarded
from gazeslam.base.errors import InputError
from gazeslam.drawing import colours
from gazeslam.drawing.run_figure import (
    RunView,
    draw_plan,
    draw_truth,
    frame_view,
    save_run_figure,
    unscored_note,
)
from gazeslam.drawing.shapes import Plan
from gazeslam.drawing.style import figure_format, new_figure, save_figure
from gazeslam.results.folder import read_closures, read_metrics, read_paths, run_title
from gazeslam.results.maps import read_positions_m

MAX_RUNS = 40
_log = logging.getLogger(__name__)


@guarded()
def plot(
    runs: Path | str | Sequence[Path | str], out: Path | str | None = None, overwrite: bool = False
) -> Path:
    """Draw run folders into a PNG, PDF or SVG file, by default `plot.png`, and return its path."""
    folders = [Path(run) for run in ([runs] if isinstance(runs, str | Path) else runs)]
    if not 1 <= len(folders) <= MAX_RUNS:
        raise InputError(f"a plot takes 1 to {MAX_RUNS} run folders, not {len(folders)}")
    path = choose_file(out or None, Path("plot.png"), overwrite)
    figure_format(path)
    views = [_read_view(folder, with_plan=folder is folders[0]) for folder in folders]
    if len(views) == 1:
        save_run_figure(path, views[0])
    else:
        names = [folder.resolve().name for folder in folders]
        labels = names if len(set(names)) == len(names) else [str(folder) for folder in folders]
        _save_together(path, views, labels)
    return path


def _read_view(folder: Path, with_plan: bool) -> RunView:
    if (folder / "sweep.json").exists():
        raise InputError(f"{folder} is a sweep; open its report.html, or plot folders from {folder / 'runs'}")
    metrics = read_metrics(folder)
    has_map = (folder / "map.npz").exists()
    return RunView(
        run_title(metrics) if metrics else f"{folder} (unfinished)",
        metrics,
        read_paths(folder, metrics),
        read_positions_m(folder / "map.npz")[:, :2] if has_map else np.zeros((0, 2)),
        read_closures(folder),
        _read_plan(folder) if with_plan and "recording" not in metrics else Plan(),
    )


def _read_plan(folder: Path) -> Plan:
    from gazeslam.scenarios.loader import load_scenario
    from gazeslam.sim.planning.plan import plan_building

    try:
        return Plan.of(plan_building(load_scenario(folder / "scenario.toml")))
    except InputError as error:
        _log.warning("Drawing without a floor plan: %s", error)
        return Plan()


def _save_together(path: Path, views: list[RunView], labels: list[str]) -> None:
    """On the first run's floor plan."""
    legend_in = 0.2 * (len(views) // 2 + 1)
    with new_figure(12, 5.8 + legend_in) as figure:
        bottom = (0.6 + legend_in) / figure.get_figheight()
        plan_axes = figure.add_axes((0.055, bottom, 0.53, 0.97 - bottom))
        error_axes = figure.add_axes((0.66, bottom, 0.325, 0.97 - bottom))
        draw_plan(plan_axes, views[0].plan)
        for view, label, colour in zip(views, labels, cycle(colours.SERIES)):
            paths, ate_m = view.paths, view.metrics.get("ate_rmse_m")
            if view is views[0] or not np.array_equal(paths.truth, views[0].paths.truth, equal_nan=True):
                draw_truth(plan_axes, paths, "truth" if view is views[0] else "")
            label = f" {label}" + ("" if ate_m is None else f": ATE {ate_m:.3f} m{unscored_note(paths)}")
            plan_axes.plot(*paths.placed_m.T, color=colour, label=label, zorder=4)
            error_axes.plot(paths.times_s - paths.times_s[0], np.hypot(*paths.errors[:, :2].T), color=colour)
        shown = [poses for view in views for poses in (view.paths.truth, view.paths.estimate)]
        frame_view(plan_axes, views[0].plan, shown, [])
        error_axes.set(xlabel="time (s)", ylabel="position error (m)", ylim=(0, None))
        figure.legend(
            *plan_axes.get_legend_handles_labels(), loc="lower left", ncols=2, bbox_to_anchor=(0.04, 0)
        )
        save_figure(figure, path)
