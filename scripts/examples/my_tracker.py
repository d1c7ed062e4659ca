"""A tracker.

gazeslam run office --set slam.tracker=scripts/examples/my_tracker.py:Correlation
"""

import cv2
import numpy as np

import gazeslam

SIDE_PX = 11


class Correlation:
    """Normalised cross-correlation with each point's first view, warped as the filter expects it to look."""

    def find(self, view: gazeslam.View, searches: gazeslam.Searches) -> gazeslam.Findings:
        findings = gazeslam.Findings.empty(len(searches.pixels_uv))
        for row, expected_uv in enumerate(searches.pixels_uv):
            patch, warp = searches.patches[row], searches.warps[row, :2, :2]
            shift = SIDE_PX // 2 - warp @ np.full(2, len(patch) // 2)
            template = cv2.warpAffine(patch, np.column_stack([warp, shift]), (SIDE_PX, SIDE_PX))
            reach_px = int(np.clip(3 * np.sqrt(searches.covariances_px2[row].diagonal().max()), 3, 20))
            area = cv2.getRectSubPix(view.grey, (SIDE_PX + 2 * reach_px,) * 2, tuple(expected_uv))
            _, score, _, best = cv2.minMaxLoc(cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED))
            findings.scores[row] = max(score, 0)
            findings.pixels_uv[row] = expected_uv + best - reach_px
        return findings
