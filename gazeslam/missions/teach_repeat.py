"""Teaches the route, puts the robot back near its start under other light, and judges the repeat."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial import KDTree

from gazeslam.base.errors import InputError
from gazeslam.drawing import colours
from gazeslam.missions.judging.mapping import REACHED_WITHIN_M
from gazeslam.missions.judging.staging import TimeLimited, pose_beside
from gazeslam.missions.relocalisation import RelocalisationJudge
from gazeslam.scenarios.missions.teach_repeat import TeachRepeatSettings
from gazeslam.scores.alignment import rmse
from gazeslam.sim.events import Carry
from gazeslam.sim.streams import stream
from gazeslam.slam.base.sensors import Command, Frame, Wheels
from gazeslam.slam.navigation.behaviours.repetition import TeachRepeat

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.geometry import Array
    from gazeslam.slam.estimator import Estimator

SHORTEST_ROUTE_M = 1.0
SAMPLE_M = 0.005
# The repeat may take this many times as long as the teaching, and this many seconds more.
TIME_FACTOR, SPARE_S = 2.0, 30.0


class _KeptRunning(TimeLimited):
    """Holds the robot still at the end of the route, where the run would otherwise end."""

    def __init__(self, robot: TeachRepeat, simulator: Simulator) -> None:
        super().__init__(robot)
        self._simulator = simulator

    def act(self, frame: Frame, estimate: Estimate, estimator: Estimator, command: Command) -> Command:
        held = replace(command, wheels=Wheels()) if self._simulator.route_is_done else command
        return super().act(frame, estimate, estimator, held)


class TeachRepeatMission(RelocalisationJudge):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        settings, random = scenario.mission, stream(scenario.seed, "second start")
        assert isinstance(settings, TeachRepeatSettings)
        if simulator.route.length_m < SHORTEST_ROUTE_M:
            raise InputError(f"teach-repeat needs route.waypoints that span at least {SHORTEST_ROUTE_M:g} m")
        self._light = settings.light
        self._start = pose_beside(
            simulator.truth.pose, settings.offset_m, settings.offset_rad, simulator, random
        )
        self._robot = TeachRepeat(scenario.drive)
        self.behaviour = self._limit = _KeptRunning(self._robot, simulator)
        self._taught_m: list[Array] = []
        self._repeated_m: list[Array] | None = None

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        if self._repeated_m is not None:
            self._repeated_m.append(self.simulator.truth.pose[:2])
            super().watch(frame, estimate, estimator)
            return
        self._taught_m.append(self.simulator.truth.pose[:2])
        if self.simulator.route_is_done:
            self.simulator.stage(self._light)
            self.simulator.stage(Carry(to=self._start, duration_s=0.0))
            self._robot.begin_repeat(estimator)
            self._repeated_m = []
            self.staged_losses_s = [frame.time_s]
            self._limit.until_s = frame.time_s * (1 + TIME_FACTOR) + SPARE_S

    def metrics(self) -> dict[str, Any]:
        figures = {
            "path_rmse_m": None,
            "end_error_m": None,
            "goals": 1,
            "goals_reached": 0,
            **super().metrics(),
        }
        if self._repeated_m:
            strays_m = KDTree(_evenly(self._taught_m)).query(_evenly(self._repeated_m))[0]
            end_error_m = math.dist(self._repeated_m[-1], self._taught_m[-1])
            reached = self._robot.finished and end_error_m <= REACHED_WITHIN_M
            figures |= {
                "path_rmse_m": rmse(strays_m),
                "end_error_m": end_error_m,
                "goals_reached": int(reached),
            }
        return figures

    def draw(self, axes: Axes) -> None:
        if self._repeated_m:
            axes.plot(
                *np.transpose(self._repeated_m), ":", color=colours.WRONG, label="true repeat", zorder=6
            )
        super().draw(axes)


def _evenly(points_m: list[Array]) -> Array:
    """A path sampled by distance, so that standing still counts for nothing."""
    travel_m = np.append(0.0, np.linalg.norm(np.diff(points_m, axis=0), axis=1).cumsum())
    samples_m = np.arange(0, travel_m[-1] + SAMPLE_M, SAMPLE_M)
    return np.column_stack([np.interp(samples_m, travel_m, axis) for axis in np.transpose(points_m)])


MISSION = TeachRepeatMission
