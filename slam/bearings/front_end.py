"""From one frame's identified bearings to an update of the filter."""

from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.estimates import Match
from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.base.sensors import Bearing, Frame
from gazeslam.slam.bearings.adjustment import PRIOR_INVERSE_DISTANCE
from gazeslam.slam.bearings.log_noise import LogNoise
from gazeslam.slam.bearings.tracks import Seen, Track, Tracks
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.gating import find_consensus
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.hypotheses.steps import StepTest
from gazeslam.slam.settings import SlamSettings

# A landmark is first used when its inverse distance is known to this share, or this well if it is far off.
_TRIANGULATED_SHARE, _TRIANGULATED_PER_M = 0.15, 0.03
_SECOND_ORDER_WEIGHT = 3.0  # the product of two errors repeats from frame to frame, so it counts for more
_LINEAR_RAD = 0.1  # a bearing predicted worse than this may be far from linear
# A bearing off by more than both of these is a misreading, not a poor linearisation.
_WILD_RAD, _WILD_SIGMAS = 0.2, 4.0
_JOLT_WITNESSES = 3


class BearingOutcome(NamedTuple):
    seen: Seen  # every believable bearing, whether the filter took it or not
    matches: tuple[Match, ...]
    in_doubt: bool  # a bearing was refused, or was too uncertain for one linear update


NOTHING = BearingOutcome(Seen([], np.zeros((0, 2)), np.zeros(0)), (), False)


class BearingFrontEnd:
    def __init__(self, ekf: Ekf, settings: SlamSettings, budget: int, noise: LogNoise) -> None:
        self._ekf, self._budget, self._noise = ekf, budget, noise
        self.steps = StepTest(ekf, settings.hypotheses)
        self.tracks = Tracks(ekf, settings, budget)
        self.heard = self.refused = 0  # bearings of known landmarks

    def step(self, frame: Frame, travel_m: float) -> BearingOutcome:
        known, new = self.tracks.sort(frame.bearings, travel_m)
        tracks = [self.tracks.by_id[bearing.landmark_id] for bearing in known]
        bearings_rad, variances_rad2 = self._measure([*known, *new], tracks)
        count = len(known)
        seen, matches, in_doubt = NOTHING
        if known:
            seen, matches, in_doubt = self._update(
                Seen(tracks, bearings_rad[:count], variances_rad2[:count]), travel_m
            )
        if new:
            ids = [bearing.landmark_id for bearing in new]
            begun = self.tracks.begin(
                ids, bearings_rad[count:], variances_rad2[count:], frame.time_s, travel_m
            )
            seen = seen.join(Seen(begun, bearings_rad[count:], variances_rad2[count:]))
        return BearingOutcome(seen, matches, in_doubt)

    def _measure(self, bearings: list[Bearing], tracks: list[Track]) -> tuple[Array, Array]:
        """Angles (m, 2) and their variances. The first bearings are those of `tracks`."""
        values = np.array([bearing[1:] for bearing in bearings], float).reshape(-1, 3)
        inverse_distances = np.full(len(bearings), PRIOR_INVERSE_DISTANCE)
        placed = [index for index, track in enumerate(tracks) if track.has_distance]
        if placed:
            points_m = self._ekf.positions_world_m(np.array([tracks[index].row for index in placed]))
            inverse_distances[placed] = 1 / np.linalg.norm(
                points_m - self._ekf.world_from_camera[:3, 3], axis=1
            )
        return values[:, :2], values[:, 2] ** 2 + self._noise.bearing_variances_rad2(inverse_distances)

    def _update(self, seen: Seen, travel_m: float) -> BearingOutcome:
        sightings, is_usable, pose_variances_rad2 = self._expect(seen)
        expected = sightings.expected
        misses_rad = np.abs(wrap_rad(seen.bearings_rad[:, 0] - expected.bearings_rad[:, 0]))
        spreads_rad2 = np.where(is_usable, expected.covariances_rad2[:, 0, 0], pose_variances_rad2)
        is_wild = misses_rad > np.maximum(
            _WILD_RAD, _WILD_SIGMAS * np.sqrt(spreads_rad2 + seen.variances_rad2)
        )
        self.heard += len(is_wild)
        if is_wild.sum() >= max(_JOLT_WITNESSES, 0.75 * len(is_wild)):  # so many are no misreadings
            self._ekf.widen(np.full(3, np.median(misses_rad) ** 2))  # a radian is about a metre of shove
            self.refused += len(is_wild)
            return BearingOutcome(seen, (), True)
        is_refused = is_wild.copy()
        for index in np.flatnonzero(pose_variances_rad2 > _LINEAR_RAD**2):
            if seen.tracks[index].readings == 1:  # nothing could tell whether its one reading was a wrong one
                seen.tracks[index].is_doubted = is_wild[index] = True

        order = np.argsort(-spreads_rad2 / seen.variances_rad2, kind="stable")
        chosen = order[(is_usable & ~is_wild)[order]][: self._budget]
        agree = self._offer(sightings.take(chosen))
        is_refused[chosen[~agree]] = True
        self.refused += int(is_refused.sum())
        matches = tuple(seen.tracks[index].match(travel_m) for index in chosen[agree])
        for track, refused in zip(seen.tracks, is_refused.tolist(), strict=True):
            track.count(refused, travel_m)
        in_doubt = not agree.all() or (spreads_rad2[chosen] > _LINEAR_RAD**2).any()
        is_believed = ~is_wild | np.array([track.is_insistent for track in seen.tracks])
        return BearingOutcome(seen.take(np.flatnonzero(is_believed)), matches, bool(in_doubt))

    def _offer(self, sightings: Sightings) -> Array:
        """Update the filter with the sightings that agree, and say which those are."""
        if not len(sightings.bearings_rad):
            return np.zeros(0, bool)
        if not np.isnan(sightings.bearings_rad).any():
            self.steps.check(sightings, np.ones(len(sightings.bearings_rad)))
        agree = find_consensus(*self._ekf.innovation(sightings)).agree
        self._ekf.update(sightings.take(agree))
        return agree

    def _expect(self, seen: Seen) -> tuple[Sightings, Array, Array]:
        """Sightings; which have a distance to go by; and each azimuth's variance, given that distance."""
        rows = np.array([track.row for track in seen.tracks])
        fresh = np.array([not track.has_distance for track in seen.tracks])
        if fresh.any():
            self.tracks.triangulate(rows[fresh], seen.bearings_rad[fresh])
        expected = self._ekf.expect(rows)
        noises_rad2 = seen.variances_rad2[:, None, None] * np.eye(2)
        variances, is_usable = expected.inverse_distance_variances, ~fresh
        parallax = np.where(np.isnan(seen.bearings_rad), 0.0, expected.by_inverse_distance)
        others_rad2 = expected.covariances_rad2 - np.einsum("m,mi,mj->mij", variances, parallax, parallax)
        if fresh.any():
            weighted = np.linalg.solve((others_rad2 + noises_rad2)[fresh], parallax[fresh, :, None])[:, :, 0]
            variances = variances.copy()
            variances[fresh] = 1 / ((parallax[fresh] * weighted).sum(axis=1) + 1e-12)
            enough = np.maximum(_TRIANGULATED_SHARE * self._ekf.landmarks.polar[rows, 2], _TRIANGULATED_PER_M)
            is_usable |= variances < enough**2
        noises_rad2 += _SECOND_ORDER_WEIGHT * variances[:, None, None] * expected.baseline_covariances_m2
        return Sightings(expected, seen.bearings_rad, noises_rad2), is_usable, np.abs(others_rad2[:, 0, 0])
