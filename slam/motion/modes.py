"""A multiple-model filter for the last step: was it ordinary, slipping or jolted?

The tracked landmarks measure the step's error. Each mode predicts that error by its own process noise, and a
Markov chain weighs the modes, so that a slip too slight to show in one frame shows in several. The noise of
a slip and of a jolt is a Gaussian mixture, whose components are called models here.
"""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import add_blocks, sweep
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.gating import Consensus, find_consensus
from gazeslam.slam.filter.models.motion import PLANAR
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.motion.ride import AdaptiveRide
from gazeslam.slam.motion.settings import MotionSettings

# The models: ordinary, then the shares of their turning that the two wheels lose, then a nudge and a knock.
_SHARES = (0.0, 0.18, 0.4, 0.65, 0.93)
_LOSSES = np.array([(left, right) for left in _SHARES for right in _SHARES])
_ORDINARY, _SLIPS, _NO_GRIP, _JOLTS = 0, slice(1, -2), -3, slice(-2, None)
# Most slips are of one wheel, or of both alike.
_IS_USUAL = (_LOSSES.min(axis=1) == 0) | (np.ptp(_LOSSES, axis=1) == 0)
_ONSET_WEIGHTS = np.where(_IS_USUAL, 1.0, 0.15) * _LOSSES.any(axis=1)
_ONSET_SHARES = _ONSET_WEIGHTS / _ONSET_WEIGHTS.sum()
_CHANGES_PER_END = 0.25  # how readily a slip changes its shares, against how readily it ends
_LOSS_SIGMA, _TYPICAL_TRACK_M = 0.09, 0.4
_EVEN_SLIP_SHARE = 0.25  # of the turn's sigma, if both wheels slip alike: one patch is under both
_SLIP_TURN_SHARE = 0.25  # of the turn that a slip causes, as a further sigma
_NUDGE_VARIANCES = np.array([0.08, 0.08, 0.05]) ** 2
# What is left of a knock once the whole picture has given its turn, and once landmarks have been fitted.
JOLT_VARIANCES = np.array([0.15, 0.15, 0.03]) ** 2
_FITTED_VARIANCES = JOLT_VARIANCES / 9
# Of those two measurements of a step.
_BY_PICTURE_COVARIANCE = np.diag(JOLT_VARIANCES * (50, 50, 0.5))
_BY_FIT_COVARIANCE = np.diag(JOLT_VARIANCES / 2)
_STEP_INFORMATION = 1 / np.array([*JOLT_VARIANCES[:2], _NUDGE_VARIANCES[2], 0.04**2, 0.04**2, 0.04**2])
# Smaller errors are no evidence, or a map whose scale is a little off would overrule the wheels for ever.
_LEAST_SIGMAS, _LEAST_SIGMAS_PER_M = np.array([0.002, 0.003, 0.0015]), np.array([0.06, 0.06, 0.005])
_JOLT_ONSET_SHARE = 0.1  # of `knock_per_s`, since bad landmarks look like a jolt too
_JOLT_PERSISTENCE = 0.3  # the chance that a jolt goes on for another frame
JOLT_MEMORY, _MOST_JOLTS = 0.85, 4.5  # of a fading count of frames; it takes seven in a row
_LONGEST_SLIP_DURATIONS = 2.0
_LEAST_INLIERS, _FULL_INLIERS = 3, 5  # to measure a step at all, and with full weight
_JOLTED_INLIERS, _JOLTED_SHARE, _JOLTED_GAIN = 4, 0.6, 2  # that must agree on a jolt, and more than on none
_USUAL_NOISE_FACTOR, _SHARED_STRAIN_GAIN = 1.5, 60.0
_JOLT_CHI2 = 16.3  # 99.9% of a chi-square with three degrees of freedom
_MOST_TRUSTED_NOISE = 3.0  # that a trusted landmark adds, in variances of the sensor's own
_MOST_SIGMAS = 6.0  # of a step's error, as the ride hears of it
_LIKELY = 0.5  # the probability from which a mode is taken to hold
_PASSER_BY_PER_RAD = 0.05  # the density of the turns that passers-by feign, over all frames with few points
_EXPLAINING_SHARE = 0.5  # of a turn, that a model must call for to speak for it and not against
_LIFTED_PROBABILITY = 0.45  # that the wheels have no grip, just after a cut
_ONSET_FRAMES = 12  # that a slip may last before it is noticed
_PERSISTENCE = 4.0  # frames over which a slip's error repeats, and so adds up


