"""A mission: a behaviour on the robot's side, and a judge on the testbed's."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from scenarios.schema import Scenario
    from sim.simulator import Simulator
    from slam.base.estimates import Estimate
    from slam.base.geometry import Array
    from slam.base.sensors import Command, Frame
    from slam.estimator import Estimator


class Behaviour(Protocol):
    """The robot's side of a mission. It lives in `slam` and never sees the truth."""

    @property
    def finished(self) -> bool:
        """True ends the run after this frame."""

    def route_ahead_body_m(self) -> Array | None:
        """Points (n, 2) of the path it means to drive, for gaze. None while the scenario's route steers."""

    def act(self, frame: Frame, estimate: Estimate, estimator: Estimator, command: Command) -> Command:
        """The command to send, given the one that holds the gaze policy's choice."""


class Mission:
    """The testbed's side. This base class is the plain SLAM run: follow the route, and nothing more."""

    behaviour: Behaviour | None = None
    find_movers: Callable[[Frame, Array], Array | None] | None = None
    """Replaces the scenario's own mover detection."""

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
