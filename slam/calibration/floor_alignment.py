"""The shifts between two views of the floor, each warped to how it looks from above, tile by tile."""

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.tracking.patch.windows import best_two_peaks, correlate

# The band that is compared, as sigmas in cells. A camera resolves less along its view than across it.
_FINE_CELLS, _COARSE_CELLS = (1.0, 1.8), 4.0
_CELLS_PER_SAMPLE = 4 * np.pi * _FINE_CELLS[0] * _FINE_CELLS[1]
_LEAST_CORRELATION, _RIVAL_SHARE = 0.6, 0.9
_GREY_UNITS = (
    30.0  # `correlate` takes one unit for noise, and a floor may have far less contrast than a corner
)


def find_shifts(
    first: Array, second: Array, corners: Array, side: int, reach: Array, gate_cells: float
) -> Array:
    """For square tiles of `second`, where `first` shows the same: (tiles, 4, 2), all in cells.

    The rows are the shift, its covariance, and the centre of the texture that gave it. They are NaN on a
    plain or a glossy floor. `first` is larger by `reach` on each side. A pattern that repeats fits at many
    shifts, so one within `gate_cells` is preferred if it is about as good.
    """
    fits = np.full((len(corners), 4, 2), np.nan)
    first, second = _band(first), _band(second)
    middle = (float(reach[0]), float(reach[1]))
    for fit, (left, top) in zip(fits, corners.tolist(), strict=True):
        tile = second[top : top + side, left : left + side].copy()
        window = first[top : top + side + 2 * reach[1], left : left + side + 2 * reach[0]].copy()
        scores = correlate(window, tile)
        u, v, best, _ = best_two_peaks(scores, middle, (gate_cells**-2, 0.0, gate_cells**-2))
        if best < _RIVAL_SHARE * scores.max():
            _, best, _, (u, v) = cv2.minMaxLoc(scores)
        if best > _LEAST_CORRELATION:
            _refine(window, tile, u, v, fit)
            fit[0] -= reach
            fit[3] += left, top
    return fits


def _band(picture: Array) -> Array:
    fine = cv2.GaussianBlur(picture, (7, 11), _FINE_CELLS[0], sigmaY=_FINE_CELLS[1])
    return cv2.addWeighted(
        fine, _GREY_UNITS, cv2.GaussianBlur(fine, (21, 21), _COARSE_CELLS), -_GREY_UNITS, 0
    )


@compiled
def _refine(window: Array, tile: Array, left: int, top: int, fit: Array) -> None:
    """Gauss-Newton from a whole shift. The two views' noise does not correlate, so only texture counts."""
    side, u, v = len(tile), float(left), float(top)
    moved = np.empty((side, side), np.float32)
    for _ in range(4):
        if not (0 <= u < window.shape[1] - side and 0 <= v < len(window) - side):
            return
        i0, j0, own, other = int(u), int(v), 1e-6, 1e-6
        for j in range(side):
            for i in range(side):
                upper = window[j0 + j, i0 + i] * (1 + i0 - u) + window[j0 + j, i0 + i + 1] * (u - i0)
                lower = window[j0 + j + 1, i0 + i] * (1 + i0 - u) + window[j0 + j + 1, i0 + i + 1] * (u - i0)
                moved[j, i] = upper + (lower - upper) * (v - j0)
                own, other = own + moved[j, i] ** 2, other + tile[j, i] ** 2
        gain = np.sqrt(other / own)
        a = b = c = p = q = r = along_u = along_v = squares = middle_u = middle_v = 0.0
        for j in range(1, side - 1):
            for i in range(1, side - 1):
                x, y = (
                    gain * (moved[j, i + 1] - moved[j, i - 1]) / 2,
                    gain * (moved[j + 1, i] - moved[j - 1, i]) / 2,
                )
                s, t = (tile[j, i + 1] - tile[j, i - 1]) / 2, (tile[j + 1, i] - tile[j - 1, i]) / 2
                a, b, c = a + x * s, b + (x * t + y * s) / 2, c + y * t
                x, y, residual = (x + s) / 2, (y + t) / 2, tile[j, i] - gain * moved[j, i]
                p, q, r = p + x * x, q + x * y, r + y * y
                along_u, along_v, squares = (
                    along_u + x * residual,
                    along_v + y * residual,
                    squares + residual**2,
                )
                middle_u, middle_v = middle_u + i * (x * x + y * y), middle_v + j * (x * x + y * y)
        # Along a lone edge nothing is known, and what is known across it must not be lost for that.
        a, c = max(a, 0.0) + 1e-3 * (p + r), max(c, 0.0) + 1e-3 * (p + r)
        area = max(a * c - b * b, 1e-3 * a * c)
        a, b, c = c / area, -b / area, a / area
        u, v = u + min(max(a * along_u + b * along_v, -1), 1), v + min(max(b * along_u + c * along_v, -1), 1)
    variance = squares / side**2 * _CELLS_PER_SAMPLE
    fit[0, 0], fit[0, 1], fit[3, 0], fit[3, 1] = u, v, middle_u / (p + r), middle_v / (p + r)
    fit[1, 0] = variance * (a * a * p + 2 * a * b * q + b * b * r)
    fit[1, 1] = fit[2, 0] = variance * (a * b * p + (a * c + b * b) * q + b * c * r)
    fit[2, 1] = variance * (b * b * p + 2 * b * c * q + c * c * r)
