"""Keeps the hypotheses of where the robot is, and puts each to the test of a picture."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.attention.gist import GistSearch
from gazeslam.slam.base.geometry import Array, compose, wrap_rad
from gazeslam.slam.filter.corrections import discrepancy
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.places.atlas import Atlas
from gazeslam.slam.places.evidence import Evidence, Hypothesis, weigh_picture
from gazeslam.slam.places.fixes import FIRM_POINTS, Fix, Localiser, Proposal
from gazeslam.slam.places.memory import Memory
from gazeslam.slam.places.priors import Explanation, explanations_of, log_places
from gazeslam.slam.places.settings import PlaceSettings
from gazeslam.slam.tracking.protocol import View

_MOST_HYPOTHESES, _GIST_PROPOSALS, _SIFT_PROPOSALS = 3, 3, 2
_OWN_MOST_LOG_ODDS, _SURE_LOG_ODDS, _FOUND_PER_MISSING = 8.0, 7.0, 2
_LEAST_LOG_PRIOR = -16.0  # of a place, for it to be checked
_LEAST_LOG_ODDS, _LEAST_UNMAPPED_LOG_ODDS = -11.0, -2.0  # for it to be followed, on the map and off it
_SAME_PLACE_M, _SAME_PLACE_RAD = 0.5, 0.25
_SAME_FIRM_PLACE_M = 0.3  # less than the period of most tiles
# The same points are fitted again in each picture, so a pose is loosened before each fit.
_LOOSENING = np.diag([0.08, 0.08, 0.04]) ** 2
_OWN_LOOSENING = np.diag([0.05, 0.05, 0.02]) ** 2
_SHARP_VARIANCES = np.array([0.15, 0.15, 0.035]) ** 2  # a search covers a pose that is known this well
SAME_LOOK_LIKENESS = 0.45  # of the gists of one place in one light, at least
_REFUTING_POINTS = 2
# To refute the filter's pose, so many points must be missing there, and a rival must find as many more.
_TELLING_POINTS = 5
_NO_TWIN_LOG_ODDS = 3.0  # raises the bound on a rival's evidence, if so many are missing at the filter's pose
_CHANCE_RIVAL_LOG_ODDS = 2.0  # that some other place reaches for any picture
_BROKEN_DOUBT = 0.9
_ELSEWHERE_CHI2 = 8.0  # of a fix against the filter's pose


class Picture(NamedTuple):
    """One picture under test, with the rows of the views and points that it may be compared with."""

    view: View
    gist: GistSearch
    chance_likeness: float
    is_overexposed: bool
    views: Array
    points: Array
    step: Array  # of the robot since the last such picture
    spacings: float  # of the views, by which the camera has moved since then


class Candidate(NamedTuple):
    """A hypothesis with its posterior."""

    log_odds: float  # against the robot being where the filter has it
    hypothesis: Hypothesis
    explanation: Explanation  # the likeliest


class PlaceSearch:
    """`own` is the hypothesis that the filter's pose is right. The `others` are proposed by the pictures."""

    def __init__(
        self, ekf: Ekf, atlas: Atlas, memory: Memory, localiser: Localiser, settings: PlaceSettings
    ) -> None:
        self._ekf = ekf
        self._atlas = atlas
        self._memory = memory
        self._localiser = localiser
        self._settings = settings
        self.own: Hypothesis | None = None
        self.others: list[Hypothesis] = []

    def clear(self) -> None:
        self.own = None
        self.others = []

    def adopt(self, hypothesis: Hypothesis) -> None:
        """The filter has been moved to this place."""
        hypothesis.accept(_OWN_MOST_LOG_ODDS)
        self.own = hypothesis
        self.others = []

    def test(self, picture: Picture, may_be_anywhere: bool) -> list[Candidate]:
        """The places other than the filter's, likeliest first."""
        for hypothesis in self.others:
            hypothesis.most_log_odds = self._most_log_odds
            proposal = _loosened(hypothesis.fix)._replace(pose=compose(hypothesis.fix.pose, picture.step))
            hypothesis.take(self._check(picture, proposal), picture.spacings)
        if not self._is_sure:
            self._propose(picture, may_be_anywhere)
        self._test_own_pose(picture)
        ranked = self._rank()
        self.others = [candidate.hypothesis for candidate in ranked]
        return ranked

    @property
    def _own_log_odds(self) -> float:
        return self.own.log_odds if self.own else 0.0

    @property
    def _is_sure(self) -> bool:
        """Of the filter's pose, so that no other is worth proposing. A look-alike would lack many points."""
        if self.own is None or self._atlas.doubts[0] > _BROKEN_DOUBT:
            return False
        fix = self.own.fix
        return self.own.log_odds > _SURE_LOG_ODDS and len(fix.found) >= _FOUND_PER_MISSING * len(fix.missing)

    @property
    def _most_log_odds(self) -> float:
        """No pictures can tell a place from an unmapped twin, so the chance of one bounds their evidence."""
        log_odds = log_places(len(self._memory.views.rows)) - math.log(self._settings.twin_probability)
        is_on_mapped_ground = self.own is not None and len(self.own.fix.missing) >= _TELLING_POINTS
        return log_odds + _NO_TWIN_LOG_ODDS * is_on_mapped_ground

    def _check(self, picture: Picture, proposal: Proposal) -> Evidence:
        """Against the submaps that are tied to the proposal's."""
        atlas, memory = self._atlas, self._memory
        submap = int(atlas.submaps_of(proposal.anchor))
        views = picture.views[atlas.are_tied(memory.views.anchor[picture.views], submap)]
        points = picture.points[atlas.are_tied(memory.points.anchor[picture.points], submap)]
        fix = self._localiser.check(picture.view, proposal, views, points)
        evidence = weigh_picture(fix, picture.chance_likeness, self._ekf, memory.points, self._settings)
        return evidence.at_least(0.0) if picture.is_overexposed else evidence

    def _test_own_pose(self, picture: Picture) -> None:
        """What the map shows at the filter's own pose speaks for or against the ties on the way there."""
        ekf, atlas = self._ekf, self._atlas
        anchors = self._localiser.near_anchors(ekf.pose, picture.views, picture.points)
        if not len(anchors):
            self.own = None
            return
        anchor = int(anchors[atlas.submaps_of(anchors).argmin()])  # the oldest submap tests the most ties
        submap, drift = int(atlas.submaps_of(anchor)), discrepancy(ekf, anchor, ekf.pose)[1]
        proposal = Proposal(ekf.pose, drift + _OWN_LOOSENING, anchor)
        evidence = self._check(self._beyond_doubt_of(submap, picture), proposal)
        # A picture cannot speak against the filter's pose if its gist fits, or if hardly a point is missing.
        if evidence.fix.likeness.value > SAME_LOOK_LIKENESS or len(evidence.fix.missing) < _REFUTING_POINTS:
            evidence = evidence.at_least(0.0)
        offset = discrepancy(ekf, anchor, evidence.fix.pose)[0]
        chi2 = float(offset @ np.linalg.solve(drift + evidence.fix.loose_covariance, offset))
        if chi2 > _ELSEWHERE_CHI2 or atlas.doubts[submap] > _BROKEN_DOUBT:  # it may have been put just here
            self._follow(evidence)
        if chi2 > _ELSEWHERE_CHI2:  # the place is right, but the pose is not
            evidence = evidence._replace(log_odds=min(evidence.log_odds, _ELSEWHERE_CHI2 - chi2))
        if (drift.diagonal() > _SHARP_VARIANCES).any():
            evidence = evidence.at_least(0.0)
        evidence = self._explained_away(evidence)
        if self.own is None or not self._is_own_tied_to(submap):
            self.own = Hypothesis(evidence, _OWN_MOST_LOG_ODDS)
            change = self.own.log_odds
        else:
            change = self.own.take(evidence, picture.spacings)
        atlas.weigh(submap, change, evidence.fix.firmness)

    def _beyond_doubt_of(self, submap: int, picture: Picture) -> Picture:
        """Without what was mapped on the robot's side of a doubtful tie, since that cannot vouch for it."""
        atlas, memory = self._atlas, self._memory
        is_beyond = atlas.doubts >= atlas.doubts[submap] / 2
        return picture._replace(
            views=picture.views[is_beyond[atlas.submaps_of(memory.views.anchor[picture.views])]],
            points=picture.points[is_beyond[atlas.submaps_of(memory.points.anchor[picture.points])]],
        )

    def _explained_away(self, own: Evidence) -> Evidence:
        """What fits another place as well says little for this one. If it fits far better, it says no."""
        rivals = [each for each in self.others if _is_firm(each.fix) and not _are_one(own.fix, each.fix)]
        if not rivals:
            return own
        rival = max(rivals, key=lambda each: each.latest_log_odds)
        log_odds = own.log_odds - max(rival.latest_log_odds - _CHANCE_RIVAL_LOG_ODDS, 0.0)
        lead = len(rival.fix.found) - len(own.fix.found)
        is_refuted = min(lead, len(own.fix.missing)) >= _TELLING_POINTS
        return own._replace(log_odds=log_odds if is_refuted else max(log_odds, min(own.log_odds, 0.0)))

    def _propose(self, picture: Picture, may_be_anywhere: bool) -> None:
        localiser = self._localiser
        proposals = localiser.propose_by_gist(
            picture.gist, picture.chance_likeness, picture.views, _GIST_PROPOSALS
        )
        if may_be_anywhere:
            proposals += localiser.propose_by_sift(picture.view, picture.points, _SIFT_PROPOSALS)
        for proposal in proposals:
            is_followed = any(_are_one(each.fix, proposal) and each.log_odds > 0 for each in self.others)
            if not is_followed and _log_prior(self._explanations(proposal)) > _LEAST_LOG_PRIOR:
                evidence = self._check(picture, proposal)
                if len(evidence.fix.found) > 1:  # a narrower search finds more, and fewer look-alikes
                    evidence = self._check(picture, _loosened(evidence.fix))
                self._follow(evidence)

    def _follow(self, evidence: Evidence) -> None:
        self.others.append(Hypothesis(evidence, self._most_log_odds))

    def _explanations(self, place: Fix | Proposal) -> list[Explanation]:
        """The test of the filter's pose bears only on the submaps that are tied to the one it was made in."""
        atlas, own_log_odds = self._atlas, self._own_log_odds
        if own_log_odds < 0 and not self._is_own_tied_to(int(atlas.submaps_of(place.anchor))):
            own_log_odds = 0.0
        return explanations_of(place, own_log_odds, len(self._memory.views.rows), self._ekf, atlas)

    def _is_own_tied_to(self, submap: int) -> bool:
        return self.own is not None and bool(self._atlas.are_tied(np.array([self.own.fix.anchor]), submap)[0])

    def _rank(self) -> list[Candidate]:
        ranked: list[Candidate] = []
        for hypothesis in sorted(self.others, key=lambda each: -each.log_odds):
            fix = hypothesis.fix
            if hypothesis.log_odds <= 0 or any(_are_one(fix, each.hypothesis.fix) for each in ranked):
                continue
            explanations = self._explanations(fix)
            log_odds, likeliest = hypothesis.log_odds + _log_prior(explanations), max(explanations)
            is_own = likeliest.kind == "drift" and self._own_log_odds > self._settings.log_odds_to_tie
            is_mapped = len(fix.found) or len(fix.missing) or fix.likeness.overlap
            if log_odds > (_LEAST_LOG_ODDS if is_mapped else _LEAST_UNMAPPED_LOG_ODDS) and not is_own:
                ranked.append(Candidate(log_odds, hypothesis, likeliest))
        return sorted(ranked, key=lambda each: -each.log_odds)[:_MOST_HYPOTHESES]


def _loosened(fix: Fix) -> Proposal:
    return Proposal(fix.pose, fix.covariance + _LOOSENING, fix.anchor)


def _log_prior(explanations: list[Explanation]) -> float:
    return float(np.logaddexp.reduce([each.log_prior for each in explanations]))


def _is_firm(fix: Fix) -> bool:
    return len(fix.found) >= FIRM_POINTS


def _are_one(fix: Fix, other: Fix | Proposal) -> bool:
    reach_m = _SAME_FIRM_PLACE_M if _is_firm(fix) else _SAME_PLACE_M
    is_near = math.dist(fix.pose[:2], other.pose[:2]) < reach_m
    return is_near and abs(wrap_rad(fix.pose[2] - other.pose[2])) < _SAME_PLACE_RAD
