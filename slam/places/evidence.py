"""How much a picture says for a place, and how that adds up as the robot drives on.

Log-odds here say how much likelier the pictures are at that place than at one that is not mapped.
"""

from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.places.fixes import Fix, on_one_object
from gazeslam.slam.places.settings import PlaceSettings
from gazeslam.slam.places.tables import RememberedPoints

_TWIN_SIMILARITY, _TWIN_APART_M = 0.9, 0.4  # of two points' SIFT descriptors, and of their places
_SCORES, _SCORE_WEIGHTS = (0.93, 0.98), (0.15, 1.0)  # look-alikes seldom reach the higher NCC
# A look-alike goes on for metres, and so does a crowd that hides a place.
_LEAST_PER_VIEW, _MOST_PER_VIEW, _MOST_FOR_BEST_VIEW = -3.0, 4.0, 8.5  # log-odds
_PLAIN_VIEW = 1.0  # the log-odds that any picture of the right place should reach
_OFF_MAP_LOG_ODDS = -1.5  # of a view of which the map has nothing: robots mostly keep to their ways
_MOST_POINTS_PER_OBJECT = 2.3  # that one object is worth, since it may have been moved, or have a twin
_NEW_VIEW_SHARE = 0.3  # of its points, that must be on objects which have not counted yet
_SAME_VIEW_SPACINGS = 4.0  # after which the same objects count again, seen from elsewhere
_REMEMBERED_POINTS = 100


class Evidence(NamedTuple):
    """What one picture says for the place of a fix."""

    fix: Fix
    log_odds: float
    points_m: Array  # where those are that were searched for

    def at_least(self, log_odds: float) -> "Evidence":
        return self._replace(log_odds=max(self.log_odds, log_odds))


def weigh_picture(
    fix: Fix, chance_likeness: float, ekf: Ekf, points: RememberedPoints, settings: PlaceSettings
) -> Evidence:
    """Each point counts by its rarity in the map. The n of one object count as √n, up to a limit."""
    points_m = points.positions_world_m(ekf, np.concatenate([fix.found, fix.missing]))
    companions = on_one_object(points_m, points_m).sum(axis=1)
    shares = np.minimum(np.sqrt(companions), _MOST_POINTS_PER_OBJECT) / companions
    found_shares, missing_shares = np.split(shares, [len(fix.found)])
    found_shares = found_shares * np.interp(fix.findings.scores, _SCORES, _SCORE_WEIGHTS)
    rarities = (1 + _count_twins(fix.found, points_m, ekf, points)) ** -0.5
    log_odds = settings.point_log_odds * found_shares @ rarities
    log_odds -= settings.miss_log_odds * missing_shares.sum()
    likeness, overlap, remoteness, _ = fix.likeness
    if overlap:
        by_gist = settings.gist_log_odds * overlap * (likeness - chance_likeness - settings.gist_margin)
        log_odds += by_gist if by_gist > 0 else by_gist * (1 - remoteness**2)
    elif not len(points_m):
        log_odds = _OFF_MAP_LOG_ODDS
    return Evidence(fix, float(log_odds), points_m)


def _count_twins(rows: Array, points_m: Array, ekf: Ekf, points: RememberedPoints) -> Array:
    own, others = np.nonzero(points.sift[rows] @ points.sift.T > _TWIN_SIMILARITY)
    gaps_m = np.linalg.norm(points_m[own] - points.positions_world_m(ekf, others), axis=1)
    return np.bincount(own, gaps_m > _TWIN_APART_M, len(rows))


class Hypothesis:
    """A place where the robot may be, followed from frame to frame.

    Successive views overlap, so each counts half, and the best one in full. The latest picture stands for
    the present view, until the camera has moved on and sees other objects.
    """

    def __init__(self, evidence: Evidence, most_log_odds: float) -> None:
        self.log_odds = 0.0
        self.most_log_odds = most_log_odds  # so that new evidence can outweigh the old
        self.compared_views: set[int] = set()
        self._for_best_view = self._for_present_view = 0.0
        self._spacings = 0.0  # by which the camera has moved since the present view began
        self._counted_m = evidence.points_m  # those at the start of each view
        self.take(evidence, 0.0)

    def take(self, evidence: Evidence, spacings: float) -> float:
        """A picture, after the camera has moved by so many spacings of the views. Returns the change."""
        self.fix, self.latest_log_odds, points_m = evidence
        self.compared_views.add(self.fix.likeness.view)
        self._spacings += spacings
        if self._spacings >= 1 and (self._spacings >= _SAME_VIEW_SPACINGS or self._are_new(points_m)):
            self._spacings = self._for_present_view = 0.0
            self._counted_m = np.concatenate([self._counted_m[-_REMEMBERED_POINTS:], points_m])
        before, half = self._for_best_view + self._for_present_view, evidence.log_odds / 2
        self._for_present_view = min(max(half, _LEAST_PER_VIEW), _MOST_PER_VIEW)
        self._for_best_view = min(max(half, self._for_best_view), _MOST_FOR_BEST_VIEW)
        change = self._for_best_view + self._for_present_view - before
        self.log_odds = min(self.log_odds + change, self.most_log_odds)
        return change

    def accept(self, log_odds: float) -> None:
        """The robot has taken this place. That was on a good picture, so a plainer one must not refute it."""
        self.log_odds = self.most_log_odds = log_odds
        self._for_present_view = min(self._for_present_view, _PLAIN_VIEW)

    def _are_new(self, points_m: Array) -> bool:
        is_new = ~on_one_object(points_m, self._counted_m).any(axis=1)
        return bool(is_new.sum() >= _NEW_VIEW_SHARE * len(points_m))
