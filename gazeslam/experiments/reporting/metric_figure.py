"""A metric over a sweep, with its intervals: dots by variant, curves over one setting, a map over two."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from gazeslam.base.errors import InputError
from gazeslam.drawing import colours
from gazeslam.drawing.style import add_legend
from gazeslam.experiments.comparison import FAILED, Interval
from gazeslam.experiments.reporting.naming import Naming, number_of
from gazeslam.experiments.reporting.tables import baseline_of_each, decimals_for
from gazeslam.experiments.samples import Sample

KINDS = ("dots", "curves", "heat")  # by the number of numeric settings that each needs
MAX_PANELS = 24
_MARKERS = "os^Dv<>P"
_PANEL_IN = 3.0  # the least width
_LOG_SPAN = 12  # values that differ this much get a logarithmic axis


class _Point(NamedTuple):
    sample: Sample
    figure: Interval
    failures: str


class _Panel(NamedTuple):
    title: str
    metric: str
    points: list[_Point]


class MetricFigure:
    """`as_ratio` draws each variant over its baseline."""

    def __init__(
        self,
        samples: Sequence[Sample],
        metrics: Sequence[str],
        naming: Naming,
        kind: str | None = None,
        as_ratio: bool = False,
    ) -> None:
        self._naming, self._as_ratio = naming, as_ratio
        self._kind = kind or KINDS[len(naming.numeric_keys)]
        if (needed := KINDS.index(self._kind)) > len(naming.numeric_keys):
            raise InputError(
                f"--kind {kind} needs a sweep that varies {('one number', 'two numbers')[needed - 1]}"
            )
        has_scenarios = len({sample.scenario for sample in samples}) > 1 and bool(naming.keys)
        panels: dict[tuple[str, str], list[_Point]] = {}
        for metric in metrics:
            for point in map(partial(_point, metric, as_ratio), samples, baseline_of_each(samples, naming)):
                titles = [naming.scenario(point.sample.scenario) * has_scenarios]
                titles += [naming.category(point.sample)] * (self._kind == "heat")
                if not (as_ratio and math.isnan(point.figure.value)):
                    panels.setdefault((", ".join(filter(None, titles)), metric), []).append(point)
        self.panels = [_Panel(*names, points) for names, points in panels.items()]
        self._series = [
            *{self._series_of(point.sample): 0 for panel in self.panels for point in panel.points}
        ]
        if not self.panels:
            raise InputError(f"there is no ratio to draw: no variant and its baseline both have {metrics[0]}")

    def height_in(self, width_in: float) -> float:
        columns = self._columns(width_in)
        if self._kind == "dots":
            panel_in = 0.65 + 0.22 * max(len(panel.points) for panel in self.panels)
        else:
            panel_in = min(0.66 * width_in / columns, 3.4)
        legend_in = 0.18 * math.ceil(len(self._series) / 3) * (self._kind == "curves")
        return panel_in * math.ceil(len(self.panels) / columns) + legend_in

    def draw(self, figure: Figure) -> None:
        """The figure's layout is constrained."""
        if len(self.panels) > MAX_PANELS:
            raise InputError(f"that makes {len(self.panels)} panels, and a figure may have {MAX_PANELS}")
        columns = self._columns(figure.get_figwidth())
        draw = {"dots": self._draw_dots, "curves": self._draw_curves, "heat": self._draw_heat}[self._kind]
        for place, panel in enumerate(self.panels, 1):
            axes = figure.add_subplot(math.ceil(len(self.panels) / columns), columns, place)
            axes.set_title(panel.title)
            draw(axes, panel)
        add_legend(figure, figure.axes)

    def _columns(self, width_in: float) -> int:
        most = max(int(width_in / _PANEL_IN), 1)
        return math.ceil(len(self.panels) / math.ceil(len(self.panels) / most))

    def _quantity(self, metric: str) -> str:
        title = self._naming.title(metric)
        return f"{title.rpartition(' (')[0] or title}, ratio to baseline" if self._as_ratio else title

    def _series_of(self, sample: Sample) -> str:
        naming = self._naming
        others = [
            f"{naming.title(k)} {sample.values[k]}" for k in naming.numeric_keys[1:] if sample.values[k]
        ]
        return ", ".join(filter(None, [naming.category(sample), *others]))

    def _colour(self, sample: Sample) -> str:
        return colours.SERIES[self._series.index(self._series_of(sample)) % len(colours.SERIES)]

    def _draw_dots(self, axes: Axes, panel: _Panel) -> None:
        names, shown = [], []
        for row, (sample, (value, low, high), failed) in enumerate(panel.points):
            colour, seeds = self._colour(sample), list(sample.figures[panel.metric].values())
            if not self._as_ratio and panel.metric != FAILED and len(seeds) > 1:
                rows = row + np.linspace(-0.22, 0.22, len(seeds))
                axes.plot(seeds, rows, ".", color=colour, alpha=0.35, markersize=4, markeredgewidth=0)
                shown += seeds
            axes.plot([low, high], [row, row], color=colour, linewidth=1.6, solid_capstyle="butt")
            axes.plot(value, row, "o", color=colour, markersize=4.5, clip_on=False)
            names.append(textwrap.fill(self._naming.variant(sample), 30) + (f" ({failed})" if failed else ""))
            shown.append(value)
        axes.set_yticks(range(len(names)), names)
        axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=self._quantity(panel.metric))
        axes.tick_params(axis="y", length=0)
        self._scale(axes, "x", shown)

    def _draw_curves(self, axes: Axes, panel: _Panel) -> None:
        key = self._naming.numeric_keys[0]
        for series, marker in zip(self._series, cycle(_MARKERS)):
            points = [point for point in panel.points if self._series_of(point.sample) == series]
            if not points:
                continue
            colour, label = self._colour(points[0].sample), f" {series}" if series else None
            if not points[0].sample.values[key]:  # the setting does not apply to it
                _, (value, low, high), failed = points[0]
                axes.axhline(
                    value, color=colour, linestyle="--", label=f"{label} ({failed})" if failed else label
                )
                if math.isfinite(high - low):
                    axes.axhspan(low, high, color=colour, alpha=0.15, linewidth=0)
                continue
            points.sort(key=lambda point: number_of(point.sample.values[key]))
            places = [number_of(point.sample.values[key]) for point in points]
            values, lows, highs = np.array([point.figure for point in points]).T
            axes.fill_between(places, lows, highs, color=colour, alpha=0.15, linewidth=0)
            axes.plot(places, values, marker=marker, color=colour, markersize=3.5, label=label)
            for place, value, point in zip(places, values, points, strict=True):
                if failed := point.failures:
                    spot, frame = (
                        ((place, value), "data")
                        if value == value
                        else ((place, 0), axes.get_xaxis_transform())
                    )
                    side = "right" if place == places[-1] else "left"
                    axes.annotate(
                        failed,
                        spot,
                        (0, 4),
                        frame,
                        "offset points",
                        color=colour,
                        fontsize="x-small",
                        ha=side,
                    )
        ticks = sorted(
            {number_of(point.sample.values[key]) for point in panel.points if point.sample.values[key]}
        )
        if ticks and 0 < ticks[0] < ticks[-1] / _LOG_SPAN:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        if len(ticks) <= 8 and (
            axes.get_xscale() == "log" or (np.diff(ticks) > np.ptp(ticks or [0]) / 12).all()
        ):
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set(xlabel=self._naming.title(key), ylabel=textwrap.fill(self._quantity(panel.metric), 28))
        self._scale(axes, "y", [point.figure.value for point in panel.points])

    def _scale(self, axes: Axes, name: Literal["x", "y"], values: Sequence[float]) -> None:
        """From zero, or logarithmic where the values lie far apart."""
        axis, known = getattr(axes, f"{name}axis"), [value for value in values if math.isfinite(value)]
        if self._as_ratio:
            (axes.axvline if name == "x" else axes.axhline)(1, color=colours.WALL, linewidth=0.6, zorder=0)
        if known and 0 < min(known) < max(known) / _LOG_SPAN:
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_locator(LogLocator(subs=(1, 3) if max(known) < 300 * min(known) else (1,)))
            axis.set_major_formatter(FormatStrFormatter("%g"))
            axis.set_minor_locator(NullLocator())
        else:
            axes.locator_params(axis=name, nbins=5)
            if known and min(known) >= 0:
                axes.set(**{f"{name}lim": (0, 1.04 * axis.get_view_interval()[1])})

    def _draw_heat(self, axes: Axes, panel: _Panel) -> None:
        keys = self._naming.numeric_keys
        across, up = (
            sorted(
                {point.sample.values[key] for point in panel.points}, key=lambda text: number_of(text or "0")
            )
            for key in keys
        )
        alike = [
            p.figure.value for other in self.panels if other.metric == panel.metric for p in other.points
        ]
        norm, decimals = self._colour_scale([value for value in alike if math.isfinite(value)] or [0.0])
        grid = np.full((len(up), len(across)), np.nan)
        places = [(across.index(s.values[keys[0]]), up.index(s.values[keys[1]])) for s, *_ in panel.points]
        grid[*np.transpose(places)[::-1]] = [point.figure.value for point in panel.points]
        edges = (np.arange(len(values) + 1) - 0.5 for values in (across, up))
        mesh = axes.pcolormesh(*edges, grid, norm=norm, cmap="RdBu_r" if self._as_ratio else "viridis")
        figure = axes.figure
        assert isinstance(figure, Figure)
        cell_pt = 72 * (figure.get_figwidth() / self._columns(figure.get_figwidth()) - 1.25) / len(across)
        size_pt = min(cell_pt / (0.66 * (decimals + 3)), 7.5)
        for (x, y), (_, (value, low, high), failed) in zip(places, panel.points, strict=True):
            lines = [f"{value:.{decimals}f}" * (value == value)]
            ends = [f"[{low:.{decimals}f},", f"{high:.{decimals}f}]"] * (low == low)
            lines += [" ".join(ends)] if 0.5 * size_pt * len(" ".join(ends)) < 0.9 * cell_pt else ends
            lines.append(failed.removesuffix("ed"))
            is_dark = value == value and np.dot(mesh.to_rgba(np.array(value))[:3], (0.3, 0.59, 0.11)) < 0.5
            if size_pt >= 4:
                style = {"color": "white" if is_dark else "black", "ha": "center"}
                rest = "\n".join(filter(None, lines[1:]))
                rise_pt = 0.45 * size_pt * (len(rest.splitlines()) - 1)
                at = {"xy": (x, y), "xytext": (0, rise_pt), "textcoords": "offset points", **style}
                axes.annotate(lines[0], va="bottom", fontsize=size_pt, **at)  # type: ignore[arg-type]
                axes.annotate(rest, va="top", fontsize=0.75 * size_pt, **at)  # type: ignore[arg-type]
        axes.set_xticks(range(len(across)), [text or "any" for text in across])
        axes.set_yticks(range(len(up)), [text or "any" for text in up])
        axes.set(xlabel=self._naming.title(keys[0]), ylabel=self._naming.title(keys[1]))
        bar = figure.colorbar(
            mesh, ax=axes, label=textwrap.fill(self._quantity(panel.metric), 30), format="%g"
        )
        if isinstance(norm, LogNorm):
            bar.set_ticks([float(f"{tick:.2g}") for tick in norm.inverse(np.linspace(0.05, 0.95, 5))])
            bar.minorticks_off()

    def _colour_scale(self, values: Sequence[float]) -> tuple[Normalize, int]:
        """One for all the panels of a metric, and the decimals of their figures."""
        low, high, decimals = min(values), max(values), decimals_for(values)
        if self._as_ratio and low > 0:
            reach = max(high, 1 / low, 1.25)
            return LogNorm(1 / reach, reach), 2
        return (LogNorm if 0 < low < high / _LOG_SPAN else Normalize)(low, high), decimals


def _point(metric: str, as_ratio: bool, sample: Sample, baseline: Sample | None) -> _Point:
    (failed, runs), against = sample.failures, baseline.failures[0] if as_ratio and baseline else 0
    note = f"{failed} vs {against} failed" if against else f"{failed}/{runs} failed" if failed else ""
    figure = sample.ratio(baseline, metric) if as_ratio else sample.summary(metric)
    return _Point(sample, figure, note * (metric != FAILED))
