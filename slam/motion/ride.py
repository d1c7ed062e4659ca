"""Adaptive process noise: how rough the ride is, from the errors of ordinary steps in sigmas.

An error that keeps its direction is the ground's. One that changes with each frame is the camera's.
Each noise grows while its errors exceed one sigma, and fades otherwise.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import Ride

_SMOOTH = Ride()
# Of the ground's tilt, height and sideways noise as multiples of `_SMOOTH`'s, the shake, and the stamps.
_LEAST = np.array([1.0, 1.0, 1.0, 1e-4, 3e-4])
_FIRST = np.array([2.0, 10.0, 1.0, 0.005, 0.003])
_MOST = np.array([30.0, 100.0, 30.0, 0.03, 0.03])
_TREND_MEMORY, _MOST_CHI2, _SETTLING_STEPS = 0.7, 12.0, 40
_SETTLED_RATE, _EARLY_RATE = 0.4, 1.6  # multiples of `roughness_rate`; the second fades as steps are seen
_WANDER_RAD_PER_SQRT_M = 0.001  # of the direction of travel, per multiple
_WANDERING_MULTIPLE = 2.0  # of the smooth floor's noise, from which the direction wanders
_TURNING_RAD_PER_S = 0.2  # of the camera, at which an error of its stamps shows
_SIDEWAYS_PER_TILT, _SIDEWAYS_ON_SMOOTH = 4.0, 1.5  # the most sideways noise, as multiples


class AdaptiveRide:
    """Keeps the filter's `ride` at what the steps have shown."""

    def __init__(self, ekf: Ekf, rate: float) -> None:
        self._ekf, self._rate, self._steps = ekf, rate, 0
        self._trend, self._last = np.zeros((2, 6))
        self._levels = (_FIRST if rate else _LEAST).copy()
        self._apply()

    def follow(self, scores: Array) -> None:
        """`scores` are along the axes of `step_effects`."""
        self._steps += 1
        rate = self._rate * (_SETTLED_RATE + _EARLY_RATE / (1 + self._steps / _SETTLING_STEPS))
        is_turning = abs(self._ekf.camera_rate[5]) > _TURNING_RAD_PER_S
        _follow(self._levels, self._trend, self._last, scores, rate, is_turning)
        self._apply()

    def _apply(self) -> None:
        tilt, height, sideways, shake_rad, stamp_jitter_s = self._levels.tolist()
        self._ekf.ride = Ride(
            _SMOOTH.tilt_rad_per_sqrt_m * tilt,
            _SMOOTH.height_m_per_sqrt_m * height,
            _SMOOTH.sideways_m_per_sqrt_m * sideways,
            shake_rad,
            stamp_jitter_s,
            _SMOOTH.levelling_distance_m * tilt**2,  # rough ground has hills
            _WANDER_RAD_PER_SQRT_M * max(sideways - _WANDERING_MULTIPLE, 0),
            _WANDER_RAD_PER_SQRT_M * max(min(height, tilt) - _WANDERING_MULTIPLE, 0),
        )


@compiled
def _follow(levels: Array, trend: Array, last: Array, scores: Array, rate: float, is_turning: bool) -> None:
    flicker = np.empty(6)
    for axis in range(6):
        trend[axis] = _TREND_MEMORY * trend[axis] + math.sqrt(1 - _TREND_MEMORY**2) * scores[axis]
        flicker[axis], last[axis] = (scores[axis] - last[axis]) ** 2 / 2, scores[axis]
    tilt, shake = (trend[4] ** 2 + trend[5] ** 2) / 2, (flicker[4] + flicker[5]) / 2
    for k, chi2 in enumerate((tilt, trend[3] ** 2, trend[1] ** 2, shake, flicker[2] if is_turning else 1.0)):
        # Ground that shoves the robot aside also rocks it. Otherwise some landmark is to blame.
        most_sideways = _SIDEWAYS_ON_SMOOTH + _SIDEWAYS_PER_TILT * (levels[0] - 1)
        most = min(_MOST[k], most_sideways) if k == 2 else _MOST[k]
        levels[k] = max(min(levels[k] * math.exp(rate * (min(chi2, _MOST_CHI2) - 1)), most), _LEAST[k])
