"""Judges following: whether the leader stays in view, and whether the robot picks the right person."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.drawing import colours
from gazeslam.missions.judging.detections import LEAST_IOU, MoverJudge
from gazeslam.scenarios.missions.follow import FollowSettings
from gazeslam.slam.movers.following import Following
from gazeslam.slam.movers.grouping import box_ious

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.sensors import Frame
    from gazeslam.slam.estimator import Estimator

_LEADER_ID = 1
_LEAST_VISIBLE = 0.5


class FollowMission(MoverJudge):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        settings, leader = scenario.mission, scenario.movers.leader
        assert isinstance(settings, FollowSettings)
        if leader is None or simulator.crowd is None or simulator.route.length_m < 3:
            raise InputError(
                f"{scenario.name}: a follow mission needs someone to follow; set movers.leader to a colour,"
                " and give them route.waypoints at least 3 m long"
            )
        if scenario.slam.sightings == "ideal":
            raise InputError(f"{scenario.name}: a follow mission needs images; set slam.sightings = 'camera'")
        self._crowd, self._time_limit_s = simulator.crowd, settings.time_limit_s
        self._following = Following(
            self.finder, scenario.drive, settings.colour or leader, settings.distance_m
        )
        self.behaviour = self._following
        self._rows: list[tuple[float, ...]] = []

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        super().watch(frame, estimate, estimator)
        in_view = any(m.id == _LEADER_ID and m.visible_share >= _LEAST_VISIBLE for m in self.true_movers)
        chosen_id = 0
        if self._following.chosen is not None and self.true_movers:
            ious = box_ious(np.array(self._following.chosen.box), np.array([m.box for m in self.true_movers]))
            chosen_id = self.true_movers[ious.argmax()].id * (ious.max() >= LEAST_IOU)
        leader_m = self._crowd.positions_m[_LEADER_ID - 1]
        self._rows.append((in_view, chosen_id, math.dist(leader_m, self.simulator.truth.pose[:2]), *leader_m))
        self._following.finished = self._crowd.leader_has_arrived or frame.time_s >= self._time_limit_s

    def metrics(self) -> dict[str, Any]:
        in_view, chosen_ids, distances_m = np.reshape(self._rows or [(0,) * 5], (-1, 5)).T[:3]
        return {
            "leader_in_view": float(in_view.mean()),
            "leader_picked": float((chosen_ids == _LEADER_ID).mean()),
            "other_picked": float((chosen_ids > _LEADER_ID).mean()),
            "leader_distance_m": float(np.median(distances_m)),
            "leader_arrived": int(self._crowd.leader_has_arrived),
        } | super().metrics()

    def draw(self, axes: Axes) -> None:
        axes.plot(*np.reshape(self._rows, (-1, 5)).T[3:], ":", color=colours.WRONG, label="leader")


MISSION = FollowMission
