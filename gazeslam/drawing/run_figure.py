"""One run: its paths over the floor plan, and its errors against the 3-sigma band."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from gazeslam.base.text import format_value
from gazeslam.drawing import colours
from gazeslam.drawing.shapes import Plan, ellipse_outlines, view_limits_m
from gazeslam.drawing.style import new_figure, save_figure
from gazeslam.results.paths import Paths
from gazeslam.results.result import Closures
from gazeslam.slam.base.geometry import Array

_ELLIPSES = 40
_ERROR_AXES = (("x error (m)", 1.0), ("y error (m)", 1.0), ("heading error (deg)", 180 / np.pi))


class RunView(NamedTuple):
    """What a figure shows of a run, whether it has just ended or was read from its folder."""

    title: str
    metrics: Mapping[str, Any]
    paths: Paths
    landmarks_m: Array  # (n, 2)
    closures: Closures
    plan: Plan


def save_run_figure(path: Path, run: RunView, extras: Iterable[Callable[[Axes], None]] = ()) -> None:
    """`extras` draw on the floor plan."""
    with new_figure(12, 6.4) as figure:
        plan_axes = figure.add_axes((0.055, 0.17, 0.56, 0.75))
        draw_plan(plan_axes, run.plan)
        _draw_paths(plan_axes, run)
        _draw_map(plan_axes, run)
        for draw in extras:
            draw(plan_axes)
        frame_view(plan_axes, run.plan, [run.paths.truth, run.paths.estimate], [run.paths.odometry])
        figure.legend(
            *plan_axes.get_legend_handles_labels(), loc="lower left", ncols=5, bbox_to_anchor=(0.04, 0)
        )
        figure.text(0.055, 0.95, headline(run), fontsize=11)
        grid = figure.add_gridspec(3, 1, left=0.69, right=0.985, bottom=0.17, top=0.92, hspace=0.15)
        _draw_errors(list(np.asarray(grid.subplots(sharex=True))), run.paths)
        save_figure(figure, path)


def headline(run: RunView) -> str:
    if run.metrics.get("ate_rmse_m") is None:
        return run.title
    ate_m, odometry_m = (f"{run.metrics[name]:.3f} m" for name in ("ate_rmse_m", "odometry_ate_rmse_m"))
    nees = format_value(run.metrics["nees_per_dof"] and round(run.metrics["nees_per_dof"], 2))
    ate_m += unscored_note(run.paths)
    if run.metrics.get("smoothed_ate_rmse_m") is not None:
        ate_m += f",  smoothed {run.metrics['smoothed_ate_rmse_m']:.3f} m"
    return f"{run.title}:  ATE {ate_m},  dead reckoning {odometry_m},  NEES per dof {nees}"


def unscored_note(paths: Paths) -> str:
    return "" if paths.scored.all() else f" ({np.mean(~paths.scored):.1%} unscored)"


def draw_plan(axes: Axes, plan: Plan) -> None:
    if plan.blocked:
        rings = (Outline(np.vstack([ring, ring[:1]]), closed=True) for ring in plan.blocked)
        axes.add_patch(
            PathPatch(Outline.make_compound_path(*rings), color=colours.FURNITURE, linewidth=0, zorder=0)
        )
    axes.add_collection(PolyCollection(plan.furniture, facecolors=colours.FURNITURE, zorder=0))
    axes.add_collection(PolyCollection(plan.walls, color=colours.WALL, linewidths=0.5, zorder=1))
    axes.set(xlabel="x (m)", ylabel="y (m)")


def frame_view(axes: Axes, plan: Plan, paths: list[Array], strays: list[Array]) -> None:
    """Equal scales, filling the axes' box."""
    box = axes.get_window_extent()
    low_m, high_m = view_limits_m([*plan.around(paths), *paths], strays, box.width / box.height)
    axes.set(xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]), aspect="equal")


def draw_truth(axes: Axes, paths: Paths, label: str = "truth") -> None:
    if paths.has_truth.any():
        truth_m = np.where(paths.carried[:, None], np.nan, paths.truth[:, :2])
        axes.plot(*truth_m.T, color=colours.TRUTH, linewidth=2.4, alpha=0.55, label=label, zorder=3)


