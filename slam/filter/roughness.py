"""Learning how rough the ground is, from errors of the step that keep their direction for a while."""

import math
from dataclasses import replace

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.models.motion import Terrain

_RATE, _ROUGHEST, _MOST_CHI2 = 0.05, 30.0, 12.0
_SHOVE_PER_ROCK = 4.0
_WANDER_RAD_PER_SQRT_M = 0.001  # per unit of roughness


class Roughness:
    """Three multiples of the smoothest ground's noise: sideways, in height and in tilt."""

    def __init__(self, smoothest: Terrain) -> None:
        self._smoothest = smoothest
        self._sideways = self._height = self._tilt = 1.0

    def follow(self, trend_sigmas: Array) -> Terrain:
        """`trend_sigmas` is the step's error along each axis of `step_effects`."""
        _, sideways, _, height, roll, pitch = (min(each**2, _MOST_CHI2) for each in trend_sigmas.tolist())
        self._tilt = _grown(self._tilt, (roll + pitch) / 2, _ROUGHEST)
        # Ground that shoves the robot about also rocks it. Otherwise some landmark is to blame.
        most = min(_SHOVE_PER_ROCK * (self._tilt - 1) + 1.5, _ROUGHEST)
        self._sideways = _grown(self._sideways, sideways, most)
        self._height = _grown(self._height, height, most)
        smoothest = self._smoothest
        return replace(
            smoothest,
            sideways_m_per_sqrt_m=smoothest.sideways_m_per_sqrt_m * self._sideways,
            height_m_per_sqrt_m=smoothest.height_m_per_sqrt_m * self._height,
            tilt_rad_per_sqrt_m=smoothest.tilt_rad_per_sqrt_m * self._tilt,
            levelling_distance_m=smoothest.levelling_distance_m * self._tilt**2,  # rough ground has hills
            crab_rad_per_sqrt_m=_WANDER_RAD_PER_SQRT_M * (self._sideways - 1),
            climb_per_sqrt_m=_WANDER_RAD_PER_SQRT_M * (self._height - 1),
        )


def _grown(roughness: float, chi2: float, most: float) -> float:
    return min(max(roughness * math.exp(_RATE * (chi2 - 1)), 1.0), most)
