"""Keeping the map small and good: what becomes of points that are missed, doubled or poor."""

import numpy as np

from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.passes import Passes

_MISSES_TO_LOSE, _MISSES_TO_FORGET = 3, 40
_MOST_BACK_OFF_FRAMES, _BENCHED_FRAMES = 16, 15
_MIN_SIGHTINGS_TO_KEEP = 10
_MAX_REJECTED_SHARE = 0.15
_MAX_DISTANCE_ERROR = 0.08  # sigma, as a share of the distance
_WELL_MAPPED = 5
_LASTING_DOUBT = 100.0
_CLEAN_WORTH, _RIVALS_WITHIN_M = 10.0, 3.0
_PROVED_STILL_M = 1.0
_SAME_POINT_PX = 4.0


class Upkeep:
    def __init__(self, ekf: Ekf, database: Database, max_landmarks: int) -> None:
        self._ekf, self._database, self._max_landmarks = ekf, database, max_landmarks
        self._passes = Passes()
        self._placed_in_view = np.zeros(0, int)
        self._travel_m = 0.0
        self._largest_map = 0

    def begin_frame(self, in_view: Array, travel_m: float, is_anchored: bool, lost: bool) -> None:
        """Let go of what has left the view. `is_anchored`: the robot knows where it is in its older map."""
        database, self._travel_m = self._database, travel_m
        database.resting_frames -= 1
        self._passes.note(None if lost else self._ekf.pose, travel_m)
        gone = database.is_tracked.copy()
        gone[in_view] = False
        self._placed_in_view = in_view if is_anchored else in_view[:0]
        self.stop_tracking(gone.nonzero()[0])

    def forget(self, rows: Array) -> None:
        for row in rows[self._database.alive[rows]].tolist():
            self._ekf.remove_landmark(row)
        self._database.alive[rows] = self._database.is_tracked[rows] = False

    def note_misses(self, rows: Array) -> None:
        """Each is tried again later and later, since it may only be hidden."""
        database = self._database
        database.misses[rows] += 1
        misses = database.misses[rows]
        database.resting_frames[rows] = np.minimum(2 * misses, _MOST_BACK_OFF_FRAMES)
        limit = np.where(database.is_landmark[rows], _MISSES_TO_LOSE, 2 - (database.sightings[rows] == 0))
        self.stop_tracking(rows[database.is_tracked[rows] & (misses >= limit)])
        self.forget(rows[misses >= _MISSES_TO_FORGET])

    def bench(self, rows: Array) -> None:
        """Rest landmarks that had to make way for more informative ones."""
        self.stop_tracking(rows)
        self._database.resting_frames[rows] = _BENCHED_FRAMES

    def stop_tracking(self, rows: Array) -> None:
        """Store the long, stable ones, and prune the rest."""
        if not len(rows):
            return
        database = self._database
        database.is_tracked[rows] = False
        database.doubt[rows[database.is_junction[rows]]] = _LASTING_DOUBT
        sightings, inverse_distances = database.sightings[rows], self._ekf.landmarks.polar[rows, 2]
        good = database.is_landmark[rows] & (sightings >= _MIN_SIGHTINGS_TO_KEEP)
        good &= database.rejections[rows] <= _MAX_REJECTED_SHARE * sightings
        good &= database.inverse_distance_variance[rows] < (_MAX_DISTANCE_ERROR * inverse_distances) ** 2
        is_new = good & ~database.is_stored[rows]
        if is_new.any():
            good[is_new] = self._is_needed(rows[is_new])
        self.forget(rows[~good])
        if (good & is_new).any():
            database.is_stored[rows[good]] = True
            self._prune()

    def _is_needed(self, new: Array) -> Array:
        """On mapped ground only one that can close a loop is worth adding, and only where those are few."""
        database, rows = self._database, self._placed_in_view
        is_old = database.alive[rows] & (self._travel_m - database.born_at_travel_m[rows] >= LOOP_TRAVEL_M)
        mapped = int((is_old & database.is_clean(rows) & (database.misses[rows] == 0)).sum())
        return (database.is_clean(new) | (mapped == 0)) & (mapped < _WELL_MAPPED)

    def _prune(self) -> None:
        """Keep to the limit. Where the way is well known, a landmark comes only in place of a worse one."""
        database = self._database
        stored = int((database.alive & database.is_stored).sum())
        if self._passes.is_well_known and stored > self._largest_map:
            key_frames_m = self._ekf.poses.world_from_frame[self._ekf.landmarks.anchor[database.rows], :2, 3]
            is_rival = np.hypot(*(key_frames_m - self._ekf.pose[:2]).T) < _RIVALS_WITHIN_M
            self._forget_worst(database.rows[is_rival], stored - self._largest_map)
        else:
            self._largest_map = max(self._largest_map, stored)
        if (excess := int(database.alive.sum()) - self._max_landmarks) > 0:
            self._forget_worst(database.rows, excess)

    def _forget_worst(self, rows: Array, count: int) -> None:
        database = self._database
        rows = rows[~database.is_tracked[rows]]
        worth = database.sightings[rows] / (1 + database.misses[rows])
        worth[database.is_clean(rows)] *= _CLEAN_WORTH
        self.forget(rows[np.argsort(worth, kind="stable")[:count]])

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
