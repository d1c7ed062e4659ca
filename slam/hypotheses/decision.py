"""One decision for knocks, loops and being lost: which story best explains the place that the camera sees.

A place that passes its test is either where the robot is, or a look-alike. It is believed if the filter's own
drift, or one of the unnoticed moves, makes its offset more probable than a look-alike's.
"""

import math
from collections import deque

import numpy as np

from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Hints
from gazeslam.slam.base.geometry import Array, between
from gazeslam.slam.filter.corrections import correct_loop, discrepancy, reset_pose
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import Ride
from gazeslam.slam.hypotheses.lost import Relocaliser
from gazeslam.slam.hypotheses.pictures import Continuity
from gazeslam.slam.hypotheses.places import Place, PlaceTest
from gazeslam.slam.hypotheses.steps import ONSET_FRAMES
from gazeslam.slam.hypotheses.unnoticed import MOST_LOG_ODDS, Move, UnnoticedMoves
from gazeslam.slam.loops.guided_matching import ask
from gazeslam.slam.loops.verification import LoopCloser, Proposals
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.tracking.protocol import View

_PICTURE_LOG_ODDS = {"unknown": 0.0, "same": -2.0, "cut": 4.5, "shifted": 5.0}
_LATE_SHARE = 2.0  # what landmarks show of an unheeded slip is less than they have absorbed
_HALF_A_TILE_M, _ABOVE_FLOOR_M = 0.15, 0.1
_PERIOD_FRAMES, _ANCHORED_FOR_M = 30, 1.5
# A recognised place gives a loose fix, so that the landmarks' own sightings are not counted twice.
_FIX_FLOOR = np.diag([0.03, 0.03, 0.01]) ** 2
_SLIGHT_SIGMAS, _SLIGHT_LOG_ODDS = np.array([0.12, 0.12, 0.05]), -4.0  # what no test would have noticed


