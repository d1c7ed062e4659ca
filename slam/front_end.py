"""One image's way to the filter."""

from collections.abc import Callable

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Match, NewLandmark
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.slip import JOLT_VARIANCES, MIN_JOLT_WITNESSES, SlipMonitor
from gazeslam.slam.gaze.view import KnownLandmarks
from gazeslam.slam.loops.loss import LossMonitor
from gazeslam.slam.loops.places import PlaceRecogniser
from gazeslam.slam.loops.recovery import Recovery
from gazeslam.slam.loops.refinding import Refinder
from gazeslam.slam.loops.verification import JointVerifier, LoopCloser
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.nearby import Nearby
from gazeslam.slam.mapping.upkeep import Upkeep
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.tracking.creep import distrust, follow_creep, is_sliding
from gazeslam.slam.tracking.jolts import search_after_jolt
from gazeslam.slam.tracking.observer import MAX_NOVELTY, Observations, Observer
from gazeslam.slam.tracking.patch.corners import corner_of
from gazeslam.slam.tracking.patch.tracker import PatchTracker
from gazeslam.slam.tracking.plain import RegionTracker, centre_of
from gazeslam.slam.tracking.projection import Looks
from gazeslam.slam.tracking.protocol import Tracker, View
from gazeslam.slam.tracking.seeding import Seeder
from gazeslam.slam.tracking.trajectories import Trajectories

_SEASONED_SIGHTINGS = 10


