"""Several paths together, with their errors over time."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from gazeslam.drawing import colours
from gazeslam.drawing.run_figure import draw_plan
from gazeslam.drawing.shapes import Plan
from gazeslam.drawing.style import add_legend
from gazeslam.slam.base.geometry import Array

_SIDE_BY_SIDE_IN = 5.0


class DrawnPath(NamedTuple):
    label: str
    places_m: Array  # (n, 2); NaN breaks the line
    truth_m: Array | None = None
    elapsed_s: Array = np.zeros(0)
    errors_m: Array = np.zeros(0)
    ate_m: float | None = None
    caveat: str = ""


class PathsFigure(NamedTuple):
    paths: Sequence[DrawnPath]
    plan: Plan = Plan()
    with_errors: bool = True
    axis_names: tuple[str, str, str] = ("x (m)", "y (m)", "time (s)")

    @property
    def _has_errors(self) -> bool:
        return self.with_errors and any(np.isfinite(path.errors_m).any() for path in self.paths)

    def height_in(self, width_in: float) -> float:
        points_m = np.vstack([*self.plan.walls, *(path.places_m for path in self.paths), np.full(2, np.nan)])
        across_m, up_m = np.fmax(np.fmax.reduce(points_m) - np.fmin.reduce(points_m), 1)
        is_beside = self._has_errors and width_in >= _SIDE_BY_SIDE_IN
        plan_in = (0.6 * width_in if is_beside else width_in) - 0.5
        legend_in = 0.17 * (1 + len(self.paths) // max(int(width_in / 3), 1))
        errors_in = 1.3 * (self._has_errors and not is_beside)
        return plan_in * float(np.clip(up_m / across_m, 0.4, 1)) + 0.45 + errors_in + legend_in

    def draw(self, figure: Figure) -> None:
        if not self._has_errors:
            plan_axes, error_axes = figure.add_subplot(), None
        elif figure.get_figwidth() >= _SIDE_BY_SIDE_IN:
            plan_axes, error_axes = figure.subplots(1, 2, width_ratios=(3, 2))
        else:
            plan_axes, error_axes = figure.subplots(
                2, height_ratios=(max(figure.get_figheight() - 2.1, 1), 0.9)
            )
        draw_plan(plan_axes, self.plan)
        truths_m = {path.truth_m.tobytes(): path.truth_m for path in self.paths if path.truth_m is not None}
        for truth_m in truths_m.values():
            plan_axes.plot(*truth_m.T, color="#A8A8A8", linewidth=2.4, label="truth", zorder=3)
        for path, colour in zip(self.paths, cycle(colours.SERIES)):
            label = f" {path.label}" + (
                "" if path.ate_m is None else f": ATE {path.ate_m:.3f} m{path.caveat}"
            )
            plan_axes.plot(*path.places_m.T, color=colour, linewidth=0.9, label=label, zorder=4)
            if error_axes:
                error_axes.plot(path.elapsed_s, path.errors_m, color=colour, linewidth=0.9)
        plan_axes.set(xlabel=self.axis_names[0], ylabel=self.axis_names[1])
        plan_axes.set_aspect("equal", "datalim")
        if error_axes:
            error_axes.set(xlabel=self.axis_names[2], ylabel="error (m)", ylim=(0, None))
        add_legend(figure, [plan_axes])
