"""The default tracker: every point is matched with its first view, so nothing drifts."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.tracking.patch.alignment import align
from gazeslam.slam.tracking.patch.windows import (
    best_two_peaks,
    correlate,
    correlation,
    cut_window,
    warp_patch,
)
from gazeslam.slam.tracking.protocol import Findings, Searches, View

_HALF_SIDE_PX = 6.0  # of the compared square, in the first view
_CONTEXT_PX = 12
_CLEAN_CONTEXT_MISFIT, _CLEAN_NOISE_PX2 = 0.06, 0.3
_SMOOTHING_PX2 = 0.5  # against noise and jagged edges
_OWN_BLUR_PX2 = 0.15  # what any image has
_RESAMPLING_PX2 = 0.17  # what bilinear interpolation adds
_SEARCH_SIGMAS, _SEARCH_SLACK_PX, MAX_SEARCH_PX = 3.5, 2.5, 48
_WORTH_ALIGNING = 0.6
_BORDER_PX = 4
# Errors that the fit cannot see: surfaces that are not flat, and jagged edges in either view.
_FLOOR_PX, _FIRST_VIEW_FLOOR_PX = 0.16, 0.12


class PatchTracker:
    """Correlation inside the search ellipse, then alignment under the homography of the point's surface."""

    def find(self, view: View, searches: Searches) -> Findings:
        findings = Findings.empty(len(searches.pixels_uv))
        fits = np.zeros((len(searches.pixels_uv), 5, 4))
        _find_all(
            view.grey,
            view.blur_px2,
            *searches[:7],
            findings.scores,
            findings.rival_scores,
            findings.doubts,
            fits,
        )
        findings.pixels_uv[:], findings.slant_changes[:] = fits[:, 4, :2], fits[:, 4, 2:]
        findings.noises_px2[:], findings.slant_informations[:] = fits[:, :2, :2], fits[:, 2:4, 2:]
        return findings


@compiled
def _sampling(zoom: float, blur_px2: float, first_blur_px2: float) -> tuple[int, int, float, float]:
    """Along one axis: pixels a cell, half the compared cells, and the smoothing of either view."""
    step = max(int(zoom + 0.45), 1)
    zoom /= step
    own, first_own = _OWN_BLUR_PX2 + blur_px2 / step**2, _OWN_BLUR_PX2 + _RESAMPLING_PX2 + first_blur_px2
    shared = max(own + _SMOOTHING_PX2, (first_own + _SMOOTHING_PX2 - _RESAMPLING_PX2) * zoom**2)
    return step, min(max(int(_HALF_SIDE_PX * zoom + 0.5), 4), 8), shared - own, shared / zoom**2 - first_own


