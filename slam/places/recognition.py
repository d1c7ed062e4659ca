"""The one test that ties submaps and closes long loops: when it is made, and what follows from it.

Each hypothesis of where the robot is has a prior, from the ties between the present submap and its own, and
evidence, from the pictures. The robot takes one whose odds against all the others are high enough.
"""

import math

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.gist import GistSearch, gist_of
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M, Hints
from gazeslam.slam.base.geometry import Array, between
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.health.images import is_featureless
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.loops.verification import LoopCloser
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.places.atlas import Atlas, Break
from gazeslam.slam.places.decision import Decider
from gazeslam.slam.places.fixes import Localiser
from gazeslam.slam.places.memory import Memory
from gazeslam.slam.places.reporting import Doubts
from gazeslam.slam.places.search import SAME_LOOK_LIKENESS, Candidate, Picture, PlaceSearch
from gazeslam.slam.places.submaps import CERTAIN_ODDS, NEGLIGIBLE_ODDS
from gazeslam.slam.places.tables import Anchored
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.tracking.observer import Observer
from gazeslam.slam.tracking.protocol import View

_SLIGHT_DOUBT, _SERIOUS_DOUBT, _PROBABLE_DOUBT = 0.004, 0.03, 0.5  # that a tie is wrong
# The filter cannot undo a match, so none is made across a tie that is likelier than this to be wrong.
_UNPROVED_TIE_PROBABILITY = 0.01
_TEST_PERIOD_S = 0.19  # while something is about to be decided; otherwise each view is tested
_ALERT_FOR_S = 3.0  # after a serious break or a new tie
_PROMISING_LOG_ODDS = -2.0  # of a place against the filter's pose
_TELLING_LOG_ODDS = 3.0  # of the evidence for a place that is worth turning the head for
_JUST_CLOSED_M = 1.5  # of travel since a loop closure
_LAST_VIEW_SPACINGS = 0.3  # from the one before, for the last picture before a break to be a view
_DRIFT_REACH_M, _DRIFT_REACH_PER_M = 2.0, 0.02  # of views that the robot may be at, with no doubt of its ties
# A view is less likely to be recognised if it has few points, or if many others are like it by chance.
_RICH_VIEW_POINTS = 6
_CHANCE_LIKENESSES, _RARITIES = (0.35, 0.6), (1.0, 0.4)


