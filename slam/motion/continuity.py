"""Whether tracking has held from one frame to the next, and what may have happened if it has not."""

from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.calibration.clock import Motion
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.health.images import Cover
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.motion.compass import CLEAR_TURN_RAD, Continuity, compare_pictures
from gazeslam.slam.motion.modes import JOLT_VARIANCES, MotionModes
from gazeslam.slam.places.atlas import Break
from gazeslam.slam.places.recognition import Places
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.tracking.observer import Observations, Observer
from gazeslam.slam.tracking.protocol import View


class _Kind(NamedTuple):
    """What the picture says of a frame that too few points were tracked into."""

    cause: str
    knock_likelihood: float  # of that verdict after a knock or a slip, over that after an ordinary step
    carry_share: float  # of `carry_odds`
    turn_share: float = 1.0  # of `knock_sigma_rad`: what the compass would not have seen


_KINDS = {
    "same": _Kind("there was little to track", 0.15, 0.0, 0.08),
    # A shove aside and a turn back leave the picture much as it was.
    "scattered": _Kind("most of the tracked points were lost at once", 15.0, 0.0, 0.4),
    "vanished": _Kind("the tracked points were all lost at once", 15.0, 0.01),
    "unknown": _Kind("there was nothing to see", 0.5, 3e-5),
    "shifted": _Kind("the picture jumped aside", 150.0, 0.003),
    "stirred": _Kind("much of the picture moved", 20.0, 3e-4),
    "cut": _Kind("the picture changed at once", 90.0, 5.0),
    "blank": _Kind("the lens was covered", 4.0, 1.0),
    "dark": _Kind("it went dark", 4.0, 0.5),  # the lights may simply have gone out
    "still covered": _Kind("nothing could be seen", 4.0, 0.0),
    "repeated": _Kind("the camera repeated a picture", 1.0, 0.0),
}
_VOUCHING_POINTS, _VOUCHING_SHARE = 3, 2 / 3
# That must agree on a jolt which the picture speaks against. Fewer may be on a walker, or at wrong distances.
_OVERRULING_POINTS = 6
_PER_LOST_POINT, _PER_KEPT_POINT = 1.7, 0.2  # likelihoods of a knock, as above
_LOSS_SHARE = 0.25  # of the tracked points: if no more are found, they were lost together
_MOST_COUNTED_POINTS = 5
_UNSEEN_SLIP_SHARE = 0.25  # the sigma of a slip, as a share of the motion that no points have confirmed
_LONGEST_SLIP = 2.0  # the most of that motion which counts, in m and in rad
_SCATTERED_POINTS = 6  # that are seldom lost in one frame, with no more kept
# If people cover more of the picture than this, both the compass and a wide search would follow them.
_CROWDED_SHARE = 1 / 3
_RECENT_M = 1.0  # of travel, in which a landmark was seen that may help to find the step
_LEAST_TURN_RAD = 0.02  # that the compass can tell from none
_SEARCHED_TURNS_RAD = 6 * JOLT_VARIANCES[2] ** 0.5 * np.array([1, -1, 2, -2])  # windows that just meet


