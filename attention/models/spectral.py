"""A frequency-domain model in colour, after Guo, Ma and Zhang's phase spectrum.

Whatever repeats gathers in a few strong frequencies. Flattening the spectrum leaves what does not.
"""

import cv2
import numpy as np
import scipy  # loads scipy.fft on first use

from gazeslam.attention.maps.cues import colour_features
from gazeslam.attention.maps.pyramid import blur, positive, working_image
from gazeslam.attention.models.protocol import TunableModel
from gazeslam.attention.settings import SpectralSettings

_MARGIN_CELLS = 8
_ROUNDING_ENERGY = 1e-7


class Spectral(TunableModel):
    def __init__(self, settings: SpectralSettings) -> None:
        self._weights = np.array([1] + 4 * [settings.chroma_weight], np.float32)
        self._noise_amplitude = settings.noise_amplitude

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        """The spectra of darkness, red, green, yellow and blue, without their means."""
        colours = colour_features(working_image(image, 64 * 48))
        # The transform joins opposite borders; a margin keeps that false edge out of the picture.
        padded = cv2.copyMakeBorder(colours, *[_MARGIN_CELLS] * 4, cv2.BORDER_REPLICATE)
        spectra = scipy.fft.rfft2(padded.transpose(2, 0, 1)[1:], norm="ortho")
        spectra[:, 0, 0] = 0
        return spectra

    def combine(self, features: np.ndarray) -> np.ndarray:
        flattened = scipy.fft.irfft2(
            features * (1 / (np.abs(features) + self._noise_amplitude)), norm="ortho"
        )
        energy = (self._weights @ np.square(flattened).reshape(len(flattened), -1)).reshape(
            flattened.shape[1:]
        )
        return blur(
            positive(energy[_MARGIN_CELLS:-_MARGIN_CELLS, _MARGIN_CELLS:-_MARGIN_CELLS] - _ROUNDING_ENERGY), 1
        )