class StepFit(NamedTuple):
    """The correction of a step on which most sightings agree."""

    offset: Array  # (forward_m, left_m, turn_rad), beyond the shift that was tried
    agreeing: int = 0
    trusted: int = 0  # of those, the landmarks that have not been much noisier than the rest
    is_jolt: bool = False  # shift and offset together are too large for the noise of an ordinary step


class MotionModes:
    """Call `expect` for each step of the odometry, and then `check` or `go_blind` for its frame."""

    def __init__(self, ekf: Ekf, settings: MotionSettings) -> None:
        self._ekf = ekf
        self._settings = settings
        self._ride = AdaptiveRide(ekf, settings.roughness_rate)
        self._weights = np.eye(len(_LOSSES) + 2)[_ORDINARY]
        self._means, self._variances = np.zeros((2, len(self._weights), 3))  # of each model's error
        knock_sigmas = settings.knock_sigma_m, settings.knock_sigma_m, settings.knock_sigma_rad
        self._variances[_JOLTS] = _NUDGE_VARIANCES, np.square(knock_sigmas)
        self._applied = np.zeros(3)  # to the odometry's step, before the landmarks are heard
        self._recent_errors = np.zeros(3)  # of ordinary steps, as a fading sum
        self._step_m = self._slipped_s = self._jolts = 0.0
        self.search_variances: Array | None = None  # of the step, while the wheels are in doubt
        self.correction = np.zeros(3)  # of the last step
        self.step_sigma_m = math.inf  # to which the landmarks measured its length
        self.is_slipping = self.is_jolted = self._is_skipped = False

    @property
    def is_contradicted(self) -> bool:
        """Nobody is jolted frame after frame. The landmarks were placed during a slip that went unnoticed."""
        return self._jolts > _MOST_JOLTS

    @property
    def suspected_slip(self) -> tuple[float, float]:
        """The probability that the last step slipped, and the distance that it then fell short by."""
        weights = self._weights[_SLIPS]
        probability = float(weights.sum())
        return probability, abs(float(weights @ self._means[_SLIPS, 0])) / max(probability, 1e-9)

    def forget_contradiction(self) -> None:
        self._jolts = 0.0

    def take_recent_errors(self) -> Array:
        """How far a slip may have gone before it was noticed."""
        errors = self._recent_errors
        self._recent_errors = np.zeros(3)
        return errors

    def expect(self, step: Array, duration_s: float) -> Array:
        """The step that the robot has probably taken, given the odometry's."""
        settings = self._settings
        self._step_m = abs(float(step[0]))
        self._slipped_s = self._slipped_s + duration_s if self.is_slipping else 0.0
        # A slip that has outlasted its landmarks can no longer be told from a wrong scale.
        overdue = max(self._slipped_s / settings.slip_duration_s - _LONGEST_SLIP_DURATIONS, 0)
        ending = min(duration_s / settings.slip_duration_s * math.exp(overdue), 1)
        rates = (
            settings.slip_per_s * duration_s,
            ending,
            _JOLT_ONSET_SHARE * settings.knock_per_s * duration_s,
        )
        _advance(self._weights, self._means, self._variances, step, rates)
        self._is_skipped = False
        self._applied = self._weights @ self._means if self.is_slipping else np.zeros(3)
        self.search_variances = self._second_moments() if self.is_slipping else None
        return step + self._applied

    def skip(self) -> None:
        """In place of `expect`, for a step that the wheels did not measure."""
        self.search_variances = None
        self.correction = np.zeros(3)
        self.is_slipping = self.is_jolted = False
        self._is_skipped = True

    def check(self, sightings: Sightings, noise_factors: Array) -> Consensus:
        """Widen the filter's covariance as far as tracked landmarks call for, and say which of them agree."""
        ekf = self._ekf
        residuals, covariance = ekf.innovation(sightings)
        consensus = find_consensus(residuals, covariance)
        if self._is_skipped:
            return consensus
        scores, offsets = None, np.zeros(6)
        self.step_sigma_m = math.inf
        if len(residuals) >= _LEAST_INLIERS:
            covariance = add_blocks(
                covariance, _distrust(noise_factors)[:, None, None] * sightings.noises_rad2
            )
            effects = ekf.by_step(sightings.expected).reshape(-1, 6)
            agree = self._inliers(consensus.agree, residuals, covariance, effects)
            offsets, spread, scores = _measure_step(residuals, covariance, effects, agree)
            if not math.isfinite(offsets.sum()):  # the sightings repeat one another, and measure nothing
                return consensus
            self.step_sigma_m = math.sqrt(abs(spread[0, 0]))
            weight = (int(agree.sum()) + 1 - _LEAST_INLIERS) / (_FULL_INLIERS + 1 - _LEAST_INLIERS)
            self._weigh(offsets[PLANAR], spread, min(max(weight, 0.0), 1.0))
        self.is_slipping = self._weights[_SLIPS].sum() > _LIKELY
        self.is_jolted = self._weights[_JOLTS].sum() > _LIKELY
        self._jolts = JOLT_MEMORY * self._jolts + self.is_jolted
        self.correction = self._applied + offsets[PLANAR]
        if self._weights[_ORDINARY] > _LIKELY and self.search_variances is None:
            self._recent_errors = (1 - 1 / _ONSET_FRAMES) * self._recent_errors + offsets[PLANAR]
            if scores is not None:
                self._ride.follow(scores)
            return consensus
        variances = self._second_moments() * _PERSISTENCE ** (1 if scores is not None else 2)
        ekf.widen(variances.clip(offsets[PLANAR] ** 2, JOLT_VARIANCES + offsets[PLANAR] ** 2))
        return find_consensus(*ekf.innovation(sightings))

    def go_blind(self) -> None:
        """In place of `check`, for a frame with no picture."""
        if self.search_variances is not None:
            self._ekf.widen(self._second_moments() * _PERSISTENCE**2)
        self.is_slipping = self._weights[_SLIPS].sum() > _LIKELY

    def explains(self, turn_rad: float) -> bool:
        """Whether a further turn, which a part of the picture shows, is likelier real than a passer-by's."""
        variances = self._variances[:, 2] + _BY_PICTURE_COVARIANCE[2, 2]
        further_rad = self._means[:, 2] - self._applied[2]
        densities = np.exp(-((turn_rad - further_rad) ** 2) / variances / 2) / np.sqrt(math.tau * variances)
        signs = np.where(further_rad / turn_rad > _EXPLAINING_SHARE, 1, -1)
        return float(self._weights @ (signs * densities)) > _PASSER_BY_PER_RAD

    def suspect_lift(self) -> None:
        """The robot may have been picked up, and then its wheels turn in the air."""
        self._weights *= 1 - _LIFTED_PROBABILITY
        self._weights[_NO_GRIP] += _LIFTED_PROBABILITY

    def fit(self, sightings: Sightings, noise_factors: Array, tried: Array) -> StepFit:
        """Fit the step to sightings that were found after the pose had been shifted by `tried`."""
        if len(sightings.bearings_rad) < _LEAST_INLIERS:
            return StepFit(np.zeros(3))
        residuals, covariance = self._ekf.innovation(sightings)
        effects = self._ekf.by_step(sightings.expected).reshape(-1, 6)
        agree = _agreeing(residuals, covariance, effects)
        offsets, spread, _ = _measure_step(residuals, covariance, effects, agree)
        if not math.isfinite(offsets.sum()):  # the sightings repeat one another
            return StepFit(np.zeros(3))
        error = tried + offsets[PLANAR]
        is_jolt = bool(error @ np.linalg.solve(spread, error) > _JOLT_CHI2)
        is_trusted = agree & (_distrust(noise_factors) < _MOST_TRUSTED_NOISE)
        return StepFit(offsets[PLANAR], int(agree.sum()), int(is_trusted.sum()), is_jolt)

    def take_shift(self, shift: Array, is_fitted: bool) -> None:
        """The pose has been shifted by this much: to fit landmarks, or else to follow the whole picture."""
        self._applied = self._applied + shift
        self.search_variances = _FITTED_VARIANCES if is_fitted else JOLT_VARIANCES
        self._weigh(np.zeros(3), _BY_FIT_COVARIANCE if is_fitted else _BY_PICTURE_COVARIANCE, 1.0)

    def _inliers(self, agree: Array, residuals: Array, covariance: Array, effects: Array) -> Array:
        """Those that `agree` with an ordinary step, unless clearly more agree with some other."""
        if self.search_variances is not None:
            return _agreeing(residuals, covariance, effects)
        least = max(agree.sum() + _JOLTED_GAIN, _JOLTED_INLIERS, _JOLTED_SHARE * len(agree))
        if least <= len(agree) and (jolted := _agreeing(residuals, covariance, effects)).sum() >= least:
            return jolted
        return agree

    def _weigh(self, offset: Array, covariance: Array, weight: float) -> None:
        """Take in a measured error of the step, beyond what has been applied."""
        least = (_LEAST_SIGMAS + _LEAST_SIGMAS_PER_M * self._step_m) ** 2
        _reweigh(
            self._weights, self._means, self._variances, offset + self._applied, covariance, least, weight
        )

    def _second_moments(self) -> Array:
        return self._weights @ ((self._means - self._applied) ** 2 + self._variances)


