"""Deciding whether landmarks found again after a gap really are the same points."""

from typing import NamedTuple, Protocol

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.gating import find_consensus
from gazeslam.slam.tracking.protocol import View


class Proposals(NamedTuple):
    """Stored landmarks that resemble something near where they are expected, a row each."""

    view: View
    landmark_ids: Array
    pixels_uv: Array
    scores: Array
    rival_scores: Array
    closes_loop: Array
    residuals_px: Array  # (m, 2): found minus expected, given the landmarks being tracked
    covariance_px2: Array  # (2m, 2m): of those residuals, jointly


class LoopCloser(Protocol):
    def verify(self, proposals: Proposals) -> Array:
        """Which of the proposals to believe, as booleans."""


_GATE_CHI2 = 9.2
_MIN_SCORE = 0.88
_MIN_LEAD = 0.15  # over the next best place: a row of binders must not match its neighbour
_PINNED_VARIANCE_PX2 = 3.0  # an expectation this sharp leaves no room for another point
_WITNESSED_VARIANCE_PX2 = 6.0
_LOOK_ALIKE_AREA_PX2 = 2000.0  # about one wrong place in this area correlates as well as a right one
_MIN_LOG_ODDS, _MIN_LOOP_LOG_ODDS = 3.0, 7.0
_MIN_LOOP_WITNESSES = 3


class JointVerifier:
    """An EKF cannot undo a false closure, so where there is room for doubt several landmarks must agree."""

    def verify(self, proposals: Proposals) -> Array:
        believed = (proposals.scores > _MIN_SCORE) & (proposals.scores - proposals.rival_scores > _MIN_LEAD)
        if not believed.any():
            return believed
        keep = believed.repeat(2)
        covariance = proposals.covariance_px2[keep][:, keep]
        consensus = find_consensus(proposals.residuals_px[believed], covariance, _GATE_CHI2)
        believed[believed] = consensus.agree

        log_odds = consensus.log_likelihood + believed.sum() * np.log(_LOOK_ALIKE_AREA_PX2)
        if believed.sum() >= _MIN_LOOP_WITNESSES and log_odds > _MIN_LOOP_LOG_ODDS:
            # One that the others do not pin down has no witness, however well they agree.
            keep = believed.repeat(2)
            slack_px2 = 1 / np.linalg.inv(proposals.covariance_px2[keep][:, keep]).diagonal()
            believed[believed] = slack_px2.reshape(-1, 2).max(axis=1) < _WITNESSED_VARIANCE_PX2
            return believed
        pinned = proposals.covariance_px2.diagonal().reshape(-1, 2).sum(axis=1) < 2 * _PINNED_VARIANCE_PX2
        return believed & (pinned | (~proposals.closes_loop & (log_odds > _MIN_LOG_ODDS)))
