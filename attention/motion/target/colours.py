"""The salience descriptor: the mean and spread of intensity and two colour pairs over an object."""

from dataclasses import dataclass

import numpy as np

from gazeslam.attention.motion.settings import colour_rgb

# Lighting and noise vary an object's features by this much, however uniform it was when learned.
_SMALLEST_SIGMAS = np.array([0.12, 0.08, 0.08])
# A colour's name says little about its brightness, and covers a range of shades.
_NAMED_SIGMAS = np.array([0.3, 0.16, 0.16])
_MATCH_BIAS = float(np.exp(-0.5 * 2.5**2))
_DARKEST = 40.0  # hue is noise below this level


def intensity_and_hue(pixels_rgb: np.ndarray) -> np.ndarray:
    """Intensity in 0..1, and R/G and B/Y in -1..1, which shading leaves unchanged. Shape (..., 3)."""
    red, green, blue = np.moveaxis(pixels_rgb.astype(np.float32), -1, 0)
    peak = np.maximum(np.maximum(red, green), blue)
    level = np.maximum(peak, _DARKEST)
    return np.stack([peak / 255, (red - green) / level, (blue - np.minimum(red, green)) / level], axis=-1)


@dataclass(frozen=True)
class SalienceDescriptor:
    mean: np.ndarray
    sigma: np.ndarray

    @classmethod
    def of_pixels(cls, pixels_rgb: np.ndarray) -> "SalienceDescriptor":
        features = intensity_and_hue(pixels_rgb)
        return cls(features.mean(axis=0, dtype=float), np.maximum(features.std(axis=0), _SMALLEST_SIGMAS))

    @classmethod
    def of_colour(cls, colour: str) -> "SalienceDescriptor":
        """A colour as cloth shows it indoors: darker and less pure than on a screen."""
        return cls(intensity_and_hue(0.7 * np.array(colour_rgb(colour))) * (1, 0.85, 0.85), _NAMED_SIGMAS)

    def bias(self, pixels_rgb: np.ndarray) -> np.ndarray:
        """A Gaussian of each pixel's distance from the mean: 1 at the target's own colour."""
        misses = (intensity_and_hue(pixels_rgb) - self.mean.astype("f4")) / self.sigma.astype("f4")
        return np.exp(-0.5 * np.einsum("...i,...i", misses, misses))

    def matches(self, pixels_rgb: np.ndarray) -> np.ndarray:
        return self.bias(pixels_rgb) > _MATCH_BIAS
