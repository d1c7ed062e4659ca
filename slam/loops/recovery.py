"""Knowing when the robot is lost, and bringing it back when it is far from where the filter thinks."""

import cv2
import numpy as np

from slam.base.camera import HeadAngles
from slam.base.estimates import LOOP_TRAVEL_M
from slam.base.geometry import Array
from slam.filter.ekf import Ekf
from slam.filter.jumps import bend_to, discrepancy, jump_to
from slam.loops.places import Place, PlaceRecogniser, is_convincing
from slam.mapping.database import Database
from slam.mapping.upkeep import Upkeep
from slam.tracking.protocol import View

_DOUBTS_TO_BE_LOST = 4
_DOUBT_LASTS_M = 2.0
_BLANK_SIGMA_GREY = 5.0
_LOST_PERIOD_FRAMES, _PERIOD_FRAMES = 2, 15
_ANCHORED_FOR_M = 1.0
_NEARBY_M = 3.0
_GATE_CHI2 = 16.3  # 99.9% with three degrees of freedom
# What may have happened unnoticed, as sigmas of (x, y, yaw): at any time, and per metre driven blind.
_UNNOTICED, _UNNOTICED_PER_BLIND_M = np.array([0.12, 0.12, 0.04]), np.array([0.08, 0.08, 0.03])
# A recognised place gives a loose fix, so that the landmarks' own sightings are not counted twice.
_FIX_FLOOR = np.diag([0.03, 0.03, 0.01]) ** 2


class Recovery:
    """When tracking breaks off, landmarks made later are *adrift* until an earlier one is seen again.

    If several earlier ones should be in plain view meanwhile and are not, the robot has been moved: it is lost.
    """

    def __init__(
        self, ekf: Ekf, database: Database, recogniser: PlaceRecogniser, upkeep: Upkeep, close_loops: bool
    ) -> None:
        self._ekf, self._database, self._recogniser, self._upkeep = ekf, database, recogniser, upkeep
        self._close_loops = close_loops
        self._is_lost = self._maybe_carried = False
        self.places_adrift: list[int] = []
        self._first_adrift_id: int | None = None
        self._pose_is_a_guess = False
        self._doubted: set[int] = set()
        self._travel_m = self._broke_at_m = self._blind_m = 0.0
        self._anchored_at_m = -np.inf
        self._idle_frames = 0

    @property
    def lost(self) -> bool:
        return self._is_lost or self._maybe_carried

    def forget_pose(self) -> None:
        self._upkeep.stop_tracking(self._database.is_tracked.nonzero()[0])
        self._is_lost = self._pose_is_a_guess = True
        self._first_adrift_id = self._first_adrift_id or self._next_id()

    def within_reach(self, rows: Array) -> Array:
        """Which landmarks the filter's pose can still find."""
        return self._database.id[rows] >= (self._first_adrift_id if self._is_lost else 0)

    def watch(self, view: View, believed: Array, missing: Array, travel_m: float, is_still: bool) -> None:
        """Take note of the landmarks seen in a frame, and of those missing from plain view."""
        database, step_m = self._database, travel_m - self._travel_m
        self._travel_m = travel_m
        if (travel_m - database.seen_at_travel_m[believed] >= LOOP_TRAVEL_M).any():
            self._anchored_at_m, self._blind_m = travel_m, 0.0
        if self._is_lost:
            return
        if self._first_adrift_id is None:
            if 3 * len(believed) > len(missing):
                return
            self._first_adrift_id, self._broke_at_m, self._doubted = self._next_id(), travel_m, set()
        if cv2.meanStdDev(view.grey)[1].item() < _BLANK_SIGMA_GREY:
            self._blind_m, self._broke_at_m = self._blind_m + step_m, travel_m
            # In the dark and with its wheels still, the robot cannot know whether it is being carried.
            self._maybe_carried = is_still and bool(database.alive.any())
            return
        if self._maybe_carried:
            self._is_lost, self._maybe_carried = True, False
            return
        self._doubted.update(missing[database.id[missing] < self._first_adrift_id].tolist())
        confirmed = (database.id[believed] < self._first_adrift_id).sum()
        if (
            3 * confirmed > max(len(missing), len(self._doubted) / 2)
            or travel_m - self._broke_at_m > _DOUBT_LASTS_M
        ):
            self._first_adrift_id = None
        elif len(self._doubted) >= _DOUBTS_TO_BE_LOST:
            self._is_lost = True

    def recognise(self, view: View, head: HeadAngles) -> None:
        """Now and then, look for a known place by appearance alone, and move the filter there."""
        self._idle_frames += 1
        if self._idle_frames < (_LOST_PERIOD_FRAMES if self._is_lost else _PERIOD_FRAMES):
            return
        self._idle_frames = 0
        rows = self._candidates()
        if len(rows) < 3:
            return
        place = self._where_expected(view, head, rows) or self._recogniser.recognise(view, head, rows)
        if place is not None:
            self._go_to(place)

    def _candidates(self) -> Array:
        database = self._database
        rows = (database.alive & database.is_landmark & ~database.is_tracked).nonzero()[0]
        old = self._travel_m - database.seen_at_travel_m[rows] >= LOOP_TRAVEL_M
        if self._is_lost:
            return rows[~self.within_reach(rows) & (self._close_loops | ~old)]
        if not self._close_loops or self._travel_m - self._anchored_at_m < _ANCHORED_FOR_M:
            return rows[:0]
        sigma_m = np.sqrt(self._ekf.pose_covariance[:2, :2].trace() + self._unnoticed()[0, 0])
        return rows[old & (self._distances_m(rows) < _NEARBY_M + 6 * sigma_m)]

    def _distances_m(self, rows: Array) -> Array:
        """From the robot to each landmark's key frame."""
        key_frames_m = self._ekf.poses.world_from_frame[self._ekf.landmarks.anchor[rows], :2, 3]
        return np.linalg.norm(key_frames_m - self._ekf.pose[:2], axis=1)

    def _where_expected(self, view: View, head: HeadAngles, rows: Array) -> Place | None:
        """Something may merely have blocked the view, so try the filter's own pose first."""
        if not self._is_lost or self._pose_is_a_guess:
            return None
        place = self._recogniser.verify(
            view, head, rows, self._ekf.pose, rows[self._distances_m(rows).argmin()]
        )
        return place if place and is_convincing(place) else None

    def _go_to(self, place: Place) -> None:
        ekf, database = self._ekf, self._database
        offset, spread = discrepancy(ekf, place.key_frame, place.pose)
        fix = 4 * place.covariance + _FIX_FLOOR
        if not self._pose_is_a_guess and offset @ np.linalg.solve(spread + fix, offset) < _GATE_CHI2:
            bend_to(ekf, place.key_frame, place.pose, fix)
        elif self._is_lost:
            self._upkeep.forget(database.rows[self.within_reach(database.rows)])
            jump_to(ekf, place.key_frame, place.pose, fix, np.array(self.places_adrift))
        elif offset @ np.linalg.solve(4 * spread + fix + self._unnoticed(), offset) < _GATE_CHI2:
            self._upkeep.stop_tracking(database.is_tracked.nonzero()[0])
            jump_to(ekf, place.key_frame, place.pose, fix, np.zeros(0))
        else:
            return  # a look-alike
        database.retry_frame[:] = 0
        self._is_lost = self._pose_is_a_guess = False
        self._first_adrift_id, self.places_adrift = None, []

    def _unnoticed(self) -> Array:
        return np.diag(_UNNOTICED + self._blind_m * _UNNOTICED_PER_BLIND_M) ** 2

    def _next_id(self) -> int:
        return int(self._database.id.max()) + 1