class Places:
    """The estimator's way in to `slam.places`. It is told of breaks, and is shown each picture."""

    def __init__(
        self,
        ekf: Ekf,
        database: Database,
        mapper: Mapper,
        observer: Observer,
        attention: Attention,
        settings: SlamSettings,
        journal: Journal,
        closer: LoopCloser | None,
    ) -> None:
        self._ekf = ekf
        self._database = database
        self._mapper = mapper
        self._journal = journal
        self._settings = settings.places
        self._closes_loops = settings.loop_closure
        self.atlas = Atlas(ekf, settings.places, journal, mapper.history)
        self.memory = Memory(ekf, database, mapper, settings.places)
        self._localiser = Localiser(ekf, self.memory.views, self.memory.points, observer, attention)
        self._search = PlaceSearch(ekf, self.atlas, self.memory, self._localiser, settings.places)
        self._decider = Decider(ekf, mapper, self.atlas, self.memory, settings.places, closer)
        self.doubts = Doubts(self.atlas, settings.places)
        self._tested: tuple[Array, Array] | None = None  # the body's and the camera's pose at the last test
        self._tested_at_s = self._alert_until_s = self._closed_at_m = -math.inf

    @property
    def has_just_closed(self) -> bool:
        """Whether a loop has just been closed, by an old landmark that was found again."""
        return self._mapper.travel_m - self._closed_at_m < _JUST_CLOSED_M

    @property
    def hints(self) -> Hints:
        """For the head."""
        if not (self.doubts.lost or self.doubts.may_be_carried):
            return Hints()
        best, telling_pan_rad = next(iter(self._search.others), None), None
        if best and best.log_odds > _TELLING_LOG_ODDS:
            untried = np.setdiff1d(self._eligible(self.memory.views), list(best.compared_views))
            telling_pan_rad = self._localiser.pan_to_view_rad(best.fix.pose, untried)
        mapped_pan_rad, mapped_tilt_rad = self.memory.mapped_gaze_rad()
        return Hints(mapped_pan_rad, telling_pan_rad, mapped_tilt_rad, not self.doubts.lost)

    def within_reach(self, rows: Array) -> Array:
        """Which landmarks the filter's own pose may look for."""
        allowed = (
            np.ones(len(rows), bool) if self._closes_loops else self._mapper.gaps_m(rows) < LOOP_TRAVEL_M
        )
        atlas, anchors = self.atlas, self._ekf.landmarks.anchor[rows]
        if atlas.doubts.max() > self._settings.lost_probability:
            allowed &= atlas.are_tied(anchors)
        if atlas.anywhere_probability - atlas.carry_probability > _UNPROVED_TIE_PROBABILITY:
            allowed &= atlas.doubts[atlas.submaps_of(anchors)] < _UNPROVED_TIE_PROBABILITY
        return allowed

    def note_refound(self, key_frames: Array, closes_loop: bool) -> None:
        """Landmarks of these key frames have been found again, and so vouch for the ties since."""
        self.doubts.rest_on(self._ekf.poses.map_covariance[key_frames])
        if closes_loop:
            self._closed_at_m = self._mapper.travel_m
        if self.atlas.submaps.ties and not self.atlas.is_on_probation:
            for key_frame in key_frames.tolist():
                self.atlas.weigh(int(self.atlas.submaps_of(key_frame)), self._settings.point_log_odds)

    def note_break(self, event: Break, last_picture: tuple[Array, Array] | None) -> None:
        """`last_picture` is the last good one, with its camera's pose."""
        memory = self.memory
        if not memory.anchors:
            return
        is_serious = event.knock_odds + event.anywhere_odds > _SERIOUS_DOUBT
        if not self._is_in_break:
            if is_serious:
                memory.keep_tracked_points()
                if last_picture and memory.spacings_since_view(last_picture[1]) > _LAST_VIEW_SPACINGS:
                    memory.keep_view(gist_of(last_picture[0]), last_picture[1])
            self.atlas.begin_submap(event.cause)
        self.atlas.add_doubt(event)
        if event.anywhere_odds > _SERIOUS_DOUBT:  # whatever is still tracked may be a look-alike
            self._mapper.retire_tracked()
        if is_serious:
            self._start_afresh()
        elif self.atlas.submaps.odds[self.atlas.submaps.newest_tie].sum() > _SERIOUS_DOUBT:
            self._alert_until_s = self._journal.time_s + _ALERT_FOR_S

    def drive_blind(self, duration_s: float) -> None:
        """For a frame with no picture, in which the wheels turned."""
        if self._is_in_break:
            self.atlas.drive_blind(duration_s)

    def note_uncovered(self) -> None:
        """For the first picture after the lens was covered."""
        if self._is_in_break:
            self.atlas.note_uncovered()

    def forget_pose(self) -> None:
        """Be lost until a place is recognised."""
        self.note_break(Break("the robot started in an unknown place", 0.0, np.zeros(3), CERTAIN_ODDS), None)

    def prepare_to_map(self) -> None:
        """Call it before new points are begun."""
        self.memory.anchor_if_due(self.atlas.submaps.first_serials[-1])

    def recognise(self, view: View, is_overexposed: bool) -> bool:
        """Test the places where the robot may be, and keep a view, if due. True if the pose changed."""
        memory, time_s = self.memory, self._journal.time_s
        is_view_due = memory.spacings_since_view(self._ekf.world_from_camera) >= 1 and not is_overexposed
        is_alert = self.doubts.lost or time_s < self._alert_until_s
        if not (is_view_due or (is_alert and time_s - self._tested_at_s > _TEST_PERIOD_S)):
            return False
        self._tested_at_s = time_s
        if is_featureless(view.grey):
            return False
        gist = GistSearch(gist_of(view.grey))
        has_moved = self._test(view, gist, is_overexposed)
        if is_view_due:
            self._keep_view(view, gist.gist)
        return has_moved

    def _keep_view(self, view: View, gist: Array) -> None:
        """Nothing new is remembered where the map has a view that looks the same."""
        memory = self.memory
        views = self._eligible(memory.views, _SERIOUS_DOUBT)
        views = views[self.atlas.are_tied(memory.views.anchor[views])]
        is_known = self._localiser.likeness_at(view, self._ekf.pose, views).value > SAME_LOOK_LIKENESS
        memory.is_learning = not is_known
        self.prepare_to_map()
        memory.keep_view(gist, self._ekf.world_from_camera)

    @property
    def _is_in_break(self) -> bool:
        """Whether the present submap has begun, but holds nothing yet."""
        submaps = self.atlas.submaps
        return bool(submaps.ties) and not self.memory.has_anchor_since(submaps.first_serials[-1])

    def _start_afresh(self) -> None:
        self._search.clear()
        self.doubts.note_rivals([], self._ekf.pose)
        self._tested = None
        self._alert_until_s = self._journal.time_s + _ALERT_FOR_S
        self.memory.ask_for_view()

    def _eligible(self, table: Anchored, least_doubt: float = NEGLIGIBLE_ODDS) -> Array:
        """The views or points that could tell something new: across a doubtful tie, or round a loop."""
        rows, atlas = table.rows, self.atlas
        if atlas.doubts[0] > _PROBABLE_DOUBT:  # what was mapped since would only be a rival to the true place
            least_doubt = self._settings.lost_probability
        is_old = self._mapper.travel_m - table.travel_m[rows] >= LOOP_TRAVEL_M
        is_doubted = atlas.doubts[atlas.submaps_of(table.anchor[rows])] > least_doubt
        is_doubted &= atlas.are_placed(table.anchor[rows])
        return rows[(is_doubted | is_old) if self._closes_loops else (is_doubted & ~is_old)]

    def _test(self, view: View, gist: GistSearch, is_overexposed: bool) -> bool:
        """True if the estimate of the pose was changed."""
        picture = self._picture_to_test(view, gist, is_overexposed)
        if picture is None:
            self._search.clear()
            self.doubts.note_rivals([], self._ekf.pose)
            return False
        ranked = self._search.test(picture, may_be_anywhere=self.atlas.doubts[0] > _SERIOUS_DOUBT)
        if self._decide(view, ranked):
            self.doubts.note_rivals([], self._ekf.pose)
            self._database.resting_frames[:] = 0
            self._tested = None
            return True
        self.doubts.note_rivals(ranked, self._ekf.pose)
        if ranked and ranked[0].log_odds > _PROMISING_LOG_ODDS:
            self._alert_until_s = max(self._alert_until_s, self._journal.time_s + 2 * _TEST_PERIOD_S)
        elif not is_overexposed and self.atlas.anywhere_probability > NEGLIGIBLE_ODDS:
            self.atlas.note_unrecognised(min(picture.spacings, 1.0) * self._recognisability(picture))
        return False

    def _picture_to_test(self, view: View, gist: GistSearch, is_overexposed: bool) -> Picture | None:
        ekf, memory = self._ekf, self.memory
        step, spacings = np.zeros(3), 0.0
        if self._tested:
            step = between(self._tested[0], ekf.pose)
            spacings = memory.spacings_between(ekf.world_from_camera, self._tested[1])
        self._tested = ekf.pose, ekf.world_from_camera.copy()
        views, points = self._eligible(memory.views), self._eligible(memory.points)
        if not self._has_something_to_learn(views, points):
            return None
        memory.points.describe()
        chance_likeness = gist.chance_likeness(memory.views.gist[memory.views.rows])
        return Picture(view, gist, chance_likeness, is_overexposed, views, points, step, spacings)

    def _has_something_to_learn(self, views: Array, points: Array) -> bool:
        """With no doubt, only old views nearby can close a loop, and guided matching may have done so."""
        if not len(views) and not len(points):
            return False
        is_alert = self._journal.time_s < self._alert_until_s
        if is_alert or self.atlas.doubts[0] > _SLIGHT_DOUBT or self.atlas.is_on_probation:
            return True
        reach_m = _DRIFT_REACH_M + _DRIFT_REACH_PER_M * self._mapper.travel_m
        old = views[self._mapper.travel_m - self.memory.views.travel_m[views] >= LOOP_TRAVEL_M]
        return not self.has_just_closed and bool(
            len(self._localiser.near_views(self._ekf.pose, old, reach_m))
        )

    def _decide(self, view: View, ranked: list[Candidate]) -> bool:
        """Take the likeliest place, or correct the drift at the filter's own, or take a tie back."""
        own = self._search.own
        if ranked and self._decider.take_likeliest(view, ranked):
            own = ranked[0].hypothesis
            if ranked[0].explanation.kind != "drift":
                self._start_afresh()
            self._search.adopt(own)
        elif own is None or not self._decider.refine(view, own):
            is_taken_back = self.atlas.take_back_if_refuted()
            if is_taken_back:
                self._start_afresh()
            return is_taken_back
        self.doubts.rest_on(self._ekf.poses.map_covariance[[own.fix.anchor]])
        return True

    def _recognisability(self, picture: Picture) -> float:
        """Of this picture, had it been taken on mapped ground, as a share of the best that can be."""
        richness = min((np.count_nonzero(self._database.is_tracked) + 1) / _RICH_VIEW_POINTS, 1.0)
        rarity = np.interp(picture.chance_likeness, _CHANCE_LIKENESSES, _RARITIES)
        return float(richness * rarity * self.memory.share_seen_like_now())
