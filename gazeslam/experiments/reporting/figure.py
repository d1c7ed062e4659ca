"""One scenario of a sweep: each variant's figures seed by seed, its paths, and its average NEES."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter
from scipy.special import chdtri

from gazeslam.drawing import colours
from gazeslam.drawing.run_figure import frame_view
from gazeslam.drawing.shapes import Plan
from gazeslam.drawing.style import figure_bytes, new_figure
from gazeslam.experiments.execution.job import Trace
from gazeslam.experiments.result import Group
from gazeslam.slam.base.geometry import Array

_MAX_PATHS = 20


def draw_scenario(groups: Sequence[Group], metric: str, kinds: Sequence[str]) -> list[bytes]:
    """The figure in each of the file formats `kinds`. Every group has a finished run."""
    legend_in = 0.2 * ((len(groups) + 1) // 2 + 1)
    with new_figure(12, 7.2 + legend_in) as figure:
        bottom = (0.6 + legend_in) / figure.get_figheight()
        grid = figure.add_gridspec(
            2, 2, left=0.06, right=0.985, bottom=bottom, top=0.955, hspace=0.33, wspace=0.15
        )
        (seed_axes, path_axes), (error_axes, nees_axes) = np.asarray(grid.subplots())
        _draw_seeds(seed_axes, groups, metric)
        shown = []
        for number, (group, colour) in enumerate(zip(groups, cycle(colours.SERIES)), 1):
            traces = [run.trace for run in group.finished if run.trace]
            shown += _draw_paths(path_axes, traces[:_MAX_PATHS], colour, with_truth=number == 1)
            _draw_error_band(
                error_axes, traces, colour, f"{number}: {group.variant.label or group.variant.scenario}"
            )
            _draw_average_nees(nees_axes, traces, colour, with_band=number == 1)
        frame_view(path_axes, Plan(), shown, [])
        path_axes.set(title="Estimated paths, over the true ones in grey", xlabel="x (m)", ylabel="y (m)")
        error_axes.set(
            title="Position error: median and middle 80% of the seeds", xlabel="time (s)", ylabel="m"
        )
        error_axes.set_ylim(bottom=0)
        nees_axes.set(
            title="NEES per dof averaged over the seeds, and its 95% chi-square band", xlabel="time (s)"
        )
        _use_log_scale(nees_axes)
        figure.legend(
            *error_axes.get_legend_handles_labels(), loc="lower left", ncols=2, bbox_to_anchor=(0.04, 0)
        )
        return [figure_bytes(figure, kind) for kind in kinds]


def average_nees(traces: Sequence[Trace]) -> tuple[Array, Array, Array, Array]:
    """Times, the mean over runs, and the range in which a consistent filter's mean lies 95% of the time."""
    times_s, nees = _by_time(traces, [trace.nees_per_dof for trace in traces])
    dof = 3 * np.isfinite(nees).sum(axis=0)
    return times_s, np.nanmean(nees, axis=0), chdtri(dof, 0.975) / dof, chdtri(dof, 0.025) / dof


def _by_time(traces: Sequence[Trace], series: Sequence[Array]) -> tuple[Array, Array]:
    """A row per run, padded with NaN, at the times for which any run has a value."""
    times_s = max((trace.times_s for trace in traces), key=len)
    table = np.full((len(traces), len(times_s)), np.nan)
    for row, values in zip(table, series, strict=True):
        row[: len(values)] = values
    has_value = np.isfinite(table).any(axis=0)
    return times_s[has_value], table[:, has_value]


def _draw_seeds(axes: Axes, groups: Sequence[Group], metric: str) -> None:
    figures = [group.values(metric) for group in groups]
    for seed in set().union(*figures):
        line = [by_seed.get(seed, np.nan) for by_seed in figures]
        axes.plot(range(1, len(groups) + 1), line, color="#CCCCCC", linewidth=0.6, zorder=1)
    for number, (by_seed, colour) in enumerate(zip(figures, cycle(colours.SERIES)), 1):
        if values := list(by_seed.values()):
            axes.plot([number] * len(values), values, "o", color=colour, markersize=4, alpha=0.7)
            axes.hlines(np.median(values), number - 0.2, number + 0.2, color=colour, linewidth=2)
    axes.set(title=f"{metric} of each seed, and the median", xlabel="variant", xlim=(0.5, len(groups) + 0.5))
    axes.set_xticks(range(1, len(groups) + 1))
    if all(value > 0 for by_seed in figures for value in by_seed.values()):
        _use_log_scale(axes)


def _use_log_scale(axes: Axes) -> None:
    if not axes.dataLim.y1 > 0:
        return
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, high / 3), max(high, 3 * low))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 2000 * low else (1,)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _draw_paths(axes: Axes, traces: Sequence[Trace], colour: str, with_truth: bool) -> list[Array]:
    truths_m, estimates_m = [trace.truth_m for trace in traces], [trace.estimate_m for trace in traces]
    if with_truth:
        axes.add_collection(LineCollection(truths_m, colors="#BBBBBB", linewidths=3, zorder=1))
    axes.add_collection(LineCollection(estimates_m, colors=colour, linewidths=0.5, alpha=0.6))
    return truths_m + estimates_m


def _draw_error_band(axes: Axes, traces: Sequence[Trace], colour: str, label: str) -> None:
    times_s, errors_m = _by_time(
        traces, [np.hypot(*(trace.estimate_m - trace.truth_m).T) for trace in traces]
    )
    low_m, median_m, high_m = np.nanpercentile(errors_m, (10, 50, 90), axis=0).reshape(3, -1)
    axes.fill_between(times_s, low_m, high_m, color=colour, alpha=0.18, linewidth=0)
    axes.plot(times_s, median_m, color=colour, label=label)


def _draw_average_nees(axes: Axes, traces: Sequence[Trace], colour: str, with_band: bool) -> None:
    times_s, mean, low, high = average_nees(traces)
    if with_band:
        axes.fill_between(times_s, low, high, color="#E3E6EA", linewidth=0, zorder=0)
    axes.plot(times_s, mean, color=colour, linewidth=0.9)
