"""Judges a robot that starts in a saved map, or is put down somewhere else."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from gazeslam.drawing import colours
from gazeslam.missions.protocol import Mission
from gazeslam.slam.base.geometry import Array, wrap_rad

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.sensors import Frame
    from gazeslam.slam.estimator import Estimator

FOUND_WITHIN_M, FOUND_WITHIN_S = 0.15, 5.0
FOUND_WITHIN_RAD = 0.3


class RelocalisationJudge(Mission):
    """The clock starts at the first frame that it watches."""

    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        self._start_s: float | None = None
        self._relocalise_s: float | None = None
        self._found_at_m: Array | None = None

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        if self._start_s is None:
            self._start_s = frame.time_s
        if estimate.lost:
            return
        error = estimate.pose - self.simulator.truth.pose
        error[2] = wrap_rad(error[2])
        error_m = math.hypot(*error[:2])
        if error_m <= FOUND_WITHIN_M and abs(error[2]) <= FOUND_WITHIN_RAD and self._relocalise_s is None:
            self._relocalise_s = round(frame.time_s - self._start_s, 6)
            self._found_at_m = self.simulator.truth.pose[:2]

    def metrics(self) -> dict[str, Any]:
        return {
            "relocalise_s": self._relocalise_s,
            "relocalised_in_time": int(
                self._relocalise_s is not None and self._relocalise_s <= FOUND_WITHIN_S
            ),
        }

    def draw(self, axes: Axes) -> None:
        if self._found_at_m is not None:
            label = f"relocalised after {self._relocalise_s:.1f} s"
            axes.plot(*self._found_at_m, "*", color=colours.CLOSURE, markersize=13, label=label, zorder=7)
