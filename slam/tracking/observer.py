"""Looking for stored points in a view: from the filter's expectations to its sightings."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import transform_covariances
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import PLANAR
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.mapping.database import SLANT_PRIOR, Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.mapping.viewpoints import view_novelties
from gazeslam.slam.tracking.projection import Looks, find_in_view
from gazeslam.slam.tracking.protocol import PATCH_RADIUS_PX, Findings, Searches, Tracker, View

MIN_SCORE = 0.8
MAX_NOVELTY = 0.6
# Errors last for several frames, so the noise is set to keep chi-squares well under their nominal 2.
_HIGH_CHI2, _HIGH_SHARE, _NOISE_RATE = 1.5, 0.3, 0.02
# A new point is searched for widely, to meet its rivals: on a fine repeating pattern, slip would pass unseen.
_FIRST_SEARCH_PX2 = 2.5**2 * np.eye(2)
_PLANARITY_PERIOD = 3
_SLANT_MEMORY = 0.6  # successive views share their errors, so their information does not simply add
_RELIST_M = 1.0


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
    def __init__(self, ekf: Ekf, database: Database, mapper: Mapper, tracker: Tracker) -> None:
        self._ekf, self._database, self._mapper, self.tracker = ekf, database, mapper, tracker
        self.noise_factor = self._doubt_factor = 1.0
        self.hidden: Array | None = None
        self._shunned: Array | None = None
        self._listed_at_m = [math.inf] * 3

    def follow_noise(self, chi2: Array) -> None:
        """Learn how much noisier the sightings are than the tracker says."""
        self.noise_factor = _followed(self.noise_factor, chi2 > _HIGH_CHI2)

    def hide(self, hidden: Array | None) -> None:
        if hidden is not self.hidden:
            self.hidden, reach = hidden, np.ones((PATCH_RADIUS_PX - 1,) * 2)
            self._shunned = None if hidden is None else cv2.dilate(hidden.view(np.uint8), reach)

    def is_shown(self, pixels_uv: Array) -> Array:
        """Which pixels lie clear of what the frame hides."""
        if self._shunned is None:
            return np.ones(len(pixels_uv), bool)
        u, v = np.minimum(np.maximum(pixels_uv, 0), self._ekf.lens.intrinsics[4:] - 1).astype(int).T
        return self._shunned[v, u] == 0

    def nearby(self) -> Array:
        """A neighbour list. A grid would not serve, as distant landmarks are recognised from afar."""
        database, camera = self._database, self._ekf.world_from_camera
        if math.dist(here_m := camera[:3, 3].tolist(), self._listed_at_m) > _RELIST_M:
            rows, self._listed_at_m = database.rows, here_m
            novelty, offsets_m = self.novelty(camera, rows)
            # The way until the next list, and as much again for corrections of the map.
            database.is_far[rows] = novelty * (offsets_m - 2 * _RELIST_M) > MAX_NOVELTY * offsets_m
        return np.nonzero(database.alive & ~database.is_far)[0]

    def in_view(self, world_from_camera: Array, rows: Array) -> Looks:
        """Those of the points `rows` that should be recognisable from a pose."""
        ekf, database = self._ekf, self._database
        places = ekf.poses.world_from_frame, ekf.landmarks.anchor, ekf.landmarks.polar
        rows, ideal_uv, warps, novelty = find_in_view(
            world_from_camera,
            ekf.lens.intrinsics,
            MAX_NOVELTY,
            rows,
            *places,
            database.slant,
            database.seen_to_m,
        )
        looks = Looks(rows, ekf.lens.pixels(ideal_uv), warps, novelty)
        return looks if self._shunned is None else looks.take(self.is_shown(looks.pixels_uv))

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
            ~database.is_tracked[rows] | ((database.sightings[rows] + 1) % _PLANARITY_PERIOD == 0),
            database.descriptor[rows],
        )
        findings = self.tracker.find(view, searches)
        return findings._replace(doubts=findings.doubts / self._doubt_factor)

    def observe(self, view: View, looks: Looks, step_variances: Array | None = None) -> Observations:
        """Search where the filter expects each point, or wider by more noise on the last odometry step."""
        ekf = self._ekf
        expected = ekf.expect(looks.rows)
        if ekf.has_rolling_shutter:
            looks = looks._replace(pixels_uv=ekf.lens.pixels_of(expected.bearings_rad))
        spread = expected.covariances_given(self._mapper.distance_variances(expected))
        if step_variances is not None:
            effects = ekf.by_step(expected)[:, :, PLANAR]
            spread += effects * step_variances @ effects.transpose(0, 2, 1)
        covariances_px2 = transform_covariances(ekf.lens.bearings(looks.pixels_uv)[2], spread)
        covariances_px2[self._database.sightings[looks.rows] == 0] += _FIRST_SEARCH_PX2
        findings = self.search(view, looks, covariances_px2)
        bearings_rad, by_pixel, _ = ekf.lens.bearings(findings.pixels_uv)
        noises_rad2 = transform_covariances(by_pixel, self.noise_factor * findings.noises_px2)
        if ekf.has_rolling_shutter:
            noises_rad2[:, 1, 1] += self.shutter_variances_rad2(looks.pixels_uv)
        sightings = self._mapper.sightings(expected, bearings_rad, noises_rad2)
        return Observations(looks.rows, findings.scores >= MIN_SCORE, findings, sightings, covariances_px2)

    def shutter_variances_rad2(self, pixels_uv: Array) -> Array:
        """A shaking camera pitches on while its rolling shutter runs down the picture."""
        ekf, lens = self._ekf, self._ekf.lens.pinhole
        return (ekf.ride.shake_rad_per_s * ekf.shutter_s * (pixels_uv[:, 1] / lens.height - 0.5)) ** 2

    def remember(self, rows: Array, findings: Findings, was_tracked: Array) -> None:
        """Keep the looks of sightings that the mapper has taken."""
        database = self._database
        due = (database.sightings[rows] % _PLANARITY_PERIOD == 0).nonzero()[0]
        if len(due):
            doubts, checked = findings.doubts[due], rows[due]
            self._mapper.belief.weigh_planarity(
                checked, doubts, database.sightings[checked] // _PLANARITY_PERIOD
            )
            # In noisy pictures no patch fits a plane well, so each is judged against the others.
            self._doubt_factor = _followed(self._doubt_factor, doubts > 0.5)
        columns = database.last_pixel_uv, database.pixel_rate_uv, database.slant, database.slant_information
        _remember(
            rows,
            was_tracked,
            findings.pixels_uv,
            findings.slant_changes,
            findings.slant_informations,
            *columns,
        )


@compiled
def _remember(
    rows: Array,
    was_tracked: Array,
    pixels_uv: Array,
    slant_changes: Array,
    informations: Array,
    last_pixel_uv: Array,
    pixel_rate_uv: Array,
    slant: Array,
    slant_information: Array,
) -> None:
    for m, row in enumerate(rows):
        for i in range(2):
            pixel_rate_uv[row, i] = (pixels_uv[m, i] - last_pixel_uv[row, i]) * was_tracked[m]
            last_pixel_uv[row, i] = pixels_uv[m, i]
            slant[row, i] += slant_changes[m, i]
            for j in range(2):
                slant_information[row, i, j] = (
                    _SLANT_MEMORY * slant_information[row, i, j] + informations[m, i, j]
                )


def _followed(factor: float, is_high: Array) -> float:
    """A step toward the factor, of at least 1, that leaves the usual share of values high."""
    excess = np.count_nonzero(is_high) - _HIGH_SHARE * len(is_high)
    return min(max(factor * math.exp(_NOISE_RATE * excess), 1.0), 50.0)
