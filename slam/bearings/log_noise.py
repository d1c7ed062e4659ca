"""Noise that depends on how the robot is driven: it is small on a steady straight, large in stop and go."""

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.bearings.settings import BearingSettings

_RESPONSE_S = 0.1  # a change of speed counts as spread over this time, whatever the frame rate


class LogNoise:
    def __init__(self, settings: BearingSettings) -> None:
        self._settings = settings
        self._speed_m_per_s = self._turn_rate_rad_per_s = self._crept_m = 0.0
        self._unpaid = (
            np.array([settings.start_sigma_m, settings.start_sigma_m, settings.start_sigma_rad]) ** 2
        )

    def step_variances(self, step: Array, duration_s: float) -> Array:
        """Forward (m2), sideways (m2) and turn (rad2), on top of the datasheet's."""
        if duration_s <= 0:
            return np.zeros(3)
        forward_m, _, turn_rad = step.tolist()
        share = min(1.0, duration_s / _RESPONSE_S)
        speed_change = (forward_m / duration_s - self._speed_m_per_s) * share
        turn_rate_change = (turn_rad / duration_s - self._turn_rate_rad_per_s) * share
        self._speed_m_per_s += speed_change
        self._turn_rate_rad_per_s += turn_rate_change
        timing_s2 = self._settings.timing_sigma_s**2 / share
        slip_m2 = self._settings.slip_m_per_sqrt_rad**2 * abs(turn_rad) + self._creep_m2(
            abs(forward_m), duration_s
        )
        start, self._unpaid = self._unpaid, np.zeros(3)
        return start + np.array(
            [
                timing_s2 * speed_change**2 + slip_m2,
                slip_m2,
                timing_s2 * turn_rate_change**2,
            ]
        )

    def bearing_variances_rad2(self, inverse_distances: Array) -> Array:
        """What a wrong time does to the bearings of landmarks as they sweep past."""
        sweep_squared = self._turn_rate_rad_per_s**2 + (self._speed_m_per_s * inverse_distances) ** 2
        return self._settings.timing_sigma_s**2 * sweep_squared

    def _creep_m2(self, travel_m: float, duration_s: float) -> float:
        """A zero offset does not average out: the sigma is the whole distance crept."""
        before_m = self._crept_m
        self._crept_m = before_m + travel_m if travel_m < self._settings.creep_m_per_s * duration_s else 0.0
        return max(self._crept_m**2 - before_m**2, 0.0)
