"""The pieces into which breaks in tracking cut the map, and how sure the ties between them are.

The filter joins every submap to the last as the odometry says. A *tie* holds the odds that this is wrong:
that the robot was knocked at the break, or put anywhere. The ties form a tree, so one chain of them joins
any two submaps.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from gazeslam.slam.base.geometry import Array

KNOCK, ANYWHERE = 0, 1  # the columns of the odds
CERTAIN_ODDS = math.exp(20)
NEGLIGIBLE_ODDS = 2e-5
_NEAR_M, _NEAR_RAD = 1.5, 0.5


def is_near(offsets: Array) -> Array:
    """Whether poses that differ by these (x, y, yaw) are of one place, only knocked or poorly fitted."""
    return (np.hypot(offsets[..., 0], offsets[..., 1]) < _NEAR_M) & (np.abs(offsets[..., 2]) < _NEAR_RAD)


@dataclass(slots=True)
class Tie:
    """Joins two submaps. It was made at a break, or where a place was recognised."""

    submaps: tuple[int, int]
    time_s: float
    cause: str  # of the break, in words
    place_m: Array  # where it was made
    knock_covariance: Array = field(default_factory=lambda: np.zeros((3, 3)))  # of (x, y, yaw) there
    unrecognised_share: float = 1.0  # of carries: those that would not have been recognised by now
    replaced: "Replacement | None" = None

    def knock_covariance_at(self, pose: Array) -> Array:
        """What a knock has become by now, since a wrong heading grows into a wrong place."""
        east_m, north_m = pose[:2] - self.place_m
        lever = np.array([[1, 0, -north_m], [0, 1, east_m], [0, 0, 1]])
        return lever @ self.knock_covariance @ lever.T

    def move(self, motion: Array) -> None:
        """Follow its submaps, which have been moved by this 4x4 transform."""
        self.place_m = motion[:2, :2] @ self.place_m + motion[:2, 3]
        self.knock_covariance = motion[:3, :3] @ self.knock_covariance @ motion[:3, :3].T


@dataclass(slots=True)
class Replacement:
    """All that is needed to take a tie back, in favour of the one that it replaced."""

    tie: Tie
    odds: Array
    body_motion: Array  # 4x4: by which the new tie moved the robot, against the place that was recognised
    key_frame: int  # at that place
    covariance: Array  # of the robot's pose against that key frame, before the move


class Submaps:
    """A submap is a run of key frames, which are numbered by their serials. The last is the present one."""

    def __init__(self) -> None:
        self.first_serials = [0]
        self.first_frames = [0]
        self.ties: list[Tie] = []
        self.odds = np.zeros((0, 2))  # of a knock and of anywhere, against the filter's word, for each tie
        self._crossed = np.zeros((1, 0), bool)  # the ties on the way from the present submap to each

    @property
    def present(self) -> int:
        return len(self.first_serials) - 1

    @property
    def newest_tie(self) -> int:
        """The index of the latest tie of the present submap."""
        own = [index for index, tie in enumerate(self.ties) if self.present in tie.submaps]
        return max(own, key=lambda index: self.ties[index].time_s)

    def of(self, serials: Array) -> Array:
        """The submaps that hold these key frames."""
        return np.searchsorted(self.first_serials, serials, "right") - 1

    def chain(self, submap: int) -> Array:
        """The ties between the present submap and another."""
        return self._crossed[submap].nonzero()[0]

    def doubts(self, of: int | None = None) -> Array:
        """For each submap, the probability that it is misplaced against one other: by default the present."""
        crossed = self._crossed if of is None else self._crossed ^ self._crossed[of]
        return -np.expm1(-(crossed @ np.log1p(self.odds.sum(axis=1))))

    def probabilities(self, ties: Array) -> Array:
        """Of a knock and of anywhere, (ties, 2)."""
        odds = self.odds[ties]
        return odds / (1 + odds.sum(axis=1, keepdims=True))

    def anywhere_probability(self, ties: Array) -> float:
        """That the robot was put anywhere at one of these."""
        return 1 - float(np.prod(1 - self.probabilities(ties)[:, ANYWHERE]))

    def begin(self, serial: int, frame: int, time_s: float, cause: str, place_m: Array) -> None:
        """Begin a submap at this key frame, tied to the last one with no doubt as yet."""
        self.ties.append(Tie((self.present, self.present + 1), time_s, cause, place_m))
        self.first_serials.append(serial)
        self.first_frames.append(frame)
        self.odds = np.vstack([self.odds, np.zeros(2)])
        self._crossed = np.pad(self._crossed, ((0, 1), (0, 1)))
        self._crossed[:-1, -1] = True

    def anywhere_probabilities(self) -> Array:
        """For each submap, that the robot was put anywhere between the first submap and that one."""
        log_not_carried = np.log1p(-self.probabilities(np.arange(len(self.ties)))[:, ANYWHERE])
        return -np.expm1((self._crossed ^ self._crossed[0]) @ log_not_carried)

    def weigh(self, submap: int, log_odds: float, knock_share: float = 1.0) -> None:
        """Take evidence that the present submap lies against another just as the filter has it.

        Only `knock_share` of it tells that pose from one nearby, to which a knock would have led.
        """
        chain = self.chain(submap)
        holds = 1 / (1 + self.odds[chain].sum(axis=1, keepdims=True))
        others_hold = holds.prod() / holds  # if another tie is broken, the evidence says nothing of this one
        likelihood = others_hold * np.exp(log_odds * np.array([knock_share, 1.0])) + 1 - others_hold
        self.odds[chain] = np.minimum(self.odds[chain] / likelihood, CERTAIN_ODDS)

    def end_if_tied(self) -> None:
        """Make the present submap a part of the one before it again, if no doubt is left between them."""
        while self.ties and self.ties[-1].submaps == (self.present - 1, self.present):
            if self.odds[-1].sum() > NEGLIGIBLE_ODDS or not self._crossed[:-1, -1].all():
                return
            del self.first_serials[-1], self.first_frames[-1], self.ties[-1]
            self.odds = self.odds[:-1]
            self._crossed = self._crossed[:-1, :-1]

    def cut_off_by(self, tie: int) -> Array:
        """Which submaps this tie joins to the first."""
        return self._crossed[:, tie] != self._crossed[0, tie]

    def replace(self, old: int, new: Tie, odds: Array) -> None:
        """Put a tie in the place of another. It must join the two parts that the old one joined."""
        self.ties[old] = new
        self.odds[old] = odds
        neighbours: list[list[tuple[int, int]]] = [[] for _ in self.first_serials]
        for index, tie in enumerate(self.ties):
            first, second = tie.submaps
            neighbours[first].append((second, index))
            neighbours[second].append((first, index))
        self._crossed[:] = False
        pending = [(self.present, -1)]
        while pending:
            submap, came_by = pending.pop()
            for other, index in neighbours[submap]:
                if index != came_by:
                    self._crossed[other] = self._crossed[submap]
                    self._crossed[other, index] = True
                    pending.append((other, index))
