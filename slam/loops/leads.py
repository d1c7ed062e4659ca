"""Where a lost robot may be. Evidence for each place is gathered over frames until one alone is left."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import Array, between, compose, wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.loops.places import Place, PlaceRecogniser, are_apart
from gazeslam.slam.tracking.protocol import View

# One piece of furniture may stand in many rooms, so the evidence must be wider than any one of them.
_PROOF_WITNESSES = 15
_PIECE_RADIUS_M, _FULL_PER_PIECE, _DISCOUNT = 1.0, 8, 0.75
_RIVAL_SHARE, _RIVAL_WITNESSES = 0.35, 14  # with either, a rival holds up the best lead
_NOTABLE_WITNESSES, _TELLING_LANDMARKS = 7, 6  # so does a weaker one that the camera has yet to test
_GLARE_GREY, _GLARE_SHARE, _LONGEST_GLARE_LOOKS = 250, 0.15, 12
_MAX_LEADS = 5
# Credit counts witnesses less absentees. It is capped, or a twin would live on its past after the ways part.
_ABSENCE_COST, _LOOKS_TO_BE_ABSENT = 1.5, 2
_MOST_CREDIT, _PROOF_CREDIT, _LEAST_CREDIT = 12.0, 6.0, -8.0
_OFF_THE_MAP_M = 1.0
_FACED_RAD, _LOOKS_TO_BE_TESTED = 0.45, 8
# A place's twin may have been mapped facing the other way, so the camera gets the chance to look around.
_LOOK_AROUND_RAD, _LOOK_AROUND_LOOKS = 2.5, 40
# What a lead's (x, y, yaw) loses in each look, per metre, and per radian turned.
_DRIFT, _DRIFT_PER_M, _DRIFT_PER_RAD = np.array([[4, 4, 1], [20, 20, 12], [0, 0, 20]]) ** 2 * 1e-6


@dataclass(slots=True)
class _Lead:
    place: Place
    witnesses: set[int] = field(default_factory=set)
    absences: Counter[int] = field(default_factory=Counter)
    looks: Counter[int] = field(default_factory=Counter)  # at each familiar landmark
    untested_rad: list[float] = field(default_factory=list)  # the pans of those that were hardly faced yet
    credit: float = 0.0

    def take(self, place: Place) -> None:
        """Each landmark counts once, however often it is looked for."""
        self.place = place if len(place.witnesses) else self.place
        for row in set(place.witnesses.tolist()) - self.witnesses:
            self.witnesses.add(row)
            self.credit += 1 + _ABSENCE_COST * (self.absences[row] >= _LOOKS_TO_BE_ABSENT)
        for row in set(place.absentees.tolist()) - self.witnesses:
            self.absences[row] += 1
            self.credit -= _ABSENCE_COST * (self.absences[row] == _LOOKS_TO_BE_ABSENT)
        self.credit = min(self.credit, _MOST_CREDIT)

    def holds_up(self, best: "_Lead") -> bool:
        """A lead that rests on the best one's landmarks is only a poor fit of the same place."""
        own = len(self.witnesses - best.witnesses)
        if own >= _NOTABLE_WITNESSES and len(self.untested_rad) >= _TELLING_LANDMARKS:
            return True
        absent = {row for row, looks in self.absences.items() if looks >= _LOOKS_TO_BE_ABSENT}
        support = own - _ABSENCE_COST * len(absent - self.witnesses)
        return support >= min(_RIVAL_SHARE * len(best.witnesses), _RIVAL_WITNESSES)


