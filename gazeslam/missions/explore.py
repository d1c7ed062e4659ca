"""Judges an exploration: how much of the reachable floor the robot's grid has right, and its return."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from gazeslam.drawing import colours
from gazeslam.missions.judging.floor import TrueFloor
from gazeslam.missions.judging.mapping import REACHED_WITHIN_M, MappingMission
from gazeslam.missions.judging.staging import TimeLimited
from gazeslam.scenarios.missions.explore import ExploreSettings
from gazeslam.slam.navigation.behaviours.exploration import Exploration
from gazeslam.slam.navigation.grid import UNSEEN
from gazeslam.slam.navigation.navigator import Status

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator

# Range noise smears an obstacle over the floor this near it, which therefore only has to be seen.
SMEAR_M = 0.1


class ExploreMission(MappingMission):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        assert isinstance(scenario.mission, ExploreSettings)
        self._exploration = Exploration(self.navigator)
        self.behaviour = TimeLimited(self._exploration, scenario.mission.time_limit_s)
        self._start_m = simulator.truth.pose[:2]
        self._uncovered_m = np.zeros((0, 2))

    def metrics(self) -> dict[str, Any]:
        floor = TrueFloor(self.simulator.solids, self.scenario.drive.radius_m)
        reachable = floor.reachable(self._start_m)
        evidence = self.navigator.grid.evidence_at(floor.centres_m[reachable])
        covered = (evidence != UNSEEN) & ((evidence <= 0) | (floor.clearance_m[reachable] < SMEAR_M))
        self._uncovered_m = floor.centres_m[reachable][~covered]
        returned = self._exploration.return_status is Status.ARRIVED
        error_m = math.dist(self.simulator.truth.pose[:2], self._start_m)
        return {
            "coverage": float(covered.mean()),
            "reachable_floor_m2": float(reachable.sum() * floor.cell_m**2),
            "return_error_m": error_m if returned else None,
            "goals": 1,
            "goals_reached": int(returned and error_m <= REACHED_WITHIN_M),
        }

    def draw(self, axes: Axes) -> None:
        super().draw(axes)
        axes.plot(
            *self._uncovered_m.T, "s", color=colours.WRONG, markersize=1.6, markeredgewidth=0, zorder=0.6
        )
        axes.plot([], [], "s", color=colours.WRONG, markersize=5, label="floor not covered")


MISSION = ExploreMission
