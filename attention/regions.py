"""From a saliency map to regions: winner takes all, region growing and inhibition of return."""

from math import sqrt

import numpy as np

from gazeslam.attention.maps.peaks import local_maxima
from gazeslam.base.jit import compiled

# Half a box's side, as shares of the image's mean side: boxes of 16 to 40 px at 320x240.
_HALF_SIDE_RANGE = (0.029, 0.072)
_GROWTH_SHARE = 0.6  # of the peak
_BLANK_RANGE = 20  # grey levels that noise and shading span in a box with nothing in it


def pick_regions(
    values: np.ndarray,
    image: np.ndarray,
    count: int,
    spacing: float,
    inhibited_uv: np.ndarray,
    inhibition_radius_px: float,
) -> np.ndarray:
    """Up to `count` rows of u, v, left, top, right, bottom (image pixels) and salience, strongest first."""
    height, width = image.shape[:2]
    mean_side_px = sqrt(width * height)
    peaks = local_maxima(values, 0.0)
    peaks = peaks[np.argsort(-values.take(peaks), kind="stable")]
    rows = np.empty((min(count, len(peaks)), 7))
    found = _attend_in_turn(
        values,
        peaks,
        np.require(image, requirements=("C", "W")).reshape(height, width, -1),
        inhibited_uv,
        float(inhibition_radius_px),
        spacing * mean_side_px,
        max(_HALF_SIDE_RANGE[0] * mean_side_px, 1.0),
        max(_HALF_SIDE_RANGE[1] * mean_side_px, 1.0),
        rows,
    )
    return rows[:found]


@compiled
def _attend_in_turn(
    values: np.ndarray,
    peaks: np.ndarray,
    image: np.ndarray,
    inhibited_uv: np.ndarray,
    inhibition_radius_px: float,
    spacing_px: float,
    min_reach_px: float,
    max_reach_px: float,
    rows: np.ndarray,
) -> int:
    height, width = image.shape[:2]
    cell_u_px, cell_v_px = width / values.shape[1], height / values.shape[0]
    found = 0
    for peak in peaks:
        if found == len(rows):
            break
        y, x = peak // values.shape[1], peak % values.shape[1]
        u, v = (x + 0.5) * cell_u_px - 0.5, (y + 0.5) * cell_v_px - 0.5
        if min(u + 1, v + 1, width - u, height - v) < min_reach_px:  # even the smallest box would be cut
            continue
        if _is_near(inhibited_uv, u, v, inhibition_radius_px) or _is_near(rows[:found], u, v, spacing_px):
            continue
        reach_u, reach_v = max_reach_px / cell_u_px, max_reach_px / cell_v_px
        left, right, shift_u = _grow(values.ravel(), peak, 1, x, values.shape[1], reach_u)
        top, bottom, shift_v = _grow(values.ravel(), peak, values.shape[1], y, values.shape[0], reach_v)
        u, v = u + shift_u * cell_u_px, v + shift_v * cell_v_px
        left_px = max(int(u + 1 - max(left * cell_u_px, min_reach_px)), 0)
        top_px = max(int(v + 1 - max(top * cell_v_px, min_reach_px)), 0)
        right_px = min(int(u + 1 + max(right * cell_u_px, min_reach_px)), width)
        bottom_px = min(int(v + 1 + max(bottom * cell_v_px, min_reach_px)), height)
        if _is_blank(image, left_px, top_px, right_px, bottom_px):
            continue
        row = rows[found]
        row[0], row[1], row[6] = u, v, values[y, x]
        row[2], row[3], row[4], row[5] = left_px, top_px, right_px, bottom_px
        found += 1
    return found


@compiled
def _is_near(points_uv: np.ndarray, u: float, v: float, radius_px: float) -> bool:
    for index in range(len(points_uv)):
        du, dv = points_uv[index, 0] - u, points_uv[index, 1] - v
        if du * du + dv * dv < radius_px * radius_px:
            return True
    return False


@compiled
def _grow(
    flat: np.ndarray, peak: int, step: int, place: int, length: int, reach: float
) -> tuple[float, float, float]:
    """Along one axis: the cells that the region reaches either side of its peak, and the summit's offset."""
    level = _GROWTH_SHARE * flat[peak]
    before = after = 1
    while before < reach and before <= place and flat[peak - before * step] > level:
        before += 1
    while after < reach and place + after < length and flat[peak + after * step] > level:
        after += 1
    shift = 0.0
    if 0 < place < length - 1:
        curvature = 2 * flat[peak] - flat[peak - step] - flat[peak + step]
        if curvature > 0:
            shift = 0.5 * (flat[peak + step] - flat[peak - step]) / curvature
    return min(before - 0.5, reach), min(after - 0.5, reach), shift


@compiled
def _is_blank(image: np.ndarray, left: int, top: int, right: int, bottom: int) -> bool:
    for channel in range(image.shape[2]):
        darkest = brightest = image[top, left, channel]
        for y in range(top, bottom):
            for x in range(left, right):
                darkest, brightest = min(darkest, image[y, x, channel]), max(brightest, image[y, x, channel])
            if brightest - darkest > _BLANK_RANGE:
                return False
    return True
