"""From one frame's identified bearings to an update of the filter."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Match, NewLandmark
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.bearings.log_noise import LogNoise
from gazeslam.slam.bearings.mapper import IdentityMapper
from gazeslam.slam.bearings.relinearising import Relineariser
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.motion.modes import MotionModes
from gazeslam.slam.settings import SlamSettings

_LINEAR_RAD = 0.1  # a bearing predicted worse than this may be far from linear
_ESTABLISHED_SIGHTINGS = 5


class BearingOutcome(NamedTuple):
    matches: tuple[Match, ...] = ()
    new_landmarks: tuple[NewLandmark, ...] = ()
    is_in_doubt: bool = False  # a bearing was refused, or was too uncertain for one linear update


class BearingFrontEnd:
    def __init__(self, ekf: Ekf, settings: SlamSettings, noise: LogNoise) -> None:
        self._ekf, self._noise, self._closes_loops = ekf, noise, settings.loop_closure
        self.points, self.modes = Points(), MotionModes(ekf, settings.motion)
        self.mapper = IdentityMapper(ekf, self.points, settings)
        self.hindsight = Relineariser(self.mapper, self.points, settings)
        self.ids: set[int] = set()
        self.counts = Counter[str]()  # of bearings: heard, repeated, refused and used

    def step(self, frame: Frame) -> BearingOutcome:
        mapper, points, history = self.mapper, self.points, self.hindsight.history
        readings = Counter(bearing.landmark_id for bearing in frame.bearings)
        bearings = [bearing for bearing in frame.bearings if readings[bearing.landmark_id] == 1]
        self.counts.update(heard=len(frame.bearings), repeated=len(frame.bearings) - len(bearings))
        self.ids.update(readings)
        ids = np.array([bearing.landmark_id for bearing in bearings], np.int64)
        values = np.array([bearing[1:] for bearing in bearings], float).reshape(-1, 3)
        rows = self._rows_of(ids)
        is_new, is_known = rows < 0, rows >= 0
        inverse_distances = np.full(len(ids), np.nan)
        offsets_m = self._ekf.positions_world_m(rows[is_known]) - self._ekf.world_from_camera[:3, 3]
        inverse_distances[is_known] = 1 / np.linalg.norm(offsets_m, axis=1)
        inverse_distances[is_new | ~points.is_landmark[rows]] = 0.3
        variances_rad2 = values[:, 2] ** 2 + self._noise.bearing_variances_rad2(inverse_distances)
        bearings_rad, noises_rad2 = values[:, :2].copy(), variances_rad2[:, None, None] * np.eye(2)

        points.is_tracked[:] = False
        known, points.is_tracked[rows[is_known]] = (
            (rows[is_known], bearings_rad[is_known], noises_rad2[is_known]),
            True,
        )
        matches, is_in_doubt = self._update(*known)
        if self.hindsight.wants_node(frame.time_s, ids, is_in_doubt or bool(is_new.any())):
            history.add_sightings(known[0], ids[is_known], *known[1:])
        if is_new.any():
            mapper.begin(ids[is_new], bearings_rad[is_new], noises_rad2[is_new], frame.time_s)
        begun = tuple(NewLandmark(id_, frame.time_s, None) for id_ in ids[is_new].tolist())
        return BearingOutcome(matches, begun, is_in_doubt)

    def _rows_of(self, ids: Array) -> Array:
        """-1 for a new one, and for one that was contradicted, or would close a forbidden loop."""
        mapper = self.mapper
        rows = np.array([mapper.rows_by_id.get(id_, -1) for id_ in ids.tolist()], np.int64)
        is_doubted = mapper.belief.of(rows) < mapper.belief.settings.initial
        if self.hindsight.is_active:  # which puts the pose right instead, if the landmark was long seen
            is_doubted &= self.points.sightings[rows] < _ESTABLISHED_SIGHTINGS
        is_cut = (rows >= 0) & (not self._closes_loops) & (mapper.gaps_m(rows) >= LOOP_TRAVEL_M)
        if (is_over := (rows >= 0) & (is_doubted | is_cut)).any():
            mapper.forget(rows[is_over])
            self.hindsight.history.part_with(ids[is_cut])
        return np.where(is_over, -1, rows)

    def _update(self, rows: Array, bearings_rad: Array, noises_rad2: Array) -> tuple[tuple[Match, ...], bool]:
        mapper, points = self.mapper, self.points
        closes_loop, tracks = mapper.gaps_m(rows) >= LOOP_TRAVEL_M, ~points.is_landmark[rows]
        refused = rows[:0]
        if tracks.any():
            refused = rows[tracks][
                ~mapper.triangulate(rows[tracks], bearings_rad[tracks], noises_rad2[tracks])[0]
            ]
            mapper.belief.weigh(refused, np.zeros((len(refused), 2)), np.zeros(len(refused), bool))
            self.counts["refused"] += len(refused)
        ripe = points.is_landmark[rows].nonzero()[0]
        if not len(ripe):
            return (), bool(len(refused))
        seen = mapper.sightings(self._ekf.expect(rows[ripe]), bearings_rad[ripe], noises_rad2[ripe])
        self.hindsight.history.withdraw()  # it gets those that the filter refuses too, or none
        if len(ripe) > mapper.budget:
            chosen = mapper.most_informative(seen, np.arange(len(ripe)))
            seen, ripe = seen.take(chosen), ripe[chosen]
        agree, _, _, whitened = self.modes.check(seen, mapper.belief.noise_factors(rows[ripe]))
        mapper.belief.weigh(rows[ripe], whitened, agree)
        mapper.update(seen if agree.all() else seen.take(agree))
        self.counts.update(refused=int((~agree).sum()), used=int(agree.sum()))
        used = zip(points.id[rows[ripe[agree]]].tolist(), closes_loop[ripe[agree]].tolist(), strict=True)
        is_in_doubt = not agree.all() or seen.expected.covariances_rad2[:, 0, 0].max() > _LINEAR_RAD**2
        return tuple(Match(id_, None, closes) for id_, closes in used), bool(is_in_doubt)
