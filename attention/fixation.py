"""From a saliency map to a prediction of where people look. Regions never come from this."""

from functools import lru_cache
from math import sqrt

import numpy as np

from gazeslam.attention.maps.peaks import unit_range
from gazeslam.attention.maps.pyramid import blur
from gazeslam.attention.settings import FixationSettings


def fixation_map(values: np.ndarray, settings: FixationSettings) -> np.ndarray:
    """Sharpened, blurred, and weighted towards the centre; 0-1, at the size given."""
    values = unit_range(values) ** settings.fixation_exponent
    values = unit_range(blur(values, settings.fixation_blur * sqrt(values.size)))
    centre = centre_gaussian(values.shape, settings.centre_sigma)
    return unit_range(values * (1 - settings.centre_weight + settings.centre_weight * centre))


@lru_cache(maxsize=16)
def centre_gaussian(shape: tuple[int, int], sigma_share: float) -> np.ndarray:
    rows, columns = (
        np.exp(-0.5 * (((np.arange(side) + 0.5) / side - 0.5) / sigma_share) ** 2) for side in shape
    )
    return np.outer(rows, columns).astype(np.float32)
