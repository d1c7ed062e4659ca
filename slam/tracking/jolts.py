"""Searching again when most landmarks have vanished at once: a jolt, or something in the way."""

import cv2
import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.slip import JOLT_VARIANCES, MIN_JOLT_WITNESSES
from gazeslam.slam.tracking.observer import Observations, Observer
from gazeslam.slam.tracking.projection import Looks
from gazeslam.slam.tracking.protocol import View

_NUDGE_VARIANCES = np.array([0.02, 0.01, 0.004]) ** 2
_SURE_SCORE, _SURE_LEAD, _SURE_DOUBT = 0.92, 0.04, 5.0
_SHIFT_SIZE = (160, 60)


def search_after_jolt(
    observer: Observer, view: View, last_grey: Array, looks: Looks, steady: Array, last_pixels_uv: Array
) -> Observations | None:
    """A wide search meets look-alikes, so it must find most of the `steady` landmarks, and beyond doubt.

    On a repeating pattern only the picture as a whole can lead it, so that is tried first.
    """
    expected_shift_px = np.median(looks.pixels_uv[steady, 0] - last_pixels_uv[steady, 0])
    surprise_uv = _picture_shift_px(last_grey, view.grey) - expected_shift_px, 0.0
    led = looks._replace(pixels_uv=looks.pixels_uv + surprise_uv)
    for where, variances in ((led, _NUDGE_VARIANCES), (looks, JOLT_VARIANCES)):
        seen = observer.observe(view, where, variances)
        findings = seen.findings
        seen.found[:] &= (findings.scores > _SURE_SCORE) & (findings.doubts < _SURE_DOUBT)
        seen.found[:] &= findings.scores - findings.rival_scores > _SURE_LEAD
        if seen.found[steady].sum() >= max(MIN_JOLT_WITNESSES, steady.sum() / 2):
            return seen
    return None


def _picture_shift_px(before: Array, after: Array) -> float:
    old, new = (cv2.resize(grey, _SHIFT_SIZE, interpolation=cv2.INTER_AREA) for grey in (before, after))
    reach = _SHIFT_SIZE[0] // 4
    scores = cv2.matchTemplate(new, old[:, reach:-reach], cv2.TM_CCOEFF_NORMED)
    return (int(scores.argmax()) - reach) * after.shape[1] / _SHIFT_SIZE[0]
