"""Whether the last step was ordinary, a slip or a nudge.

The tracked landmarks measure the step's error. Each kind of step predicts that error, and a Markov chain over
the kinds weighs them, so that a slip too slight to show in one frame shows in several.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import add_blocks, sweep
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.gating import Consensus, find_consensus
from gazeslam.slam.filter.models.motion import PLANAR
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.hypotheses.roughness import Roughness
from gazeslam.slam.hypotheses.settings import HypothesisSettings

# The kinds: ordinary, then the shares of their turning that the two wheels lose, then a nudge and a knock.
_SHARES = (0.0, 0.18, 0.4, 0.65, 0.9)
_LOSSES = np.array([(left, right) for left in _SHARES for right in _SHARES])
_SLIPS, _JOLTS = slice(1, -2), slice(-2, None)
_LOSS_SIGMA, _TYPICAL_TRACK_M = 0.09, 0.4
_NUDGE_VARIANCES = np.array([0.08, 0.08, 0.05]) ** 2
# What is left of a knock once the whole picture has given its turn.
KNOCK_VARIANCES = np.array([0.15, 0.15, 0.03]) ** 2
_STEP_INFORMATION = 1 / np.array([*KNOCK_VARIANCES[:2], _NUDGE_VARIANCES[2], 0.04**2, 0.04**2, 0.04**2])
# Smaller errors are no evidence, or a map whose scale is a little off would overrule the wheels for ever.
_LEAST_SIGMAS, _LEAST_SIGMAS_PER_M = np.array([0.002, 0.003, 0.0015]), np.array([0.06, 0.06, 0.005])
_FULL_INLIERS = 5
ONSET_FRAMES = 12  # that a slip may last before it is noticed
_PERSISTENCE = 4.0  # frames over which a slip's error repeats, and so adds up


class StepTest:
    def __init__(self, ekf: Ekf, settings: HypothesisSettings) -> None:
        self._ekf, self._settings = ekf, settings
        self._roughness = Roughness(ekf, settings.roughness_rate)
        self._weights = np.eye(len(_LOSSES) + 2)[0]
        self._means, self._variances = np.zeros((2, len(self._weights), 3))
        self._variances[_JOLTS] = (
            _NUDGE_VARIANCES,
            np.square([settings.knock_sigma_m] * 2 + [settings.knock_sigma_rad]),
        )
        self._applied, self._step_m, self._slipped_s, self._nudges = np.zeros(3), 0.0, 0.0, 0.0
        self.search_variances: Array | None = None  # of the step, while the wheels are in doubt
        self.correction = np.zeros(3)  # of the last step
        self._unheeded = np.zeros(3)  # the recent steps' errors, which passed for noise
        self.is_slipping = self.was_nudged = self._is_weighed = False

    @property
    def is_contradicted(self) -> bool:
        """Nobody is nudged frame after frame. The landmarks were placed during a slip that went unnoticed."""
        return self._nudges > 3

    def forget_contradiction(self) -> None:
        self._nudges = 0.0

    def take_unheeded(self) -> Array:
        """How far a slip may have gone before it was noticed."""
        unheeded, self._unheeded = self._unheeded, np.zeros(3)
        return unheeded

    def expect(self, step: Array, duration_s: float) -> Array:
        """The step that the robot has probably taken, given the odometry's."""
        settings, self._step_m = self._settings, abs(float(step[0]))
        self._slipped_s = self._slipped_s + duration_s if self.is_slipping else 0.0
        # A slip that has outlasted its landmarks can no longer be told from a wrong scale.
        ending = min(
            duration_s
            / settings.slip_duration_s
            * math.exp(max(self._slipped_s / settings.slip_duration_s - 2, 0)),
            1,
        )
        rates = settings.slip_per_s * duration_s, ending, settings.knock_per_s * duration_s / 10
        _advance(self._weights, self._means, self._variances, step, rates)
        self._applied, self.search_variances, self._is_weighed = np.zeros(3), None, False
        if not self.is_slipping:
            return step
        self._applied = self._weights @ self._means
        self.search_variances = self._second_moments()
        return step + self._applied

    def check(self, sightings: Sightings, noise_factors: Array) -> Consensus:
        """Widen the filter's covariance as far as tracked landmarks call for, and say which of them agree."""
        ekf = self._ekf
        residuals, covariance = ekf.innovation(sightings)
        consensus = find_consensus(residuals, covariance)
        if self._is_weighed:
            return consensus
        scores, offsets = None, np.zeros(6)
        if len(residuals) >= 3:
            # What strains them all alike is the step, not any one of them.
            distrust = (noise_factors - 1) / (
                1 + 60 * max(sorted(noise_factors.tolist())[len(residuals) // 2] - 1.5, 0)
            )
            covariance = add_blocks(covariance, distrust[:, None, None] * sightings.noises_rad2)
            effects, agree = ekf.by_step(sightings.expected).reshape(-1, 6), consensus.agree
            is_in_doubt = self.search_variances is not None
            if agree.sum() + 2 <= len(agree) or is_in_doubt:
                jolted = _agreeing(residuals, covariance, effects)
                if is_in_doubt or jolted.sum() >= max(agree.sum() + 2, 4, 0.6 * len(agree)):
                    agree = jolted
            offsets, spread, scores = _measure_step(residuals, covariance, effects, agree)
            if not math.isfinite(offsets.sum()):  # the sightings repeat one another, and measure nothing
                return consensus
            self.weigh(offsets[PLANAR], spread, min((int(agree.sum()) - 2) / (_FULL_INLIERS - 2), 1))
        self.is_slipping, self.was_nudged = (
            self._weights[_SLIPS].sum() > 0.5,
            self._weights[_JOLTS].sum() > 0.5,
        )
        self._nudges = 0.85 * self._nudges + self.was_nudged
        self.correction = self._applied + offsets[PLANAR]
        if self._weights[0] > 0.5 and self.search_variances is None:
            self._unheeded = (1 - 1 / ONSET_FRAMES) * self._unheeded + offsets[PLANAR]
            if scores is not None:
                self._roughness.follow(scores)
            return consensus
        variances = self._second_moments() * _PERSISTENCE ** (1 if scores is not None else 2)
        ekf.widen(np.minimum(variances, KNOCK_VARIANCES + offsets[PLANAR] ** 2))
        return find_consensus(*ekf.innovation(sightings))

    def skip(self) -> None:
        """In place of `expect`, for a step that the wheels did not measure."""
        self.search_variances, self._is_weighed = None, True

    def go_blind(self) -> None:
        """In place of `check`, for a frame with no picture."""
        if self.search_variances is not None:
            self._ekf.widen(self._second_moments() * _PERSISTENCE**2)
        self.is_slipping = self._weights[_SLIPS].sum() > 0.5

    def fit(self, sightings: Sightings) -> tuple[int, Array]:
        """How many sightings agree on some error of the step, and that error."""
        if len(sightings.bearings_rad) < 3:
            return 0, np.zeros(3)
        residuals, covariance = self._ekf.innovation(sightings)
        effects = self._ekf.by_step(sightings.expected).reshape(-1, 6)
        agree = _agreeing(residuals, covariance, effects)
        return int(agree.sum()), _measure_step(residuals, covariance, effects, agree)[0][PLANAR]

    def take_shift(self, shift: Array, is_fitted: bool) -> None:
        """The pose has been shifted by this much: to fit landmarks, or else to follow the whole picture."""
        self._applied, self.search_variances = (
            self._applied + shift,
            KNOCK_VARIANCES / (9 if is_fitted else 1),
        )
        self.weigh(
            np.zeros(3), np.diag(KNOCK_VARIANCES * ((0.5, 0.5, 0.5) if is_fitted else (50, 50, 0.5))), 1.0
        )

    def take_jolt(self, offset: Array) -> None:
        """The pose has been put right by this much. If a slip explains that, it will go on."""
        self.weigh(offset, np.diag([0.02, 0.02, 0.008]) ** 2, 1.0)
        self._weights[0], self._weights[_JOLTS] = self._weights[0] + self._weights[_JOLTS].sum(), 0.0
        self.is_slipping, self._is_weighed = self._weights[_SLIPS].sum() > 0.5, True

    def weigh(self, offset: Array, covariance: Array, trust: float) -> None:
        """Take in a measured error of the step, beyond what `expect` added."""
        least = (_LEAST_SIGMAS + _LEAST_SIGMAS_PER_M * self._step_m) ** 2
        _reweigh(
            self._weights,
            self._means,
            self._variances,
            offset + self._applied,
            covariance,
            least,
            max(float(trust), 0.0),
        )

    def _second_moments(self) -> Array:
        return self._weights @ ((self._means - self._applied) ** 2 + self._variances)


def _agreeing(residuals: Array, covariance: Array, effects: Array) -> Array:
    planar = effects[:, PLANAR]
    return find_consensus(residuals, covariance + planar / _STEP_INFORMATION[PLANAR] @ planar.T).agree


@compiled
def _advance(weights: Array, means: Array, variances: Array, step: Array, rates: tuple[float, ...]) -> None:
    """One step of the chain, and each kind's error (forward, left, turn) on this odometry step."""
    onset, ending, nudge = rates
    slipping, kinds = weights[1:-2].sum(), len(_LOSSES) - 1
    left_m, right_m = step[0] - step[2] * _TYPICAL_TRACK_M / 2, step[0] + step[2] * _TYPICAL_TRACK_M / 2
    for kind in range(1, len(_LOSSES)):
        # A slip may change its kind about as readily as it ends.
        weights[kind] += (onset + ending * slipping / 4) / kinds - min(1.25 * ending, 1) * weights[kind]
        lost_left_m, lost_right_m = _LOSSES[kind, 0] * left_m, _LOSSES[kind, 1] * right_m
        means[kind, 0] = -(lost_left_m + lost_right_m) / 2
        means[kind, 2] = (lost_left_m - lost_right_m) / _TYPICAL_TRACK_M
        spread_m2 = _LOSS_SIGMA**2 * (left_m**2 + right_m**2)
        variances[kind, 0] = spread_m2 / 4
        is_even = _LOSSES[kind, 0] == _LOSSES[kind, 1]  # a patch under both wheels treats them alike
        variances[kind, 2] = (
            spread_m2 / (4 * _TYPICAL_TRACK_M if is_even else _TYPICAL_TRACK_M) ** 2
            + (means[kind, 2] / 4) ** 2
        )
        variances[kind, 1] = (variances[kind, 2] + means[kind, 2] ** 2) * step[0] ** 2 / 4
    weights[-2:] = nudge
    weights[0] = max(1 - weights[1:].sum(), 1e-9)


@compiled
def _reweigh(
    weights: Array,
    means: Array,
    variances: Array,
    offset: Array,
    covariance: Array,
    least: Array,
    trust: float,
) -> None:
    log_likelihoods, system = np.zeros(len(weights)), np.zeros((4, 4))
    best, total = -math.inf, 1e-300
    for kind in range(len(weights)):
        system[3, 3] = 0.0
        for i in range(3):
            for j in range(3):
                system[i, j] = covariance[i, j]
            system[i, i] += variances[kind, i] + least[i]
            system[i, 3] = system[3, i] = offset[i] - means[kind, i]
        log_determinant = sweep(system, 0) + sweep(system, 1) + sweep(system, 2)
        log_likelihoods[kind] = trust * (system[3, 3] - log_determinant) / 2
        best = max(log_likelihoods[kind], best)
    for kind in range(len(weights)):
        weights[kind] *= math.exp(max(log_likelihoods[kind] - best, -50.0))
        total += weights[kind]
    for kind in range(len(weights)):
        weights[kind] /= total


@compiled
def _measure_step(
    residuals: Array, covariance: Array, effects: Array, agree: Array
) -> tuple[Array, Array, Array]:
    """The step's error as the sightings see it, its planar covariance, and the error in sigmas."""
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
        scores[axis] = min(max(offsets[axis] / np.sqrt(abs(system[count + axis, count + axis])), -6.0), 6.0)
    return offsets, system[count : count + 3, count : count + 3].copy(), scores
