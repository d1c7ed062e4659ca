"""Where a lost robot may be. Evidence for each place is gathered over frames until one alone is left."""

from dataclasses import dataclass

import numpy as np

from slam.base.geometry import Array, between, compose, wrap_rad
from slam.filter.ekf import Ekf
from slam.loops.places import Place, are_apart

# One piece of furniture may stand in many rooms, so the evidence must be wider than any one of them.
_PROOF_WITNESSES, _PROOF_SPAN_M = 9, 1.8
_RIVAL_SHARE = 0.4
_FAILURES_TO_DROP, _MAX_LEADS = 3, 4
# A place's twin may have been mapped facing the other way, so the camera gets the chance to look around.
_LOOK_AROUND_RAD, _LOOK_AROUND_LOOKS = 2.5, 20


@dataclass(slots=True)
class _Lead:
    place: Place
    filter_pose: Array  # when the place was last recognised
    witnesses: Array
    failures: int = 0


class Leads:
    def __init__(self, ekf: Ekf) -> None:
        self._ekf = ekf
        self._leads: list[_Lead] = []
        self._gazes_rad: list[float] = []

    def poses(self) -> list[Array]:
        """Where each lead puts the robot now."""
        pose = self._ekf.pose
        return [compose(lead.place.pose, between(lead.filter_pose, pose)) for lead in self._leads]

    def weigh(self, checks: list[Place], proposals: list[Place]) -> Place | None:
        """Take in a check of each of `poses`, and new proposals. Returns the place, once it is sure."""
        for lead, place in zip(self._leads, checks, strict=True):
            lead.failures += place.is_refuted
        self._leads = [lead for lead in self._leads if lead.failures < _FAILURES_TO_DROP]
        for place in checks + proposals:
            if place.is_convincing:
                self._add(place)
        self._leads = sorted(self._leads, key=lambda lead: -len(lead.witnesses))[:_MAX_LEADS]
        if not self._has_looked_around() or not self._leads:
            return None
        best, *rivals = self._leads
        if any(
            self._is_proved(rival) or len(rival.witnesses) >= _RIVAL_SHARE * len(best.witnesses)
            for rival in rivals
        ):
            return None
        if not self._is_proved(best) or best.failures:
            return None
        # The camera may now face unmapped walls; odometry bridges the moments since the place was last seen.
        return best.place._replace(pose=self.poses()[0])

    def _add(self, place: Place) -> None:
        for lead, pose in zip(self._leads, self.poses(), strict=True):
            if not are_apart(pose, place.pose):
                lead.place, lead.filter_pose, lead.failures = place, self._ekf.pose, 0
                lead.witnesses = np.union1d(lead.witnesses, place.witnesses)
                return
        self._leads.append(_Lead(place, self._ekf.pose, place.witnesses))

    def _has_looked_around(self) -> bool:
        gazes, (east, north) = self._gazes_rad, self._ekf.world_from_camera[:2, 2]
        last_rad = gazes[-1] if gazes else 0.0
        gazes.append(last_rad + wrap_rad(float(np.arctan2(north, east)) - last_rad))
        lingered = gazes[:-3] or gazes[:1]  # a glance in passing is too blurred to count
        return len(gazes) >= _LOOK_AROUND_LOOKS or max(lingered) - min(lingered) >= _LOOK_AROUND_RAD

    def _is_proved(self, lead: _Lead) -> bool:
        span_m = np.linalg.norm(np.ptp(self._ekf.positions_world_m(lead.witnesses)[:, :2], axis=0))
        return len(lead.witnesses) >= _PROOF_WITNESSES and bool(span_m >= _PROOF_SPAN_M)
