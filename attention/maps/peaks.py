"""Local maxima, and the two normalisations that favour a map with few of them."""

import cv2
import numpy as np

_NEIGHBOURS = np.ones((3, 3), np.uint8)
# Contrast in grey levels, summed over scales. A map that peaks well below this holds only noise.
_NOISE_CONTRAST = 24.0


def local_maxima(values: np.ndarray, floor: float) -> np.ndarray:
    """Flat indices of the cells above `floor` that no neighbour exceeds."""
    return np.flatnonzero((values >= cv2.dilate(values, _NEIGHBOURS)) & (values > floor))


def promotion_weight(contrast: np.ndarray) -> float:
    """The factor of N(.), after Itti, Koch and Niebur: scale to 0-1, then times (1 - mean other peak)^2."""
    highest = float(contrast.max())
    peaks = contrast.take(local_maxima(contrast, 0.1 * highest))
    if len(peaks) == 0:
        return 0.0
    # Dividing by one more than the other peaks keeps two equal targets from cancelling each other.
    others = (float(peaks.sum()) - highest) / len(peaks)
    return (1 - others / highest) ** 2 / (highest + _NOISE_CONTRAST)
