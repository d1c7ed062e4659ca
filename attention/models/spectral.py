"""A frequency-domain model in colour, after Guo, Ma and Zhang's phase spectrum and Hou's image signature.

Whatever repeats gathers in a few strong frequencies. Flattening the spectrum leaves what does not.
"""

import cv2
import numpy as np

from attention.maps.cues import luma_chroma
from attention.maps.pyramid import blur, working_image
from attention.models.protocol import TunableModel
from attention.settings import SpectralSettings

_NOISE_AMPLITUDE = 2.0  # grey levels; weaker frequencies are not raised to the level of the rest


class Spectral(TunableModel):
    def __init__(self, settings: SpectralSettings) -> None:
        self._gains = np.array([1, settings.chroma_gain, settings.chroma_gain], np.float32)[:, None, None]
        self._whitening = settings.whitening

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        """The cosine spectra of Y, Cr and Cb, without their means."""
        colours = luma_chroma(working_image(image, 80 * 60))
        return np.array([cv2.dct(channel - channel.mean()) for channel in cv2.split(colours)])

    def combine(self, features: np.ndarray) -> np.ndarray:
        spectra = features * self._gains
        # One amplitude for the three channels, as a quaternion transform has, keeps their proportions.
        power = np.square(spectra).sum(axis=0) + _NOISE_AMPLITUDE**2
        spectra *= power ** (-self._whitening / 2)
        return blur(np.square([cv2.idct(spectrum) for spectrum in spectra]).sum(axis=0), 1.2)
