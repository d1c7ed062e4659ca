"""The true, dead-reckoned and estimated paths of one run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad

# No robot drives this far between two frames, so a longer step of the truth means that it was carried.
CARRY_SPEED_M_PER_S = 3.5
WRONG_M = 0.3
SURE_CHI2 = 16.27  # bounds the 99.9% region of a pose


@dataclass(frozen=True)
class Paths:
    """A row per frame. Poses are `(x_m, y_m, yaw_rad)` in the world."""

    times_s: Array
    truth: Array  # NaN where unknown
    odometry: Array
    estimate: Array
    covariance: Array  # (n, 3, 3), of the estimate
    lost: Array  # True where the robot said that it did not know its place
    smoothed: Array | None = None  # the poses in hindsight

    def __len__(self) -> int:
        return len(self.times_s)

    @property
    def has_truth(self) -> Array:
        return np.isfinite(self.truth[:, 0])

    @property
    def scored(self) -> Array:
        """The frames that have a truth, and a pose that the robot stood by."""
        return self.has_truth & ~self.lost

    @property
    def placed_m(self) -> Array:
        """The estimated positions; NaN wherever the robot was lost."""
        return np.where(self.lost[:, None], np.nan, self.estimate[:, :2])

    def errors_of(self, poses: Array) -> Array:
        errors = poses - self.truth
        errors[:, 2] = wrap_rad(errors[:, 2])
        return errors

    @cached_property
    def errors(self) -> Array:
        """Estimate minus truth; NaN in frames that are not scored."""
        return np.where(self.scored[:, None], self.errors_of(self.estimate), np.nan)

    @cached_property
    def nees_per_dof(self) -> Array:
        """NaN in frames that are not scored, and where the covariance is singular, as it is at the start."""
        nees = np.full(len(self), np.nan)
        rows = np.flatnonzero(self.scored)
        variances, axes = np.linalg.eigh(self.covariance[rows])
        is_regular = variances[:, 0] > 1e-12 * variances[:, 2]
        along_axes = np.einsum("nij,ni->nj", axes, self.errors[rows])[is_regular]
        nees[rows[is_regular]] = np.mean(along_axes**2 / variances[is_regular], axis=1)
        return nees

    @cached_property
    def confidently_wrong(self) -> Array:
        """True where the robot is not lost, is far off, and has the truth outside its own 99.9% region."""
        is_wrong = np.hypot(*self.errors[:, :2].T) > WRONG_M
        variances, axes = np.linalg.eigh(self.covariance[is_wrong])
        along_axes = np.einsum("nij,ni->nj", axes, self.errors[is_wrong])
        is_wrong[is_wrong] = np.sum(along_axes**2 / variances.clip(1e-18), axis=1) > SURE_CHI2
        return is_wrong

    @cached_property
    def carried(self) -> Array:
        """True at each frame that the truth reached by a jump which the odometry did not report."""
        true_steps_m, steps_m = step_lengths_m(self.truth), step_lengths_m(self.odometry)
        intervals_s = np.diff(self.times_s, prepend=self.times_s[:1])
        return true_steps_m - steps_m > np.maximum(CARRY_SPEED_M_PER_S * intervals_s, 0.3)

    @cached_property
    def travel_m(self) -> Array:
        """Distance driven so far: by the truth, and by the odometry where there is none."""
        true_steps_m = step_lengths_m(self.truth)
        is_known = np.isfinite(true_steps_m) & ~self.carried
        return np.cumsum(np.where(is_known, true_steps_m, step_lengths_m(self.odometry)))


def step_lengths_m(poses: Array) -> Array:
    return np.hypot(*np.diff(poses[:, :2], axis=0, prepend=poses[:1, :2]).T)
