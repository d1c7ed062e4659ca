"""The life of a landmark, the same for every sensor.

A point sits in the filter from its first view on. While it is on trial as a track, it is only triangulated.
As a landmark it corrects the filter, and when it leaves the view it is stored if it is believed and needed.
"""

import math
from collections.abc import Callable

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.base.matrices import whiten
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.sightings import Expectations, Sightings
from gazeslam.slam.mapping.belief import Belief
from gazeslam.slam.mapping.passes import Passes
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.mapping.viewpoints import extend_stretches
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.smoothing.history import History

# The filter's prior is centred on the triangulated value and is too wide to pull the map's scale anywhere.
_PRIOR_VARIANCE_PER_M2 = 1.0
_TYPICAL_INVERSE_DISTANCE_PER_M, _LEAST_INVERSE_DISTANCE_PER_M = 0.35, 0.01
# The product of two errors is not Gaussian and persists from frame to frame, so its variance counts thrice.
_SECOND_ORDER_WEIGHT = 3.0
_MISSES_TO_LOSE = 3


class Mapper:
    def __init__(self, ekf: Ekf, points: Points, settings: SlamSettings, budget: int) -> None:
        self._ekf, self._points, self._settings, self.budget = ekf, points, settings.mapping, budget
        self._max_landmarks, self._passes, self._largest_map = settings.max_landmarks, Passes(), 0
        self.belief = Belief(points, settings.belief)
        self.history = History(ekf) if settings.smooth else None
        self.travel_m = 0.0
        self.before_retiring: Callable[[Array], None] = lambda rows: None
        self.old_in_view = np.zeros(0, np.int64)  # stored landmarks that the robot is known to be among

    def advance(self, step_m: float, lost: bool) -> None:
        self.travel_m += step_m
        self._passes.note(None if lost else self._ekf.pose, self.travel_m)

    def gaps_m(self, rows: Array) -> Array:
        return self.travel_m - self._points.seen_at_travel_m[rows]

    def begin(self, ids: Array, bearings_rad: Array, covariances_rad2: Array, time_s: float) -> Array:
        """Hang new tracks from the present pose of the camera. Returns their rows."""
        ekf, points = self._ekf, self._points
        known = np.sort(ekf.landmarks.polar[(points.is_tracked & points.is_landmark).nonzero()[0], 2])
        guess_per_m = max(known[len(known) // 2], 0.03) if len(known) > 2 else _TYPICAL_INVERSE_DISTANCE_PER_M
        key_frame, covariance = ekf.add_key_frame(), np.diag([0, 0, _PRIOR_VARIANCE_PER_M2])
        rows = np.empty(len(ids), np.int64)
        for index, bearing_rad in enumerate(np.nan_to_num(bearings_rad).tolist()):
            covariance[:2, :2] = covariances_rad2[index]
            rows[index] = row = ekf.add_landmark(key_frame, np.array([*bearing_rad, guess_per_m]), covariance)
            points.claim(row)
        ekf.release(key_frame)
        ekf.tie_to_lens(rows)
        points.id[rows], points.first_time_s[rows], points.is_tracked[rows] = ids, time_s, True
        points.born_at_travel_m[rows] = points.seen_at_travel_m[rows] = self.travel_m
        points.triangulated_variance[rows] = max(guess_per_m, 0.1) ** 2
        points.evidence[rows] = self.belief.after(0)
        if self.history:
            self.history.begin(rows, ids, bearings_rad, covariances_rad2)
        return rows

    def distance_variances(self, expected: Expectations) -> Array:
        """Until the filter has used a point, its triangulation knows its distance better."""
        return np.minimum(
            expected.inverse_distance_variances, self._points.triangulated_variance[expected.landmarks]
        )

    def sightings(self, expected: Expectations, bearings_rad: Array, noises_rad2: Array) -> Sightings:
        if self.history:
            self.history.offer(expected.landmarks, bearings_rad, noises_rad2)
        weights = _SECOND_ORDER_WEIGHT * self.distance_variances(expected)
        return Sightings(
            expected, bearings_rad, noises_rad2 + weights[:, None, None] * expected.baseline_covariances_m2
        )

    def most_informative(self, sightings: Sightings, believed: Array) -> Array:
        """As many of the indices `believed` as a frame may use."""
        if len(believed) <= self.budget:
            return believed
        noises, spreads = sightings.noises_rad2[believed], sightings.expected.covariances_rad2[believed]
        gains = np.linalg.det(spreads + noises) / np.linalg.det(noises)
        return believed[np.argsort(-gains, kind="stable")[: self.budget]]

    def update(self, sightings: Sightings) -> None:
        """Correct the filter by sightings of landmarks, each weighed by its belief."""
        rows = sightings.expected.landmarks
        noises_rad2 = sightings.noises_rad2 * self.belief.noise_factors(rows)[:, None, None]
        self._ekf.update(sightings._replace(noises_rad2=noises_rad2))
        self._note_sightings(rows, sightings.bearings_rad, self.distance_variances(sightings.expected))
        self._points.triangulated_variance[rows] = np.inf

    def triangulate(self, rows: Array, bearings_rad: Array, noises_rad2: Array) -> tuple[Array, Array]:
        """Fit the distances of tracks, after `update`. Returns which of them held, and the rows promoted."""
        ekf, points, settings = self._ekf, self._points, self._settings
        expected = ekf.expect(rows)
        chi2, parallax_rad = _fit_inverse_distances(
            rows,
            np.nan_to_num(wrap_rad(bearings_rad - expected.bearings_rad)),
            expected.covariances_given(np.zeros(len(rows))) + noises_rad2,
            expected.by_inverse_distance,
            ekf.landmarks.polar,
            points.triangulated_variance,
        )
        held = chi2 < settings.trial_chi2
        rows = rows[held]
        self._note_sightings(rows, bearings_rad[held], points.triangulated_variance[rows])
        points.evidence[rows] += self.belief.settings.per_sighting
        promoted = rows[self._is_ripe(rows, chi2[held], parallax_rad[held])]
        points.is_landmark[promoted] = True
        return held, promoted

    def miss(self, rows: Array) -> None:
        """These should have been seen. They may only be hidden, so each miss costs little."""
        points = self._points
        points.misses[rows] += 1
        points.evidence[rows] -= self.belief.settings.per_miss
        limits = np.where(points.is_landmark[rows], _MISSES_TO_LOSE, 2 - (points.sightings[rows] == 0))
        self.retire(rows[points.misses[rows] >= limits])

    def is_placed(self, rows: Array) -> Array:
        most = self._settings.distance_error * self._ekf.landmarks.polar[rows, 2]
        return self._points.inverse_distance_variance[rows] < most**2

    def retire(self, rows: Array) -> None:
        """Stop tracking points. Those that are believed, well placed and needed are stored."""
        if not len(rows):
            return
        points = self._points
        self.before_retiring(rows[points.is_tracked[rows]])
        points.is_tracked[rows] = False
        good = points.is_landmark[rows] & (self.belief.of(rows) >= self.belief.settings.to_store)
        good &= self.is_placed(rows)
        is_new = good & ~points.is_stored[rows]
        if is_new.any():
            good[is_new] = self._is_needed(rows[is_new])
        self.forget(rows[~good])
        if (good & is_new).any():
            points.is_stored[rows[good]] = True
            self._prune()

    def retire_tracked(self) -> None:
        self.retire(np.flatnonzero(self._points.is_tracked))

    def forget_tracked(self) -> None:
        """All the points in hand, but for those that were stored before."""
        self.forget(np.flatnonzero(self._points.is_tracked & ~self._points.is_stored))

    def forget(self, rows: Array) -> None:
        rows = rows[self._points.alive[rows]]
        if self.history:
            self.history.note_places(rows, self._points.id[rows])
        for row in rows.tolist():
            self._ekf.remove_landmark(row)
        self._points.alive[rows] = self._points.is_tracked[rows] = False

    def _is_ripe(self, rows: Array, chi2: Array, parallax_rad: Array) -> Array:
        points, settings, frames = self._points, self._settings, self._points.sightings[rows] + 1
        ripe = (frames >= settings.trial_frames[1]) | (parallax_rad > settings.trial_parallax_rad)
        ripe &= chi2 < 2  # no worse than the mean
        ripe |= 5 * np.count_nonzero(points.is_tracked & points.is_landmark) < 3 * self.budget  # any will do
        return ripe & (frames >= settings.trial_frames[0])

    def _note_sightings(self, rows: Array, bearings_rad: Array, inverse_distance_variances: Array) -> None:
        ekf, points = self._ekf, self._points
        if self.history:
            self.history.take(rows, points.id[rows], bearings_rad)
        points.sightings[rows] += 1
        points.misses[rows], points.is_tracked[rows], points.seen_at_travel_m[rows] = 0, True, self.travel_m
        points.inverse_distance_variance[rows] = inverse_distance_variances
        extend_stretches(
            ekf.world_from_camera, ekf.poses.world_from_frame, ekf.landmarks.anchor, rows, points.seen_to_m
        )

    def _is_needed(self, new: Array) -> Array:
        """On mapped ground only one that can close a loop is worth adding, and only where those are few."""
        points, rows = self._points, self.old_in_view
        is_old = points.alive[rows] & (self.travel_m - points.born_at_travel_m[rows] >= 2 * LOOP_TRAVEL_M)
        mapped = int((is_old & self.belief.may_close(rows) & (points.misses[rows] == 0)).sum())
        return (self.belief.may_close(new) | (mapped == 0)) & (mapped < self._settings.landmarks_in_view)

    def _prune(self) -> None:
        """Keep to the limit. Where the way is well known, a landmark only replaces a worse one nearby."""
        ekf, points = self._ekf, self._points
        stored = int((points.alive & points.is_stored).sum())
        rivals, excess = points.rows, int(points.alive.sum()) - self._max_landmarks
        if self._passes.is_well_known and stored > self._largest_map:
            key_frames_m = ekf.poses.world_from_frame[ekf.landmarks.anchor[rivals], :2, 3]
            rivals = rivals[np.hypot(*(key_frames_m - ekf.pose[:2]).T) < LOOP_TRAVEL_M]
            excess = max(excess, stored - self._largest_map)
        else:
            self._largest_map = max(self._largest_map, stored)
        if excess > 0:
            rivals = rivals[~points.is_tracked[rivals]]
            self.forget(rivals[np.lexsort((points.sightings[rivals], self.belief.of(rivals)))[:excess]])


@compiled
def _fit_inverse_distances(
    rows: Array, residuals: Array, covariances: Array, slopes: Array, polar: Array, variances: Array
) -> tuple[Array, Array]:
    """Changes the `rows` of `polar` and of `variances`."""
    chi2, parallax_rad = np.zeros(len(rows)), np.zeros(len(rows))
    for m, row in enumerate(rows):
        a, b, c = covariances[m, 0, 0], covariances[m, 0, 1], covariances[m, 1, 1]
        u, v = whiten(a, b, c, residuals[m, 0], residuals[m, 1])
        slope_u, slope_v = whiten(a, b, c, slopes[m, 0], slopes[m, 1])
        # Earlier frames only set the starting point: their errors come back in this one.
        variance = 1 / (slope_u**2 + slope_v**2 + 0.25 / variances[row])
        change = variance * (slope_u * u + slope_v * v)
        is_behind = polar[row, 2] + change <= -3 * math.sqrt(variance)
        chi2[m] = np.inf if is_behind else (u - change * slope_u) ** 2 + (v - change * slope_v) ** 2
        polar[row, 2] = max(polar[row, 2] + change, _LEAST_INVERSE_DISTANCE_PER_M)
        variances[row] = min(variance, variances[row])
        parallax_rad[m] = math.hypot(slopes[m, 0], slopes[m, 1]) * polar[row, 2]
    return chi2, parallax_rad
