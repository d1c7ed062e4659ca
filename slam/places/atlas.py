"""The filter's map as submaps: breaks begin them, recognised places move them, and doubts are reported."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.base.geometry import Array, invert, lift, rotation_from_rpy, wrap_rad
from gazeslam.slam.filter.corrections import discrepancy, move_submaps
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.state import BODY, CAMERA
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.places.settings import PlaceSettings
from gazeslam.slam.places.submaps import (
    ANYWHERE,
    CERTAIN_ODDS,
    KNOCK,
    NEGLIGIBLE_ODDS,
    Replacement,
    Submaps,
    Tie,
    is_near,
)
from gazeslam.slam.smoothing.history import History

_LEAST_TIE_ODDS = 0.003  # against a new tie, however strong its evidence, so that it can be taken back
_RECOGNISED_PER_VIEW = 0.55  # the chance that a rich view of mapped ground is recognised
_RISKED_PROBABILITIES = 0.02, 0.04  # of any knock: below, it counts by its probability; above, in full
_UNREPORTED_PROBABILITY = 1e-3  # of a knock
_NAMED_MOVE_M, _NAMED_TURN_RAD = 0.2, 0.1  # a smaller correction gets no finding
_CARRY_ENDING_FACTOR = 2.0
_LONG_CARRY_SHARE = 0.07  # of the odds of a carry, which no blind driving takes away
_MOST_FINDINGS = 4
_TAKEN_CAUSE = "the robot believed that it had recognised a place"
UNNOTICED_CAUSE = "the robot found that it had been moved unnoticed"
_TOLD_ODDS = math.sqrt(CERTAIN_ODDS)  # a robot that was told that it is lost has nothing to report


class Break(NamedTuple):
    """What may have happened in a frame that tracked points do not vouch for."""

    cause: str
    knock_odds: float
    knock_sigmas: Array  # of (forward_m, left_m, turn_rad)
    anywhere_odds: float


class Atlas:
    """`doubts` has, for each submap, the probability that the present one is misplaced against it."""

    def __init__(self, ekf: Ekf, settings: PlaceSettings, journal: Journal, history: History | None) -> None:
        self._ekf = ekf
        self._settings = settings
        self._journal = journal
        self._history = history
        self._corrections: list[Finding] = []
        self.submaps = Submaps()
        self.doubts = np.zeros(1)
        self.anywhere_probability = 0.0  # by a carry or by a false recognition, since the first submap
        self.carry_probability = 0.0  # by a carry alone, at a break that is still unresolved
        self.is_on_probation = False  # the pose rests on a place that could still be taken back

    def submaps_of(self, key_frames: Array | int) -> Array:
        return self.submaps.of(self._ekf.poses.serial[key_frames])

    def are_tied(self, key_frames: Array, to_submap: int | None = None) -> Array:
        """Which key frames are probably well placed against a submap, by default the present one."""
        doubts = self.doubts if to_submap is None else self.submaps.doubts(of=to_submap)
        return doubts[self.submaps_of(key_frames)] <= self._settings.lost_probability

    def begin_submap(self, cause: str) -> None:
        journal, ekf = self._journal, self._ekf
        self.submaps.begin(ekf.poses.made, journal.frames - 1, journal.time_s, cause, ekf.pose[:2])

    def add_doubt(self, event: Break) -> None:
        """To the newest tie, which stands for all the frames of one break."""
        submaps, pose = self.submaps, self._ekf.pose
        index = submaps.newest_tie
        tie, odds = submaps.ties[index], submaps.odds[index]
        if event.knock_odds + event.anywhere_odds > odds.sum():
            tie.cause = event.cause
        odds += event.knock_odds, event.anywhere_odds
        if event.knock_odds:
            effects = rotation_from_rpy(0.0, 0.0, pose[2]) * event.knock_sigmas
            share = event.knock_odds / odds[KNOCK]
            tie.knock_covariance += share * (effects @ effects.T - tie.knock_covariance)
            tie.place_m += share * (pose[:2] - tie.place_m)
        if event.anywhere_odds:
            tie.unrecognised_share += event.anywhere_odds / odds[ANYWHERE] * (1 - tie.unrecognised_share)
        self._review(may_merge=False)

    def drive_blind(self, duration_s: float) -> None:
        """Wheels seldom spin in the air for long, so the break is ever less likely to be a carry."""
        odds = self.submaps.odds[self.submaps.newest_tie]
        if _LONG_CARRY_SHARE * self._settings.carry_odds < odds[ANYWHERE] < _TOLD_ODDS:
            odds[ANYWHERE] *= math.exp(-duration_s / self._settings.carry_duration_s)
        self._review(may_merge=False)

    def note_uncovered(self) -> None:
        """Carries are briefer than other darkness, so the picture's return makes a carry likelier."""
        self.submaps.odds[self.submaps.newest_tie, ANYWHERE] *= _CARRY_ENDING_FACTOR
        self._review(may_merge=False)

    def are_placed(self, key_frames: Array) -> Array:
        """Which key frames were not made while the robot was lost, or have been tied to the map since."""
        probabilities = self.submaps.anywhere_probabilities()
        return probabilities[self.submaps_of(key_frames)] <= self._settings.lost_probability

    def weigh(self, submap: int, log_odds: float, knock_share: float = 1.0) -> None:
        """Take evidence that the robot is placed well against a submap, as in `Submaps.weigh`."""
        self.submaps.weigh(submap, log_odds, knock_share)
        self._review()

    def note_unrecognised(self, views: float) -> None:
        """Most carries end on mapped ground, so each view that is not recognised speaks against one."""
        submaps, least = self.submaps, self._settings.unmapped_share
        for index in submaps.chain(0).tolist():
            tie = submaps.ties[index]
            share = least + (tie.unrecognised_share - least) * (1 - _RECOGNISED_PER_VIEW) ** views
            submaps.odds[index, ANYWHERE] *= share / tie.unrecognised_share
            tie.unrecognised_share = share
        self._review()

    def tie(self, broken: int, key_frame: int, body: Array, covariance: Array, odds_against: float) -> None:
        """Replace a broken tie: the body's 4x4 pose is `body` in the submap of the key frame."""
        ekf, submaps = self._ekf, self.submaps
        old, pose_before = submaps.ties[broken], ekf.pose
        motion = body @ invert(lift(pose_before))
        drift = discrepancy(ekf, key_frame, pose_before)[1]
        replaced = Replacement(old, submaps.odds[broken].copy(), motion, key_frame, drift)
        self._move(broken, motion, key_frame, covariance)
        between = int(self.submaps_of(key_frame)), submaps.present
        new = Tie(between, self._journal.time_s, _TAKEN_CAUSE, ekf.pose[:2], replaced=replaced)
        # If the place is wrong, the robot is where it was thought to be, or as lost as it was.
        move = ekf.pose - pose_before
        move[2] = wrap_rad(move[2])
        new.knock_covariance = np.outer(move, move) + old.knock_covariance
        anywhere_share = min(replaced.odds[ANYWHERE], 1.0) if is_near(move) else 1.0
        odds = max(odds_against, _LEAST_TIE_ODDS) * np.array([1 - anywhere_share, anywhere_share])
        submaps.replace(broken, new, odds)
        self._note_correction(old, pose_before)
        self._review()

    def take_back_if_refuted(self) -> bool:
        """Undo a tie that has become likelier wrong than right. True if that changed the pose."""
        submaps = self.submaps
        for index in submaps.chain(0).tolist():
            replaced = submaps.ties[index].replaced
            if replaced is None or submaps.odds[index].sum() < 1:
                continue
            if replaced.odds[ANYWHERE] > 1:  # there is no better pose to go back to
                continue
            is_cut_off = submaps.cut_off_by(index)
            first, second = replaced.tie.submaps
            joins_the_parts = (
                max(first, second) <= submaps.present and is_cut_off[first] != is_cut_off[second]
            )
            if joins_the_parts and not is_cut_off[self.submaps_of(replaced.key_frame)]:
                self._move(index, invert(replaced.body_motion), replaced.key_frame, replaced.covariance)
                tied_at_s = submaps.ties[index].time_s
                self._corrections = [each for each in self._corrections if each.time_s != tied_at_s]
                submaps.replace(index, replaced.tie, replaced.odds)
                self._review()
                return True
        return False

    def covariance(self) -> Array:
        """Of the knocks that the robot may have had since the first submap."""
        total = np.zeros((3, 3))
        if self.doubts[0] > _UNREPORTED_PROBABILITY:
            pose = self._ekf.pose
            for tie, share in self._reported_shares():
                total = total + share * tie.knock_covariance_at(pose)
        return total

    def findings(self) -> list[Finding]:
        """The large corrections, the doubtful ones first, and the worst break that is unresolved."""
        findings = sorted(self._corrections, key=lambda each: each.trust == "good")[:_MOST_FINDINGS]
        chain = self.submaps.chain(0)
        chain = chain[self.submaps.odds[chain, ANYWHERE] < _TOLD_ODDS]
        probabilities = self.submaps.probabilities(chain)
        if len(chain) and probabilities.max() > self._settings.lost_probability:
            worst, kind = np.unravel_index(probabilities.argmax(), probabilities.shape)
            tie = self.submaps.ties[chain[worst]]
            text = (
                f"At {self._elapsed_s(tie.time_s):.1f} s {tie.cause}, and no earlier place has been "
                f"recognised since. The robot may have been {'knocked' if kind == KNOCK else 'carried away'}."
            )
            findings.append(Finding(tie.time_s, "doubtful", text))
        return findings

    def _reported_shares(self) -> list[tuple[Tie, float]]:
        """A rare knock is a large one, so the covariance covers more of it than its probability."""
        chain = self.submaps.chain(0)
        probabilities = self.submaps.probabilities(chain)[:, KNOCK]
        total, certain = float(probabilities.sum()), self._settings.reported_knock_probability
        is_rare = probabilities < certain
        factor = np.interp(
            total, _RISKED_PROBABILITIES, (1.0, 1 / max(probabilities[is_rare].sum(), certain))
        )
        shares = np.where(is_rare, factor * probabilities, 1.0)
        listed = zip(chain.tolist(), shares.tolist(), strict=True)
        return [(self.submaps.ties[index], share) for index, share in listed if share > NEGLIGIBLE_ODDS]

    def _move(self, tie: int, body_motion: Array, key_frame: int, covariance: Array) -> None:
        """Move all that hangs from this tie: the robot's side, or else the key frame's the other way."""
        ekf, submaps = self._ekf, self.submaps
        is_cut_off = submaps.cut_off_by(tie)
        is_moved = ekf.poses.alive & is_cut_off[submaps.of(ekf.poses.serial)]
        is_moved[[BODY, CAMERA]] = is_cut_off[-1]
        motion = body_motion if is_cut_off[-1] else invert(body_motion)
        move_submaps(ekf, is_moved, motion, key_frame, covariance)
        for other in submaps.ties:
            if is_cut_off[list(other.submaps)].all():
                other.move(motion)
        if self._history:
            frames_submaps = (
                np.searchsorted(submaps.first_frames, np.arange(self._journal.frames), "right") - 1
            )
            self._history.note_move(is_cut_off[frames_submaps], motion)

    def _note_correction(self, broken: Tie, pose_before: Array) -> None:
        shift_m = math.dist(self._ekf.pose[:2], pose_before[:2])
        turn_rad = abs(math.remainder(self._ekf.pose[2] - pose_before[2], math.tau))
        if shift_m > _NAMED_MOVE_M or turn_rad > _NAMED_TURN_RAD:
            time_s = self._journal.time_s
            text = (
                f"At {self._elapsed_s(broken.time_s):.1f} s {broken.cause}. "
                f"At {self._elapsed_s(time_s):.1f} s the robot recognised a place, "
                f"and moved its pose by {shift_m:.1f} m and {turn_rad:.1f} rad."
            )
            if broken.cause == UNNOTICED_CAUSE:
                text += " Until then it was farther off than its covariance said."
                self._corrections.append(Finding(time_s, "doubtful", text))
            else:
                self._corrections.append(Finding(time_s, "good", text))

    def _elapsed_s(self, time_s: float) -> float:
        return max(time_s - self._journal.start_s, 0.0)

    def _review(self, may_merge: bool = True) -> None:
        if may_merge:
            self.submaps.end_if_tied()
        self.doubts = self.submaps.doubts()
        submaps, chain = self.submaps, self.submaps.chain(0)
        is_taken = np.array([submaps.ties[index].replaced is not None for index in chain], bool)
        self.anywhere_probability = submaps.anywhere_probability(chain)
        self.carry_probability = submaps.anywhere_probability(chain[~is_taken])
        self.is_on_probation = bool((submaps.odds[chain[is_taken]] > NEGLIGIBLE_ODDS).any())
