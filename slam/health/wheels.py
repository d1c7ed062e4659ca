"""Riding out an odometry that jumps or falls silent."""

import numpy as np

from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import Array, between, compose, flatten
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.calibration.clock import Motion
from gazeslam.slam.calibration.turns import TurnScaleCheck
from gazeslam.slam.filter.corrections import correct_loop, discrepancy
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import TURN_SCALE, predict_motion
from gazeslam.slam.filter.state import BODY
from gazeslam.slam.health.journal import Journal

# Of (forward, left, turn). No ground robot changes its step by more than the first plus the second.
_JUMP, _HARDEST_PER_S2 = np.array([0.25, 0.25, 0.3]), np.array([10.0, 10.0, 25.0])
_USUAL_PER_S2 = np.array([1.0, 0.1, 3.0])
_MOST_JUMPS, _LEAST_TURN_GAIN = 2, 0.2
_GATE_CHI2 = 100.0  # wide, since images alone drift in scale; it is there for an odometry that was reset


class WheelCheck:
    def __init__(self, ekf: Ekf, odometry: OdometryDatasheet, journal: Journal) -> None:
        self._ekf, self._odometry, self._journal = ekf, odometry, journal
        self._velocity: Array | None = None  # of (forward, left, turn), as last believed
        self._rates, self._pose = np.zeros(4), np.zeros(3)
        self._gap_start: int | None = None  # a key frame
        self._gap_step, self._gap_m, self._guesses = np.zeros(3), 0.0, 0
        self._jumps = 0  # in a row
        self._turns = TurnScaleCheck(ekf, journal)
        self.bridging_step: Array | None = None  # the odometry's own in this frame, if it lies in a gap

    def clean(self, frame: Frame, motion: Motion, was_seen: bool) -> tuple[Motion, Array | None]:
        """The motion to predict by, and the variances of its step if that is only the last one again."""
        ekf, duration_s = self._ekf, motion.duration_s
        self.bridging_step = None
        if not duration_s:
            return motion, None
        if self._guesses:
            forward_m, _, turn_rad = between(self._pose, ekf.pose)
            # Wheels roll along an arc, so the rest of that step was a correction.
            turn_rad /= self._turn_gain
            self._velocity = np.array([forward_m, forward_m * np.tan(turn_rad / 2), turn_rad]) / duration_s
        if self._gap_start is not None and not frame.odometry_is_bridged:
            self._end_gap(self._gap_start)
        guess = (motion.step / duration_s if self._velocity is None else self._velocity) * duration_s
        limits = _JUMP + _HARDEST_PER_S2 * duration_s**2
        # One bad reading makes two jumps. After more, or after a gap, it is the guess that is wrong.
        may_jump = not self._guesses or 0 < self._jumps < _MOST_JUMPS
        has_jumped = may_jump and bool((np.abs(motion.step - guess) > limits).any())
        self._jumps = self._jumps + 1 if has_jumped else 0
        if (
            abs(motion.rates[0] * duration_s - guess[0]) > limits[0]
            or abs(motion.rates[1] * duration_s - guess[2]) > limits[2]
        ):
            motion = motion._replace(rates=self._rates, jitter_rad2=(0.0, 0.0), to_stamp=np.zeros(3))
        self._rates = motion.rates
        is_measured = not (has_jumped or frame.odometry_is_bridged)
        self._turns.step(float(motion.step[2]) * is_measured, duration_s)
        motion = self._with_true_turn_rate(motion)
        if is_measured:
            self._velocity, self._guesses = motion.step / duration_s, 0
            return motion, None
        self._journal.note("jump" if has_jumped else "gap")
        if not has_jumped:
            self.bridging_step = motion.step
            if self._gap_start is None:
                self._gap_start, self._gap_step, self._gap_m = ekf.add_key_frame(BODY), np.zeros(3), 0.0
            step = flatten(predict_motion(np.eye(4), ekf.biases, motion.step, ekf.odometry, ekf.ride)[0])
            self._gap_step, self._gap_m = compose(self._gap_step, step), self._gap_m + abs(guess[0])
        # With no landmark to correct it, a wrong pace adds up.
        self._guesses, self._pose = 1 if was_seen else self._guesses + 1, ekf.pose
        return motion._replace(step=guess), (_USUAL_PER_S2 * duration_s**2 * self._guesses) ** 2

    @property
    def _turn_gain(self) -> float:
        return max(1 - float(self._ekf.biases[TURN_SCALE]), _LEAST_TURN_GAIN)

    def _with_true_turn_rate(self, motion: Motion) -> Motion:
        """The filter corrects the step itself, but takes the rates and the way to the stamp as they are."""
        unmade_share = 1 - self._turn_gain
        unmade_rad_per_s = unmade_share * motion.rates[1]
        return motion._replace(
            rates=motion.rates - (0.0, unmade_rad_per_s, unmade_rad_per_s, 0.0),
            to_stamp=motion.to_stamp * (1.0, 1.0, self._turn_gain),
        )

    def _end_gap(self, start: int) -> None:
        """The wheels went on counting, so the whole way across the gap is known after all."""
        ekf, odometry, way_m = self._ekf, self._odometry, self._gap_m + 0.1
        sigmas = np.sqrt(np.abs(ekf.covariance.variances(ekf.bias_blocks)))
        turn_sigma_rad = sigmas[TURN_SCALE] * abs(self._gap_step[2])
        turn_sigma_rad += odometry.drift_sigma_rad_per_m * way_m + 0.01
        sigma_m = odometry.distance_noise_m_per_sqrt_m * np.sqrt(way_m) + turn_sigma_rad * way_m
        covariance = np.diag([sigma_m, sigma_m, turn_sigma_rad]) ** 2
        ekf.fetch(ekf.poses.blocks[start])
        pose = compose(flatten(ekf.poses.world_from_frame[start]), self._gap_step)
        offset, spread = discrepancy(ekf, start, pose)
        if offset @ np.linalg.solve(spread + covariance, offset) < _GATE_CHI2:
            correct_loop(ekf, start, pose, covariance)
        ekf.release(start)
        self._gap_start = None
