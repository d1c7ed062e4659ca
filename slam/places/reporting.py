"""What the robot says of its pose while it has more than one hypothesis."""

import math

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.places.atlas import Atlas
from gazeslam.slam.places.search import Candidate
from gazeslam.slam.places.settings import PlaceSettings
from gazeslam.slam.places.submaps import is_near

_LEAST_RIVAL_LOG_ODDS = -3.0
_LEAST_CARRY_PROBABILITY = 0.01
_LOOKING_PROBABILITY = 0.02  # of a carry, from which the head should look as it did while it mapped
_CARRY_COVARIANCE = np.diag([3.0, 3.0, 1.2]) ** 2  # reported in part, for a carry that is not yet ruled out
_ANYWHERE_COVARIANCE = np.diag([100.0, 100.0, math.pi / math.sqrt(3)]) ** 2


class Doubts:
    """The mixture beyond the filter: doubtful ties, rival places, and the error of a saved map."""

    def __init__(self, atlas: Atlas, settings: PlaceSettings) -> None:
        self._atlas = atlas
        self._settings = settings
        self._rivals_covariance = np.zeros((3, 3))
        self._far_probability = 0.0  # of the rivals that are far from the pose
        self._map_covariance = np.zeros((3, 3))

    @property
    def lost(self) -> bool:
        """Whether the robot may well be anywhere, or at a place far from its pose."""
        return max(self._atlas.anywhere_probability, self._far_probability) > self._settings.lost_probability

    @property
    def may_be_carried(self) -> bool:
        return self._atlas.carry_probability > _LOOKING_PROBABILITY

    def covariance(self) -> Array:
        """What the pose may be off by, beyond the filter's own covariance."""
        total = self._map_covariance + self._rivals_covariance + self._atlas.covariance()
        if self.lost:
            return total + _ANYWHERE_COVARIANCE
        excess = max(self._atlas.carry_probability - _LEAST_CARRY_PROBABILITY, 0)
        return total + excess / self._settings.lost_probability * _CARRY_COVARIANCE

    def note_rivals(self, ranked: list[Candidate], pose: Array) -> None:
        """The places that are suspected, but not taken."""
        self._rivals_covariance = np.zeros((3, 3))
        self._far_probability = 0.0
        log_total = np.logaddexp.reduce([0.0, *(each.log_odds for each in ranked)])
        for log_odds, hypothesis, _ in ranked:
            if log_odds > _LEAST_RIVAL_LOG_ODDS:
                probability, offset = math.exp(log_odds - log_total), hypothesis.fix.pose - pose
                offset[2] = wrap_rad(offset[2])
                self._rivals_covariance += probability * np.outer(offset, offset)
                self._far_probability += probability * (not is_near(offset * (1, 1, 0)))

    def rest_on(self, map_covariances: Array) -> None:
        """The pose now rests on key frames that have these errors in a saved map, or zeros."""
        if map_covariances.any():
            self._map_covariance = map_covariances[map_covariances[:, 0, 0].argmax()]
