"""A new point is on trial as a trajectory: it is triangulated, and becomes a landmark if it holds.

It sits in the filter from its first view on, but until then the filter gets no sighting of it.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.estimates import NewLandmark
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import whiten
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.tracking.observer import Observations, Observer

BUFFER_FRAMES, _LONGEST_TRIAL_FRAMES = 4, 10
_PROVING_PARALLAX_PX = 10.0
_NEEDY_SHARE = 0.6  # of the budget: with fewer landmarks in hand, the shortest trial must do
_STABLE_CHI2, _PROVED_CHI2 = 5.0, 2.0
_STABLE_SCORE = 0.85
_MIN_LEAD = 0.08  # of a match over its rival; a repeating pattern has none
_LEAST_INVERSE_DISTANCE_PER_M = 0.01


class Trajectories:
    def __init__(self, ekf: Ekf, database: Database, observer: Observer, budget: int) -> None:
        self._ekf, self._database, self._observer, self._budget = ekf, database, observer, budget

    def extend(self, seen: Observations, travel_m: float) -> tuple[NewLandmark, ...]:
        """Take in the trajectories that were found, once the filter has corrected the camera's pose."""
        database, rows, findings = self._database, seen.rows, seen.findings
        surprises, parallax_px = self._triangulate(seen)
        stable = (surprises < _STABLE_CHI2) & (findings.scores > _STABLE_SCORE)
        stable &= findings.scores - findings.rival_scores > _MIN_LEAD
        self._observer.remember(seen if stable.all() else seen.take(stable), travel_m)

        frames = database.sightings[rows] + 1
        ripe = (frames >= _LONGEST_TRIAL_FRAMES) | (parallax_px > _PROVING_PARALLAX_PX)
        ripe &= surprises < _PROVED_CHI2
        ripe |= (database.is_tracked & database.is_landmark).sum() < _NEEDY_SHARE * self._budget
        promoted = rows[stable & ripe & (frames >= BUFFER_FRAMES)]
        database.is_landmark[promoted] = True
        ids, times_s = database.id[promoted].tolist(), database.first_time_s[promoted].tolist()
        return tuple(map(NewLandmark, ids, times_s, map(tuple, database.first_pixel_uv[promoted].tolist())))

    def _triangulate(self, seen: Observations) -> tuple[Array, Array]:
        """Fit each one's inverse distance. Returns the chi-square that is left, and the parallax."""
        expected = self._ekf.expect(seen.rows)
        surprises, parallax_rad = _fit_inverse_distances(
            seen.rows,
            seen.sightings.bearings_rad - expected.bearings_rad,
            expected.covariances_given(np.zeros(len(seen.rows))) + seen.sightings.noises_rad2,
            expected.by_inverse_distance,
            self._ekf.landmarks.polar,
            self._database.triangulated_variance,
        )
        return surprises, parallax_rad * self._observer.intrinsics[0]


@compiled
def _fit_inverse_distances(
    rows: Array, residuals: Array, covariances: Array, slopes: Array, polar: Array, variances: Array
) -> tuple[Array, Array]:
    """Changes the `rows` of `polar` and of `variances`."""
    surprises, parallax_rad = np.zeros(len(rows)), np.zeros(len(rows))
    for m, row in enumerate(rows):
        a, b, c = covariances[m, 0, 0], covariances[m, 0, 1], covariances[m, 1, 1]
        u, v = whiten(a, b, c, residuals[m, 0], residuals[m, 1])
        slope_u, slope_v = whiten(a, b, c, slopes[m, 0], slopes[m, 1])
        # Earlier frames only set the starting point: their errors come back in this one.
        variance = 1 / (slope_u**2 + slope_v**2 + 0.25 / variances[row])
        change = variance * (slope_u * u + slope_v * v)
        is_behind = polar[row, 2] + change <= -3 * math.sqrt(variance)
        surprises[m] = np.inf if is_behind else (u - change * slope_u) ** 2 + (v - change * slope_v) ** 2
        polar[row, 2] = max(polar[row, 2] + change, _LEAST_INVERSE_DISTANCE_PER_M)
        variances[row] = min(variance, variances[row])
        parallax_rad[m] = math.hypot(slopes[m, 0], slopes[m, 1]) * polar[row, 2]
    return surprises, parallax_rad