def _draw_paths(axes: Axes, run: RunView) -> None:
    paths = run.paths
    draw_truth(axes, paths)
    axes.plot(*paths.odometry[:, :2].T, "--", color=colours.ODOMETRY, label="dead reckoning", zorder=3)
    axes.plot(*paths.placed_m.T, color=colours.ESTIMATE, label="estimate", zorder=4)
    if paths.smoothed is not None:
        smoothed_m = np.where(paths.carried[:, None], np.nan, paths.smoothed[:, :2])
        axes.plot(*smoothed_m.T, color=colours.SMOOTHED, linewidth=0.9, label="smoothed", zorder=4)
    rows = np.searchsorted(paths.travel_m, np.linspace(0, paths.travel_m[-1], _ELLIPSES)[1:-1])
    rows = rows[~paths.lost[rows]]
    outlines_m = ellipse_outlines(paths.estimate[rows, :2], paths.covariance[rows, :2, :2])
    style: Any = {"facecolors": colours.BAND, "edgecolors": colours.ESTIMATE, "linewidths": 0.4, "alpha": 0.6}
    axes.add_collection(PolyCollection(list(outlines_m), label="3-sigma ellipse", zorder=2, **style))
    axes.plot(*paths.odometry[0, :2], "o", color=colours.TRUTH, markerfacecolor="w", label="start", zorder=6)


def _draw_map(axes: Axes, run: RunView) -> None:
    if len(run.landmarks_m):
        label = f"landmark ({len(run.landmarks_m)})"
        axes.plot(*run.landmarks_m.T, ".", color=colours.LANDMARK, markersize=3, label=label, zorder=5)
    closures = run.closures
    frames = np.searchsorted(run.paths.times_s, closures.times_s).clip(max=len(run.paths) - 1)
    places_m, is_judged = run.paths.placed_m[frames], np.isfinite(closures.errors_px)
    sight_lines_m = np.stack([places_m, closures.landmarks_m], axis=1)
    faint = max(0.12, min(0.8, 25 / (len(frames) + 1)))
    kinds = (
        (is_judged & ~closures.is_false, "loop closure", colours.CLOSURE, faint),
        (~is_judged, "unjudged closure", colours.UNJUDGED, faint),
        (closures.is_false, "false closure", colours.WRONG, 1.0),
    )
    for rows, name, colour, alpha in kinds:
        if rows.any():
            lines = LineCollection(
                list(sight_lines_m[rows]), colors=colour, linewidths=0.6, alpha=alpha, zorder=2
            )
            axes.add_collection(lines)
            axes.plot([], [], color=colour, label=f"{name} ({rows.sum()})")


def _draw_errors(axes_list: list[Axes], paths: Paths) -> None:
    times_s = paths.times_s - paths.times_s[0]
    for index, (axes, (label, scale)) in enumerate(zip(axes_list, _ERROR_AXES, strict=True)):
        band = 3 * scale * np.sqrt(np.maximum(paths.covariance[:, index, index], 0))
        band[paths.lost] = np.nan
        axes.fill_between(times_s, -band, band, color=colours.BAND, linewidth=0, label="3 sigma")
        axes.plot(
            times_s, scale * paths.errors[:, index], color=colours.ESTIMATE, linewidth=0.9, label="error"
        )
        if paths.smoothed is not None:
            errors = scale * paths.errors_of(paths.smoothed)[:, index]
            axes.plot(
                times_s,
                np.where(paths.scored, errors, np.nan),
                color=colours.SMOOTHED,
                linewidth=0.9,
                label="smoothed",
            )
        axes.set_ylabel(label)
        axes.locator_params(nbins=5)
    axes_list[-1].set_xlabel("time (s)")
    axes_list[-1].legend(loc="upper right", ncols=3, bbox_to_anchor=(1, -0.32))
    if not paths.has_truth.any():
        axes_list[0].set_title("no truth: the estimator's own uncertainty")