class ContinuityCheck:
    """Searches more widely when tracked points are lost together. If that fails, it reports a break."""

    def __init__(
        self,
        ekf: Ekf,
        database: Database,
        mapper: Mapper,
        observer: Observer,
        modes: MotionModes,
        places: Places,
        settings: SlamSettings,
    ) -> None:
        self._ekf = ekf
        self._database = database
        self._mapper = mapper
        self._observer = observer
        self._modes = modes
        self._places = places
        self._settings = settings
        self._last_picture: tuple[Array, Array] | None = None  # the last good one, and its camera's pose
        self._was_crowded = False
        self._unvouched_step = np.zeros(3)  # the odometry since tracked points last vouched for it
        self._picture = Continuity()
        self.was_covered = False

    def skip(self, motion: Motion, cover: Cover | None, is_still: bool) -> None:
        """For a frame with no picture to use."""
        self._modes.go_blind()
        if self._last_picture is not None:
            verdict = "still covered" if self.was_covered else cover or "repeated"
            self._note_break(verdict, motion)
            if not is_still:
                self._places.drive_blind(motion.duration_s)
        self.was_covered |= cover is not None

    def recover(self, view: View, seen: Observations) -> bool:
        """If tracked points were lost together, look for the step's error. True if the pose was shifted."""
        ekf = self._ekf
        is_due = self._are_due(seen.rows) & self._database.is_landmark[seen.rows]
        due, found = int(is_due.sum()), int(seen.found[is_due].sum())
        self._picture = Continuity("same")
        if self._last_picture is None or _vouch(found, due):
            return False
        if self.was_covered:  # that break is noted already, and the picture may well have changed since
            self._places.note_uncovered()
        if self.was_covered or self._was_crowded:
            self._picture = Continuity()
            return False
        now = view.grey, ekf.world_from_camera
        self._picture = picture = compare_pictures(
            ekf.lens.pinhole, self._observer.hidden, self._last_picture, now
        )
        is_explained = abs(picture.turn_rad) > _LEAST_TURN_RAD and self._modes.explains(picture.turn_rad)
        if picture.kind == "stirred" and is_explained:
            self._picture = picture = picture._replace(kind="same")
        is_turn_likely = is_explained or self._modes.is_slipping
        is_turn_likely |= self._is_loss_explained(seen, picture.turn_rad)
        must_follow = picture.kind == "shifted" or (picture.kind == "same" and is_turn_likely)
        if (found < due - 1 or must_follow) and self._search_wider(view, picture, found, must_follow):
            return True
        if picture.kind == "same" and abs(picture.turn_rad) > CLEAR_TURN_RAD:  # too faintly to be followed
            self._picture = picture._replace(kind="stirred")
        return False

    def count_lost(self, seen: Observations, held: Array) -> int:
        """Of the points that were tracked until now. `held` says which are where the filter has them."""
        return int(np.count_nonzero(self._are_due(seen.rows) & ~held))

    def finish(self, motion: Motion, kept: int, lost: int) -> None:
        """For a frame into which so many points were tracked, and in which so many were lost."""
        is_cut = self._picture.kind == "cut" and lost > kept  # the few may be look-alikes
        is_scattered = lost >= max(kept, _SCATTERED_POINTS) and not self.was_covered
        if self._last_picture is None or (kept >= _VOUCHING_POINTS and not (is_cut or is_scattered)):
            self._unvouched_step[:] = 0
        elif is_scattered and not is_cut and (kept >= _VOUCHING_POINTS or self._picture.kind == "same"):
            self._note_break("scattered", motion)
        elif is_scattered and self._picture.kind == "unknown":
            self._note_break("vanished", motion)
        else:
            lost = min(lost, _MOST_COUNTED_POINTS) * (not self.was_covered)
            verdict, likelihood = self._picture.kind, 1.0
            if verdict == "unknown":
                likelihood = _PER_LOST_POINT**lost * _PER_KEPT_POINT**kept
                verdict = "same" if kept > lost else verdict  # even one point rules out a turn
            self._note_break(verdict, motion, likelihood)
            if verdict == "cut":
                self._modes.suspect_lift()
        self.was_covered = False

    def keep_picture(self, view: View, movers: Array | None) -> None:
        """`movers` is a mask of the people and carts in it, if they are being detected."""
        self._last_picture = view.grey, self._ekf.world_from_camera.copy()
        self._was_crowded = movers is not None and bool(movers.mean() > _CROWDED_SHARE)

    def _are_due(self, rows: Array) -> Array:
        database = self._database
        return database.is_tracked[rows] & (database.misses[rows] <= 1) & (database.sightings[rows] > 0)

    def _is_loss_explained(self, seen: Observations, turn_rad: float) -> bool:
        """Whether nearly all points are gone, and the compass has a turn, however slight, that says why."""
        found = seen.found[self._are_due(seen.rows)]
        is_loss = len(found) >= _VOUCHING_POINTS and found.mean() <= _LOSS_SHARE
        return bool(is_loss and abs(turn_rad) > _LEAST_TURN_RAD)

    def _note_break(self, verdict: str, motion: Motion, likelihood: float = 1.0) -> None:
        """Unseen, the robot may have been knocked or carried, and its wheels may have slipped."""
        settings, kind = self._settings.motion, _KINDS[verdict]
        self._unvouched_step += np.abs(motion.step)
        self._unvouched_step[2] *= kind.turn_share == 1
        travel_m, _, turn_rad = _UNSEEN_SLIP_SHARE * np.minimum(self._unvouched_step, _LONGEST_SLIP)
        sigma_rad = kind.turn_share * settings.knock_sigma_rad + turn_rad
        sigmas = np.array([settings.knock_sigma_m + travel_m, settings.knock_sigma_m, sigma_rad])
        rate_per_s = settings.knock_per_s + settings.slip_per_s
        knock_odds = rate_per_s * motion.duration_s * kind.knock_likelihood * likelihood
        anywhere_odds = self._settings.places.carry_odds * kind.carry_share * likelihood
        self._places.note_break(Break(kind.cause, knock_odds, sigmas, anywhere_odds), self._last_picture)

    def _search_wider(self, view: View, picture: Continuity, found: int, must_follow: bool) -> bool:
        """A wide search meets look-alikes, so it must find more landmarks, or follow the whole picture."""
        database, ekf, observer = self._database, self._ekf, self._observer
        rows = observer.nearby()
        is_recent = database.is_tracked[rows] | (self._mapper.gaps_m(rows) < _RECENT_M)
        rows = rows[database.is_landmark[rows] & is_recent & self._places.within_reach(rows)]
        turns_rad = [picture.turn_rad, 0.0] if abs(picture.turn_rad) > _LEAST_TURN_RAD else [0.0]
        if picture.kind in ("unknown", "cut"):
            turns_rad += _SEARCHED_TURNS_RAD.tolist()
        is_steady = picture.kind == "same" and abs(picture.turn_rad) < CLEAR_TURN_RAD
        is_gainsaid = picture.kind == "stirred" or (is_steady and not self._modes.is_slipping)
        least = _OVERRULING_POINTS if is_gainsaid else _VOUCHING_POINTS
        if len(rows) < least and not must_follow:
            return False
        for turn_rad in turns_rad:
            turn = np.array([0.0, 0.0, turn_rad])
            ekf.shift(turn)
            seen = observer.observe(view, observer.in_view(ekf.world_from_camera, rows), JOLT_VARIANCES)
            seen = seen.take(seen.findings.are_distinct)
            fit = self._modes.fit(seen.sightings, self._mapper.belief.noise_factors(seen.rows), turn)
            is_fitted = fit.agreeing >= max(found + 2, least + (turn_rad != picture.turn_rad))
            # Only trusted landmarks may overrule a picture that shows no jolt.
            is_proved = is_fitted and fit.is_jolt and (fit.trusted >= least or not is_gainsaid)
            if is_proved or must_follow:
                ekf.shift(fit.offset * is_fitted)
                self._modes.take_shift(turn + fit.offset * is_fitted, is_fitted)
                return True
            ekf.shift(-turn)
        return False


def _vouch(found: int, due: int) -> bool:
    return found >= _VOUCHING_POINTS and found >= _VOUCHING_SHARE * due
