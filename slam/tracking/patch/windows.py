"""Small float images cut from a frame or a patch, and their correlation."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

_REACH = 3  # of the smoothing kernel


@compiled
def _kernel(variance: float) -> Array:
    """Seven taps with this variance, from repeated diffusion: exact even where it is under a pixel."""
    taps = np.zeros(2 * _REACH + 1, np.float32)
    taps[_REACH] = 1.0
    share = min(max(variance, 0.0) / (2 * _REACH), 0.4)
    for _ in range(_REACH):
        before = 0.0
        for k in range(len(taps)):
            here, after = taps[k], taps[k + 1] if k + 1 < len(taps) else 0.0
            taps[k] = here + share * (before + after - 2 * here)
            before = here
    return taps


@compiled
def cut_window(
    grey: Array,
    corner: tuple[int, int],
    size: tuple[int, int],
    step: tuple[int, int],
    blur: tuple[float, float],
) -> Array:
    """`size` (across, down) cells of `step` pixels from `corner`, smoothed by variances `blur` (cells)."""
    width, height = size
    raw = np.zeros((height + 2 * _REACH, width + 2 * _REACH), np.float32)
    left = corner[0] - _REACH * step[0]
    is_plain = step[0] == 1 and left >= 0 and left + raw.shape[1] <= grey.shape[1]
    for j in range(len(raw)):
        cells = raw[j]
        for down in range(step[1]):
            line = grey[min(max(corner[1] + (j - _REACH) * step[1] + down, 0), len(grey) - 1)]
            if is_plain:  # the usual case, in a form that vectorises
                line = line[left:]
                for i in range(len(cells)):
                    cells[i] += line[i]
                continue
            for across in range(step[0]):
                for i in range(len(cells)):
                    cells[i] += line[min(max(left + i * step[0] + across, 0), len(line) - 1)]
    # Both passes run over all the rows as one long line, which vectorises; what wraps around is cut off.
    stride, flat = raw.shape[1], raw.ravel()
    taps_u, taps_v, share = _kernel(blur[0]), _kernel(blur[1]), np.float32(1 / (step[0] * step[1]))
    tall = np.full(height * stride + 2 * _REACH, np.float32(-128))  # near zero mean, for float32 sums
    smooth = np.zeros(height * stride, np.float32)
    for k in range(2 * _REACH + 1):
        _add_scaled(tall[: height * stride], share * taps_v[k], flat[k * stride :])
    for k in range(2 * _REACH + 1):
        _add_scaled(smooth, taps_u[k], tall[k:])
    window = np.empty((height, width), np.float32)
    for j in range(height):
        for i in range(width):
            window[j, i] = smooth[j * stride + i]
    return window


@compiled
def _add_scaled(total: Array, weight: float, values: Array) -> None:
    for k in range(len(total)):
        total[k] += weight * values[k]


@compiled
def warp_patch(
    patch: Array, warp: Array, centre: tuple[float, float], step: tuple[int, int], out: Array
) -> None:
    """Fill `out` with the patch as it should now look, its middle at the cell `centre`."""
    determinant, real = warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0], np.float32
    a, b = real(warp[1, 1] / determinant * step[0]), real(-warp[0, 1] / determinant * step[1])
    c, d = real(-warp[1, 0] / determinant * step[0]), real(warp[0, 0] / determinant * step[1])
    lean_x, lean_y, side = real(warp[2, 0]), real(warp[2, 1]), np.uint32(len(patch))
    middle, last = real((len(patch) - 1) / 2), real(len(patch) - 1.001)
    # Three passes over the cells as one long line, in single precision, so that the second vectorises.
    cells, source, (xs, ys) = out.ravel(), patch.ravel(), np.empty((2, out.size), np.float32)
    for j in range(out.shape[0]):
        for i in range(out.shape[1]):
            cell = np.uint64(j * out.shape[1] + i)
            xs[cell], ys[cell] = real(i) - real(centre[0]), real(j) - real(centre[1])
    for k in range(np.uint64(out.size)):
        x, y = a * xs[k] + b * ys[k], c * xs[k] + d * ys[k]
        depth = real(1) / max(real(1) - lean_x * x - lean_y * y, real(0.2))
        xs[k] = min(last, max(real(0), middle + x * depth))
        ys[k] = min(last, max(real(0), middle + y * depth))
    for k in range(np.uint64(out.size)):
        left, top = np.uint32(xs[k]), np.uint32(ys[k])
        across, down, above = xs[k] - real(left), ys[k] - real(top), np.uint64(top * side + left)
        below, one = above + side, np.uint64(1)
        upper = source[above] + across * (source[above + one] - source[above])
        lower = source[below] + across * (source[below + one] - source[below])
        cells[k] = upper + down * (lower - upper)


@compiled
def correlate(window: Array, template: Array) -> Array:
    """The normalised correlation of a template at every place inside a window."""
    tall, wide = template.shape
    stride = window.shape[1]
    rows = window.shape[0] - tall + 1
    mean, energy = 0.0, 1e-3
    for value in template.ravel():
        mean += value / template.size
    for value in template.ravel():
        energy += (value - mean) ** 2
    # As in `cut_window`, the rows are one long line.
    flat, length = window.ravel(), rows * stride - wide + 1
    sums = np.zeros((5, rows * stride), np.float32)
    products, column_sums, column_squares, box_sums, box_squares = sums[0], sums[1], sums[2], sums[3], sums[4]
    weights = np.zeros(wide + 3, np.float32)
    for j in range(tall):
        for i in range(wide):
            weights[i] = template[j, i] - mean
        # Four taps a pass, and unsigned indices, keep the inner loop busy with arithmetic.
        for i in range(0, wide, 4):
            a, b, c, d = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
            p, q = np.uint64(j * stride + i), np.uint64(j * stride + min(i + 1, wide - 1))
            r, s = np.uint64(j * stride + min(i + 2, wide - 1)), np.uint64(j * stride + min(i + 3, wide - 1))
            for k in range(np.uint64(length)):
                products[k] += a * flat[p + k] + b * flat[q + k] + c * flat[r + k] + d * flat[s + k]
        p = np.uint64(j * stride)
        for k in range(np.uint64(length + wide - 1)):
            column_sums[k] += flat[p + k]
            column_squares[k] += flat[p + k] * flat[p + k]
    for i in range(np.uint64(wide)):
        for k in range(np.uint64(length)):
            box_sums[k] += column_sums[i + k]
            box_squares[k] += column_squares[i + k]
    scores = np.zeros((rows, stride - wide + 1), np.float32)
    for j in range(rows):
        for i in range(scores.shape[1]):
            k = j * stride + i
            spread = max(box_squares[k] - box_sums[k] ** 2 / template.size, 0.0) + template.size
            scores[j, i] = products[k] / math.sqrt(spread * energy)
    return scores


@compiled
def correlation(first: Array, second: Array) -> float:
    """Of two windows of one size."""
    a, b = first.ravel(), second.ravel()
    sum_a = sum_b = aa = ab = bb = np.float32(0)
    for k in range(len(a)):
        sum_a, sum_b = sum_a + a[k], sum_b + b[k]
        aa, ab, bb = aa + a[k] * a[k], ab + a[k] * b[k], bb + b[k] * b[k]
    energy_a, energy_b = float(aa - sum_a**2 / len(a)), float(bb - sum_b**2 / len(a))
    spread = (max(energy_a, 0.0) + len(a)) * (max(energy_b, 0.0) + 1e-3)
    return float(ab - sum_a * sum_b / len(a)) / math.sqrt(spread)


@compiled
def best_two_peaks(
    scores: Array, centre: tuple[float, float], shape: tuple[float, float, float]
) -> tuple[int, int, float, float]:
    """The best place inside an ellipse, its score, and that of the next local peak there.

    The ellipse is `a u u + 2 b u v + c v v <= 1` about `centre`, with `shape` = (a, b, c).
    """
    best_i, best_j, best, rival = 0, 0, -1.0, -1.0
    rows, columns = scores.shape
    for j in range(rows):
        for i in range(columns):
            score, u, v = scores[j, i], i - centre[0], j - centre[1]
            if score <= rival or shape[0] * u * u + 2 * shape[1] * u * v + shape[2] * v * v > 1:
                continue
            is_peak = True
            for y in range(max(j - 1, 0), min(j + 2, rows)):
                for x in range(max(i - 1, 0), min(i + 2, columns)):
                    is_peak &= scores[y, x] <= score
            if is_peak and score > best:
                best_i, best_j, best, rival = i, j, score, best
            elif is_peak:
                rival = score
    return best_i, best_j, best, rival
