"""Carries the robot, unannounced, to a part of the route that it has already driven."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from gazeslam.base.errors import InputError
from gazeslam.drawing import colours
from gazeslam.missions.judging.staging import TimeLimited, pose_beside
from gazeslam.missions.relocalisation import FOUND_WITHIN_S, RelocalisationJudge
from gazeslam.scenarios.missions.kidnap import KidnapSettings
from gazeslam.sim.events import Carry
from gazeslam.sim.streams import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.sensors import Frame
    from gazeslam.slam.estimator import Estimator

LEAST_CARRY_M = 2.0


class KidnapMission(RelocalisationJudge):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        settings, route, random = scenario.mission, simulator.route, stream(scenario.seed, "kidnap")
        assert isinstance(settings, KidnapSettings)
        taken_frame = route.frame_at(settings.after_share * route.length_m)
        self._taken_m = route.poses[taken_frame, :2]
        driven = route.poses[:taken_frame]
        # Put down on the route's last stretch, the robot would come to the end before its time was up.
        last_stretch_m = route.poses[-math.ceil(2 * FOUND_WITHIN_S * scenario.camera.rate_hz) :, :2]
        is_far = np.linalg.norm(driven[:, :2] - self._taken_m, axis=1) >= LEAST_CARRY_M
        elsewhere = driven[is_far & (KDTree(last_stretch_m).query(driven[:, :2])[0] > 2 * settings.offset_m)]
        if not len(elsewhere):
            raise InputError(
                f"the route has no place {LEAST_CARRY_M:g} m back to carry the robot to;"
                " lengthen route.waypoints or raise mission.after_share"
            )
        landing = pose_beside(
            random.choice(elsewhere), settings.offset_m, settings.offset_rad, simulator, random
        )
        self._carry = Carry(at_s=taken_frame / scenario.camera.rate_hz, to=landing)
        self._is_staged = False
        self.staged_losses_s = [self._carry.at_s]
        self._landing_s = self._carry.at_s + self._carry.duration_s
        self.behaviour = TimeLimited(None, self._landing_s + settings.follow_up_s)

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        if not self._is_staged and frame.time_s >= self._carry.at_s:
            self.simulator.stage(self._carry)
            self._is_staged = True
        elif frame.time_s > self._landing_s and not math.isclose(frame.time_s, self._landing_s):
            super().watch(frame, estimate, estimator)

    def draw(self, axes: Axes) -> None:
        arrow = {
            "arrowstyle": "->",
            "color": colours.WRONG,
            "connectionstyle": "arc3,rad=0.2",
            "linewidth": 1.5,
        }
        axes.annotate("", self._carry.to[:2], tuple(self._taken_m), arrowprops=arrow, zorder=7)
        axes.plot([], [], color=colours.WRONG, label="carried")
        super().draw(axes)


MISSION = KidnapMission