class Leads:
    def __init__(self, ekf: Ekf, recogniser: PlaceRecogniser) -> None:
        self._ekf, self._recogniser = ekf, recogniser
        self._leads: list[_Lead] = []
        self._filter_pose = ekf.pose
        self._pans_rad: list[float] = []
        self._dazzled_looks = 0
        self.telling_pan_rad: float | None = None

    def weigh(self, view: View, head: HeadAngles, rows: Array, proposals: list[Place]) -> Place | None:
        """Check each lead against the view, and take on new ones. Returns the place, once it is sure."""
        self._follow_robot()
        is_dazzled = self._is_dazzled(view)
        olds = [lead.place for lead in self._leads]
        places = [self._recogniser.verify(view, head, rows, old.pose, old.covariance) for old in olds]
        for place in proposals:
            if place.is_convincing and all(are_apart(place.pose, known.pose) for known in places):
                self._leads.append(_Lead(place))
                places.append(place)
        for lead, place in zip(self._leads, places, strict=True):
            lead.take(place._replace(absentees=rows[:0]) if is_dazzled else place)
        if is_dazzled:
            self.telling_pan_rad = head.pan_rad
            return None
        self._pans_rad.append(head.pan_rad)
        self._review(head, rows)
        self.telling_pan_rad = None
        if not self._has_looked_around() or not self._leads:
            return None
        untested_rad = np.array([pan_rad for lead in self._leads for pan_rad in lead.untested_rad])
        self.telling_pan_rad = _most_telling(untested_rad, head.pan_rad)
        best, *rivals = self._leads
        if best.credit < _PROOF_CREDIT or not self._is_proof(best.witnesses):
            return None
        return None if any(rival.holds_up(best) for rival in rivals) else best.place

    def _is_dazzled(self, view: View) -> bool:
        """After darkness the picture is overexposed. The head waits, or the true place could pass unseen."""
        is_glaring = bool((view.grey[::4, ::4] >= _GLARE_GREY).mean() > _GLARE_SHARE)
        self._dazzled_looks += is_glaring
        return is_glaring and self._dazzled_looks <= _LONGEST_GLARE_LOOKS

    def _follow_robot(self) -> None:
        step, self._filter_pose = between(self._filter_pose, self._ekf.pose), self._ekf.pose
        drift = np.diag(_DRIFT + _DRIFT_PER_M * np.hypot(*step[:2]) + _DRIFT_PER_RAD * abs(step[2]))
        for lead in self._leads:
            pose = compose(lead.place.pose, step)
            east_m, north_m = (pose - lead.place.pose)[:2]
            jacobian = np.array([[1, 0, -north_m], [0, 1, east_m], [0, 0, 1]])
            covariance = jacobian @ lead.place.covariance @ jacobian.T + drift
            lead.place = lead.place._replace(pose=pose, covariance=covariance)

    def _review(self, head: HeadAngles, rows: Array) -> None:
        """Drop the refuted leads, and note the landmarks that the others have yet to face."""
        credible = [lead for lead in self._leads if lead.credit > _LEAST_CREDIT]
        leads = sorted(credible, key=lambda lead: -len(lead.witnesses))[:_MAX_LEADS]
        surveys = [self._recogniser.survey(lead.place.pose, rows) for lead in leads]
        self._leads = []
        for lead, (off_the_map_m, familiar, pans_rad) in zip(leads, surveys, strict=True):
            # Off the mapped ground nothing would ever refute a rival.
            if off_the_map_m < surveys[0].off_the_map_m + _OFF_THE_MAP_M:
                self._leads.append(lead)
                lead.looks.update(familiar[np.abs(wrap_rad(pans_rad - head.pan_rad)) < _FACED_RAD].tolist())
                lead.untested_rad = [
                    pan_rad
                    for row, pan_rad in zip(familiar.tolist(), pans_rad.tolist(), strict=True)
                    if row not in lead.witnesses and lead.looks[row] < _LOOKS_TO_BE_TESTED
                ]

    def _has_looked_around(self) -> bool:
        lingered = self._pans_rad[:-4] or [0.0]  # a rival needs a few looks to be found
        return len(self._pans_rad) >= _LOOK_AROUND_LOOKS or max(lingered) - min(lingered) >= _LOOK_AROUND_RAD

    def _is_proof(self, witnesses: set[int]) -> bool:
        places_m = self._ekf.positions_world_m(np.array(list(witnesses)))[:, :2]
        together = int((cdist(places_m, places_m) < _PIECE_RADIUS_M).sum(axis=1).max())
        return len(witnesses) - _DISCOUNT * max(together - _FULL_PER_PIECE, 0) >= _PROOF_WITNESSES


def _most_telling(untested_rad: Array, pan_rad: float) -> float | None:
    """The pan that faces most landmarks for the least turn of the head, if there are any."""
    if not len(untested_rad):
        return None
    faced = (np.abs(wrap_rad(untested_rad - untested_rad[:, None])) < _FACED_RAD).sum(axis=1)
    return float(untested_rad[(faced / (1 + np.abs(untested_rad - pan_rad))).argmax()])
