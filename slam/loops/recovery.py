"""Bringing the robot back when it is lost, or far from where the filter thinks."""

import numpy as np

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Hints
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.jumps import bend_to, discrepancy, jump_to
from gazeslam.slam.loops.leads import Leads
from gazeslam.slam.loops.places import Place, PlaceRecogniser
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.upkeep import Upkeep
from gazeslam.slam.tracking.protocol import View

_LOST_PERIOD_FRAMES, _PERIOD_FRAMES = 1, 30
_ANCHORED_FOR_M = 1.5
_NEARBY_M, _SHARP_M = 3.0, 0.04
_GATE_CHI2 = 16.3  # 99.9% with three degrees of freedom
# What may have happened unnoticed, as sigmas of (x, y, yaw): at any time, and per metre driven blind.
_UNNOTICED, _UNNOTICED_PER_BLIND_M = np.array([0.12, 0.12, 0.1]), np.array([0.08, 0.08, 0.03])
# A recognised place gives a loose fix, so that the landmarks' own sightings are not counted twice.
_FIX_FLOOR = np.diag([0.03, 0.03, 0.01]) ** 2


class Recovery:
    """While the robot is lost it goes on mapping, but those landmarks are *adrift* from the earlier ones."""

    def __init__(
        self, ekf: Ekf, database: Database, recogniser: PlaceRecogniser, upkeep: Upkeep, close_loops: bool
    ) -> None:
        self._ekf, self._database, self._recogniser, self._upkeep = ekf, database, recogniser, upkeep
        self._close_loops = close_loops
        self.lost = False
        self.hints = Hints()
        self.places_adrift: list[int] = []
        self._first_adrift_id = 0
        self._has_no_pose = False
        self._leads = Leads(ekf, recogniser)
        self._travel_m = self._blind_m = 0.0
        self._anchored_at_m = -np.inf
        self._idle_frames = 0

    @property
    def is_anchored(self) -> bool:
        """Whether an old landmark has just been found again."""
        return self._travel_m - self._anchored_at_m < _ANCHORED_FOR_M

    def lose_track(self, has_no_pose: bool = False) -> None:
        """`has_no_pose` says that the filter's pose is not even a first guess."""
        self._upkeep.stop_tracking(self._database.is_tracked.nonzero()[0])
        if not self.lost:
            self._first_adrift_id = int(self._database.id.max()) + 1
        # With no map, there is nothing to be lost in.
        self.lost, self._has_no_pose = bool(self._database.alive.any()), has_no_pose
        self._leads = Leads(self._ekf, self._recogniser)
        if self.lost:  # the way that the robot drove, as each landmark's first view had it
            right_m, _, ahead_m = self._database.seen_to_m[self._database.rows].T
            self.hints = Hints(float(np.arctan2(right_m, ahead_m).mean()))

    def within_reach(self, rows: Array) -> Array:
        """Which landmarks the filter's pose can still find."""
        return self._database.id[rows] >= (self._first_adrift_id if self.lost else 0)

    def note_progress(self, travel_m: float, closed_loop: bool, is_blind: bool) -> None:
        if closed_loop:
            self._anchored_at_m, self._blind_m = travel_m, 0.0
        elif is_blind:
            self._blind_m += travel_m - self._travel_m
        self._travel_m = travel_m

    def recognise(self, view: View, head: HeadAngles) -> None:
        """Now and then, look for a known place by appearance alone, and move the filter there."""
        self._idle_frames += 1
        if self._idle_frames < (_LOST_PERIOD_FRAMES if self.lost else _PERIOD_FRAMES):
            return
        self._idle_frames = 0
        rows = self._candidates()
        if len(rows) < 3:
            return
        verify = self._recogniser.verify
        if self.lost and not self._has_no_pose and self._follow(verify(view, head, rows, self._ekf.pose)):
            return  # something had merely blocked the view
        proposals = self._recogniser.propose(view, head, rows)
        if not any(self._follow(place) for place in proposals) and self.lost:
            place = self._leads.weigh(view, head, rows, proposals)
            self.hints = self.hints._replace(telling_pan_rad=self._leads.telling_pan_rad)
            if place is not None:
                self._jump(place)

    def _candidates(self) -> Array:
        database = self._database
        rows = (database.alive & database.is_landmark & ~database.is_tracked).nonzero()[0]
        old = self._travel_m - database.seen_at_travel_m[rows] >= LOOP_TRAVEL_M
        if self.lost:
            return rows[~self.within_reach(rows) & (self._close_loops | ~old)]
        if not self._close_loops or self.is_anchored:
            return rows[:0]
        sigma_m = np.sqrt(self._ekf.pose_covariance[:2, :2].trace() + self._unnoticed()[0, 0])
        key_frames_m = self._ekf.poses.world_from_frame[self._ekf.landmarks.anchor[rows], :2, 3]
        return rows[
            old & (np.linalg.norm(key_frames_m - self._ekf.pose[:2], axis=1) < _NEARBY_M + 6 * sigma_m)
        ]

    def _follow(self, place: Place) -> bool:
        """Go to a place if odometry makes it plausible. Any other is a look-alike, or not yet proved more."""
        if self._has_no_pose or not place.is_convincing:
            return False
        offset, spread = discrepancy(self._ekf, place.key_frame, place.pose)
        if offset @ np.linalg.solve(spread + _fix(place), offset) < _GATE_CHI2:
            if (spread.diagonal() > _fix(place).diagonal()).any():  # else the filter knows better
                bend_to(self._ekf, place.key_frame, place.pose, _fix(place))
            self._be_found()
        elif not self.lost and np.sqrt(place.covariance[:2, :2].trace()) > _SHARP_M:
            return False  # too vague to overrule a filter that has seen nothing amiss
        elif offset @ np.linalg.solve(4 * spread + _fix(place) + self._unnoticed(), offset) < _GATE_CHI2:
            self._jump(place)
        else:
            return False
        return True

    def _jump(self, place: Place) -> None:
        database = self._database
        if self.lost:
            self._upkeep.forget(database.rows[self.within_reach(database.rows)])
        jump_to(self._ekf, place.key_frame, place.pose, _fix(place), np.array(self.places_adrift))
        self._upkeep.stop_tracking(database.is_tracked.nonzero()[0])
        self._be_found()

    def _be_found(self) -> None:
        self._database.resting_frames[:] = 0
        self.lost = self._has_no_pose = False
        self.places_adrift, self.hints = [], Hints()

    def _unnoticed(self) -> Array:
        return np.diag(_UNNOTICED + self._blind_m * _UNNOTICED_PER_BLIND_M) ** 2


def _fix(place: Place) -> Array:
    return 4 * place.covariance + _FIX_FLOOR
