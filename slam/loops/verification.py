"""Deciding whether landmarks found again after a gap really are the same points."""

from typing import NamedTuple, Protocol

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.gating import find_consensus
from gazeslam.slam.loops.settings import LoopSettings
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
    is_trusted: Array  # believed to be a true point, from this viewpoint too; any other may only bear witness


class LoopCloser(Protocol):
    def verify(self, proposals: Proposals) -> Array:
        """Which of the proposals to believe, as booleans."""


_GATE_CHI2 = 9.2  # 99%


class JointVerifier:
    """An EKF cannot undo a false closure, so where there is room for doubt several landmarks must agree."""

    settings = LoopSettings()

    def verify(self, proposals: Proposals) -> Array:
        settings, scores = self.settings, proposals.scores
        believed = (scores > settings.least_score) & (scores - proposals.rival_scores > settings.least_lead)
        if not believed.any():
            return believed
        keep = believed.repeat(2)
        consensus = find_consensus(
            proposals.residuals_px[believed], proposals.covariance_px2[keep][:, keep], _GATE_CHI2
        )
        believed[believed] = consensus.agree
        log_odds = consensus.log_likelihood + believed.sum() * np.log(settings.look_alike_area_px2)
        if believed.sum() >= settings.least_inliers and log_odds > settings.log_odds:
            # One that the others do not pin down has no witness, however well they agree.
            keep = believed.repeat(2)
            slack_px2 = 1 / np.linalg.inv(proposals.covariance_px2[keep][:, keep]).diagonal()
            believed[believed] = slack_px2.reshape(-1, 2).max(axis=1) < settings.pinned_px2
        else:
            pinned = proposals.covariance_px2.diagonal().reshape(-1, 2).sum(axis=1) < settings.pinned_px2
            believed &= pinned | (~proposals.closes_loop & (log_odds > settings.log_odds / 2))
        return believed & proposals.is_trusted
