"""Which of the sensor's identities are landmarks of the filter."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Match
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Bearing
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.measurement import ray_of
from gazeslam.slam.filter.state import CAMERA
from gazeslam.slam.settings import SlamSettings

_INVERSE_DISTANCE_SIGMA = 2.0  # wide enough to leave the triangulated value in charge
_NEAREST_M = 0.1
_ESTABLISHED_READINGS = 5
_IN_VIEW_PER_SIGHTING = 2  # landmarks kept in view for each one that the filter may take from a frame


@dataclass(eq=False, slots=True)
class Track:
    landmark_id: int
    row: int  # in the filter's landmarks
    first_time_s: float
    last_travel_m: float
    is_mapped: bool = True  # False once it has left the filter
    has_distance: bool = False  # until then it has had no update, so its distance may be set freely
    is_doubted: bool = False  # it may have begun with a misreading, so it is begun again when next seen
    readings: int = 1
    refusals: int = 0  # in a row

    @property
    def is_insistent(self) -> bool:
        """Whether it has long been seen in one place and is now seen, again and again, in another."""
        return self.refusals >= _ESTABLISHED_READINGS

    def match(self, travel_m: float) -> Match:
        self.has_distance = True
        return Match(self.landmark_id, None, travel_m - self.last_travel_m >= LOOP_TRAVEL_M)

    def count(self, is_refused: bool, travel_m: float) -> None:
        if is_refused:
            self.refusals += 1
            is_young = self.readings < _ESTABLISHED_READINGS
            self.is_doubted |= is_young and self.refusals >= min(self.readings, 2)
        else:
            self.readings, self.refusals, self.last_travel_m = self.readings + 1, 0, travel_m


class Seen(NamedTuple):
    """One frame's bearings, a row each. An elevation of NaN was not measured."""

    tracks: list[Track]
    bearings_rad: Array
    variances_rad2: Array

    def take(self, rows: Array) -> "Seen":
        return Seen([self.tracks[row] for row in rows], self.bearings_rad[rows], self.variances_rad2[rows])

    def join(self, other: "Seen") -> "Seen":
        return Seen(
            self.tracks + other.tracks,
            np.concatenate([self.bearings_rad, other.bearings_rad]),
            np.concatenate([self.variances_rad2, other.variances_rad2]),
        )


class Tracks:
    def __init__(self, ekf: Ekf, settings: SlamSettings, budget: int) -> None:
        self._ekf, self._settings, self._budget = ekf, settings, budget
        self.by_id: dict[int, Track] = {}

    def sort(self, bearings: tuple[Bearing, ...], travel_m: float) -> tuple[list[Bearing], list[Bearing]]:
        """Bearings of known landmarks, and of those to begin. An identity read twice is left out."""
        ids = [bearing.landmark_id for bearing in bearings]
        if len(set(ids)) < len(ids):
            bearings = tuple(bearing for bearing in bearings if ids.count(bearing.landmark_id) == 1)
        for track in filter(None, map(self.by_id.get, ids)):
            is_loop = travel_m - track.last_travel_m >= LOOP_TRAVEL_M
            if track.is_doubted or (is_loop and not self._settings.loop_closure):
                self.remove(track)
        known = [bearing for bearing in bearings if bearing.landmark_id in self.by_id]
        room = max(_IN_VIEW_PER_SIGHTING * self._budget - len(known), 0)
        return known, [bearing for bearing in bearings if bearing.landmark_id not in self.by_id][:room]

    def begin(
        self, ids: list[int], bearings_rad: Array, variances_rad2: Array, time_s: float, travel_m: float
    ) -> list[Track]:
        """Hang new landmarks from the present camera pose."""
        key_frame = self._ekf.add_key_frame()
        for landmark_id, (azimuth_rad, elevation_rad), variance in zip(
            ids, bearings_rad, variances_rad2, strict=True
        ):
            is_planar = np.isnan(elevation_rad)
            polar = np.array([azimuth_rad, 0.0 if is_planar else elevation_rad, 0.0])
            covariance = np.diag([variance, 0.0 if is_planar else variance, _INVERSE_DISTANCE_SIGMA**2])
            row = self._ekf.add_landmark(key_frame, polar, covariance)
            self.by_id[landmark_id] = Track(landmark_id, row, time_s, travel_m)
        self._ekf.release(key_frame)
        begun = [self.by_id[landmark_id] for landmark_id in ids]
        self._prune(travel_m)
        return begun

    def _prune(self, travel_m: float) -> None:
        """Past the limit, drop the least seen of those out of view."""
        excess = len(self.by_id) - self._settings.max_landmarks
        if excess > 0:
            ranked = sorted(self.by_id.values(), key=lambda t: (t.last_travel_m >= travel_m, t.readings))
            for track in ranked[:excess]:
                self.remove(track)

    def remove(self, track: Track) -> None:
        self._ekf.remove_landmark(track.row)
        track.is_mapped = False
        del self.by_id[track.landmark_id]

    def triangulate(self, rows: Array, bearings_rad: Array) -> None:
        """Centre landmarks that have no distance yet on the one that best fits these bearings."""
        frames, landmarks = self._ekf.poses.world_from_frame, self._ekf.landmarks
        anchors = frames[landmarks.anchor[rows]]
        first_rays = np.einsum("nij,nj->ni", anchors[:, :3, :3], _rays(landmarks.polar[rows]))
        rays = _rays(np.nan_to_num(bearings_rad)) @ frames[CAMERA, :3, :3].T
        parallaxes = np.cross(rays, first_rays)
        baselines_m = np.cross(rays, frames[CAMERA, :3, 3] - anchors[:, :3, 3])
        fitted = (parallaxes * baselines_m).sum(axis=1) / ((baselines_m**2).sum(axis=1) + 1e-12)
        landmarks.polar[rows, 2] = np.clip(fitted, 0.0, 1 / _NEAREST_M)


def _rays(bearings_rad: Array) -> Array:
    return np.array(
        [ray_of(azimuth_rad, elevation_rad) for azimuth_rad, elevation_rad in bearings_rad[:, :2]]
    )
