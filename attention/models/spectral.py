"""A frequency-domain model in colour, after Guo, Ma and Zhang's phase spectrum.

Whatever repeats gathers in a few strong frequencies. Flattening the spectrum leaves what does not.
"""

import cv2
import numpy as np

from attention.maps.cues import colour_features
from attention.maps.pyramid import blur, working_image
from attention.models.protocol import TunableModel
from attention.settings import SpectralSettings

_MARGIN_CELLS = 10


class Spectral(TunableModel):
    def __init__(self, settings: SpectralSettings) -> None:
        self._weights = np.array([1] + 4 * [settings.chroma_weight], np.float32)
        self._noise_power = settings.noise_amplitude**2
        self._whitening = settings.whitening

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        """Spectra of darkness, red, green, yellow and blue: (5, height, width, real and imaginary)."""
        colours = colour_features(working_image(image, 80 * 60))
        # The transform joins opposite borders; a margin keeps that false edge out of the picture.
        padded = cv2.copyMakeBorder(colours, *[_MARGIN_CELLS] * 4, cv2.BORDER_REPLICATE)
        return np.array(
            [
                cv2.dft(channel - channel.mean(), flags=cv2.DFT_COMPLEX_OUTPUT)
                for channel in cv2.split(padded)[1:]
            ]
        )

    def combine(self, features: np.ndarray) -> np.ndarray:
        spectra = features.view(np.complex64)[..., 0] / features[0, ..., 0].size ** 0.5
        power = spectra.real**2 + spectra.imag**2 + self._noise_power
        spectra *= power ** (-self._whitening / 2)
        flattened = [
            cv2.idft(spectrum[..., None].view(np.float32), flags=cv2.DFT_REAL_OUTPUT) for spectrum in spectra
        ]
        energy = np.tensordot(self._weights / power.size, np.square(flattened), 1)
        return blur(energy[_MARGIN_CELLS:-_MARGIN_CELLS, _MARGIN_CELLS:-_MARGIN_CELLS], 1.2)
