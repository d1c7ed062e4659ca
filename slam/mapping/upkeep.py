"""Keeping the map small and good: what becomes of points that are missed, doubled or poor."""

import numpy as np

from attention.sift import describe_points
from slam.base.geometry import Array
from slam.filter.ekf import Ekf
from slam.mapping.database import Database
from slam.tracking.protocol import PATCH_RADIUS_PX

SIFT_SIDE_PX = 26
_MISSES_TO_LOSE = 3
_MIN_SIGHTINGS_TO_KEEP = 10
_MAX_REJECTED_SHARE = 0.15
_MAX_DISTANCE_ERROR = 0.08  # sigma, as a share of the distance
_WELL_MAPPED = 5
_LASTING_DOUBT = 100.0
_MISSES_TO_FORGET = 40
_PROVED_STILL_M = 1.0
_SAME_POINT_PX = 4.0


class Upkeep:
    def __init__(self, ekf: Ekf, database: Database, max_landmarks: int) -> None:
        self._ekf, self._database, self._max_landmarks = ekf, database, max_landmarks
        self.mapped_in_view = 0  # clean landmarks from an earlier pass

    def forget(self, rows: Array) -> None:
        for row in rows[self._database.alive[rows]].tolist():
            self._ekf.remove_landmark(row)
        self._database.alive[rows] = self._database.is_tracked[rows] = False

    def note_misses(self, rows: Array) -> None:
        database = self._database
        database.misses[rows] += 1
        misses = database.misses[rows]
        limit = np.where(database.is_landmark[rows], _MISSES_TO_LOSE, 2 - (database.sightings[rows] == 0))
        self.stop_tracking(rows[database.is_tracked[rows] & (misses >= limit)])
        self.forget(rows[misses >= _MISSES_TO_FORGET])

    def stop_tracking(self, rows: Array) -> None:
        """Store the long, stable ones with their SIFT descriptors, and prune the rest."""
        if not len(rows):
            return
        database = self._database
        database.is_tracked[rows] = False
        sightings = database.sightings[rows]
        good = (sightings >= _MIN_SIGHTINGS_TO_KEEP) & (
            database.rejections[rows] <= _MAX_REJECTED_SHARE * sightings
        )
        inverse_distances = self._ekf.landmarks.polar[rows, 2]
        good &= database.inverse_distance_variance[rows] < (_MAX_DISTANCE_ERROR * inverse_distances) ** 2
        good &= database.is_landmark[rows]
        # On mapped ground only one that can close a loop is worth adding, and only where those are few.
        is_new = ~database.sift[rows].any(axis=1)
        database.doubt[rows[database.is_junction[rows]]] = _LASTING_DOUBT
        if self.mapped_in_view >= _WELL_MAPPED:
            good &= ~is_new
        elif self.mapped_in_view:
            good &= ~is_new | (database.doubt[rows] <= 1)
        self.forget(rows[~good])
        self.describe(rows[good])
        if database.alive.sum() > self._max_landmarks:
            stored = (database.alive & ~database.is_tracked).nonzero()[0]
            worth = database.sightings[stored] / (1 + database.misses[stored])
            self.forget(
                stored[np.argsort(worth, kind="stable")[: database.alive.sum() - self._max_landmarks]]
            )

    def describe(self, rows: Array) -> None:
        database = self._database
        centre_uv = np.full((1, 2), PATCH_RADIUS_PX)
        for row in rows[~database.sift[rows].any(axis=1)]:
            database.sift[row] = describe_points(database.patch[row], centre_uv, SIFT_SIDE_PX)[0]

    def drop_covered(self, movers: Array) -> None:
        """A young point under a mover is probably on it. A long-lived one is only being hidden."""
        database = self._database
        rows = (database.is_tracked & (database.misses == 0)).nonzero()[0]
        u, v = np.rint(database.last_pixel_uv[rows]).astype(int).T
        rows = rows[movers[v.clip(0, len(movers) - 1), u.clip(0, movers.shape[1] - 1)] != 0]
        is_old = np.linalg.norm(database.seen_to_m[rows], axis=1) > _PROVED_STILL_M
        self.stop_tracking(rows[is_old])
        self.forget(rows[~is_old])

    def merge_duplicates(self, refound: Array) -> None:
        """Drop the younger of two points seen at one place. This frame's update has tied them together."""
        database = self._database
        tracked = (database.is_tracked & (database.misses == 0)).nonzero()[0]
        gaps_px = np.abs(database.last_pixel_uv[refound, None] - database.last_pixel_uv[tracked]).max(axis=2)
        first, second = ((gaps_px < _SAME_POINT_PX) & (refound[:, None] != tracked)).nonzero()
        first, second = refound[first], tracked[second]
        self.forget(np.unique(np.where(database.id[first] > database.id[second], first, second)))
