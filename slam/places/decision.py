"""Takes a place once it is proved: as a correction of drift, or as a new tie between submaps."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array, lift, wrap_rad
from gazeslam.slam.filter.corrections import correct_loop, discrepancy
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.loops.guided_matching import ask
from gazeslam.slam.loops.verification import LoopCloser, Proposals
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.places.atlas import UNNOTICED_CAUSE, Atlas
from gazeslam.slam.places.evidence import Hypothesis
from gazeslam.slam.places.fixes import FIRM_POINTS, Fix
from gazeslam.slam.places.memory import Memory
from gazeslam.slam.places.priors import Explanation
from gazeslam.slam.places.search import Candidate
from gazeslam.slam.places.settings import PlaceSettings
from gazeslam.slam.places.submaps import ANYWHERE, is_near
from gazeslam.slam.tracking.protocol import View

_DUPLICATE_M = 0.8  # between a view and an older one


class Decider:
    """Each method that takes a place says whether it did. A loop closer of the user's has the last word."""

    def __init__(
        self,
        ekf: Ekf,
        mapper: Mapper,
        atlas: Atlas,
        memory: Memory,
        settings: PlaceSettings,
        closer: LoopCloser | None,
    ) -> None:
        self._ekf = ekf
        self._mapper = mapper
        self._atlas = atlas
        self._memory = memory
        self._settings = settings
        self._closer = closer

    def take_likeliest(self, view: View, ranked: list[Candidate]) -> bool:
        """The first of the candidates, if its odds against the rest and the filter's pose are high enough."""
        fix, log_odds = _pooled(ranked)
        if log_odds < self._settings.log_odds_to_tie:
            return False
        explanation = ranked[0].explanation
        if explanation.kind == "drift":
            is_corrected = self._correct_drift(view, fix)
            if is_corrected:
                self._atlas.weigh(
                    int(self._atlas.submaps_of(fix.anchor)), ranked[0].hypothesis.log_odds, fix.firmness
                )
            return is_corrected
        if not self._is_allowed(view, fix):
            return False
        self._tie(fix, explanation, log_odds)
        return True

    def refine(self, view: View, own: Hypothesis) -> bool:
        """Correct the drift at the filter's own pose, if the map proves it and this picture fixes it well."""
        is_proved = min(own.log_odds, own.latest_log_odds) > self._settings.log_odds_to_tie
        is_proved &= bool(self._atlas.are_tied(np.array([own.fix.anchor]))[0])
        return is_proved and len(own.fix.found) >= FIRM_POINTS and self._correct_drift(view, own.fix)

    def _correct_drift(self, view: View, fix: Fix) -> bool:
        drift = discrepancy(self._ekf, fix.anchor, fix.pose)[1]
        tells_more = np.linalg.eigvals(np.linalg.solve(fix.loose_covariance, drift)).real.max() > 1
        if not (tells_more and self._is_allowed(view, fix)):
            return False
        correct_loop(self._ekf, fix.anchor, fix.pose, fix.loose_covariance)
        return True

    def _tie(self, fix: Fix, explanation: Explanation, log_odds: float) -> None:
        atlas = self._atlas
        if explanation.kind == "unnoticed":
            self._mapper.retire_tracked()
            atlas.begin_submap(UNNOTICED_CAUSE)
            broken = atlas.submaps.newest_tie
        else:
            broken = self._tie_to_replace(explanation, fix)
        is_moved = atlas.submaps.cut_off_by(broken)
        body = lift(fix.pose)
        body[2, 3] = fix.rise_m
        atlas.tie(broken, fix.anchor, body, fix.loose_covariance, math.exp(-log_odds))
        self._forget_duplicates(is_moved)

    def _tie_to_replace(self, explanation: Explanation, fix: Fix) -> int:
        """Of two carries, only the way since the later one is known to be here."""
        submaps = self._atlas.submaps
        chain = submaps.chain(int(self._atlas.submaps_of(fix.anchor)))
        carried = chain[submaps.probabilities(chain)[:, ANYWHERE] > self._settings.lost_probability]
        return max(carried.tolist(), key=lambda tie: submaps.ties[tie].time_s, default=explanation.tie)

    def _forget_duplicates(self, is_moved: Array) -> None:
        """Where a submap that was lost has come to lie on mapped ground, the older views are the sounder."""
        views, atlas = self._memory.views, self._atlas
        rows = views.rows[atlas.are_tied(views.anchor[views.rows])]
        is_new = is_moved[atlas.submaps_of(views.anchor[rows])]
        if is_new.any() and not is_new.all():
            places_m = views.world_from_camera(self._ekf, rows)[:, :2, 3]
            is_apart = cdist(places_m[is_new], places_m[~is_new]).min(axis=1) > _DUPLICATE_M
            anchors = views.anchor[rows[is_new]]
            self._memory.forget(np.setdiff1d(anchors, anchors[is_apart]))

    def _is_allowed(self, view: View, fix: Fix) -> bool:
        """By a loop closer of the user's, which must believe most of the points, as they lie at the fix."""
        if self._closer is None:
            return True
        findings, count, points = fix.findings, len(fix.found), self._memory.points
        proposals = Proposals(
            view,
            points.id[fix.found],
            findings.pixels_uv,
            findings.scores,
            findings.rival_scores,
            closes_loop=self._mapper.travel_m - points.travel_m[fix.found] >= LOOP_TRAVEL_M,
            residuals_px=np.zeros((count, 2)),
            covariance_px2=np.eye(2 * count),
            is_trusted=np.ones(count, bool),
        )
        return bool(count and 2 * ask(self._closer, proposals).sum() > count)


def _pooled(ranked: list[Candidate]) -> tuple[Fix, float]:
    """The likeliest place, and its log-odds against all others. Its neighbours only widen its covariance."""
    fix = ranked[0].hypothesis.fix
    offsets = np.array([each.hypothesis.fix.pose for each in ranked]) - fix.pose
    offsets[:, 2] = wrap_rad(offsets[:, 2])
    log_odds = np.array([each.log_odds for each in ranked])
    # With enough points, the others are no mere error of its fit.
    is_pooled = is_near(offsets) & (len(fix.found) < FIRM_POINTS)
    is_pooled[0] = True
    total = np.logaddexp.reduce(log_odds[is_pooled])
    spread = offsets.T * (np.exp(log_odds - total) * is_pooled) @ offsets
    against = np.logaddexp.reduce(np.append(log_odds[~is_pooled], 0.0))
    return fix._replace(covariance=fix.covariance + spread), float(total - against)
