"""Judges a delivery: where the robot really stood at each goal, and how directly it got there."""

from __future__ import annotations

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gazeslam.base.files import write_text
from gazeslam.base.text import to_csv
from gazeslam.drawing import colours
from gazeslam.missions.judging.floor import TrueFloor
from gazeslam.missions.judging.mapping import REACHED_WITHIN_M, MappingMission
from gazeslam.missions.judging.staging import TimeLimited
from gazeslam.scenarios.missions.delivery import DeliverySettings
from gazeslam.sim.streams import stream
from gazeslam.slam.navigation.behaviours.delivery import Delivery
from gazeslam.slam.navigation.navigator import Status

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.fields import Point
    from gazeslam.sim.planning.plan import FloorPlan
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.sensors import Frame
    from gazeslam.slam.estimator import Estimator

_DRAWN_GOALS = 5


class Leg(NamedTuple):
    """A row of `goals.csv`."""

    goal: int
    x_m: float
    y_m: float
    status: str = "out of time"  # the robot's own account
    reached: bool = False  # the truth's
    time_s: float | None = None
    error_m: float | None = None
    driven_m: float | None = None
    shortest_m: float | None = None

    @property
    def efficiency(self) -> float:
        if not self.reached or self.shortest_m is None or self.driven_m is None:
            return 0.0
        return self.shortest_m / self.driven_m if self.driven_m > self.shortest_m else 1.0


def _draw_goals(plan: FloorPlan, random: np.random.Generator) -> tuple[Point, ...]:
    """The roomiest of a few points in each fifth of the building's tour, in any order."""
    tour_m = np.array(plan.layout.tour)
    travel_m = np.append(0, np.linalg.norm(np.diff(tour_m, axis=0), axis=1).cumsum())
    shares = (random.permutation(_DRAWN_GOALS)[:, None] + random.random((_DRAWN_GOALS, 4))) / _DRAWN_GOALS
    points_m = np.dstack([np.interp(shares * travel_m[-1], travel_m, axis) for axis in tour_m.T])
    goals_m = points_m[range(_DRAWN_GOALS), plan.clearance_m(points_m).argmax(axis=1)]
    return tuple((x, y) for x, y in goals_m.round(2).tolist())


class DeliveryMission(MappingMission):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        settings = scenario.mission
        assert isinstance(settings, DeliverySettings)
        goals = settings.goals or _draw_goals(simulator.plan, stream(scenario.world_seed, "goals"))
        self._delivery = Delivery(self.navigator, np.array(goals), settings.steer_by == "odometry")
        self.behaviour = TimeLimited(self._delivery, settings.time_limit_s)
        self._legs = [Leg(number, *goal) for number, goal in enumerate(goals, 1)]
        self._judged = 0
        self._leg_start_m = self._position_m = simulator.truth.pose[:2]
        self._driven_m = 0.0

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        position_m = self.simulator.truth.pose[:2]
        self._driven_m += math.dist(position_m, self._position_m)
        self._position_m = position_m
        if len(self._delivery.statuses) > self._judged:
            self._legs[self._judged] = self._judge(self._legs[self._judged], frame.time_s)
            self._judged, self._leg_start_m, self._driven_m = self._judged + 1, position_m, 0.0

    def _judge(self, leg: Leg, time_s: float) -> Leg:
        status, goal_m = self._delivery.statuses[-1], np.array([leg.x_m, leg.y_m])
        if status is not Status.ARRIVED:
            message = "gave up on goal %d at [%g, %g] after %.0f s: %s"
            logging.getLogger(__name__).warning(message, *leg[:3], time_s, status)
        error_m = math.dist(self._position_m, goal_m)
        floor = TrueFloor(self.simulator.solids, self.scenario.drive.radius_m)
        return leg._replace(
            status=str(status),
            reached=status is Status.ARRIVED and error_m <= REACHED_WITHIN_M,
            time_s=time_s,
            error_m=round(error_m, 4),
            driven_m=round(self._driven_m, 3),
            shortest_m=round(floor.shortest_m(self._leg_start_m, goal_m), 3),
        )

    def metrics(self) -> dict[str, Any]:
        errors_m = [leg.error_m or 0.0 for leg in self._legs if leg.status == Status.ARRIVED]
        return {
            "goals": len(self._legs),
            "goals_reached": sum(leg.reached for leg in self._legs),
            "goals_given_up": sum(status is not Status.ARRIVED for status in self._delivery.statuses),
            "goal_error_max_m": max(errors_m, default=None),
            "spl": float(np.mean([leg.efficiency for leg in self._legs])),
        }

    def draw(self, axes: Axes) -> None:
        super().draw(axes)
        for reached, label, colour in (
            (True, "goal reached", colours.CLOSURE),
            (False, "goal missed", colours.WRONG),
        ):
            if goals_m := [leg[1:3] for leg in self._legs if leg.reached == reached]:
                axes.plot(*np.transpose(goals_m), "*", color=colour, markersize=13, label=label, zorder=7)
        for leg in self._legs:
            axes.annotate(
                str(leg.goal), leg[1:3], (7, 5), textcoords="offset points", weight="bold", zorder=7
            )

    def write(self, folder: Path) -> None:
        super().write(folder)
        write_text(folder / "goals.csv", to_csv(Leg._fields, self._legs))


MISSION = DeliveryMission