def _distrust(noise_factors: Array) -> Array:
    """Each landmark's added noise. What strains them all alike is the step, not any one of them."""
    median = sorted(noise_factors.tolist())[len(noise_factors) // 2]
    return (noise_factors - 1) / (1 + _SHARED_STRAIN_GAIN * max(median - _USUAL_NOISE_FACTOR, 0))


def _agreeing(residuals: Array, covariance: Array, effects: Array) -> Array:
    planar = effects[:, PLANAR]
    return find_consensus(residuals, covariance + planar / _STEP_INFORMATION[PLANAR] @ planar.T).agree


@compiled
def _advance(weights: Array, means: Array, variances: Array, step: Array, rates: tuple[float, ...]) -> None:
    """One step of the chain, and each model's error (forward, left, turn) on this odometry step."""
    onset, ending, jolt = rates
    slipping = weights[1:-2].sum()
    left_m, right_m = step[0] - step[2] * _TYPICAL_TRACK_M / 2, step[0] + step[2] * _TYPICAL_TRACK_M / 2
    for model in range(1, len(_LOSSES)):
        leaving = min((1 + _CHANGES_PER_END) * ending, 1) * weights[model]
        weights[model] += (onset + _CHANGES_PER_END * ending * slipping) * _ONSET_SHARES[model] - leaving
        lost_left_m, lost_right_m = _LOSSES[model, 0] * left_m, _LOSSES[model, 1] * right_m
        means[model, 0] = -(lost_left_m + lost_right_m) / 2
        means[model, 2] = (lost_left_m - lost_right_m) / _TYPICAL_TRACK_M
        spread_m2 = _LOSS_SIGMA**2 * (left_m**2 + right_m**2)
        variances[model, 0] = spread_m2 / 4
        share = _EVEN_SLIP_SHARE if _LOSSES[model, 0] == _LOSSES[model, 1] else 1.0
        variances[model, 2] = spread_m2 * (share / _TYPICAL_TRACK_M) ** 2
        variances[model, 2] += (_SLIP_TURN_SHARE * means[model, 2]) ** 2
        variances[model, 1] = (variances[model, 2] + means[model, 2] ** 2) * step[0] ** 2 / 4
    weights[-2:] = jolt + _JOLT_PERSISTENCE * weights[-2:]
    weights[0] = max(1 - weights[1:].sum(), 1e-9)


@compiled
def _reweigh(
    weights: Array,
    means: Array,
    variances: Array,
    offset: Array,
    covariance: Array,
    least: Array,
    weight: float,
) -> None:
    log_likelihoods, system = np.zeros(len(weights)), np.zeros((4, 4))
    best, total = -math.inf, 1e-300
    for model in range(len(weights)):
        system[3, 3] = 0.0
        for i in range(3):
            for j in range(3):
                system[i, j] = covariance[i, j]
            system[i, i] += variances[model, i] + least[i]
            system[i, 3] = system[3, i] = offset[i] - means[model, i]
        log_determinant = sweep(system, 0) + sweep(system, 1) + sweep(system, 2)
        log_likelihoods[model] = weight * (system[3, 3] - log_determinant) / 2
        best = max(log_likelihoods[model], best)
    for model in range(len(weights)):
        weights[model] *= math.exp(max(log_likelihoods[model] - best, -50.0))
        total += weights[model]
    for model in range(len(weights)):
        weights[model] /= total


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
        score = offsets[axis] / np.sqrt(abs(system[count + axis, count + axis]))
        scores[axis] = min(max(score, -_MOST_SIGMAS), _MOST_SIGMAS)
    return offsets, system[count : count + 3, count : count + 3].copy(), scores
