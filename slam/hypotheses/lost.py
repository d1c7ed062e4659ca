"""Where a lost robot may be. Evidence for each place is gathered over frames until one alone is left."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from gazeslam.slam.base.geometry import Array, between, compose, wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.hypotheses.places import Place, PlaceTest, are_apart
from gazeslam.slam.hypotheses.settings import HypothesisSettings
from gazeslam.slam.tracking.protocol import View

# One piece of furniture may stand in many rooms, so past so many, landmarks close together count a quarter.
_PIECE_M, _FULL_PER_PIECE = 1.0, 8
_ABSENCE_COST, _LOOKS_TO_BE_ABSENT = 1.5, 2  # in inliers
_FACED_RAD, _LOOKS_TO_BE_TESTED = 0.45, 8
# A place's twin may have been mapped facing the other way, so the camera gets the chance to look around.
_LOOK_AROUND_RAD, _LOOK_AROUND_LOOKS = 1.2, 25
_MOST_HYPOTHESES = 5
# What a hypothesis's (x, y, yaw) loses in each look, per metre, and per radian turned.
_DRIFT, _DRIFT_PER_M, _DRIFT_PER_RAD = np.array([[4, 4, 1], [20, 20, 12], [0, 0, 20]]) ** 2 * 1e-6


@dataclass(slots=True)
class _Hypothesis:
    place: Place
    inliers: set[int] = field(default_factory=set)
    absences: Counter[int] = field(default_factory=Counter)
    looks: Counter[int] = field(default_factory=Counter)  # at each familiar landmark
    untested_rad: list[float] = field(default_factory=list)  # the pans of those that were hardly faced yet
    credit: float = 0.0  # inliers less absences. It is capped, or a twin would live on its past.

    def take(self, place: Place, most_credit: float) -> None:
        """Each landmark counts once, however often it is looked for."""
        self.place = place if len(place.inliers) else self.place
        for row in set(place.inliers.tolist()) - self.inliers:
            self.inliers.add(row)
            self.credit += 1 + _ABSENCE_COST * (self.absences[row] >= _LOOKS_TO_BE_ABSENT)
        for row in set(place.absent.tolist()) - self.inliers:
            self.absences[row] += 1
            self.credit -= _ABSENCE_COST * (self.absences[row] == _LOOKS_TO_BE_ABSENT)
        self.credit = min(self.credit, most_credit)

    def holds_up(self, best: "_Hypothesis", proof: float) -> bool:
        """One that rests on the best one's landmarks is only a poor fit of the same place."""
        own = len(self.inliers - best.inliers)
        absent = {row for row, looks in self.absences.items() if looks >= _LOOKS_TO_BE_ABSENT} - self.inliers
        is_untested = min(own, len(self.untested_rad) + 1) >= proof // 2
        return is_untested or own - _ABSENCE_COST * len(absent) >= min(len(best.inliers) / 3, proof - 1)


class Relocaliser:
    def __init__(self, ekf: Ekf, test: PlaceTest, settings: HypothesisSettings) -> None:
        self._ekf, self._test, self._settings = ekf, test, settings
        self._hypotheses: list[_Hypothesis] = []
        self._filter_pose = ekf.pose
        self._pans_rad: list[float] = []
        self.telling_pan_rad: float | None = None

    def weigh(
        self, view: View, pan_rad: float, rows: Array, proposals: list[Place], is_dazzled: bool
    ) -> Place | None:
        """Check each hypothesis against the view, and take on new ones. Returns the place, once sure."""
        settings = self._settings
        proof = min(settings.inliers_when_lost, settings.least_inliers + len(rows) / 10)
        places = [self._test.verify(view, rows, *pose) for pose in self._follow_robot()]
        for place in proposals:
            if all(are_apart(place.pose, known.pose) for known in places):
                self._hypotheses.append(_Hypothesis(place))
                places.append(place)
        for hypothesis, place in zip(self._hypotheses, places, strict=True):
            hypothesis.take(place._replace(absent=rows[:0]) if is_dazzled else place, 0.8 * proof)
        self.telling_pan_rad = (
            pan_rad if is_dazzled else None
        )  # the head waits, or the place could pass unseen
        if is_dazzled:
            return None
        self._pans_rad.append(pan_rad)
        self._review(pan_rad, rows, -proof / 2)
        lingered = self._pans_rad[:-4] or [0.0]  # a rival needs a few looks to be found
        if not self._hypotheses or (
            len(lingered) < _LOOK_AROUND_LOOKS and np.ptp(lingered) < _LOOK_AROUND_RAD
        ):
            return None
        untested_rad = np.array([each for hypothesis in self._hypotheses for each in hypothesis.untested_rad])
        if len(untested_rad):  # the pan that faces most of them for the least turn of the head
            faced = (np.abs(wrap_rad(untested_rad - untested_rad[:, None])) < _FACED_RAD).sum(axis=1)
            self.telling_pan_rad = float(
                untested_rad[(faced / (1 + np.abs(untested_rad - pan_rad))).argmax()]
            )
        best, *rivals = self._hypotheses
        places_m = self._ekf.positions_world_m(np.array(list(best.inliers)))[:, :2]
        together = int((cdist(places_m, places_m) < _PIECE_M).sum(axis=1).max())
        support = min(len(best.inliers) - 0.75 * max(together - _FULL_PER_PIECE, 0), best.credit / 0.4)
        return (
            best.place
            if support >= proof and not any(rival.holds_up(best, proof) for rival in rivals)
            else None
        )

    def _follow_robot(self) -> list[tuple[Array, Array]]:
        step, self._filter_pose = between(self._filter_pose, self._ekf.pose), self._ekf.pose
        drift = np.diag(_DRIFT + _DRIFT_PER_M * np.hypot(*step[:2]) + _DRIFT_PER_RAD * abs(step[2]))
        for hypothesis in self._hypotheses:
            place = hypothesis.place
            pose = compose(place.pose, step)
            east_m, north_m = (pose - place.pose)[:2]
            jacobian = np.array([[1, 0, -north_m], [0, 1, east_m], [0, 0, 1]])
            hypothesis.place = place._replace(
                pose=pose, covariance=jacobian @ place.covariance @ jacobian.T + drift
            )
        return [hypothesis.place[:2] for hypothesis in self._hypotheses]

    def _review(self, pan_rad: float, rows: Array, least_credit: float) -> None:
        """Drop the refuted hypotheses, and note the landmarks that the others have yet to face."""
        credible = [hypothesis for hypothesis in self._hypotheses if hypothesis.credit > least_credit]
        credible = sorted(credible, key=lambda hypothesis: -len(hypothesis.inliers))[:_MOST_HYPOTHESES]
        surveys = [self._test.survey(hypothesis.place.pose, rows) for hypothesis in credible]
        self._hypotheses = []
        for hypothesis, (off_the_map_m, familiar, pans_rad) in zip(credible, surveys, strict=True):
            if off_the_map_m < surveys[0][0] + _PIECE_M:  # off the mapped ground nothing would ever refute it
                self._hypotheses.append(hypothesis)
                hypothesis.looks.update(familiar[np.abs(wrap_rad(pans_rad - pan_rad)) < _FACED_RAD].tolist())
                hypothesis.untested_rad = [
                    each
                    for row, each in zip(familiar.tolist(), pans_rad.tolist(), strict=True)
                    if row not in hypothesis.inliers and hypothesis.looks[row] < _LOOKS_TO_BE_TESTED
                ]
