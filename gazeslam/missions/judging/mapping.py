"""What the missions that build an occupancy grid have in common."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gazeslam.drawing import colours
from gazeslam.formats.ros_map import write_ros_map
from gazeslam.missions.protocol import Mission
from gazeslam.slam.navigation.grid import CELL_M
from gazeslam.slam.navigation.navigator import Navigator

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator

REACHED_WITHIN_M = 0.15


class MappingMission(Mission):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        assert scenario.ranges is not None
        self.navigator = Navigator(scenario.drive, scenario.ranges)

    def draw(self, axes: Axes) -> None:
        for number, solid in enumerate(self.simulator.solids[len(self.simulator.plan.solids) :]):
            label = None if number else "new obstacle"
            axes.fill(*solid.corners().T, color=colours.ODOMETRY, alpha=0.6, label=label, zorder=1)
        grid = self.navigator.grid
        cells_m = grid.origin_m + (np.argwhere(grid.occupied)[:, ::-1] + 0.5) * CELL_M
        axes.plot(*cells_m.T, "s", color=colours.SERIES[5], markersize=1.6, markeredgewidth=0, zorder=0.5)
        axes.plot([], [], "s", color=colours.SERIES[5], markersize=5, label="occupied in the robot's grid")

    def write(self, folder: Path) -> None:
        write_ros_map(folder / "grid.yaml", self.navigator.grid)
