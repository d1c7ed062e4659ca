"""Two ways to choose regions without attention, to compare it with."""

import zlib

import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.pyramid import size_of, working_image

_MAX_CORNER_PIXELS = 1280 * 720
_NOISE_EIGENVALUE = 1e-4  # in OpenCV's units; several times what image noise reaches


class Corners:
    """Shi and Tomasi's measure. Inhibition of return spreads the strongest corners out."""

    def saliency(self, image: np.ndarray) -> np.ndarray:
        if image.shape[0] * image.shape[1] > _MAX_CORNER_PIXELS:
            image = working_image(image, _MAX_CORNER_PIXELS)
        return cv2.cornerMinEigenVal(to_grey(image), blockSize=5, ksize=3) - _NOISE_EIGENVALUE


class RandomPlaces:
    """White noise. The image seeds it too, so that a replay draws what the run drew."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def saliency(self, image: np.ndarray) -> np.ndarray:
        thumbnail = working_image(image, 80 * 60)
        generator = np.random.default_rng([self._seed, zlib.crc32(thumbnail.tobytes())])
        return generator.random(size_of(thumbnail)[::-1], np.float32)
