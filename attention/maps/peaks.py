"""Local maxima, and the normalisations that favour a map with few of them."""

import cv2
import numpy as np

from gazeslam.attention.maps.pyramid import blur, halve, positive, resize, size_of

_INHIBITION = 1.5
_NEIGHBOURS = np.ones((3, 3), np.uint8)
# Contrast in grey levels, summed over scales. A map that peaks well below this holds only noise.
_NOISE_CONTRAST = 24.0


def local_maxima(values: np.ndarray, floor: float) -> np.ndarray:
    """Flat indices of the cells above `floor` that no neighbour exceeds."""
    return np.flatnonzero((values >= cv2.dilate(values, _NEIGHBOURS)) & (values > floor))


def inhibit_repeats(stack: np.ndarray) -> np.ndarray:
    """Local competition, after Itti and Koch: a peak among many like it sinks, and a lone one stands."""
    neighbourhood = resize(blur(halve(halve(stack)), 2), size_of(stack))
    return positive(cv2.scaleAdd(neighbourhood, -_INHIBITION, stack))


def promotion_weight(contrast: np.ndarray) -> float:
    """The factor of N(.), after Itti, Koch and Niebur: scale to 0-1, then times (1 - mean other peak)^2."""
    highest = float(contrast.max())
    peaks = contrast.take(local_maxima(contrast, 0.1 * highest))
    if len(peaks) == 0:
        return 0.0
    # Dividing by one more than the other peaks keeps two equal targets from cancelling each other.
    others = (float(peaks.sum()) - highest) / len(peaks)
    return (1 - others / highest) ** 2 / (highest + _NOISE_CONTRAST)


def uniqueness_weight(contrast: np.ndarray, highest: float) -> float:
    """VOCUS's weight: one over the root of the number of peaks above half the highest."""
    return max(len(local_maxima(contrast, 0.5 * highest)), 1) ** -0.5


def unit_range(values: np.ndarray) -> np.ndarray:
    """Scaled to 0-1. A map that is flat but for rounding gives zeros."""
    lowest, highest = cv2.minMaxLoc(values)[:2]
    if highest - lowest <= 1e-4 * abs(highest) + 1e-20:
        return np.zeros_like(values)
    return (values - lowest) * (1 / (highest - lowest))
