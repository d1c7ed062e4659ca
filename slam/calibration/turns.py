"""The turn scale of a base that may be skid-steered.

With a wide prior, the filter would settle that scale in the first steps of its first turn. If the wheels
slip just then, or the camera is very late, it would be sure of a wrong one. So it starts with an ordinary
base's prior, and the median of many turning steps says when to start again from another value.
"""

import statistics
from collections import deque

from gazeslam.slam.base.geometry import wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import TURN_SCALE
from gazeslam.slam.health.journal import Journal

_ORDINARY_SIGMA = 0.1
_CLEAR_TURN_RAD_PER_S = 0.15
# Of reported turning: the least for a first opinion, and the most that is kept, which outlasts any slip.
_LEAST_RAD, _MOST_RAD = 0.3, 4.0
_LEAST_STEPS = 4
_PLAUSIBLE_SIGMAS = 2.2  # of the datasheet
_RESTART_SIGMA = 0.1  # the steps agree this well, and a filter that is farther from them starts again


class TurnScaleCheck:
    """Compares the turns that the filter ends up with, which follow the pictures, with those reported."""

    def __init__(self, ekf: Ekf, journal: Journal) -> None:
        self._ekf, self._journal = ekf, journal
        self._steps: deque[tuple[float, float, float]] = deque()  # time, reported turn, and share not made
        self._turned_rad = self._reported_rad = self._yaw_rad = 0.0
        self._may_skid = ekf.bias_sigmas[TURN_SCALE] > _ORDINARY_SIGMA
        if self._may_skid:
            ekf.restart_bias(TURN_SCALE, 0.0, _ORDINARY_SIGMA)

    def step(self, reported_rad: float, duration_s: float) -> None:
        """Before the filter is given a step with this turn."""
        if not self._may_skid:
            return
        yaw_rad = float(self._ekf.pose[2])
        if self._reported_rad:
            unmade_share = 1 - wrap_rad(yaw_rad - self._yaw_rad) / self._reported_rad
            self._steps.append((self._journal.time_s - duration_s, abs(self._reported_rad), unmade_share))
            self._turned_rad += abs(self._reported_rad)
            self._judge()
        is_clear = abs(reported_rad) > _CLEAR_TURN_RAD_PER_S * duration_s
        self._reported_rad, self._yaw_rad = reported_rad * is_clear, yaw_rad

    def _judge(self) -> None:
        ekf, steps = self._ekf, self._steps
        if self._turned_rad < _LEAST_RAD or len(steps) < _LEAST_STEPS:
            return
        while self._turned_rad > _MOST_RAD and len(steps) > _LEAST_STEPS:
            self._turned_rad -= steps.popleft()[1]
        median = statistics.median(share for _, _, share in steps)
        scatter = statistics.median(abs(share - median) for _, _, share in steps)
        is_plausible = abs(median) < _PLAUSIBLE_SIGMAS * ekf.bias_sigmas[TURN_SCALE]
        if is_plausible and scatter < _RESTART_SIGMA < abs(median - ekf.biases[TURN_SCALE]):
            ekf.restart_bias(TURN_SCALE, median, _RESTART_SIGMA)
            self._journal.retract("slip", since_s=steps[0][0])