@compiled
def _find_all(
    grey: Array,
    blur_px2: Array,
    pixels_uv: Array,
    covariances_px2: Array,
    patches: Array,
    warps: Array,
    slant_priors: Array,
    first_blurs_px2: Array,
    wants_doubt: Array,
    scores: Array,
    rival_scores: Array,
    doubts: Array,
    fits: Array,
) -> None:
    for m in range(len(pixels_uv)):
        warp, fit = warps[m], fits[m]
        zoom_u, zoom_v = abs(warp[0, 0]), abs(warp[1, 1])
        step_u, half_u, blur_u, first_blur_u = _sampling(zoom_u, blur_px2[0], first_blurs_px2[m, 0])
        step_v, half_v, blur_v, first_blur_v = _sampling(zoom_v, blur_px2[1], first_blurs_px2[m, 1])
        step, side = (step_u, step_v), patches.shape[1]
        patch = cut_window(patches[m], (0, 0), (side, side), (1, 1), (first_blur_u, first_blur_v))

        uu = (_SEARCH_SIGMAS**2 * covariances_px2[m, 0, 0] + _SEARCH_SLACK_PX**2) / step_u**2 + 1
        vv = (_SEARCH_SIGMAS**2 * covariances_px2[m, 1, 1] + _SEARCH_SLACK_PX**2) / step_v**2 + 1
        uv = _SEARCH_SIGMAS**2 * covariances_px2[m, 0, 1] / (step_u * step_v)
        reach_u = int(min(MAX_SEARCH_PX / step_u, math.sqrt(uu))) + 1
        reach_v = int(min(MAX_SEARCH_PX / step_v, math.sqrt(vv))) + 1
        left = int(pixels_uv[m, 0] + 1 - step_u / 2) - (reach_u + half_u) * step_u
        top = int(pixels_uv[m, 1] + 1 - step_v / 2) - (reach_v + half_v) * step_v
        size = 2 * (reach_u + half_u) + 1, 2 * (reach_v + half_v) + 1
        window = cut_window(grey, (left, top), size, step, (blur_u, blur_v))

        template = np.zeros((2 * half_v + 1, 2 * half_u + 1), np.float32)
        warp_patch(patch, warp, (float(half_u), float(half_v)), step, template)
        area = uu * vv - uv * uv
        i, j, best, rival = best_two_peaks(
            correlate(window, template), (float(reach_u), float(reach_v)), (vv / area, -uv / area, uu / area)
        )
        if best < _WORTH_ALIGNING:
            continue
        score = align(window, (i, j), (half_u, half_v), step, patch, warp, slant_priors[m], fit)
        u = left + (i + half_u + fit[4, 0]) * step_u + (step_u - 1) / 2
        v = top + (j + half_v + fit[4, 1]) * step_v + (step_v - 1) / 2
        if (
            score > 0
            and _BORDER_PX <= u < grey.shape[1] - _BORDER_PX
            and _BORDER_PX <= v < len(grey) - _BORDER_PX
        ):
            scores[m], rival_scores[m], fit[4, 0], fit[4, 1] = score, rival + score - best, u, v
            _finish_covariance(fit, warp, step, slant_priors[m])
            misfit = (
                _context_misfit(grey, fit[4], patch, warp, step, (blur_u, blur_v)) if wants_doubt[m] else 0.0
            )
            doubts[m] = max(misfit / _CLEAN_CONTEXT_MISFIT, (fit[0, 0] + fit[1, 1]) / _CLEAN_NOISE_PX2)


@compiled
def _context_misfit(
    grey: Array, found: Array, patch: Array, warp: Array, step: tuple[int, int], blur: tuple[float, float]
) -> float:
    """The share of the whole patch left unexplained. It gives away a near edge that crosses a far one."""
    half_u = min(int(_CONTEXT_PX * abs(warp[0, 0]) / step[0]), _CONTEXT_PX)
    half_v = min(int(_CONTEXT_PX * abs(warp[1, 1]) / step[1]), _CONTEXT_PX)
    left, top = int(found[0]) - half_u * step[0], int(found[1]) - half_v * step[1]
    window = cut_window(grey, (left, top), (2 * half_u + 1, 2 * half_v + 1), step, blur)
    slanted, template = warp.copy(), window.copy()
    for i in range(3):
        for j in range(2):
            slanted[i, j] += warp[i, 2] * found[2 + j]
    centre = (found[0] - left - (step[0] - 1) / 2) / step[0], (found[1] - top - (step[1] - 1) / 2) / step[1]
    warp_patch(patch, slanted, centre, step, template)
    return 1 - max(correlation(window, template), 0.0) ** 2


@compiled
def _finish_covariance(fit: Array, warp: Array, step: tuple[int, int], slant_prior: Array) -> None:
    """Turn the fit's covariance into the pixel's noise and this view's information on the slant."""
    a, b, c = fit[2, 2], fit[2, 3], fit[3, 3]
    area = a * c - b * b
    fit[2, 2], fit[2, 3], fit[3, 2], fit[3, 3] = c / area, -b / area, -b / area, a / area
    for i in range(2):
        for j in range(2):
            fit[2 + i, 2 + j] -= slant_prior[i, j]
            fit[i, j] *= step[i] * step[j]
            fit[i, j] += _FIRST_VIEW_FLOOR_PX**2 * (warp[i, 0] * warp[j, 0] + warp[i, 1] * warp[j, 1])
        fit[i, i] += _FLOOR_PX**2
