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
from gazeslam.slam.health.images import Cover
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.health.verdict import Tally
from gazeslam.slam.loops.guided_matching import GuidedMatcher
from gazeslam.slam.loops.verification import JointVerifier, LoopCloser
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.motion.continuity import ContinuityCheck
from gazeslam.slam.motion.modes import MotionModes
from gazeslam.slam.motion.shared_error import SharedError
from gazeslam.slam.places.recognition import Places
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.tracking.observer import Observations, Observer
from gazeslam.slam.tracking.patch.corners import corner_of
from gazeslam.slam.tracking.patch.tracker import PatchTracker
from gazeslam.slam.tracking.plain import RegionTracker, centre_of
from gazeslam.slam.tracking.projection import Looks
from gazeslam.slam.tracking.protocol import Tracker, View
from gazeslam.slam.tracking.seeding import Seeder

_LONGEST_REST_FRAMES = 16
_PROVED_STILL_M = 1.0
_SAME_POINT_PX = 4.0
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
        self.seeder = Seeder(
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
        self.places = Places(ekf, database, mapper, observer, attention, settings, journal, loop_closer)
        self.modes = MotionModes(ekf, settings.motion)
        self.continuity = ContinuityCheck(ekf, database, mapper, observer, self.modes, self.places, settings)
        self.shared_error = SharedError(ekf, database, mapper, settings.motion)
        self.tally = Tally()
        self._refound = _NO_ROWS

    def step(
        self, view: View, motion: Motion, is_overexposed: bool, find_movers: Callable[[], Array | None]
    ) -> Outcome:
        seen = self._search(view)
        if self.continuity.recover(view, seen):
            seen = self._search(view)
        self._stopwatch.lap("tracking")
        believed = self._verify(view, seen)
        used = self._mapper.most_informative(seen.sightings, believed)
        matches = self._update(seen.take(used))
        self._stopwatch.lap("filter")
        movers = find_movers()
        self._stopwatch.lap("motion")
        held, new_landmarks = self._triangulate(seen)
        held[believed] = True
        lost = self.continuity.count_lost(seen, held)
        self._keep_books(
            seen,
            held,
            np.setdiff1d(believed, used) if len(believed) > len(used) else _NO_ROWS,
            is_overexposed,
            movers,
        )
        self.continuity.finish(motion, int(np.count_nonzero(held)), lost)
        self._stopwatch.lap("tracking")
        has_jumped = self.places.recognise(view, is_overexposed)
        self.continuity.keep_picture(view, movers)
        self._stopwatch.lap("loops")
        if count := self.seeder.wanted(len(used)):
            self.places.prepare_to_map()
        candidates = self.seeder.begin(view, count, movers, self._journal.time_s) if count else ()
        self._stopwatch.lap("attention")
        return Outcome(matches, new_landmarks, candidates, has_jumped)

    def skip(self, motion: Motion, cover: Cover | None, is_still: bool) -> None:
        """A frame with no picture to use. Nothing counts as missed."""
        self._choose_searches()
        self.continuity.skip(motion, cover, is_still)

    def _search(self, view: View) -> Observations:
        seen = self.observer.observe(view, self._choose_searches(), self.modes.search_variances)
        if self.modes.search_variances is not None:  # a wide search meets look-alikes
            seen.found[:] &= seen.findings.are_distinct
        return seen

    def _choose_searches(self) -> Looks:
        database, places, mapper = self._database, self.places, self._mapper
        database.resting_frames -= 1
        looks = self.observer.in_view(self._ekf.world_from_camera, self.observer.nearby())
        mapper.old_in_view = looks.rows if places.has_just_closed else _NO_ROWS
        is_allowed = places.within_reach(looks.rows)
        gone = database.is_tracked.copy()
        gone[looks.rows[is_allowed] if self.continuity.was_covered else looks.rows] = False
        mapper.retire(gone.nonzero()[0])
        tracked = database.is_tracked[looks.rows]
        due = is_allowed & ~tracked & database.alive[looks.rows] & (database.resting_frames[looks.rows] <= 0)
        if not due.any():
            return looks.take(tracked)
        has_room = int(database.is_landmark[looks.rows[tracked]].sum()) < mapper.budget
        again = self.matcher.choose(looks, due, has_room, places.has_just_closed)
        return looks.take(np.concatenate([tracked.nonzero()[0], again]))

    def _verify(self, view: View, seen: Observations) -> Array:
        """Indices of the landmark sightings that agree with each other and with the filter."""
        database, belief, modes = self._database, self._mapper.belief, self.modes
        is_tracked = database.is_tracked[seen.rows]
        is_due = is_tracked & database.is_landmark[seen.rows]
        tracked = (seen.found & is_due).nonzero()[0]
        rows = seen.rows[tracked]
        agree, chi2, _, whitened = modes.check(seen.sightings.take(tracked), belief.noise_factors(rows))
        self.observer.follow_noise(chi2)
        belief.weigh(rows, whitened, agree)
        self.tally.searched += int(np.count_nonzero(is_due & (database.misses[seen.rows] == 0)))
        self.tally.kept += int(np.count_nonzero(agree))
        self.shared_error.follow_modes(modes, rows[agree])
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
        if len(self._refound):
            self.places.note_refound(self._ekf.landmarks.anchor[self._refound], bool(closes_loop.any()))
        ids, pixels_uv = database.id[rows].tolist(), map(tuple, taken.findings.pixels_uv.tolist())
        return tuple(map(Match, ids, pixels_uv, closes_loop.tolist(), taken.search_covariances_px2))

    def _triangulate(self, seen: Observations) -> tuple[Array, tuple[NewLandmark, ...]]:
        """Which of the observations are of tracks that have held, and the tracks that became landmarks."""
        database, rows, sightings = self._database, seen.rows, seen.sightings
        held = np.zeros(len(rows), bool)
        tracks = np.flatnonzero(seen.findings.are_distinct & ~database.is_landmark[rows])
        if not len(tracks):
            return held, ()
        held[tracks], promoted = self._mapper.triangulate(
            rows[tracks], sightings.bearings_rad[tracks], sightings.noises_rad2[tracks]
        )
        self.observer.remember(rows[held], seen.findings.take(held), np.ones(np.count_nonzero(held), bool))
        ids, times_s = database.id[promoted].tolist(), database.first_time_s[promoted].tolist()
        pixels_uv = map(tuple, database.first_pixel_uv[promoted].tolist())
        return held, tuple(map(NewLandmark, ids, times_s, pixels_uv))

    def _keep_books(
        self, seen: Observations, held: Array, unused: Array, is_overexposed: bool, movers: Array | None
    ) -> None:
        """`unused` are believed sightings that had to make way for more informative ones."""
        database, mapper, rows = self._database, self._mapper, seen.rows
        # Inliers must be there together, so those found but not yet believed are tried again at once.
        missed = ~held & (~seen.found | database.is_tracked[rows] | self.places.has_just_closed)
        if is_overexposed:
            missed &= ~database.is_landmark[rows]
        if missed.any():
            mapper.miss(rows[missed])
            database.resting_frames[rows[missed]] = np.minimum(
                2 * database.misses[rows[missed]], _LONGEST_REST_FRAMES
            )
        if len(unused):
            mapper.retire(rows[unused][database.alive[rows[unused]]])
            database.resting_frames[rows[unused]] = _LONGEST_REST_FRAMES
        if len(self._refound):
            self._drop_duplicates(self._refound)
        if movers is not None:
            self._drop_covered(movers)
        if self.modes.is_contradicted:
            self._journal.note("contradiction")
            self.shared_error.start_afresh(self.modes)

    def _drop_duplicates(self, refound: Array) -> None:
        """Of two points seen at one place the younger goes. This frame's update has tied the two."""
        database = self._database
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


def _is_covered(movers: Array, pixels_uv: Array) -> Array:
    u, v = np.rint(pixels_uv).astype(int).T
    return movers[v.clip(0, len(movers) - 1), u.clip(0, movers.shape[1] - 1)] != 0
