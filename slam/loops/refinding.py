"""Finding landmarks again after a gap, near where the filter expects them."""

import numpy as np

from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import add_blocks
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.sightings import Sightings
from gazeslam.slam.loops.recovery import Recovery
from gazeslam.slam.loops.verification import LoopCloser, Proposals
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.tracking.observer import Observations, Observer
from gazeslam.slam.tracking.projection import Looks, to_bearings
from gazeslam.slam.tracking.protocol import View

_TRIES_PER_FRAME = 8
_AMPLE_SIGHTINGS = 20
_LEAST_COMPANY, _FAR_OFF_M = 3, 3.0
_WORTH_A_SWAP_M = 1.5  # a landmark unseen for this long tells more than one being tracked
# A large residual is corrected along a curve that the filter takes for a line.
_CURVATURE = 0.03


class Refinder:
    def __init__(
        self,
        ekf: Ekf,
        database: Database,
        observer: Observer,
        closer: LoopCloser,
        recovery: Recovery,
        close_loops: bool,
    ) -> None:
        self._ekf, self._database, self._observer, self._closer = ekf, database, observer, closer
        self._recovery, self._close_loops = recovery, close_loops

    def may_match(self, rows: Array, travel_m: float) -> Array:
        allowed = self._recovery.within_reach(rows)
        if self._close_loops:
            return allowed
        return allowed & (travel_m - self._database.seen_at_travel_m[rows] < LOOP_TRAVEL_M)

    def only_witness(self, rows: Array, travel_m: float) -> Array:
        """Any landmark may bear witness to a loop, but only one proved to be a true point may close it.

        A brief acquaintance proves that only for viewpoints as far off as it was followed.
        """
        database = self._database
        _, offsets_m = self._observer.novelty(self._ekf.world_from_camera, rows)
        is_proved = offsets_m**2 <= (database.seen_to_m[rows] ** 2).sum(axis=1)
        is_proved = database.is_clean(rows) & (is_proved | (database.sightings[rows] >= _AMPLE_SIGHTINGS))
        return (travel_m - database.seen_at_travel_m[rows] >= LOOP_TRAVEL_M) & ~is_proved

    def choose(self, looks: Looks, room: bool, travel_m: float) -> Array:
        """Indices of the untracked landmarks worth a search. `room`: the budget is not full."""
        database, rows = self._database, looks.rows
        due = ~database.is_tracked[rows] & (database.resting_frames[rows] <= 0)
        if not due.any():
            return rows[:0]
        due &= self.may_match(rows, travel_m)
        gaps_m = travel_m - database.seen_at_travel_m[rows]
        witness_only = self.only_witness(rows, travel_m)
        if self._recovery.is_anchored or not (due & ~witness_only & (gaps_m >= LOOP_TRAVEL_M)).any():
            due &= ~witness_only
        index = (due if room else due & (gaps_m > _WORTH_A_SWAP_M)).nonzero()[0]
        if len(index) > _TRIES_PER_FRAME:
            cost = (
                looks.novelty[index]
                + 0.1 * database.misses[rows[index]]
                - 0.2 * (gaps_m[index] > LOOP_TRAVEL_M)
            )
            cost += 0.5 * witness_only[index]
            index = index[np.argsort(cost, kind="stable")[:_TRIES_PER_FRAME]]
        return index

    def verify(self, view: View, seen: Observations, tracked: Array, again: Array, travel_m: float) -> Array:
        """Which of the observations `again` to believe, given the agreed ones `tracked`. Both are indices."""
        sightings = seen.sightings
        offsets_rad2 = ((sightings.bearings_rad[again] - sightings.expected.bearings_rad[again]) ** 2).sum(
            axis=1
        )
        sightings.noises_rad2[again] += _CURVATURE**2 * offsets_rad2[:, None, None] * np.eye(2)
        residuals, covariance = self._given(sightings.take(np.concatenate([tracked, again])), len(tracked))

        pixels_uv = seen.findings.pixels_uv[again]
        by_bearing = to_bearings(self._observer.intrinsics, pixels_uv)[2]
        to_pixels = add_blocks(np.zeros_like(covariance), by_bearing)
        rows = seen.rows[again]
        proposals = Proposals(
            view,
            self._database.id[rows],
            pixels_uv,
            seen.findings.scores[again],
            seen.findings.rival_scores[again],
            travel_m - self._database.seen_at_travel_m[rows] >= LOOP_TRAVEL_M,
            (to_pixels @ residuals).reshape(-1, 2),
            to_pixels @ covariance @ to_pixels.T,
        )
        agreed = np.asarray(self._closer.verify(proposals), bool)
        looks_doubtful = proposals.closes_loop & (seen.findings.doubts[again] > 1)
        if agreed.sum() < _LEAST_COMPANY:  # from far off its old viewpoints, a wall may be in the way
            _, offsets_m = self._observer.novelty(self._ekf.world_from_camera, rows)
            looks_doubtful |= proposals.closes_loop & (offsets_m > _FAR_OFF_M)
        return again[agreed & ~looks_doubtful & ~self.only_witness(rows, travel_m)]

    def _given(self, sightings: Sightings, known: int) -> tuple[Array, Array]:
        """The residuals and covariance of the later sightings, conditioned on the first `known`."""
        residuals, covariance = self._ekf.innovation(sightings)
        flat, k = residuals.ravel(), 2 * known
        gain = np.linalg.solve(covariance[:k, :k], covariance[:k, k:]).T
        return flat[k:] - gain @ flat[:k], covariance[k:, k:] - gain @ covariance[:k, k:]
