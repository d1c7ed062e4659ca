"""Looking for stored points in a view: from the filter's expectations to its sightings."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import transform_covariances
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import PLANAR
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.mapping.database import SLANT_PRIOR, Database
from gazeslam.slam.tracking.projection import (
    Looks,
    extend_stretches,
    find_in_view,
    to_bearings,
    view_novelties,
)
from gazeslam.slam.tracking.protocol import Findings, Searches, Tracker, View

MIN_SCORE = 0.8
MAX_NOVELTY = 0.6
# The product of two errors is not Gaussian and persists from frame to frame, so its variance counts thrice.
_SECOND_ORDER_WEIGHT = 3.0
# Errors last for several frames, so the noise is set to keep chi-squares well under their nominal 2.
_HIGH_SURPRISE, _HIGH_SHARE, _CALIBRATION_RATE = 1.5, 0.3, 0.02
# A new point is searched for widely, to meet its rivals: on a fine repeating pattern, slip would pass unseen.
_FIRST_SEARCH_PX2 = 2.5**2 * np.eye(2)
_WORST_DOUBT, _DOUBT_PERIOD = 5.0, 3
_SLANT_MEMORY = 0.6  # successive views share their errors, so their information does not simply add


class Observations(NamedTuple):
    """The outcome of searching for points, a row each."""

    rows: Array
    found: Array
    findings: Findings
    sightings: Sightings
    search_covariances_px2: Array

    def take(self, index: Array) -> "Observations":
        return Observations(
            self.rows[index],
            self.found[index],
            self.findings.take(index),
            self.sightings.take(index),
            self.search_covariances_px2[index],
        )


class Observer:
    def __init__(self, camera: Camera, ekf: Ekf, database: Database, tracker: Tracker) -> None:
        self.intrinsics = np.array([*camera.intrinsics, camera.width, camera.height], float)
        self._ekf, self._database, self._tracker = ekf, database, tracker
        self._noise_factor = 1.0

    def calibrate(self, surprises: Array) -> None:
        """Follow how much noisier the sightings are than the tracker says, from their chi-squares."""
        excess = np.count_nonzero(surprises > _HIGH_SURPRISE) - _HIGH_SHARE * len(surprises)
        self._noise_factor = min(max(self._noise_factor * math.exp(_CALIBRATION_RATE * excess), 1.0), 50.0)

    def in_view(self, world_from_camera: Array, rows: Array) -> Looks:
        """Those of the points `rows` that should be recognisable from a pose."""
        landmarks, database = self._ekf.landmarks, self._database
        return Looks(
            *find_in_view(
                world_from_camera,
                self.intrinsics,
                MAX_NOVELTY,
                rows,
                self._ekf.poses.world_from_frame,
                landmarks.anchor,
                landmarks.polar,
                database.slant,
                database.seen_to_m,
            )
        )

    def novelty(self, world_from_camera: Array, rows: Array) -> Array:
        """See `view_novelties`."""
        ekf = self._ekf
        anchors, polar = ekf.landmarks.anchor[rows], ekf.landmarks.polar[rows]
        return view_novelties(
            world_from_camera, ekf.poses.world_from_frame, anchors, polar, self._database.seen_to_m[rows]
        )

    def search(self, view: View, looks: Looks, covariances_px2: Array) -> Findings:
        rows, database = looks.rows, self._database
        searches = Searches(
            looks.pixels_uv,
            covariances_px2,
            database.patch[rows],
            looks.warps,
            database.slant_information[rows] + SLANT_PRIOR,
            database.blur_px2[rows],
            ~database.is_tracked[rows] | (database.sightings[rows] % _DOUBT_PERIOD == _DOUBT_PERIOD - 1),
            database.descriptor[rows],
        )
        findings = self._tracker.find(view, searches)
        return findings._replace(doubts=findings.doubts / self._noise_factor)

    def observe(self, view: View, looks: Looks, step_variances: Array | None = None) -> Observations:
        """Search where the filter expects each point, or wider by more noise on the last odometry step."""
        expected = self._ekf.expect(looks.rows)
        # Until the filter has used a point, its triangulation knows its distance better than the filter does.
        variances = np.minimum(
            expected.inverse_distance_variances, self._database.triangulated_variance[looks.rows]
        )
        spread = expected.covariances_given(variances)
        if step_variances is not None:
            effects = self._ekf.by_step(expected)[:, :, PLANAR]
            spread += effects * step_variances @ effects.transpose(0, 2, 1)
        covariances_px2 = transform_covariances(to_bearings(self.intrinsics, looks.pixels_uv)[2], spread)
        covariances_px2[self._database.sightings[looks.rows] == 0] += _FIRST_SEARCH_PX2
        findings = self.search(view, looks, covariances_px2)

        bearings_rad, by_pixel, _ = to_bearings(self.intrinsics, findings.pixels_uv)
        noises = transform_covariances(by_pixel, self._noise_factor * findings.noises_px2)
        noises += (_SECOND_ORDER_WEIGHT * variances)[:, None, None] * expected.baseline_covariances_m2
        sightings = Sightings(expected, bearings_rad, noises)
        return Observations(looks.rows, findings.scores >= MIN_SCORE, findings, sightings, covariances_px2)

    def remember(self, seen: Observations, travel_m: float) -> None:
        """Record sightings that were believed."""
        database, rows, findings = self._database, seen.rows, seen.findings
        database.sightings[rows] += 1
        checks, rest = np.divmod(database.sightings[rows], _DOUBT_PERIOD)
        change = np.minimum(findings.doubts, _WORST_DOUBT) - database.doubt[rows]
        database.doubt[rows] += change * (rest == 0) / np.maximum(checks, 1)
        database.misses[rows] = 0
        database.pixel_rate_uv[rows] = findings.pixels_uv - database.last_pixel_uv[rows]
        database.pixel_rate_uv[rows[~database.is_tracked[rows]]] = 0.0
        database.last_pixel_uv[rows] = findings.pixels_uv
        database.is_tracked[rows] = True
        database.seen_at_travel_m[rows] = travel_m
        database.inverse_distance_variance[rows] = np.minimum(
            seen.sightings.expected.inverse_distance_variances, database.triangulated_variance[rows]
        )
        database.slant[rows] += findings.slant_changes
        known = database.slant_information[rows]
        database.slant_information[rows] = _SLANT_MEMORY * known + findings.slant_informations
        ekf = self._ekf
        extend_stretches(
            ekf.world_from_camera, ekf.poses.world_from_frame, ekf.landmarks.anchor, rows, database.seen_to_m
        )
