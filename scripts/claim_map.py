"""Where gaze and attention pay: one setting at a time is varied, from a lap of `office` with the defaults."""

import numpy as np
from claim_runs import Case
from matplotlib.ticker import NullLocator

import gazeslam
from gazeslam.drawing.colours import SERIES, TRUTH
from gazeslam.drawing.style import add_legend, new_figure, save_figure
from gazeslam.experiments.comparison import MIN_SEEDS

BASE = Case("office", {"route.laps": 1})
GAINS = ["active gaze over the best fixed camera", "attention over corners", "attention over random regions"]


def _axis(key, values, default):
    return {f"{value:g}": {} if value == default else {key: value} for value in values}


AXES = {
    "field of view (degrees)": _axis("camera.horizontal_fov_deg", (30, 45, 70, 120), 70),
    "landmarks a frame": _axis("slam.landmarks_per_frame", (2, 4, 10, 20), 10),
    "furnishing": _axis("world.furnishing", (0, 0.3, 1), 1),
    "sensors": {"clean": {}, "realistic": gazeslam.read_settings("realistic")},
}


def map_rows():
    """For each point and gain: the axis, the value, the gain's name, our method and its control."""
    for axis, points in AXES.items():
        for value, settings in points.items():
            fixed = (BASE | settings).fixed()
            yield axis, value, GAINS[0], BASE | settings, fixed
            for gain, model in zip(GAINS[1:], ("corners", "random"), strict=True):
                yield axis, value, gain, fixed, fixed | {"attention.model": model}


def draw_map(rows, path):
    with new_figure(9, 4.2, layout="constrained") as figure:
        shape = {"width_ratios": [len(points) for points in AXES.values()], "height_ratios": (4, 1)}
        panels = figure.subplots(2, len(AXES), sharex="col", sharey="row", **shape)
        for (gains, failures), (axis, points) in zip(panels.T, AXES.items(), strict=True):
            gains.axhline(1, color=TRUTH, linewidth=0.6)
            for place, (gain, colour) in enumerate(zip(GAINS, SERIES, strict=False)):
                pairs = [row[3:] for row in rows if (row[0], row[2]) == (axis, gain)]
                _draw_gain(gains, failures, np.arange(len(points)) + 0.24 * (place - 1), pairs, gain, colour)
            failures.set(
                xticks=range(len(points)), xticklabels=points, xlabel=axis, xlim=(-0.5, len(points) - 0.5)
            )
        gains, failures = panels[:, 0]
        gains.set(yscale="log", ylabel="gain: control's ATE / ours")
        low, high = gains.get_ylim()
        ticks = [
            tick for tick in (0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 20, 50) if low <= tick <= high
        ]
        gains.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        gains.yaxis.set_minor_locator(NullLocator())
        failures.set(ylabel="failed (%)", ylim=(0, max(failures.get_ylim()[1], 20)))
        seeds = len(rows[0][3].group.runs)
        intervals = ", 95% intervals" if seeds >= MIN_SEEDS else ""
        figure.suptitle(
            f"A lap of office, medians of {seeds} seeds{intervals}. Open bars: the control's failures.",
            fontsize="medium",
        )
        add_legend(figure, panels[0])
        save_figure(figure, path)


def _draw_gain(gains, failures, places, pairs, label, colour):
    found = [control.over(ours) for ours, control in pairs]
    values, lows, highs = np.transpose([each.ratio if each else (np.nan,) * 3 for each in found])
    gains.vlines(places, lows, highs, colour)
    gains.plot(places, values, "o-", color=colour, markersize=4, linewidth=0.6, label=label)
    for side, fill in enumerate((colour, "none")):
        shares = [100 * pair[side].failed / len(pair[side].group.runs) for pair in pairs]
        failures.bar(places + 0.1 * side - 0.05, shares, 0.1, color=fill, edgecolor=colour, linewidth=0.8)
