"""A new point is on trial as a trajectory: it is triangulated, and becomes a landmark if it holds.

It sits in the filter from its first view on, but until then the filter gets no sighting of it.
"""

import numpy as np

from slam.base.estimates import NewLandmark
from slam.base.geometry import Array
from slam.filter.ekf import Ekf
from slam.mapping.database import Database
from slam.tracking.observer import Observations, Observer, covariances_given_distance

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
        database, polar, rows = self._database, self._ekf.landmarks.polar, seen.rows
        expected = self._ekf.expect(rows)
        residuals = seen.sightings.bearings_rad - expected.bearings_rad
        information = np.linalg.inv(covariances_given_distance(expected, 0.0) + seen.sightings.noises_rad2)
        slope = expected.by_inverse_distance
        weighted = (information @ slope[:, :, None])[:, :, 0]
        # Earlier frames only set the starting point: their errors come back in this one.
        variances = 1 / ((weighted * slope).sum(axis=1) + 0.25 / database.triangulated_variance[rows])
        change = variances * (weighted * residuals).sum(axis=1)
        residuals -= change[:, None] * slope
        surprises = (residuals[:, None] @ information @ residuals[:, :, None]).ravel()
        polar[rows, 2] += change
        database.triangulated_variance[rows] = np.minimum(variances, database.triangulated_variance[rows])
        surprises[polar[rows, 2] <= -3 * np.sqrt(variances)] = np.inf  # behind the camera
        polar[rows, 2] = np.maximum(polar[rows, 2], _LEAST_INVERSE_DISTANCE_PER_M)
        return surprises, np.linalg.norm(slope, axis=1) * polar[rows, 2] * self._observer.intrinsics[0]