class CameraFrontEnd:
    def __init__(
        self,
        camera: Camera,
        ekf: Ekf,
        database: Database,
        attention: Attention,
        settings: SlamSettings,
        stopwatch: Stopwatch,
        tracker: Tracker | None,
        loop_closer: LoopCloser | None,
    ) -> None:
        self._ekf, self._database, self._stopwatch = ekf, database, stopwatch
        self._budget = settings.sightings_per_frame(camera)
        is_plain = settings.tracker == "plain"
        tracker = tracker or (RegionTracker(attention) if is_plain else PatchTracker())
        self._observer = Observer(camera, ekf, database, tracker)
        choose = centre_of if is_plain else corner_of
        self._seeder = Seeder(ekf, database, self._observer, attention, choose, self._budget)
        self._trajectories = Trajectories(ekf, database, self._observer, self._budget)
        self._upkeep = Upkeep(ekf, database, settings.max_landmarks)
        self._nearby = Nearby(database, self._observer)
        recogniser = PlaceRecogniser(camera, ekf, database, self._observer, attention)
        self.recovery = Recovery(ekf, database, recogniser, self._upkeep, settings.loop_closure)
        closer = loop_closer or JointVerifier()
        self._refinder = Refinder(ekf, database, self._observer, closer, self.recovery, settings.loop_closure)
        self.map_covariance = np.zeros((3, 3))
        self._slip, self._loss = SlipMonitor(ekf), LossMonitor(camera)
        self._travel_m = 0.0

    def step(
        self, view: View, frame: Frame, travel_m: float, find_movers: Callable[[], Array | None]
    ) -> tuple[tuple[Match, ...], tuple[NewLandmark, ...]]:
        self._travel_m = travel_m
        if not self._loss.is_blind:
            self.recovery.recognise(view, frame.head)
        self._stopwatch.lap("loops")
        looks = self._choose_searches()
        seen = self._search(view, looks)
        self._stopwatch.lap("tracking")
        believed = self._verify(view, seen)
        used = self._most_informative(seen, believed)
        taken = seen.take(used)
        self._ekf.update(taken.sightings)
        self._stopwatch.lap("filter")
        movers = find_movers()
        self._stopwatch.lap("motion")
        matches = self._matches(taken)
        was_moved = self._was_moved(view, looks, believed, movers)
        new_landmarks = self._keep_books(seen, believed, taken)
        self.recovery.note_progress(
            travel_m, any(match.closes_loop for match in matches), self._loss.is_blind
        )
        if was_moved:
            self.recovery.lose_track(has_no_pose=self._loss.was_carried)
        self._stopwatch.lap("tracking")
        if movers is not None:
            self._upkeep.drop_covered(movers)
        self._attend(view, movers, frame.time_s, len(used))
        self._stopwatch.lap("attention")
        return matches, new_landmarks

    @property
    def lost(self) -> bool:
        return self.recovery.lost or (self._loss.may_be_carried and bool(self._database.alive.any()))

    def take_candidates(self) -> tuple[NewLandmark, ...]:
        taken, self._seeder.candidates = tuple(self._seeder.candidates), []
        return taken

    def known_landmarks(self) -> KnownLandmarks:
        database, ekf = self._database, self._ekf
        rows = self._nearby.rows(ekf.world_from_camera)
        rows = rows[database.is_landmark[rows]]
        novelty, _ = self._observer.novelty(ekf.world_from_camera, rows)
        usable = (novelty <= MAX_NOVELTY) & self._refinder.may_match(rows, self._travel_m)
        usable &= ~self._refinder.only_witness(rows, self._travel_m)
        rows = rows[usable]
        return KnownLandmarks(
            (ekf.positions_world_m(rows) - ekf.world_from_camera[:3, 3]) @ ekf.world_from_body[:3, :3],
            database.is_tracked[rows],
            self._travel_m - database.seen_at_travel_m[rows],
            database.sightings[rows],
            database.misses[rows],
            novelty[usable],
            self._travel_m - database.born_at_travel_m[rows],
            database.id[rows],
        )

    def _choose_searches(self) -> Looks:
        database, world_from_camera = self._database, self._ekf.world_from_camera
        looks = self._observer.in_view(world_from_camera, self._nearby.rows(world_from_camera))
        self._upkeep.begin_frame(looks.rows, self._travel_m, self.recovery.is_anchored, self.recovery.lost)
        if not database.alive[looks.rows].all():  # the map was pruned
            looks = looks.take(database.alive[looks.rows])
        tracked = database.is_tracked[looks.rows]
        room = int(database.is_landmark[looks.rows[tracked]].sum()) < self._budget
        again = self._refinder.choose(looks, room, self._travel_m)
        return looks.take(np.concatenate([tracked.nonzero()[0], again]))

    def _search(self, view: View, looks: Looks) -> Observations:
        seen = self._observer.observe(view, looks, 0.1 * JOLT_VARIANCES if self._slip.is_slipping else None)
        steady = self._steady(looks.rows)
        if steady.sum() < MIN_JOLT_WITNESSES or seen.found[steady].sum() >= 0.6 * steady.sum():
            return seen
        last_pixels_uv = self._database.last_pixel_uv[looks.rows]
        last_grey = self._loss.last_grey
        return search_after_jolt(self._observer, view, last_grey, looks, steady, last_pixels_uv) or seen

    def _steady(self, rows: Array) -> Array:
        database = self._database
        return database.is_tracked[rows] & database.is_landmark[rows] & (database.misses[rows] <= 1)

    def _verify(self, view: View, seen: Observations) -> Array:
        """Indices of the landmark sightings that agree with each other and with the filter."""
        database = self._database
        is_tracked = database.is_tracked[seen.rows]
        tracked = (seen.found & is_tracked & database.is_landmark[seen.rows]).nonzero()[0]
        rows = seen.rows[tracked]
        is_seasoned = (database.sightings[rows] >= _SEASONED_SIGHTINGS) & ~database.is_junction[rows]
        agree, surprises, _, misfits = self._slip.check(
            seen.sightings.take(tracked), distrust(database.creep[rows]), int(is_seasoned.sum())
        )
        self._observer.calibrate(surprises)
        database.creep[rows] = creep = follow_creep(database.creep[rows], misfits)
        seen.sightings.noises_rad2[tracked] *= 1 + distrust(creep)[:, None, None]
        agree &= ~is_sliding(creep)
        database.rejections[seen.rows[tracked[~agree]]] += 1
        again = (seen.found & ~is_tracked).nonzero()[0]
        if len(again):
            again = self._refinder.verify(view, seen, tracked[agree], again, self._travel_m)
        return np.concatenate([tracked[agree], again])

    def _most_informative(self, seen: Observations, believed: Array) -> Array:
        if len(believed) <= self._budget:
            return believed
        noises, spreads = seen.sightings.noises_rad2, seen.sightings.expected.covariances_rad2
        gains = np.linalg.det((spreads + noises)[believed]) / np.linalg.det(noises[believed])
        return believed[np.argsort(-gains, kind="stable")[: self._budget]]

    def _was_moved(self, view: View, looks: Looks, believed: Array, movers: Array | None) -> bool:
        ekf, steady = self._ekf, self._steady(looks.rows)
        if movers is not None:
            u, v = looks.pixels_uv.astype(int).T
            steady &= movers[v, u] == 0
        missing = int(steady.sum() - steady[believed].sum())
        return self._loss.was_moved(view.grey, ekf.world_from_camera, len(believed), missing, ekf.is_still)

    def _matches(self, taken: Observations) -> tuple[Match, ...]:
        closes_loop = self._travel_m - self._database.seen_at_travel_m[taken.rows] >= LOOP_TRAVEL_M
        ids, pixels_uv = self._database.id[taken.rows].tolist(), map(tuple, taken.findings.pixels_uv.tolist())
        return tuple(map(Match, ids, pixels_uv, closes_loop.tolist(), taken.search_covariances_px2))

    def _keep_books(
        self, seen: Observations, believed: Array, taken: Observations
    ) -> tuple[NewLandmark, ...]:
        database, rows = self._database, seen.rows
        refound = taken.rows[~database.is_tracked[taken.rows]]
        before = database.sightings[rows]
        trajectories = (seen.found & ~database.is_landmark[rows]).nonzero()[0]
        self._observer.remember(taken, self._travel_m)
        database.triangulated_variance[taken.rows] = np.inf
        promoted = (
            self._trajectories.extend(seen.take(trajectories), self._travel_m) if len(trajectories) else ()
        )

        missed = database.sightings[rows] == before
        self._upkeep.bench(rows[believed[missed[believed]]])
        missed[believed] = False
        if missed.any():
            # Witnesses must be there together, so those found but not yet believed are tried again at once.
            waiting = seen.found & ~database.is_tracked[rows] & (not self.recovery.is_anchored)
            self._upkeep.note_misses(rows[missed & ~waiting])
        if len(refound):
            inherited = database.map_covariance[refound]
            if inherited.any():
                self.map_covariance = inherited[inherited[:, 0, 0].argmax()]
            self._upkeep.merge_duplicates(refound)
        return promoted

    def _attend(self, view: View, movers: Array | None, time_s: float, sightings: int) -> None:
        count = self._seeder.wanted(sightings)
        if count:
            taken_uv = self._database.last_pixel_uv[self._database.is_tracked]
            self._seeder.begin(view, count, taken_uv, movers, time_s, self._travel_m)
