"""How each value of the calibration settled."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.drawing import colours
from gazeslam.drawing.style import new_figure, save_figure
from gazeslam.results.calibration import CalibrationHistory

_COLUMNS = 4
_MAX_POINTS = 1000
_DEGREES = 180 / math.pi
# A title, and the factor to its unit.
_PANELS = {
    "time_offset_s": ("time offset (ms)", 1e3),
    "mount_roll_rad": ("mount's roll (degrees)", _DEGREES),
    "mount_pitch_rad": ("mount's pitch (degrees)", _DEGREES),
    "mount_yaw_rad": ("mount's yaw (degrees)", _DEGREES),
    **{name: (f"{name} (px)", 1.0) for name in ("fx", "fy", "cx", "cy")},
    "k1": ("k1", 1.0),
    "height_m": ("camera's height (m)", 1.0),
    "odometry_scale": ("odometry's scale", 1.0),
    "odometry_turn_scale": ("turn scale", 1.0),
    "odometry_sideways_scale": ("sideways scale", 1.0),
}


def save_calibration_figure(path: Path, history: CalibrationHistory) -> None:
    """A panel for each value that was not taken as exact; if all were, nothing is drawn."""
    shown = np.flatnonzero(history.sigmas[0])
    if not len(shown):
        return
    count = len(history.times_s)
    rows = np.linspace(0, count - 1, min(count, _MAX_POINTS)).round().astype(int)
    elapsed_s = history.times_s[rows] - history.times_s[0]
    grid = -(-len(shown) // _COLUMNS), min(len(shown), _COLUMNS)
    width_in, height_in = 3 * max(grid[1], 2), 2.2 * grid[0] + 0.4
    margins: Any = {
        "left": 0.65 / width_in,
        "right": 0.985,
        "top": 1 - 0.3 / height_in,
        "bottom": 0.8 / height_in,
    }
    with new_figure(width_in, height_in) as figure:
        cells = figure.add_gridspec(*grid, hspace=0.45, wspace=0.28, **margins)
        for place, column in enumerate(shown):
            axes = figure.add_subplot(cells[place])
            title, factor = _PANELS[history.names[column]]
            values, band = factor * history.values[rows, column], 3 * factor * history.sigmas[rows, column]
            axes.fill_between(
                elapsed_s, values - band, values + band, color=colours.BAND, lw=0, label="3 sigma"
            )
            axes.plot(elapsed_s, values, color=colours.ESTIMATE, label="estimate")
            levels = [values.min(), values.max()]
            if history.true_values is not None and np.isfinite(history.true_values[column]):
                levels.append(factor * history.true_values[column])
                axes.axhline(levels[-1], color=colours.TRUTH, ls="--", lw=0.9, label="truth")
            reach = max(2 * np.median(band), band[-1])  # a wide prior would flatten all the rest
            axes.set(ylim=(min(levels) - reach, max(levels) + reach) if reach else None, xmargin=0)
            axes.set_title(title + ": not revealed" * (history.states[column] == "not revealed"))
            if place >= len(shown) - grid[1]:
                axes.set_xlabel("time (s)")
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="lower center", ncols=3)
        save_figure(figure, path)