class PoseHypotheses:
    def __init__(
        self,
        ekf: Ekf,
        database: Database,
        mapper: Mapper,
        test: PlaceTest,
        settings: SlamSettings,
        closer: LoopCloser | None,
    ) -> None:
        self._ekf, self._database, self._mapper, self._test, self._closer = (
            ekf,
            database,
            mapper,
            test,
            closer,
        )
        self._settings, self._close_loops = settings.hypotheses, settings.loop_closure
        self._relocaliser: Relocaliser | None = None
        self.unnoticed = UnnoticedMoves()
        self._recent_serials: deque[int] = deque(maxlen=ONSET_FRAMES)
        self.last_offset = np.zeros(3)  # by which the pose was last reset, in the body's frame
        self._anchored_at_m, self._idle_frames = -math.inf, 0
        self._unseen = np.zeros(3)  # odometry since the last frame that found landmarks

    @property
    def lost(self) -> bool:
        return any(move.is_carry for move in self.unnoticed.likely)

    @property
    def is_anchored(self) -> bool:
        """Whether an old landmark has just been found again."""
        return self._mapper.travel_m - self._anchored_at_m < _ANCHORED_FOR_M

    @property
    def hints(self) -> Hints:
        if not self.lost:
            return Hints()
        right_m, _, ahead_m = self._database.seen_to_m[self._database.rows].T  # the way that the robot drove
        mapped_pan_rad = float(np.median(np.arctan2(right_m, ahead_m))) if len(right_m) else 0.0
        return Hints(mapped_pan_rad, self._relocaliser.telling_pan_rad if self._relocaliser else None)

    def advance(self, step_m: float) -> None:
        self._recent_serials.append(self._ekf.poses.made)
        # On rough ground the filter's linear models fall short, and its heading drifts unseen.
        rocking_rad = self._ekf.ride.tilt_rad_per_sqrt_m - 2 * Ride().tilt_rad_per_sqrt_m
        if rocking_rad > 0:
            self.unnoticed.drift(self._ekf.pose, (self._settings.drift_per_tilt * rocking_rad) ** 2 * step_m)

    def anchor(self, age_m: float) -> None:
        """A landmark that was first seen this much travel ago has closed a loop."""
        if 3 * age_m > self._mapper.travel_m:
            self.unnoticed.forget_drift()
        self._anchored_at_m = self._mapper.travel_m

    def within_reach(self, rows: Array) -> Array:
        """Which landmarks the filter's own pose may look for."""
        allowed = np.ones(len(rows), bool) if self._close_loops else self._mapper.gaps_m(rows) < LOOP_TRAVEL_M
        likely = self.unnoticed.likely
        return allowed & (self.serials(rows) >= likely[-1].serial) if likely else allowed

    def serials(self, rows: Array) -> Array:
        return self._ekf.poses.serial[self._ekf.landmarks.anchor[rows]]

    def suspect_carry(self, time_s: float, log_odds: float) -> Move:
        move = self.unnoticed.suspect(self._ekf.poses.made, time_s, self._ekf.pose, log_odds, None)
        self.unnoticed.review()
        return move

    def forget_pose(self, time_s: float) -> None:
        self.suspect_carry(time_s, MOST_LOG_ODDS)

    def suspect_knock(
        self, time_s: float, duration_s: float, step: Array, picture: Continuity, log_odds: float = 0.0
    ) -> None:
        """For a frame that landmarks do not vouch for. Unseen, the wheels may also have slipped."""
        settings = self._settings
        if not settings.knock_per_s:
            return
        self._unseen += np.abs(step)
        sigmas = np.array([settings.knock_sigma_m, settings.knock_sigma_m, settings.knock_sigma_rad])
        sigmas += np.minimum(self._unseen[[0, 0, 2]], 2.0) / 4
        log_odds += math.log(settings.knock_per_s * max(duration_s, 1e-3)) + _PICTURE_LOG_ODDS[picture.kind]
        self.unnoticed.suspect(self._ekf.poses.made, time_s, self._ekf.pose, log_odds, sigmas)
        if picture.kind == "cut":
            self.suspect_carry(time_s, log_odds + settings.carry_log_odds)

    def doubt_correction(self, time_s: float, correction: Array, unheeded: Array, inliers: Array) -> None:
        """A step was put right. Much of that may be wrong if it is late, or rests on few good landmarks."""
        settings, ekf = self._settings, self._ekf
        lacking = max(1 - int(self._mapper.is_placed(inliers).sum()) / settings.least_inliers, 0)
        sigmas = lacking / 2 * (np.hypot(*correction[:2]) + np.abs(correction[2]) * 2) * np.array([1, 1, 0.4])
        sigmas[:2] += _LATE_SHARE * abs(unheeded[0]) * np.abs([np.cos(ekf.pose[2]), np.sin(ekf.pose[2])])
        if sigmas.any():
            since_s = time_s - settings.slip_duration_s
            self.unnoticed.leave_remainder(self._recent_serials[0], time_s, ekf.pose, sigmas, since_s)

    def weigh(self, found: Array, refound: Array, missed: Array) -> None:
        """The landmarks that the filter's own pose found in this frame, and those that it has just missed."""
        settings = self._settings
        if len(found) > 1:
            self._unseen[:] = 0.0
        if self.unnoticed.moves:
            is_tracked = self._database.is_tracked[missed]
            against = np.where(
                is_tracked, settings.inlier_log_odds, settings.miss_log_odds * self._test.is_familiar(missed)
            )
            log_odds = np.concatenate([np.full(len(found), -settings.inlier_log_odds), against])
            is_refound = np.isin(np.concatenate([found, missed]), refound)
            # One door frame can hide them all, so a frame's misses count for no more than four.
            self.unnoticed.weigh(
                self.serials(np.concatenate([found, missed])),
                log_odds,
                is_refound,
                4 * settings.inlier_log_odds,
            )

    def explain_loss(
        self, view: View, rows: Array, picture: Continuity, inliers_now: int, missing: int
    ) -> bool:
        """Most landmarks have vanished: try the poses that a knock could have left. True if moved."""
        pose, settings = self._ekf.pose, self._settings
        rows = rows[self._database.is_landmark[rows] & self.within_reach(rows)]
        least = max(settings.least_inliers - 1, inliers_now + 2)
        if len(rows) < least or not settings.knock_per_s:
            return False
        turns_rad = [0.0, picture.turn_rad] if abs(picture.turn_rad) > 0.05 else [0.0]
        places = [
            self._test.verify(view, rows, np.array([*pose[:2], pose[2] + turn]), wide=2.5)
            for turn in turns_rad
        ]
        if max(len(place.inliers) for place in places) < 2 * least:
            places += self._test.propose(view, rows)
        best = max(places, key=lambda place: len(place.inliers))
        if len(best.inliers) < least - 1:
            return False
        best = self._test.verify(view, rows, best.pose)
        sigmas = np.array([settings.knock_sigma_m, settings.knock_sigma_m, settings.knock_sigma_rad])
        log_odds = (
            _SLIGHT_LOG_ODDS + _PICTURE_LOG_ODDS[picture.kind] + min(missing, 4) * settings.miss_log_odds
        )
        knock = Move(self._ekf.poses.made, 0.0, pose[:2], log_odds, sigmas)
        return self._is_convincing(best, least) and self._believe(view, [best], [knock])

    def recognise(self, view: View, pan_rad: float, is_dazzled: bool) -> bool:
        """Look for a known place by appearance alone; the more in doubt, the more often. True if moved."""
        moves, self._idle_frames = self.unnoticed.moves, self._idle_frames + 1
        doubt = max((move.log_odds for move in moves), default=-math.inf)
        if self._idle_frames < (1 if self.lost else 3 if doubt > -2.5 else _PERIOD_FRAMES):
            return False
        self._idle_frames = 0
        carries = [move for move in moves if move.is_carry and move.log_odds > -2.5]
        carry = max(carries, key=lambda move: move.log_odds, default=None)
        if carry is None:
            self._relocaliser = None
        rows = self._candidates(carry)
        if len(rows) < 3:
            return False
        least = self._settings.least_inliers - bool(self.unnoticed.likely)
        places = self._test.propose(view, rows)
        if places or doubt > -2.5:  # a tiled floor fits many poses, so the present one must compete
            places.insert(0, self._test.verify(view, rows, self._ekf.pose, wide=2.0))
        places = [place for place in places if self._is_convincing(place, least)]
        places.sort(key=lambda place: -len(place.inliers))
        if self._believe(view, places, moves):
            return True
        if carry is None:
            return False
        self._relocaliser = self._relocaliser or Relocaliser(self._ekf, self._test, self._settings)
        place = self._relocaliser.weigh(view, pan_rad, rows, places, is_dazzled)
        return place is not None and self._move_to(view, place, carry.serial)

    def _candidates(self, carry: Move | None) -> Array:
        database, ekf, moves = self._database, self._ekf, self.unnoticed.moves
        rows = (database.alive & database.is_landmark).nonzero()[0]
        is_old = self._mapper.gaps_m(rows) >= LOOP_TRAVEL_M
        suspected = carry or max(moves, key=lambda move: move.log_odds, default=None)
        if suspected and suspected.log_odds > -2.5:
            return rows[(self.serials(rows) < suspected.serial) & (self._close_loops | ~is_old)]
        if not self._close_loops or self.is_anchored:
            return rows[:0]
        key_frames = ekf.landmarks.anchor[rows]
        distances_m = np.linalg.norm(ekf.poses.world_from_frame[key_frames, :2, 3] - ekf.pose[:2], axis=1)
        return rows[is_old & (distances_m < LOOP_TRAVEL_M + 0.01 * self._mapper.travel_m)]

    def _is_convincing(self, place: Place, least: int) -> bool:
        return len(place.inliers) >= least and self._evidence(place) > 0

    def _evidence(self, place: Place) -> float:
        settings = self._settings
        return len(place.inliers) * settings.inlier_log_odds - place.misses * settings.miss_log_odds

    def _believe(self, view: View, places: list[Place], moves: list[Move]) -> bool:
        """Move to the most probable of the places, unless the filter is there already."""
        least = math.log(self._settings.look_alike_per_m2_rad)
        explained = [(place, *self._explain(place, moves)) for place in places]
        explained = [each for each in explained if each[1] >= least]
        if not explained:
            return False
        # A look-alike, such as the next tile of a floor, can fit any number of landmarks.
        enough = self._settings.inliers_when_lost * self._settings.inlier_log_odds
        place, _, move, is_news = max(
            explained, key=lambda each: each[1] + min(self._evidence(each[0]), enough)
        )
        return is_news and self._move_to(view, place, move.serial if move else None)

    def _explain(self, place: Place, moves: list[Move]) -> tuple[float, Move | None, bool]:
        """The log prior density of a place, the move that best explains it, and if it tells anything new."""
        ekf, key_frame = self._ekf, self._key_frame(place)
        offset, drift = discrepancy(ekf, key_frame, place.pose)
        spread = drift + _fix(place)
        moves = [move for move in moves if move.serial > ekf.poses.serial[key_frame]]
        not_carried = sum(math.log(1 - move.probability + 1e-300) for move in moves if move.is_carry)
        slight = Move(ekf.poses.made, 0.0, ekf.pose[:2], _SLIGHT_LOG_ODDS, _SLIGHT_SIGMAS)
        best, best_log_density = None, _log_density(offset, spread)
        for move in (slight, *(move for move in moves if not move.is_carry)):
            log_density = math.log(move.probability) + _log_density(
                offset, spread + move.covariance_at(ekf.pose)
            )
            if log_density > best_log_density:
                best, best_log_density = move, log_density
        is_known = (drift.diagonal() < _fix(place).diagonal()).all()
        return not_carried + best_log_density, best, bool(best or self.unnoticed.likely or not is_known)

    def _move_to(self, view: View, place: Place, since: int | None) -> bool:
        """By bending the path, or by taking along what was mapped `since` a move."""
        ekf, key_frame, rows = self._ekf, self._key_frame(place), place.inliers
        heights_m = ekf.positions_world_m(rows)[:, 2] - ekf.world_from_body[2, 3] - place.rise_m
        is_far = np.hypot(*(place.pose - ekf.pose)[:2]) > _HALF_A_TILE_M
        if is_far and np.count_nonzero(heights_m > _ABOVE_FLOOR_M) < self._settings.inliers_off_floor:
            return False
        if self._closer and 2 * ask(self._closer, self._proposals(view, place)).sum() <= len(rows):
            return False
        self.last_offset = between(ekf.pose, place.pose)
        if since is None:
            correct_loop(ekf, key_frame, place.pose, _fix(place))
        else:
            reset_pose(ekf, key_frame, place.pose, place.rise_m, _fix(place), since)
        self.unnoticed.resolve(int(ekf.poses.serial[key_frame]))
        self._database.resting_frames[:], self._relocaliser = 0, None
        return True

    def _key_frame(self, place: Place) -> int:
        """The latest that the place rests on."""
        return int(self._ekf.landmarks.anchor[place.inliers[self.serials(place.inliers).argmax()]])

    def _proposals(self, view: View, place: Place) -> Proposals:
        """As they stand once the pose is the place's."""
        findings, count = place.findings, len(place.inliers)
        closes_loop, ids = (
            self._mapper.gaps_m(place.inliers) >= LOOP_TRAVEL_M,
            self._database.id[place.inliers],
        )
        likeness = findings.pixels_uv, findings.scores, findings.rival_scores
        return Proposals(
            view, ids, *likeness, closes_loop, np.zeros((count, 2)), np.eye(2 * count), np.ones(count, bool)
        )


def _fix(place: Place) -> Array:
    return 4 * place.covariance + _FIX_FLOOR


def _log_density(offset: Array, covariance: Array) -> float:
    return (
        -float(offset @ np.linalg.solve(covariance, offset) + np.linalg.slogdet(math.tau * covariance)[1]) / 2
    )
