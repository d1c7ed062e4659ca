"""What the filter expects to see, and what it is told."""

from typing import NamedTuple

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array


class Expectations(NamedTuple):
    """Where landmarks should be seen, a row each. Valid until the filter next changes its mean."""

    landmarks: Array
    bearings_rad: Array  # (m, 2): azimuth, elevation
    covariances_rad2: Array  # (m, 2, 2), without the sensor's noise
    inverse_distance_variances: Array
    baseline_covariances_m2: Array  # (m, 2, 2): the baseline's error across the line of sight
    blocks: Array
    jacobians: Array

    @property
    def by_inverse_distance(self) -> Array:
        """Each bearing's derivative (m, 2) by its landmark's inverse distance: the epipolar direction."""
        return self.jacobians[:, :, -1]

    def covariances_given(self, inverse_distance_variances: Array) -> Array:
        """Each bearing's covariance with another variance of its inverse distance, if that is independent."""
        excess = self.inverse_distance_variances - inverse_distance_variances
        return _less_outer_products(self.covariances_rad2, excess, self.by_inverse_distance)

    def take(self, index: Array) -> "Expectations":
        return Expectations._make([column[index] for column in self])


class Sightings(NamedTuple):
    """Where landmarks were seen, a row each."""

    expected: Expectations
    bearings_rad: Array  # (m, 2); an elevation of NaN was not measured
    noises_rad2: Array  # (m, 2, 2)

    def take(self, index: Array) -> "Sightings":
        return Sightings(self.expected.take(index), self.bearings_rad[index], self.noises_rad2[index])


@compiled
def _less_outer_products(matrices: Array, weights: Array, vectors: Array) -> Array:
    out = matrices.copy()
    for m in range(len(out)):
        for i in range(2):
            for j in range(2):
                out[m, i, j] -= weights[m] * vectors[m, i] * vectors[m, j]
    return out
