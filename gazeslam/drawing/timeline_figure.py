"""What happened when: one run or several, on one time axis."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazeslam.drawing import colours
from gazeslam.drawing.style import add_legend, figure_bytes, new_figure
from gazeslam.drawing.titles import title_of
from gazeslam.formats.columns import Columns
from gazeslam.results.timeline import logged_names
from gazeslam.slam.base.geometry import Array

_MAX_LOGGED = 8
_MAX_NAMED_EVENTS = 12
_MEAN_S = 1.0
_TITLES = {
    "error_m": "error (m)",
    "pan_rad": "pan (rad)",
    "tilt_rad": "tilt (rad)",
    "matches": "matches",
    "loop_closures": "closures",
}
_HEIGHTS = {"error_m": 2.0, "pan_rad": 1.4, "tilt_rad": 0.8, "loop_closures": 0.8}


class TimelineFigure:
    """`timelines` are by label. `panels` name their columns; by default the main ones and what was logged."""

    def __init__(
        self,
        timelines: Mapping[str, Columns],
        panels: Sequence[str] = (),
        titles: Mapping[str, str] | None = None,
    ) -> None:
        logged = dict.fromkeys(name for timeline in timelines.values() for name in logged_names(timeline))
        self._timelines, self._titles = timelines, {**_TITLES, **(titles or {})}
        self._panels = panels or [*_TITLES, *list(logged)[:_MAX_LOGGED]]
        self._heights = [_HEIGHTS.get(name, 1.0) for name in self._panels]

    def height_in(self, width_in: float) -> float:
        legend_in = 0.18 * math.ceil(len(self._timelines) / max(width_in // 2.5, 1))
        return 0.75 + legend_in + 0.7 * sum(self._heights) * min(max(width_in / 10, 0.6), 1)

    def png(self) -> bytes:
        """For a report. Its margins are fixed, since fitting them would double the time."""
        with new_figure(12, height_in := self.height_in(12)) as figure:
            bottom_in = height_in - 0.7 * sum(self._heights) - 0.2
            figure.subplots_adjust(0.12, bottom_in / height_in, 0.985, 1 - 0.25 / height_in, hspace=0.2)
            self.draw(figure)
            return figure_bytes(figure, "png")

    def draw(self, figure: Figure) -> None:
        timelines, panels = self._timelines, self._panels
        column = [*figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=self._heights).flat]
        is_alone = len(timelines) == 1
        for place, ((label, timeline), colour) in enumerate(zip(timelines.items(), cycle(colours.SERIES))):
            times_s = timeline["timestamp"] - timeline["timestamp"][0]
            if not is_alone:
                column[0].plot([], [], color=colour, label=f" {label}")
            for axes, name in zip(column, panels, strict=True):
                if name == "loop_closures":
                    _draw_closures(axes, times_s, timeline, colours.CLOSURE if is_alone else colour, place)
                elif name in timeline:
                    _draw_curve(axes, times_s, timeline, name, colour, is_alone)
            _mark_troubles(column, times_s, timeline, colours.WRONG if is_alone else colour)
        _mark_events(column, list(timelines.values()))
        for axes, name in zip(column, panels, strict=True):
            self._label(axes, name, 12 if figure.get_figwidth() > 5 else 8)
        column[-1].set_xlabel("time (s)")
        add_legend(figure, column)

    def _label(self, axes: Axes, name: str, letters: int) -> None:
        title = textwrap.fill(self._titles.get(name, title_of(name)), letters, break_long_words=False)
        axes.set_ylabel(title, rotation=0, ha="right", va="center")
        axes.margins(x=0.005)
        if name == "loop_closures":
            axes.set(yticks=[], ylim=(len(self._timelines) - 0.3, -0.7))
        else:
            axes.locator_params(axis="y", nbins=3)
        if name in ("error_m", "matches"):
            axes.set_ylim(bottom=0)
        if name in ("pan_rad", "tilt_rad"):  # or a still head would show its encoders' noise
            low_rad, high_rad = axes.get_ylim()
            axes.set_ylim(min(low_rad, high_rad - 0.15, -0.05), max(high_rad, low_rad + 0.15, 0.05))


def _draw_curve(
    axes: Axes, times_s: Array, timeline: Columns, name: str, colour: str, is_alone: bool
) -> None:
    values = timeline[name]
    if name == "error_m" and is_alone:
        label = "the filter's sigma"
        axes.fill_between(times_s, 0, timeline["sigma_m"], color=colours.BAND, linewidth=0, label=label)
    if name == "matches":
        values = _running_mean(times_s, values)
        if is_alone and timeline["wrong_matches"].any():
            wrong = _running_mean(times_s, timeline["wrong_matches"])
            axes.fill_between(times_s, 0, wrong, color=colours.WRONG, linewidth=0, label="wrong")
    if name in logged_names(timeline):  # perhaps logged only now and then
        times_s, values = times_s[np.isfinite(values)], values[np.isfinite(values)]
    axes.plot(times_s, values, color=colour, linewidth=0.8, marker="." if len(values) < 30 else "")


def _running_mean(times_s: Array, values: Array) -> Array:
    first, end = (np.searchsorted(times_s, times_s + side * _MEAN_S / 2, "right") for side in (-1, 1))
    sums = np.append(0, values.cumsum())
    return (sums[end] - sums[first]) / (end - first)


def _draw_closures(axes: Axes, times_s: Array, timeline: Columns, colour: str, place: int) -> None:
    axes.vlines(times_s[timeline["loop_closures"] > 0], place - 0.4, place + 0.4, colour, linewidth=0.6)
    if len(false_s := times_s[timeline["false_loop_closures"] > 0]):
        axes.plot(false_s, np.full(len(false_s), place), "x", color=colours.WRONG, label="false closure")


def _mark_troubles(column: Sequence[Axes], times_s: Array, timeline: Columns, colour: str) -> None:
    if (lost := timeline["lost"] > 0).any():
        for axes in column:
            style = {"color": colour, "alpha": 0.12, "linewidth": 0, "label": "lost"}
            axes.fill_between(times_s, 0, 1, where=lost, transform=axes.get_xaxis_transform(), **style)  # type: ignore[arg-type]
    if len(found_s := times_s[timeline["finding"] != ""]):
        top = column[0].get_xaxis_transform()
        column[0].plot(
            found_s, np.full(len(found_s), 0.94), "v", color=colour, transform=top, label="finding"
        )


def _mark_events(column: Sequence[Axes], timelines: Sequence[Columns]) -> None:
    events = {
        round(timeline["timestamp"][frame] - timeline["timestamp"][0], 3): timeline["event"][frame]
        for timeline in timelines
        for frame in np.flatnonzero(timeline["event"] != "")
    }
    for axes in column:
        style = {"colors": colours.WALL, "linewidths": 0.6, "linestyles": "--"}
        axes.vlines(list(events), 0, 1, transform=axes.get_xaxis_transform(), **style)  # type: ignore[arg-type]
    for time_s, text in events.items() if len(events) <= _MAX_NAMED_EVENTS else ():
        top = column[0].get_xaxis_transform()
        column[0].text(time_s, 1.03, text, transform=top, ha="center", fontsize="small", color=colours.WALL)
