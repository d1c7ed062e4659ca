"""How far a place stands above every path to the image's border.

Boolean Map Saliency thresholds an image at many levels and sums the regions that do not touch the border,
small ones counting more. One grey-level reconstruction from the border gives every level at once.
"""

import cv2
import numpy as np

from gazeslam.base.jit import compiled

_LEAST_AREA_SHARE = 1 / 2000  # keeps a lone cell from outweighing everything


def flood_from_border(stack: np.ndarray) -> np.ndarray:
    """For a uint8 stack: the highest level at which each cell is joined to the border.

    Paths may turn three times, which leaves little but spirals unreached.
    """
    flood = stack.copy()
    flood[1:-1, 1:-1] = 0
    ceilings = (stack, cv2.transpose(stack))
    for ceiling in ceilings * 2:
        _spread_down_and_up(ceiling.reshape(len(ceiling), -1), flood.reshape(len(flood), -1))
        flood = cv2.transpose(flood)
    return flood


@compiled
def _spread_down_and_up(ceiling: np.ndarray, flood: np.ndarray) -> None:
    last = len(flood) - 1
    for step in range(2 * last):
        source, y = (step, step + 1) if step < last else (2 * last - step, 2 * last - step - 1)
        for x in range(flood.shape[1]):
            flood[y, x] = max(flood[y, x], min(ceiling[y, x], flood[source, x]))


def enclosure(levels: np.ndarray, flood: np.ndarray) -> np.ndarray:
    """Sum of the levels between a map and its flood, each over the root of the area that it encloses."""
    flood_counts, level_counts = (
        cv2.calcHist([map_], [0], None, [256], (0, 256)) for map_ in (flood, levels)
    )
    weights = (np.cumsum(flood_counts - level_counts) + _LEAST_AREA_SHARE * levels.size) ** -0.5
    below = np.cumsum(weights) - weights
    return cv2.LUT(levels, below) - cv2.LUT(flood, below)
