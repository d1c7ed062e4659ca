"""Looking up one frame at the places that another's pixels came from."""

from functools import lru_cache

import cv2
import numpy as np


@lru_cache(maxsize=16)
def pixel_grid(shape: tuple[int, ...]) -> np.ndarray:
    """Every pixel's own (u, v), as a read-only array (h, w, 2)."""
    grid = np.indices(shape[1::-1], np.float32).T.copy()
    grid.flags.writeable = False
    return grid


def sample(image: np.ndarray, places_uv: np.ndarray) -> np.ndarray:
    return cv2.remap(image, places_uv, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def is_inside(places_uv: np.ndarray) -> np.ndarray:
    """Which places of a field (h, w, 2) lie within an image of the field's own size."""
    height, width = places_uv.shape[:2]
    return cv2.inRange(places_uv, (0, 0), (width - 1, height - 1)) > 0


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector of a field (h, w, 2)."""
    return cv2.magnitude(*cv2.split(vectors))


def colour_difference(first_rgb: np.ndarray, second_rgb: np.ndarray) -> np.ndarray:
    """The largest difference in any channel."""
    red, green, blue = cv2.split(cv2.absdiff(first_rgb, second_rgb))
    return cv2.max(cv2.max(red, green), blue)
