"""A building's plan with its coordinates, from which to read waypoints and goals."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import AutoMinorLocator, MaxNLocator

from gazeslam.drawing import colours
from gazeslam.drawing.run_figure import draw_plan
from gazeslam.drawing.shapes import Plan
from gazeslam.drawing.style import new_figure, save_figure
from gazeslam.slam.base.geometry import Array

_LONGER_SIDE_IN, _MARGIN_IN = 12.0, 1.0


def save_plan_figure(path: Path, plan: Plan, waypoints_m: Array, title: str) -> None:
    spans_m = np.ptp(np.vstack(plan.walls), axis=0)
    width_in, height_in = np.maximum(_LONGER_SIDE_IN * spans_m / spans_m.max(), 4) + _MARGIN_IN
    with new_figure(width_in, height_in, layout="constrained") as figure:
        axes = figure.add_subplot(
            aspect="equal", title=f"{title}: route.waypoints, by their place in the list"
        )
        draw_plan(axes, plan)
        axes.plot(*waypoints_m.T, "o-", color=colours.ESTIMATE, markersize=3.5)
        for index in np.unique(waypoints_m, axis=0, return_index=True)[1]:
            axes.annotate(
                str(index), waypoints_m[index], (4, 4), textcoords="offset points", color=colours.ESTIMATE
            )
        for axis, side_in in ((axes.xaxis, width_in), (axes.yaxis, height_in)):
            axis.set_major_locator(MaxNLocator(round(1.8 * side_in), steps=[1, 5, 10]))
            axis.set_minor_locator(AutoMinorLocator(5))
        axes.grid(which="major", alpha=0.5)
        axes.grid(which="minor", alpha=0.15)
        axes.margins(0.02)
        save_figure(figure, path)
