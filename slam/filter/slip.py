"""Noticing that the wheels have told a lie which the datasheet does not cover."""

import numpy as np

from slam.base.geometry import Array
from slam.filter.ekf import Ekf
from slam.filter.gating import find_consensus
from slam.filter.motion import planar_effects
from slam.filter.sightings import Sightings

# The worst that one frame may bring: forward (m2), sideways (m2), turn (rad2).
JOLT_VARIANCES = np.array([0.05, 0.04, 0.05]) ** 2
_MIN_WITNESSES = 3
_ALARM_SIGMAS = 4.5
_TREND_MEMORY = 0.8
_CALMING = 0.5  # of the added variance, per frame


class SlipMonitor:
    """Tests the sightings for an error along each axis of the step, at once and as a trend."""

    def __init__(self, ekf: Ekf) -> None:
        self._ekf = ekf
        self._trend = np.zeros(3)
        self._variances = np.zeros(3)

    @property
    def is_slipping(self) -> bool:
        return bool(self._variances.any())

    def check(self, sightings: Sightings) -> None:
        """Widen the filter's covariance as far as the sightings of tracked landmarks call for."""
        self._variances *= _CALMING
        self._variances[self._variances < 1e-3**2] = 0.0
        if len(sightings.bearings_rad) >= _MIN_WITNESSES:
            offsets, sigmas = self._measure(sightings)
            self._trend = _TREND_MEMORY * self._trend + np.sqrt(1 - _TREND_MEMORY**2) * np.clip(
                offsets / sigmas, -6, 6
            )
            alarm = (np.abs(offsets) > _ALARM_SIGMAS * sigmas) | (np.abs(self._trend) > _ALARM_SIGMAS)
            if alarm.any():
                # A wheel that slips turns the robot too, so no axis is trusted.
                self._variances = np.maximum(self._variances, 9 * offsets**2 + 0.01 * JOLT_VARIANCES)
        if self.is_slipping:
            self._ekf.widen(self._variances)

    def _measure(self, sightings: Sightings) -> tuple[Array, Array]:
        """The step's error as the sightings see it, and its sigmas if the datasheet holds."""
        residuals, covariance = self._ekf.innovation(sightings)
        effects = (
            sightings.expected.jacobians[:, :, :6] @ planar_effects(self._ekf.world_from_body)
        ).reshape(-1, 3)
        agree = find_consensus(residuals, covariance).agree
        if not agree.all():
            jolted = find_consensus(residuals, covariance + effects * JOLT_VARIANCES @ effects.T).agree
            if jolted.sum() >= max(agree.sum() + 2, _MIN_WITNESSES):
                agree = jolted
            keep = agree.repeat(2)
            residuals, effects, covariance = residuals[agree], effects[keep], covariance[keep][:, keep]
        weighted = np.linalg.solve(covariance, effects)
        spread = np.linalg.inv(effects.T @ weighted + np.diag(1 / JOLT_VARIANCES))
        return spread @ (residuals.ravel() @ weighted), np.sqrt(spread.diagonal())
