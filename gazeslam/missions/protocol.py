"""A mission: a behaviour on the robot's side, and a judge on the testbed's."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.loop.robot import Behaviour
    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.geometry import Array
    from gazeslam.slam.base.sensors import Frame
    from gazeslam.slam.estimator import Estimator


class Mission:
    """The testbed's side. This base class is the plain SLAM run: follow the route, and nothing more."""

    behaviour: Behaviour | None = None
    find_movers: Callable[[Frame, Array], Array | None] | None = None
    """Replaces the scenario's own mover detection."""
    staged_losses_s: Sequence[float] = ()
    """The times at which the mission takes the robot's pose away, so that it may be lost for a while."""

    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        """Called before the estimator is built and before the first frame."""
        self.scenario = scenario
        self.simulator = simulator

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        """Judge a frame, after the behaviour has acted and while the simulator still holds its truth."""

    def metrics(self) -> dict[str, Any]:
        """Flat figures, each listed in `scores.glossary`. The simulator is still open."""
        return {}

    def draw(self, axes: Axes) -> None:
        """Add to the floor plan in `trajectory.png`, in world metres. Labelled artists join the legend."""

    def write(self, folder: Path) -> None:
        """Add files to the run folder."""


def create_mission(scenario: Scenario, simulator: Simulator) -> Mission:
    kind = scenario.mission.kind
    if kind == "route":
        return Mission(scenario, simulator)
    return importlib.import_module(f"{__package__}.{kind.replace('-', '_')}").MISSION(scenario, simulator)
