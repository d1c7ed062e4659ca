"""Who is to blame when the floor and the wheels differ: the wheels' radius, or the stated height.

The floor gives the camera's height in the odometry's metres, and nothing can split that from the wheels'
scale but their priors. The height's prior is a Gaussian mixture, since it may have been measured or guessed.
The filter runs with the widest component, and the posterior of each follows from its posterior.
"""

import math
from typing import NamedTuple

from gazeslam.slam.base.camera import Camera

_MEASURED_SHARE = 2 / 3  # of the heights that people state without a sigma
_SPANNED_SIGMAS = 2.0  # how far off the covariance puts a height that was refuted


class Blame(NamedTuple):
    """The moments of the wheels' scale error and of the height's error. The first is a share."""

    scale_error: float
    scale_variance: float
    scale_per_floor_m: float  # the regression of that error on the filter's offset of the floor
    height_error_m: float
    height_variance_m2: float


class HeightPrior:
    """The stated height and the wheels' scale, each with its uncertainty."""

    def __init__(self, camera: Camera, scale_sigma: float) -> None:
        self.height_m = max(camera.mount_xyz_m[2], 1e-3)
        self._scale_variance = scale_sigma**2
        self._wheels_m2 = (scale_sigma * self.height_m) ** 2
        measured_m2, guessed_m2 = camera.height_error_sigma_m**2, camera.height_guess_sigma_m**2
        self._components = [(1.0, measured_m2)]  # a weight and a variance each, the widest last
        self.may_be_guessed = guessed_m2 > measured_m2
        if self.may_be_guessed:
            self._components = [(_MEASURED_SHARE, measured_m2), (1 - _MEASURED_SHARE, guessed_m2)]
        # Of the floor's offset, if the height was measured.
        self.floor_sigma_m = math.sqrt(self._wheels_m2 + measured_m2)

    def without_floor(self, refuting_height_m: float | None = None) -> Blame:
        """The wheels' metres stand. If the floor refutes the height, the variance still spans both."""
        scale_variance = self._scale_variance
        if refuting_height_m is not None:
            scale_variance += (math.log(refuting_height_m / self.height_m) / _SPANNED_SIGMAS) ** 2
        height_m2 = sum(weight * variance_m2 for weight, variance_m2 in self._components)
        return Blame(0.0, scale_variance, 0.0, 0.0, height_m2)

    def blame(self, floor_m: float, floor_variance_m2: float) -> Blame:
        """Given the filter's offset of the floor, and its variance."""
        if floor_variance_m2 <= 0:
            return self.without_floor()
        # What the floor alone has said, in information form.
        information = max(1 / floor_variance_m2 - 1 / (self._wheels_m2 + self._components[-1][1]), 0.0)
        potential = floor_m / floor_variance_m2
        posteriors = []
        for weight, height_m2 in self._components:
            prior_m2 = max(self._wheels_m2 + height_m2, 1e-30)
            variance_m2 = 1 / (information + 1 / prior_m2)
            log_weight = (
                math.log(weight) + (math.log(variance_m2 / prior_m2) + potential**2 * variance_m2) / 2
            )
            posteriors.append((log_weight, variance_m2, self._wheels_m2 / prior_m2))
        best = max(posteriors)[0]
        total = sum(math.exp(log_weight - best) for log_weight, _, _ in posteriors)
        wheels_m = wheels_m2 = slope = height_m = height_m2 = 0.0  # first and second moments
        for log_weight, variance_m2, share in posteriors:
            weight, offset_m = math.exp(log_weight - best) / total, potential * variance_m2
            unseen_m2 = (1 - share) * self._wheels_m2  # of errors in both, which cancel on the floor
            wheels_m += weight * share * offset_m
            wheels_m2 += weight * (share**2 * (variance_m2 + offset_m**2) + unseen_m2)
            slope += weight * share * variance_m2 / floor_variance_m2
            height_m += weight * (1 - share) * offset_m
            height_m2 += weight * ((1 - share) ** 2 * (variance_m2 + offset_m**2) + unseen_m2)
        return Blame(
            wheels_m / self.height_m,
            max(wheels_m2 - wheels_m**2, 0.0) / self.height_m**2,
            slope / self.height_m,
            height_m,
            max(height_m2 - height_m**2, 0.0),
        )
