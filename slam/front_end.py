"""One image's way to the filter."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Match, NewLandmark
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.calibration.clock import Motion
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.health.verdict import Tally
from gazeslam.slam.hypotheses.decision import PoseHypotheses
from gazeslam.slam.hypotheses.pictures import Continuity, compare_pictures
from gazeslam.slam.hypotheses.places import PlaceTest
from gazeslam.slam.hypotheses.steps import KNOCK_VARIANCES, StepTest
from gazeslam.slam.hypotheses.unnoticed import Move
from gazeslam.slam.loops.guided_matching import GuidedMatcher
from gazeslam.slam.loops.verification import JointVerifier, LoopCloser
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.tracking.observer import Observations, Observer
from gazeslam.slam.tracking.patch.corners import corner_of
from gazeslam.slam.tracking.patch.tracker import PatchTracker
from gazeslam.slam.tracking.plain import RegionTracker, centre_of
from gazeslam.slam.tracking.projection import Looks
from gazeslam.slam.tracking.protocol import Findings, Tracker, View
from gazeslam.slam.tracking.seeding import Seeder

_STABLE_SCORE, _STABLE_LEAD = 0.85, 0.08  # of a track's match; a repeating pattern has no lead over its rival
_LONGEST_REST_FRAMES = 16
_PROVED_STILL_M = _RECENT_M = 1.0
_SAME_POINT_PX = 4.0
_SEARCHED_TURN_RAD = 3 * KNOCK_VARIANCES[2] ** 0.5
_LIFT_S = 0.5  # that the wheels must have stood for a carry
_NO_ROWS = np.zeros(0, np.int64)


class Outcome(NamedTuple):
    matches: tuple[Match, ...] = ()
    new_landmarks: tuple[NewLandmark, ...] = ()
    candidates: tuple[NewLandmark, ...] = ()
    has_jumped: bool = False


class CameraFrontEnd:
    def __init__(
        self,
        ekf: Ekf,
        database: Database,
        mapper: Mapper,
        attention: Attention,
        settings: SlamSettings,
        stopwatch: Stopwatch,
        journal: Journal,
        tracker: Tracker | None,
        loop_closer: LoopCloser | None,
    ) -> None:
        self._ekf, self._database, self._mapper = ekf, database, mapper
        self._stopwatch, self._journal = stopwatch, journal
        is_plain = settings.tracker == "plain"
        tracker = tracker or (RegionTracker(attention) if is_plain else PatchTracker())
        self.observer = observer = Observer(ekf, database, mapper, tracker)
        self._seeder = Seeder(
            ekf,
            mapper,
            database,
            observer,
            attention,
            centre_of if is_plain else corner_of,
            mapper.budget,
        )
        verifier = JointVerifier()
        verifier.settings = settings.loops
        self.matcher = GuidedMatcher(ekf, database, mapper, observer, loop_closer or verifier)
        test = PlaceTest(ekf, database, observer, attention, settings.loops.least_score)
        self.hypotheses = PoseHypotheses(ekf, database, mapper, test, settings, loop_closer)
        self.steps, self.tally = StepTest(ekf, settings.hypotheses), Tally()
        self.map_covariance = np.zeros((3, 3))
        self._last_picture: tuple[Array, Array] | None = None
        self._dark_carry: Move | None = None
        self._refound, self._still_s = _NO_ROWS, 0.0

    def step(
        self, view: View, motion: Motion, is_dazzled: bool, find_movers: Callable[[], Array | None]
    ) -> Outcome:
        self._end_darkness(view, is_dazzled)
        has_jumped = self.hypotheses.recognise(view, motion.head.pan_rad, is_dazzled)
        self._stopwatch.lap("loops")
        seen = self._search(view)
        self._stopwatch.lap("tracking")
        seen, was_knocked = self._after_a_knock(view, motion, seen)
        self._stopwatch.lap("loops")
        believed = self._verify(view, seen)
        used = self._mapper.most_informative(seen.sightings, believed)
        matches = self._update(seen.take(used))
        self._stopwatch.lap("filter")
        movers = find_movers()
        self._stopwatch.lap("motion")
        new_landmarks = self._keep_books(seen, believed, used, is_dazzled, movers)
        self._last_picture = view.grey, self._ekf.world_from_camera.copy()
        self._stopwatch.lap("tracking")
        count = self._seeder.wanted(len(used))
        candidates = self._seeder.begin(view, count, movers, self._journal.time_s) if count else ()
        self._stopwatch.lap("attention")
        return Outcome(matches, new_landmarks, candidates, has_jumped or was_knocked)

    def skip(self, motion: Motion, is_dark: bool, is_still: bool) -> None:
        """A frame with no picture to use. Nothing counts as missed."""
        hypotheses, time_s = self.hypotheses, self._journal.time_s
        self._choose_searches()
        self.steps.go_blind()
        if self._last_picture is None:
            return
        hypotheses.suspect_knock(time_s, motion.duration_s, motion.step, Continuity())
        if is_dark:  # being picked up looks like this, unless the wheels drive on
            self._still_s += motion.duration_s * is_still
            is_likely = is_still or self._dark_carry is None or self._still_s > _LIFT_S
            self._dark_carry = self._dark_carry or hypotheses.suspect_carry(time_s, -7.0)
            self._dark_carry.log_odds = max(self._dark_carry.log_odds, 1.0) if is_likely else -7.0
        hypotheses.unnoticed.review()

    def _end_darkness(self, view: View, is_dazzled: bool) -> None:
        """The robot has not been carried if it sees what it saw before."""
        carry = self._dark_carry
        if carry and self._last_picture and carry.log_odds > 0:
            kind = compare_pictures(
                self._ekf.lens.pinhole,
                self.observer.hidden,
                self._last_picture,
                (view.grey, self._ekf.world_from_camera),
            ).kind
            if kind == "same" or (kind != "cut" and not self._database.is_landmark.any()):
                carry.log_odds = -np.inf
                self.hypotheses.unnoticed.review()
        self._dark_carry, self._still_s = None, 0.0

    def _search(self, view: View) -> Observations:
        seen = self.observer.observe(view, self._choose_searches(), self.steps.search_variances)
        if self.steps.search_variances is not None:  # a wide search meets look-alikes
            seen.found[:] &= _is_stable(seen.findings)
        return seen

    def _choose_searches(self) -> Looks:
        database, hypotheses, mapper = self._database, self.hypotheses, self._mapper
        database.resting_frames -= 1
        looks = self.observer.in_view(self._ekf.world_from_camera, self.observer.nearby())
        mapper.old_in_view = looks.rows if hypotheses.is_anchored else _NO_ROWS
        is_allowed = hypotheses.within_reach(looks.rows)
        gone = database.is_tracked.copy()
        if hypotheses.unnoticed.likely and not self._dark_carry:
            rows = gone.nonzero()[0]
            mapper.suspend(rows[~hypotheses.within_reach(rows)])
            gone &= database.is_tracked
        gone[looks.rows] = False
        mapper.retire(gone.nonzero()[0])
        tracked = database.is_tracked[looks.rows]
        due = is_allowed & ~tracked & database.alive[looks.rows] & (database.resting_frames[looks.rows] <= 0)
        if not due.any():
            return looks.take(tracked)
        has_room = int(database.is_landmark[looks.rows[tracked]].sum()) < mapper.budget
        again = self.matcher.choose(looks, due, has_room, hypotheses.is_anchored)
        return looks.take(np.concatenate([tracked.nonzero()[0], again]))

    def _after_a_knock(self, view: View, motion: Motion, seen: Observations) -> tuple[Observations, bool]:
        """If the tracked points do not vouch for the pose, ask the whole picture, and then other poses."""
        database, ekf, hypotheses = self._database, self._ekf, self.hypotheses
        is_steady = database.is_tracked[seen.rows] & (database.misses[seen.rows] <= 1)
        is_steady &= database.is_landmark[seen.rows]
        steady, found = np.count_nonzero(is_steady), np.count_nonzero(seen.found & is_steady)
        if self._last_picture is None or (found >= 3 and 3 * found >= 2 * steady):
            return seen, False
        picture = compare_pictures(
            ekf.lens.pinhole, self.observer.hidden, self._last_picture, (view.grey, ekf.world_from_camera)
        )
        is_lost_track = found < steady - 1
        must_follow = picture.kind == "shifted" or (picture.kind == "same" and self.steps.is_slipping)
        if (is_lost_track or must_follow) and (
            again := self._search_wider(view, picture, int(found), must_follow)
        ):
            return again, False
        if (
            is_lost_track
            and picture.kind != "same"
            and hypotheses.explain_loss(
                view, self.observer.nearby(), picture, int(found), int(steady - found)
            )
        ):
            self.steps.take_jolt(hypotheses.last_offset)
            if np.abs(hypotheses.last_offset).max() > 0.03 and not self.steps.is_slipping:
                self._journal.note("knock")
            return self.observer.observe(view, self._choose_searches()), True
        tracks = np.count_nonzero(
            seen.found & ~database.is_landmark[seen.rows] & (database.sightings[seen.rows] > 0)
        )
        if found + tracks < 3:
            hypotheses.suspect_knock(
                self._journal.time_s, motion.duration_s, motion.step, picture, -float(tracks)
            )
        return seen, False

    def _search_wider(
        self, view: View, picture: Continuity, found: int, must_follow: bool
    ) -> Observations | None:
        """A wide search meets look-alikes, so it must find more landmarks, or follow the picture."""
        database, ekf, observer = self._database, self._ekf, self.observer
        rows = observer.nearby()
        rows = rows[
            database.is_landmark[rows]
            & (database.is_tracked[rows] | (self._mapper.gaps_m(rows) < _RECENT_M))
            & self.hypotheses.within_reach(rows)
        ]
        turns_rad = [picture.turn_rad, 0.0] if abs(picture.turn_rad) > 0.03 else [0.0]
        if picture.kind in ("unknown", "cut"):
            turns_rad += [2 * _SEARCHED_TURN_RAD * each for each in (1, -1, 2, -2)]
        for turn_rad in turns_rad if len(rows) >= 3 or must_follow else ():
            turn = np.array([0.0, 0.0, turn_rad])
            ekf.shift(turn)
            seen = observer.observe(view, observer.in_view(ekf.world_from_camera, rows), KNOCK_VARIANCES)
            agreeing, offset = self.steps.fit(seen.sightings.take(_is_stable(seen.findings)))
            is_fitted = agreeing >= max(found + 2, 3 if turn_rad == picture.turn_rad else 4)
            if is_fitted or must_follow:
                ekf.shift(offset * is_fitted)
                self.steps.take_shift(turn + offset * is_fitted, is_fitted)
                return self._search(view)
            ekf.shift(-turn)
        return None

    def _verify(self, view: View, seen: Observations) -> Array:
        """Indices of the landmark sightings that agree with each other and with the filter."""
        database, belief, steps = self._database, self._mapper.belief, self.steps
        is_tracked = database.is_tracked[seen.rows]
        is_due = is_tracked & database.is_landmark[seen.rows]
        tracked = (seen.found & is_due).nonzero()[0]
        rows = seen.rows[tracked]
        agree, chi2, _, whitened = steps.check(seen.sightings.take(tracked), belief.noise_factors(rows))
        self.observer.follow_noise(chi2)
        belief.weigh(rows, whitened, agree)
        self.tally.searched += int(np.count_nonzero(is_due & (database.misses[seen.rows] == 0)))
        self.tally.kept += int(np.count_nonzero(agree))
        if steps.is_slipping or steps.was_nudged:
            self.hypotheses.doubt_correction(
                self._journal.time_s, steps.correction, steps.take_unheeded(), rows[agree]
            )
        again = (seen.found & ~is_tracked).nonzero()[0]
        if len(again):
            again = self.matcher.verify(view, seen, tracked[agree], again)
        return np.concatenate([tracked[agree], again])

    def _update(self, taken: Observations) -> tuple[Match, ...]:
        database, rows = self._database, taken.rows
        closes_loop, was_tracked = self._mapper.gaps_m(rows) >= LOOP_TRAVEL_M, database.is_tracked[rows]
        self._refound = rows[~was_tracked]
        self._mapper.update(taken.sightings)
        self.observer.remember(rows, taken.findings, was_tracked)
        if closes_loop.any():
            self.hypotheses.anchor(self._mapper.travel_m - database.born_at_travel_m[rows[closes_loop]].min())
        ids, pixels_uv = database.id[rows].tolist(), map(tuple, taken.findings.pixels_uv.tolist())
        return tuple(map(Match, ids, pixels_uv, closes_loop.tolist(), taken.search_covariances_px2))

    def _keep_books(
        self, seen: Observations, believed: Array, used: Array, is_dazzled: bool, movers: Array | None
    ) -> tuple[NewLandmark, ...]:
        database, mapper, rows, findings = self._database, self._mapper, seen.rows, seen.findings
        is_landmark = database.is_landmark[rows]
        missed, promoted = np.ones(len(rows), bool), _NO_ROWS
        missed[believed] = False
        tracks = (_is_stable(findings) & ~is_landmark).nonzero()[0]
        if len(tracks):
            held, promoted = mapper.triangulate(
                rows[tracks], seen.sightings.bearings_rad[tracks], seen.sightings.noises_rad2[tracks]
            )
            tracks = tracks[held]
            self.observer.remember(rows[tracks], findings.take(tracks), np.ones(len(tracks), bool))
            missed[tracks] = False
        is_absent = (
            missed & is_landmark & (database.misses[rows] == 0) & (database.is_tracked[rows] | ~seen.found)
        )
        if movers is not None:
            is_absent &= ~_is_covered(movers, self._ekf.lens.pixels_of(seen.sightings.expected.bearings_rad))
        self.hypotheses.weigh(rows[believed], self._refound, _NO_ROWS if is_dazzled else rows[is_absent])
        # Inliers must be there together, so those found but not yet believed are tried again at once.
        missed &= ~seen.found | database.is_tracked[rows] | self.hypotheses.is_anchored
        if is_dazzled:
            missed &= ~is_landmark
        if missed.any():
            mapper.miss(rows[missed])
            database.resting_frames[rows[missed]] = np.minimum(
                2 * database.misses[rows[missed]], _LONGEST_REST_FRAMES
            )
        if len(believed) > len(used):  # they had to make way for more informative ones
            benched = rows[np.setdiff1d(believed, used)]
            mapper.retire(benched[database.alive[benched]])
            database.resting_frames[benched] = _LONGEST_REST_FRAMES
        if len(self._refound):
            self._take_back(self._refound)
        if movers is not None:
            self._drop_covered(movers)
        if self.steps.is_contradicted:
            self._start_afresh()
        ids, times_s = database.id[promoted].tolist(), database.first_time_s[promoted].tolist()
        return tuple(map(NewLandmark, ids, times_s, map(tuple, database.first_pixel_uv[promoted].tolist())))

    def _take_back(self, refound: Array) -> None:
        """Of two points seen at one place the younger goes. This frame's update has tied the two."""
        database = self._database
        inherited = database.map_covariance[refound]
        if inherited.any():
            self.map_covariance = inherited[inherited[:, 0, 0].argmax()]
        tracked = (database.is_tracked & (database.misses == 0)).nonzero()[0]
        gaps_px = np.abs(database.last_pixel_uv[refound, None] - database.last_pixel_uv[tracked]).max(axis=2)
        first, second = ((gaps_px < _SAME_POINT_PX) & (refound[:, None] != tracked)).nonzero()
        first, second = refound[first], tracked[second]
        self._mapper.forget(np.unique(np.where(database.id[first] > database.id[second], first, second)))

    def _drop_covered(self, movers: Array) -> None:
        """A young point under a mover is probably on it. A long-lived one is only being hidden."""
        database = self._database
        rows = (database.is_tracked & (database.misses == 0)).nonzero()[0]
        rows = rows[_is_covered(movers, database.last_pixel_uv[rows])]
        is_old = np.linalg.norm(database.seen_to_m[rows], axis=1) > _PROVED_STILL_M
        self._mapper.retire(rows[is_old])
        self._mapper.forget(rows[~is_old])

    def _start_afresh(self) -> None:
        """The landmarks in hand have the wrong scale, so the way since they were placed is in doubt."""
        database = self._database
        self._journal.note("contradiction")
        self._mapper.forget((database.is_tracked & ~database.is_stored).nonzero()[0])
        self.hypotheses.suspect_knock(self._journal.time_s, 1.0, np.ones(3), Continuity(), 4.0)
        self.steps.forget_contradiction()


def _is_stable(findings: Findings) -> Array:
    return (findings.scores > _STABLE_SCORE) & (findings.scores - findings.rival_scores > _STABLE_LEAD)


def _is_covered(movers: Array, pixels_uv: Array) -> Array:
    u, v = np.rint(pixels_uv).astype(int).T
    return movers[v.clip(0, len(movers) - 1), u.clip(0, movers.shape[1] - 1)] != 0
