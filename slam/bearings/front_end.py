"""From one frame's identified bearings to an update of the filter."""

from typing import NamedTuple

import numpy as np

from slam.base.estimates import LOOP_TRAVEL_M, Match
from slam.base.geometry import Array
from slam.base.sensors import Bearing, Frame
from slam.bearings.adjustment import PRIOR_INVERSE_DISTANCE
from slam.bearings.log_noise import LogNoise
from slam.bearings.tracks import Seen, Track, Tracks
from slam.filter.ekf import Ekf
from slam.filter.gating import find_consensus
from slam.filter.sightings import Sightings
from slam.filter.slip import SlipMonitor
from slam.settings import SlamSettings

# A landmark is first used when its inverse distance is known to this share, or this well if it is far off.
_TRIANGULATED_SHARE, _TRIANGULATED_PER_M = 0.15, 0.03
_SECOND_ORDER_WEIGHT = 3.0  # the product of two errors repeats from frame to frame, so it counts for more
_LINEAR_RAD = 0.1  # a bearing predicted worse than this may be far from linear


class Outcome(NamedTuple):
    seen: Seen  # every usable bearing, whether the filter took it or not
    matches: tuple[Match, ...]
    in_doubt: bool  # a bearing was refused, or was too uncertain for one linear update


class BearingFrontEnd:
    def __init__(self, ekf: Ekf, settings: SlamSettings, noise: LogNoise) -> None:
        self._ekf, self._settings, self._noise = ekf, settings, noise
        self._slip = SlipMonitor(ekf)
        self.tracks = Tracks(ekf, settings)

    def step(self, frame: Frame, travel_m: float) -> Outcome:
        known, new = self.tracks.sort(frame.bearings, travel_m)
        tracks = [self.tracks.by_id[bearing.landmark_id] for bearing in known]
        bearings_rad, variances_rad2 = self._measure([*known, *new], tracks)
        count = len(known)
        matches: tuple[Match, ...] = ()
        in_doubt = False
        if known:
            matches, in_doubt = self._update(
                Seen(tracks, bearings_rad[:count], variances_rad2[:count]), travel_m
            )
        if new:
            ids = [bearing.landmark_id for bearing in new]
            tracks += self.tracks.begin(
                ids, bearings_rad[count:], variances_rad2[count:], frame.time_s, travel_m
            )
        return Outcome(Seen(tracks, bearings_rad, variances_rad2), matches, in_doubt)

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

    def _update(self, seen: Seen, travel_m: float) -> tuple[tuple[Match, ...], bool]:
        sightings, chosen = self._choose(seen)
        matches, in_doubt = [], False
        if len(chosen):
            if not np.isnan(sightings.bearings_rad).any():
                self._slip.check(sightings)
            agree = find_consensus(*self._ekf.innovation(sightings)).agree
            self._ekf.update(sightings.take(agree))
            for track, agrees in zip((seen.tracks[index] for index in chosen), agree.tolist(), strict=True):
                track.rejections = 0 if agrees else track.rejections + 1
                if agrees:
                    matches.append(
                        Match(track.landmark_id, None, travel_m - track.last_travel_m >= LOOP_TRAVEL_M)
                    )
                    track.has_distance = True
                    track.sightings += 1
            in_doubt = not agree.all() or sightings.expected.covariances_rad2[:, 0, 0].max() > _LINEAR_RAD**2
        for track in seen.tracks:
            if not track.rejections:
                track.last_travel_m = travel_m
        return tuple(matches), in_doubt

    def _choose(self, seen: Seen) -> tuple[Sightings, Array]:
        """The sightings that have most to say, and their places in `seen`."""
        rows = np.array([track.row for track in seen.tracks])
        fresh = np.array([not track.has_distance for track in seen.tracks])
        if fresh.any():
            self.tracks.triangulate(rows[fresh], seen.bearings_rad[fresh])
        expected = self._ekf.expect(rows)
        noises_rad2 = seen.variances_rad2[:, None, None] * np.eye(2)
        variances = expected.inverse_distance_variances
        usable = ~fresh
        if fresh.any():
            parallax = np.where(np.isnan(seen.bearings_rad), 0.0, expected.by_inverse_distance)
            others = expected.covariances_rad2 - np.einsum("m,mi,mj->mij", variances, parallax, parallax)
            weighted = np.linalg.solve(others + noises_rad2, parallax[:, :, None])[:, :, 0]
            variances = np.where(fresh, 1 / ((parallax * weighted).sum(axis=1) + 1e-12), variances)
            enough = np.maximum(_TRIANGULATED_SHARE * self._ekf.landmarks.polar[rows, 2], _TRIANGULATED_PER_M)
            usable |= variances < enough**2
        noises_rad2 += _SECOND_ORDER_WEIGHT * variances[:, None, None] * expected.baseline_covariances_m2
        order = np.argsort(-expected.covariances_rad2[:, 0, 0] / seen.variances_rad2, kind="stable")
        chosen = order[usable[order]][: self._settings.landmarks_per_frame]
        return Sightings(expected, seen.bearings_rad, noises_rad2).take(chosen), chosen
