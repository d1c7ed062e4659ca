"""Sub-pixel alignment of a patch with a window, together with the slant of its surface."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import sweep
from gazeslam.slam.tracking.patch.windows import warp_patch

_ITERATIONS = 6
_CONVERGED_CELLS = 0.03
_NOISE_GREY2 = 0.3  # no fit is better than this
# Smoothing makes neighbouring residuals alike, so a window holds fewer independent ones than cells.
_CELLS_PER_SAMPLE = 12.0


@compiled
def align(
    window: Array,
    corner: tuple[int, int],
    half: tuple[int, int],
    step: tuple[int, int],
    patch: Array,
    warp: Array,
    slant_prior: Array,
    out: Array,
) -> float:
    """Fit the cells of `window` within `half` of `corner + half`, and return their correlation with the fit.

    `out` (5, 4) receives the shift in cells and the change of slant in its last row, and their covariance
    above. The slant's own prior information is `slant_prior`.
    """
    wide, tall = 2 * half[0] + 1, 2 * half[1] + 1
    template = np.zeros((tall + 2, wide + 2), np.float32)
    terms = np.zeros((7, tall * wide), np.float32)  # shift (2), slant (2), gain, offset, the window itself
    weights = _weights(half)
    normal, slanted, found = np.zeros((7, 7)), warp.copy(), out[4]
    score, gain = 0.0, 1.0
    for _ in range(_ITERATIONS):
        warp_patch(patch, slanted, (half[0] + 1 + found[0], half[1] + 1 + found[1]), step, template)
        _fill_terms(window, corner, template, slanted, step, weights, terms)
        for a in range(7):
            for b in range(a + 1):
                total = np.float32(0)
                for k in range(tall * wide):
                    total += terms[a, k] * terms[b, k]
                normal[a, b] = normal[b, a] = total
        total_weight = normal[5, 5]
        sweep(normal, 5)
        window_energy = normal[6, 6] + 1e-3
        gain = normal[4, 6] / (normal[4, 4] + 1e-3)
        if not gain > 0.05:
            return 0.0
        for a in range(5):
            normal[a, a] += 1e-3
        sweep(normal, 4)
        sweep(normal, 0)
        sweep(normal, 1)
        unexplained = max(normal[6, 6], 0.0)
        variance = (unexplained / total_weight + _NOISE_GREY2) * _CELLS_PER_SAMPLE / gain**2
        for a in range(2):
            for b in range(2):
                normal[2 + a, 2 + b] += variance * slant_prior[a, b]
                normal[2 + a, 6] -= variance * slant_prior[a, b] * found[2 + b] * gain
            normal[6, 2 + a] = normal[2 + a, 6]
        sweep(normal, 2)
        sweep(normal, 3)
        score = math.sqrt(max(1 - unexplained / window_energy, 0.0))
        for a in range(4):
            found[a] += normal[a, 6] / gain
            for b in range(4):
                out[a, b] = -variance * normal[a, b]
        for a in range(3):
            for b in range(2):
                slanted[a, b] = warp[a, b] + warp[a, 2] * found[2 + b]
        if not abs(found[0]) + abs(found[1]) < 2.5:
            return 0.0
        if abs(normal[0, 6]) + abs(normal[1, 6]) < _CONVERGED_CELLS * gain:
            break
    return score


@compiled
def _weights(half: tuple[int, int]) -> Array:
    """The square root of a bell over the window: its edge is the likeliest to show another surface."""
    weights = np.zeros((2 * half[1] + 1, 2 * half[0] + 1), np.float32)
    for j in range(weights.shape[0]):
        for i in range(weights.shape[1]):
            weights[j, i] = (1 - ((i - half[0]) / (half[0] + 2)) ** 2) * (
                1 - ((j - half[1]) / (half[1] + 2)) ** 2
            )
    return weights


@compiled
def _fill_terms(
    window: Array,
    corner: tuple[int, int],
    template: Array,
    warp: Array,
    step: tuple[int, int],
    weights: Array,
    terms: Array,
) -> None:
    tall, wide = weights.shape
    determinant = warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0]
    for j in range(tall):
        for i in range(wide):
            k, weight = j * wide + i, weights[j, i]
            by_u = weight * (template[j + 1, i] - template[j + 1, i + 2]) / 2
            by_v = weight * (template[j, i + 1] - template[j + 2, i + 1]) / 2
            u, v = (i - wide // 2) * step[0], (j - tall // 2) * step[1]
            along_epipolar = (by_u * warp[0, 2] / step[0] + by_v * warp[1, 2] / step[1]) / determinant
            terms[0, k], terms[1, k] = by_u, by_v
            terms[2, k] = along_epipolar * (warp[1, 1] * u - warp[0, 1] * v)
            terms[3, k] = along_epipolar * (warp[0, 0] * v - warp[1, 0] * u)
            terms[4, k], terms[5, k] = weight * template[j + 1, i + 1], weight
            terms[6, k] = weight * window[corner[1] + j, corner[0] + i]
