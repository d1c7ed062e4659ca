"""From a clean rendering to what the camera delivers: motion blur, gain and noise, in one pass."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.slam.base.geometry import Array

_ONE = 4096  # fixed-point unit of weights and noise
_NOISE_POOL = 1 << 16
_TARGET_GREY = 125.0
_GAIN_RANGE = (0.7, 2.5)
_GAIN_LAG_S = 0.8
_MAX_BLUR_PX = 64.0


class Imager:
    def __init__(self, camera: SimulatedCamera, random: np.random.Generator) -> None:
        self._camera, self._random = camera, random
        noise = random.standard_normal(_NOISE_POOL + 3 * camera.width * camera.close_up_zoom, np.float32)
        self._noise = (noise * (camera.noise_sigma_grey * _ONE) + _ONE // 2).astype(np.int32)
        self._gain: float | None = None

    def adapt(self, clean: Array) -> None:
        """Moves the gain toward the one that would expose this view well."""
        if self._camera.auto_exposure:
            sample = clean[4::8, 4::8, 1]
            wanted = min(
                max(_TARGET_GREY * sample.size / (int(sample.sum()) + 1), _GAIN_RANGE[0]), _GAIN_RANGE[1]
            )
            share = 1 - math.exp(-1 / (self._camera.rate_hz * _GAIN_LAG_S))
            self._gain = wanted if self._gain is None else self._gain + share * (wanted - self._gain)

    def expose(
        self, clean: Array, blur_px: tuple[float, float], random: np.random.Generator | None = None
    ) -> Array:
        """`blur_px` is how far the view moves during the exposure, whose middle is `clean`."""
        height, width = clean.shape[:2]
        noise_starts = (random or self._random).integers(0, _NOISE_POOL, (height,))
        across_px, down_px = (min(max(side, -_MAX_BLUR_PX), _MAX_BLUR_PX) for side in blur_px)
        weights = _streak(across_px, down_px, (self._gain or 1.0) * _ONE)
        image = np.empty_like(clean)
        _expose(
            clean.reshape(height, -1), weights, self._noise, noise_starts, image.reshape(height, 3 * width)
        )
        return image


@compiled
def _streak(across_px: float, down_px: float, total: float) -> Array:
    """A line through the middle of an odd-sized kernel. Being point-symmetric, it moves nothing."""
    half_width, half_height = math.ceil(abs(across_px) / 2), math.ceil(abs(down_px) / 2)
    weights = np.zeros((2 * half_height + 1, 2 * half_width + 1), np.float32)
    samples = 8 * (half_width + half_height) + 2
    for sample in range(samples):
        share = (sample + 0.5) / samples - 0.5
        x, y = share * across_px, share * down_px
        for row in range(math.floor(y), math.ceil(y) + 1):
            for column in range(math.floor(x), math.ceil(x) + 1):
                weight = (1 - abs(x - column)) * (1 - abs(y - row))
                weights[half_height + row, half_width + column] += weight * total / samples
    return weights


@compiled
def _expose(clean: Array, weights: Array, noise: Array, noise_starts: Array, image: Array) -> None:
    """Rows hold interleaved RGB. Beyond its border the picture repeats its outermost pixels."""
    height, length = clean.shape
    half_height, half_width = weights.shape[0] // 2, weights.shape[1] // 2
    sums = np.empty(length, np.int32)
    for y in range(height):
        grain = noise[noise_starts[y] :]
        for i in range(length):
            sums[i] = grain[i]
        for row in range(weights.shape[0]):
            line = clean[min(max(y + row - half_height, 0), height - 1)]
            for column in range(weights.shape[1]):
                weight = np.int32(weights[row, column] + 0.5)
                if weight < _ONE // 512:
                    continue
                shift = max(-length, min(3 * (column - half_width), length))
                source, target = line[max(shift, 0) :], sums[max(-shift, 0) :]
                for i in range(length - abs(shift)):
                    target[i] += np.int32(weight * source[i])
                for i in range(-shift):
                    sums[i] += weight * line[i % 3]
                for i in range(shift):
                    sums[length - 1 - i] += weight * line[length - 1 - i % 3]
        out = image[y]
        for i in range(length):
            out[i] = min(max(np.int32(sums[i] >> 12), np.int32(0)), np.int32(255))
