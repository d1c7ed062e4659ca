"""The moments at which the robot may have been moved without its wheels' knowledge.

Each keeps its log-odds until landmarks from before it decide: found ones against it, missing ones for it.
The filter itself stays with the wheels, so a false alarm costs nothing.
"""

import math
from dataclasses import dataclass

import numpy as np

from gazeslam.slam.base.geometry import Array

_NEGLIGIBLE, _REPORTED, MOST_LOG_ODDS = -9.0, -1.0, 30.0  # log-odds
_REMAINDER = -0.1  # reported, but not yet more likely than not
_CARRY_SIGMAS = np.array([100.0, 100.0, math.pi / math.sqrt(3)])


@dataclass(slots=True)
class Move:
    serial: int  # of the first key frame after it
    time_s: float
    place_m: Array
    log_odds: float
    sigmas: Array  # of (x, y, yaw)
    is_carry: bool = False
    is_remainder: bool = False  # of a noticed move. The landmarks that measured it cannot also vouch for it.

    @property
    def probability(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))

    def covariance_at(self, pose: Array) -> Array:
        """What it has become by now, since a wrong heading grows into a wrong place."""
        east_m, north_m = pose[:2] - self.place_m
        effects = np.array([[1, 0, -north_m], [0, 1, east_m], [0, 0, 1]]) * self.sigmas
        return effects @ effects.T


class UnnoticedMoves:
    def __init__(self) -> None:
        self.moves: list[Move] = []
        self.likely: list[Move] = []  # more likely than not, oldest first
        self._reported: list[Move] = []
        self._drift: Array | None = None  # of a turn and a shift about the world's origin

    def drift(self, pose: Array, variance_rad2: float) -> None:
        """An error of the heading that the landmarks in hand share, so that none of them can show it."""
        effect = np.array([pose[1], -pose[0], 1.0])
        self._drift = variance_rad2 * np.outer(effect, effect) + (0.0 if self._drift is None else self._drift)

    def forget_drift(self) -> None:
        self._drift = None

    def suspect(self, serial: int, time_s: float, pose: Array, log_odds: float, sigmas: Array | None) -> Move:
        """`sigmas` of None stand for a carry. With no key frame between them, two moments are one."""
        for move in reversed(self.moves):
            if move.serial < serial:
                break
            if move.is_carry == (sigmas is None) and not move.is_remainder:
                move.log_odds = float(np.logaddexp(move.log_odds, log_odds))
                move.sigmas = move.sigmas if sigmas is None else np.maximum(move.sigmas, sigmas)
                return move
        move = Move(
            serial, time_s, pose[:2], log_odds, _CARRY_SIGMAS if sigmas is None else sigmas, sigmas is None
        )
        self.moves.append(move)
        return move

    def leave_remainder(self, serial: int, time_s: float, pose: Array, sigmas: Array, since_s: float) -> None:
        """A move was noticed, but measured poorly. Those suspected `since_s` were probably its beginning."""
        recent = [move for move in self.moves if move.time_s >= since_s and not move.is_carry]
        if not any(move.is_remainder for move in recent):
            self.moves.append(Move(serial, time_s, pose[:2], _REMAINDER, np.zeros(3), is_remainder=True))
            recent.append(self.moves[-1])
            self.moves.sort(key=lambda move: move.serial)
        for move in recent:
            move.log_odds = max(move.log_odds, _REMAINDER)
            move.sigmas = move.sigmas + sigmas * move.is_remainder
        self.review()

    def weigh(self, serials: Array, log_odds: Array, is_refound: Array, most: float) -> None:
        """Landmarks, by the serials of their key frames, and what each says for a move."""
        oldest = int(serials.min()) if len(serials) else math.inf
        for move in reversed(self.moves):
            if move.serial <= oldest:
                break
            said = log_odds[(serials < move.serial) & (is_refound | (not move.is_remainder))].sum()
            move.log_odds = min(move.log_odds + min(float(said), most), MOST_LOG_ODDS)
        self.review()

    def resolve(self, since: int) -> None:
        """The pose is known against the key frames before a serial."""
        self.moves = [move for move in self.moves if move.serial <= since]
        self.review()

    def review(self) -> None:
        self.moves = [move for move in self.moves if move.log_odds > _NEGLIGIBLE]
        self._reported = [move for move in self.moves if move.log_odds > 3 * _REPORTED]
        if sum(math.exp(move.log_odds) for move in self._reported) < math.exp(_REPORTED):
            self._reported = []
        self.likely = [move for move in self._reported if move.log_odds > 0]

    def covariance(self, pose: Array) -> Array | float:
        total = sum(move.probability * move.covariance_at(pose) for move in self._reported)
        if self._drift is None:
            return total
        jacobian = np.array([[1, 0, -pose[1]], [0, 1, pose[0]], [0, 0, 1]])
        return total + jacobian @ self._drift @ jacobian.T
