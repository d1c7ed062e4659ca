"""Noticing where the robot's motion departs from its model: wheels that slip, and ground that is rough."""

from dataclasses import replace

import numpy as np

from slam.base.geometry import Array
from slam.filter.compressed.covariance import add_blocks
from slam.filter.ekf import Ekf
from slam.filter.gating import Consensus, find_consensus
from slam.filter.models.motion import PLANAR, step_effects
from slam.filter.sightings import Sightings

# The worst that one frame may bring: forward (m2), sideways (m2), turn (rad2).
JOLT_VARIANCES = np.array([0.05, 0.06, 0.08]) ** 2
_STEP_PRIOR = np.diag(1 / np.array([*JOLT_VARIANCES, 0.02**2, 0.02**2, 0.02**2]))
_MIN_WITNESSES, MIN_JOLT_WITNESSES = 3, 4
_ALARM_SIGMAS, _SPINNING_SIGMAS = 4.0, 2.8
_LONGEST_SHOVE_FRAMES, _UNNOTICED_FRAMES = 6, 8
_TREND_MEMORY = 0.7
# Smaller errors are left to the odometry, or a map whose scale is a little off would overrule it for ever.
_LEAST_SLIP, _LEAST_SLIP_PER_M = np.array([0.004, 0.008, 0.003]), np.array([0.15, 0.15, 0.01])
_CALMING = 0.5  # of the added variance, per frame
_ROUGHNESS_RATE, _MAX_ROUGHNESS = 0.05, 30.0
_COMMON_STRAIN, _SHOVE_PER_ROCK = 60.0, 4.0
_WANDER_RAD_PER_SQRT_M = 0.001  # per unit of roughness


class SlipMonitor:
    """Tests the sightings for an error along each axis of the step, at once and as a trend."""

    def __init__(self, ekf: Ekf) -> None:
        self._ekf, self._smoothest = ekf, ekf.terrain
        self._trend = np.zeros(6)
        self._variances, self._outrun_frames = np.zeros(3), 0
        self._roughness = np.ones(3)  # sideways, height, tilt

    @property
    def is_slipping(self) -> bool:
        return bool(self._variances.any())

    def check(
        self, sightings: Sightings, distrust: Array | None = None, seasoned: int | None = None
    ) -> Consensus:
        """Widen the filter's covariance as far as tracked landmarks call for, and say which of them agree.

        `distrust` adds that multiple of each one's noise when the step is judged. `seasoned` counts those
        that have been tracked long enough to trust.
        """
        ekf = self._ekf
        residuals, covariance = ekf.innovation(sightings)
        consensus = find_consensus(residuals, covariance)
        self._variances *= _CALMING
        self._variances[self._variances < 1e-3**2] = 0.0
        if len(residuals) >= _MIN_WITNESSES:
            effects = (sightings.expected.jacobians[:, :, :6] @ step_effects(ekf.world_from_body)).reshape(
                -1, 6
            )
            if distrust is not None:
                # What strains them all alike is the step, not any one of them.
                distrust = distrust / (1 + _COMMON_STRAIN * np.sort(distrust)[len(distrust) // 2])
                covariance = add_blocks(covariance, distrust[:, None, None] * sightings.noises_rad2)
            offsets, sigmas = _measure_step(residuals, covariance, effects, consensus.agree)
            scores = np.minimum(np.maximum(offsets / sigmas, -6), 6)
            self._trend = _TREND_MEMORY * self._trend + (1 - _TREND_MEMORY**2) ** 0.5 * scores
            # New landmarks must not overrule the wheels: were they wrong, nothing would restore the scale.
            can_tell = self.is_slipping or seasoned is None or seasoned >= _MIN_WITNESSES
            slips = can_tell and self._notice_slip(offsets[PLANAR], scores[PLANAR])
            if not slips and not self.is_slipping:
                self._follow_terrain()
        if not self.is_slipping:
            return consensus
        ekf.widen(self._variances)
        return find_consensus(*ekf.innovation(sightings))

    def _notice_slip(self, offsets: Array, scores: Array) -> bool:
        forward_m = self._ekf.step_forward_m
        sigmas = np.maximum(np.abs(scores), np.abs(self._trend[PLANAR]))
        alarms = sigmas > _ALARM_SIGMAS
        falls_short = offsets[0] * forward_m < 0
        alarms[0] |= falls_short and sigmas[0] > _SPINNING_SIGMAS
        alarms &= np.abs(offsets) > _LEAST_SLIP + _LEAST_SLIP_PER_M * abs(forward_m)
        # Wheels spin, but a robot does not outrun them for long. If it seems to, the landmarks were
        # triangulated during a slip that went unnoticed, and it is they that are wrong.
        outruns = alarms[0] and not falls_short
        self._outrun_frames = self._outrun_frames + 1 if outruns else max(self._outrun_frames - 1, 0)
        if outruns and self._outrun_frames >= _LONGEST_SHOVE_FRAMES:
            if self._outrun_frames == _LONGEST_SHOVE_FRAMES:
                self._ekf.widen(np.array([(_UNNOTICED_FRAMES * offsets[0]) ** 2, 0.0, 0.0]))
            self._variances[0] = 0.0
            return False
        if alarms.any():
            self._variances = np.maximum(self._variances, 4 * offsets**2 + 0.003 * JOLT_VARIANCES)
        return bool(alarms.any())

    def _follow_terrain(self) -> None:
        _, sideways, _, height, roll, pitch = np.minimum(self._trend**2, 12).tolist()
        growth = np.exp(_ROUGHNESS_RATE * (np.array([sideways, height, (roll + pitch) / 2]) - 1))
        self._roughness = np.minimum(np.maximum(self._roughness * growth, 1.0), _MAX_ROUGHNESS)
        # Ground that shoves the robot about also rocks it. Otherwise some landmark is to blame.
        self._roughness[:2] = np.minimum(
            self._roughness[:2], _SHOVE_PER_ROCK * (self._roughness[2] - 1) + 1.5
        )
        smoothest, (sideways, height, tilt) = self._smoothest, self._roughness.tolist()
        self._ekf.terrain = replace(
            smoothest,
            sideways_m_per_sqrt_m=smoothest.sideways_m_per_sqrt_m * sideways,
            height_m_per_sqrt_m=smoothest.height_m_per_sqrt_m * height,
            tilt_rad_per_sqrt_m=smoothest.tilt_rad_per_sqrt_m * tilt,
            levelling_distance_m=smoothest.levelling_distance_m * tilt**2,  # rough ground has hills
            crab_rad_per_sqrt_m=_WANDER_RAD_PER_SQRT_M * (sideways - 1),
            climb_per_sqrt_m=_WANDER_RAD_PER_SQRT_M * (height - 1),
        )


def _measure_step(residuals: Array, covariance: Array, effects: Array, agree: Array) -> tuple[Array, Array]:
    """The step's error as the sightings see it, and its sigmas if the model holds."""
    if not agree.all():
        planar = effects[:, PLANAR]
        jolted = find_consensus(residuals, covariance + planar * JOLT_VARIANCES @ planar.T).agree
        if jolted.sum() >= max(agree.sum() + 2, MIN_JOLT_WITNESSES, 0.6 * len(agree)):
            agree = jolted
        keep = agree.repeat(2)
        residuals, effects, covariance = residuals[agree], effects[keep], covariance[keep][:, keep]
    weighted = np.linalg.solve(covariance, effects)
    spread = np.linalg.inv(effects.T @ weighted + _STEP_PRIOR)
    return spread @ (residuals.ravel() @ weighted), np.sqrt(spread.diagonal())
