"""Noticing where the robot's motion departs from its odometry: wheels that slip, or a shove."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import add_blocks, sweep
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.gating import Consensus, find_consensus
from gazeslam.slam.filter.models.motion import PLANAR
from gazeslam.slam.filter.roughness import Roughness
from gazeslam.slam.filter.sightings import Sightings

# The worst that one frame may bring: forward (m2), sideways (m2), turn (rad2).
JOLT_VARIANCES = np.array([0.05, 0.06, 0.08]) ** 2
_STEP_INFORMATION = 1 / np.array([*JOLT_VARIANCES, 0.02**2, 0.02**2, 0.02**2])
_MIN_WITNESSES, MIN_JOLT_WITNESSES = 3, 4
_ALARM_SIGMAS, _SPINNING_SIGMAS, _SHOVE_SIGMAS = 4.0, 2.8, 3.0
_LONGEST_SHOVE_FRAMES, _UNNOTICED_FRAMES = 6, 8
_TREND_MEMORY = 0.7
# Smaller errors are left to the odometry, or a map whose scale is a little off would overrule it for ever.
_LEAST_SLIP, _LEAST_SLIP_PER_M = np.array([0.004, 0.008, 0.003]), np.array([0.15, 0.15, 0.01])
_CALMING = 0.5  # of the added variance, per frame
_COMMON_STRAIN = 60.0


class SlipMonitor:
    """Tests the sightings for an error along each axis of the step, at once and as a trend."""

    def __init__(self, ekf: Ekf) -> None:
        self._ekf, self._roughness = ekf, Roughness(ekf.terrain)
        self._trend = np.zeros(6)
        self._variances, self._outrun_frames = np.zeros(3), 0
        self.is_slipping = False

    def check(
        self, sightings: Sightings, distrust: Array | None = None, seasoned: int = _MIN_WITNESSES
    ) -> Consensus:
        """Widen the filter's covariance as far as tracked landmarks call for, and say which of them agree.

        `distrust` adds that multiple of each one's noise when the step is judged. `seasoned` counts those
        that have been tracked long enough to trust.
        """
        ekf = self._ekf
        residuals, covariance = ekf.innovation(sightings)
        consensus = find_consensus(residuals, covariance)
        if self.is_slipping:
            self._variances *= _CALMING
            self._variances[self._variances < 1e-3**2] = 0.0
            self.is_slipping = bool(self._variances.any())
        if len(residuals) >= _MIN_WITNESSES:
            if distrust is not None:
                # What strains them all alike is the step, not any one of them.
                distrust = distrust / (1 + _COMMON_STRAIN * sorted(distrust.tolist())[len(distrust) // 2])
                covariance = add_blocks(covariance, distrust[:, None, None] * sightings.noises_rad2)
            effects = ekf.by_step(sightings.expected).reshape(-1, 6)
            agree = _agreeing_after_a_jolt(residuals, covariance, effects, consensus.agree)
            offsets, scores = _measure_step(residuals, covariance, effects, agree)
            self._trend = _TREND_MEMORY * self._trend + (1 - _TREND_MEMORY**2) ** 0.5 * scores
            # New landmarks must not overrule the wheels: were they wrong, nothing would restore the scale.
            if self.is_slipping or seasoned >= _MIN_WITNESSES:
                self._notice_slip(offsets[PLANAR], scores[PLANAR])
            if not self.is_slipping:
                ekf.terrain = self._roughness.follow(self._trend)
        if not self.is_slipping:
            return consensus
        ekf.widen(self._variances)
        return find_consensus(*ekf.innovation(sightings))

    def _notice_slip(self, offsets: Array, scores: Array) -> None:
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
            self.is_slipping = bool(self._variances.any())
        elif alarms.any():
            variances = 4 * offsets**2 + 0.003 * JOLT_VARIANCES
            # A shove is sudden; what builds up is a landmark that slides. Wheels only swing the step aside.
            if abs(scores[1]) < _SHOVE_SIGMAS:
                variances[1] = variances[2] * (forward_m / 2) ** 2
            self._variances, self.is_slipping = np.maximum(self._variances, variances), True


def _agreeing_after_a_jolt(residuals: Array, covariance: Array, effects: Array, agree: Array) -> Array:
    """`agree`, unless far more of the sightings would agree on a jolt."""
    if agree.sum() + 2 > len(agree):
        return agree
    planar = effects[:, PLANAR]
    jolted = find_consensus(residuals, covariance + planar * JOLT_VARIANCES @ planar.T).agree
    return jolted if jolted.sum() >= max(agree.sum() + 2, MIN_JOLT_WITNESSES, 0.6 * len(agree)) else agree


@compiled
def _measure_step(residuals: Array, covariance: Array, effects: Array, agree: Array) -> tuple[Array, Array]:
    """The step's error as the sightings see it, and the same in sigmas if the model holds."""
    # Sweeping the sightings and then the step out of [[S, J, r], [J', -prior, 0]] solves the weighted fit.
    count = len(effects)
    system = np.zeros((count + 7, count + 7))
    for i in range(count):
        for j in range(count):
            system[i, j] = covariance[i, j]
        for axis in range(6):
            system[i, count + axis] = system[count + axis, i] = effects[i, axis]
        system[i, -1] = residuals[i // 2, i % 2]
    for axis in range(6):
        system[count + axis, count + axis] = -_STEP_INFORMATION[axis]
    for k in range(count + 6):
        if k >= count or agree[k // 2]:
            sweep(system, k)
    offsets, scores = np.zeros(6), np.zeros(6)
    for axis in range(6):
        offsets[axis] = system[count + axis, -1]
        scores[axis] = min(max(offsets[axis] / np.sqrt(system[count + axis, count + axis]), -6.0), 6.0)
    return offsets, scores
