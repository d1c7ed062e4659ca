"""The ways in which the robot could have come to a place, and how likely each was before the pictures."""

import math
from typing import Literal, NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.corrections import discrepancy
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.places.atlas import Atlas
from gazeslam.slam.places.fixes import Fix, Proposal
from gazeslam.slam.places.submaps import ANYWHERE

_PLACE_M2_RAD = 0.5 * 0.5 * 0.35  # the poses that count as one place
_LEAST_PLACES = 40
# Where no break was noticed, the filter may still be farther off than it knows, or even anywhere.
_UNNOTICED_PROBABILITY, _UNNOTICED_DRIFT_FACTOR = 0.01, 3.0
_UNNOTICED_COVARIANCE = np.diag([0.3, 0.3, 0.1]) ** 2
_UNNOTICED_CARRY_LOG_PRIOR = -17.0
_TINY = 1e-30


class Explanation(NamedTuple):
    """The robot has drifted as the filter expects, or it was moved: at the break of a tie, or unnoticed."""

    log_prior: float
    kind: Literal["drift", "break", "unnoticed"]
    tie: int = -1


def log_places(views: int) -> float:
    """Of the number of places where a robot may be put, in a map of so many views."""
    return math.log(max(views, _LEAST_PLACES))


def explanations_of(
    fix: Fix | Proposal, own_log_odds: float, views: int, ekf: Ekf, atlas: Atlas
) -> list[Explanation]:
    """Each way of coming to the fix, with its prior against the filter's own pose.

    `own_log_odds` is the evidence for that pose. It has already changed the odds of the ties.
    """
    submap, pose = int(atlas.submaps_of(fix.anchor)), ekf.pose
    offset, drift = discrepancy(ekf, fix.anchor, fix.pose)
    spread = drift + fix.loose_covariance
    chain = atlas.submaps.chain(submap)
    probabilities = atlas.submaps.probabilities(chain)
    log_unbroken = math.log(1 - atlas.doubts[submap] + _TINY) - own_log_odds
    unnoticed = spread + _UNNOTICED_DRIFT_FACTOR**2 * drift + _UNNOTICED_COVARIANCE
    log_unnoticed = max(
        math.log(_UNNOTICED_PROBABILITY) + _log_chance(offset, unnoticed), _UNNOTICED_CARRY_LOG_PRIOR
    )
    explanations = [
        Explanation(log_unbroken + _log_chance(offset, spread), "drift"),
        Explanation(log_unbroken + log_unnoticed, "unnoticed"),
    ]
    log_not_carried = float(np.log(1 - probabilities[:, ANYWHERE] + _TINY).sum())
    for tie, (knock, anywhere) in zip(chain.tolist(), probabilities.tolist(), strict=True):
        # The views that were not recognised speak less against this place than against all the others.
        log_prior = math.log(
            anywhere / atlas.submaps.ties[tie].unrecognised_share ** 0.5 + _TINY
        ) - log_places(views)
        if knock > _UNNOTICED_PROBABILITY / 10:
            knocked = spread + atlas.submaps.ties[tie].knock_covariance_at(pose)
            log_prior = np.logaddexp(
                log_prior, math.log(knock) + log_not_carried + _log_chance(offset, knocked)
            )
        explanations.append(Explanation(float(log_prior), "break", tie))
    return explanations


def _log_chance(offset: Array, covariance: Array) -> float:
    """That a Gaussian error ends within one place of this offset."""
    peak = math.log(_PLACE_M2_RAD) - np.linalg.slogdet(math.tau * covariance)[1] / 2
    return min(float(peak), 0.0) - float(offset @ np.linalg.solve(covariance, offset)) / 2
