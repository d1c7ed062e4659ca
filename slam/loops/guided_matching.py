"""Finding landmarks again after a gap, near where the filter expects them."""

import numpy as np

from gazeslam.base.errors import GazeslamError
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import add_blocks
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.loops.verification import LoopCloser, Proposals
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.tracking.observer import Observations, Observer
from gazeslam.slam.tracking.projection import Looks
from gazeslam.slam.tracking.protocol import View

_TRIES_PER_FRAME = 8
_WORTH_A_SWAP_M = 1.5  # a landmark unseen for this long tells more than one being tracked
_FAR_OFF_M = 3.0
# A large residual is corrected along a curve that the filter takes for a line.
_CURVATURE = 0.03


class GuidedMatcher:
    def __init__(
        self, ekf: Ekf, database: Database, mapper: Mapper, observer: Observer, closer: LoopCloser
    ) -> None:
        self._ekf, self._database, self._mapper, self._observer = ekf, database, mapper, observer
        self._closer = closer

    def is_trusted(self, rows: Array, novelty: Array) -> Array:
        return (self._mapper.gaps_m(rows) < LOOP_TRAVEL_M) | self._mapper.belief.may_close(rows, novelty)

    def choose(self, looks: Looks, due: Array, has_room: bool, has_just_closed: bool) -> Array:
        """Indices of those untracked landmarks, among the `due`, that are worth a search."""
        gaps_m, is_trusted = self._mapper.gaps_m(looks.rows), self.is_trusted(looks.rows, looks.novelty)
        if has_just_closed or not (due & is_trusted & (gaps_m >= LOOP_TRAVEL_M)).any():
            due = due & is_trusted  # no closure needs a witness
        index = (due if has_room else due & (gaps_m > _WORTH_A_SWAP_M)).nonzero()[0]
        if len(index) > _TRIES_PER_FRAME:
            promise = self._mapper.belief.of(looks.rows[index]) - self._database.misses[looks.rows[index]]
            promise += 2 * (gaps_m[index] >= LOOP_TRAVEL_M) - 10 * looks.novelty[index]
            index = index[np.argsort(-promise, kind="stable")[:_TRIES_PER_FRAME]]
        return index

    def verify(self, view: View, seen: Observations, tracked: Array, again: Array) -> Array:
        """Which of the observations `again` to believe, given the agreed ones `tracked`. Both are indices."""
        sightings, rows, findings = seen.sightings, seen.rows[again], seen.findings.take(again)
        offsets_rad2 = ((sightings.bearings_rad - sightings.expected.bearings_rad)[again] ** 2).sum(axis=1)
        sightings.noises_rad2[again] += _CURVATURE**2 * offsets_rad2[:, None, None] * np.eye(2)
        residuals, covariance = self._ekf.innovation(sightings.take(np.concatenate([tracked, again])))
        flat, k = residuals.ravel(), 2 * len(tracked)
        gain = np.linalg.solve(covariance[:k, :k], covariance[:k, k:]).T
        to_pixels = add_blocks(np.zeros((2 * len(rows),) * 2), self._ekf.lens.bearings(findings.pixels_uv)[2])
        closes_loop = self._mapper.gaps_m(rows) >= LOOP_TRAVEL_M
        novelty, offsets_m = self._observer.novelty(self._ekf.world_from_camera, rows)
        # From far off its old viewpoints a wall may be in the way, so there it needs company.
        is_doubtful = (findings.doubts > 1) | ((offsets_m > _FAR_OFF_M) & (len(rows) < 3))
        proposals = Proposals(
            view,
            self._database.id[rows],
            findings.pixels_uv,
            findings.scores,
            findings.rival_scores,
            closes_loop,
            (to_pixels @ (flat[k:] - gain @ flat[:k])).reshape(-1, 2),
            to_pixels @ (covariance[k:, k:] - gain @ covariance[:k, k:]) @ to_pixels.T,
            self.is_trusted(rows, novelty) & ~(closes_loop & is_doubtful),
        )
        return again[ask(self._closer, proposals)]


def ask(closer: LoopCloser, proposals: Proposals) -> Array:
    believed = np.asarray(closer.verify(proposals), bool)
    if believed.shape != proposals.scores.shape:
        raise GazeslamError(
            f"the loop closer gave {believed.size} answers to {len(proposals.scores)} proposals"
        )
    return believed
