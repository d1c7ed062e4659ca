"""From a sharp picture to what the camera delivers: motion blur, vignetting, gain, noise and JPEG."""

import math

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.slam.base.geometry import Array

TILE_PX = 8  # blur is the same within a tile
_HALF_WEIGHT = 128  # of each half of a streak, in fixed point
_FULL_LIGHT = 65535
_NOISE_POOL = 1 << 16
_TARGET_GREY = 125.0
_GAIN_RANGE = (0.7, 2.5)
_GAIN_LAG_S = 0.8
_MAX_BLUR_PX = 64.0


class Imager:
    def __init__(self, camera: SimulatedCamera, random: np.random.Generator) -> None:
        self._camera, self._random = camera, random
        widest_px = max(camera.width, camera.pinhole.width) * camera.close_up_zoom
        noise = random.standard_normal(_NOISE_POOL + 3 * widest_px, np.float32)
        self._noise = noise * np.float32(camera.noise_sigma_grey) + np.float32(0.5)  # the half rounds
        self._even_light = np.full((1, 3 * widest_px), _FULL_LIGHT, np.uint16)
        self._light = _vignette(camera) if camera.vignetting else self._even_light
        self._mean_light = self._light.mean() / _FULL_LIGHT
        self._gain: float | None = None

    def adapt(self, sharp: Array) -> None:
        """Moves the gain toward the one that would expose this view well."""
        if self._camera.auto_exposure:
            sample = sharp[4::8, 4::8, 1]
            wanted = _TARGET_GREY * sample.size / (self._mean_light * int(sample.sum()) + 1)
            wanted = min(max(wanted, _GAIN_RANGE[0]), _GAIN_RANGE[1])
            share = 1 - math.exp(-1 / (self._camera.rate_hz * _GAIN_LAG_S))
            self._gain = wanted if self._gain is None else self._gain + share * (wanted - self._gain)

    def expose(
        self, sharp: Array, blur_px: Array, close_up_random: np.random.Generator | None = None
    ) -> Array:
        """`blur_px` is how far the view moves during the exposure, whose middle is `sharp`.

        It is one pair, across and down, or a pair for each tile.
        """
        height, width = sharp.shape[:2]
        noise_starts = (close_up_random or self._random).integers(0, _NOISE_POOL, (height,))
        blur_px = np.array(blur_px, np.float32, ndmin=3).clip(-_MAX_BLUR_PX, _MAX_BLUR_PX)
        across, down = (math.ceil(float(abs(blur_px[..., axis]).max()) / 2) for axis in range(2))
        padded = cv2.copyMakeBorder(sharp, down, down, across, across, cv2.BORDER_REPLICATE)
        light = self._even_light if close_up_random else self._light
        gain = np.float32((self._gain or 1.0) / (2 * _HALF_WEIGHT * _FULL_LIGHT))
        image = np.empty((height, 3 * width), np.uint8)
        _expose(padded.reshape(len(padded), -1), blur_px, light, gain, self._noise, noise_starts, image)
        return self._compress(image.reshape(height, width, 3))

    def _compress(self, image: Array) -> Array:
        if self._camera.jpeg_quality is None:
            return image
        options = (cv2.IMWRITE_JPEG_QUALITY, self._camera.jpeg_quality)
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1]
        return cv2.cvtColor(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def _vignette(camera: SimulatedCamera) -> Array:
    """The light at each value of each row. It falls as the fourth power of a cosine does."""
    down, across = (np.arange(side) - (side - 1) / 2 for side in (camera.height, camera.width))
    radii2 = down[:, None] ** 2 + across**2
    light = (1 + ((1 - camera.vignetting) ** -0.5 - 1) * radii2 / radii2.max()) ** -2
    return (light * _FULL_LIGHT).round().astype(np.uint16).repeat(3, axis=1)


@compiled
def _expose(
    padded: Array,
    blur_px: Array,
    light: Array,
    gain: np.float32,
    noise: Array,
    noise_starts: Array,
    image: Array,
) -> None:
    """Rows hold interleaved RGB. A streak is point-symmetric: it moves nothing, and its taps are pairs."""
    height, length = image.shape
    down, across = (len(padded) - height) // 2, (padded.shape[1] - length) // 6
    tiles, span = blur_px.shape[1], 2 * across + 1
    tile_length = 3 * TILE_PX if tiles > 1 else length
    shares = np.empty((down * span + across + 1, tiles), np.float32)  # of each pair of taps, in each tile
    due = np.empty(tiles, np.float32)
    weights = np.empty(tiles * tile_length, np.uint16)
    sums = np.empty((TILE_PX, length), np.uint16)
    for top in range(0, height, TILE_PX):
        rows = min(TILE_PX, height - top)
        _share_out(blur_px[min(top // TILE_PX, len(blur_px) - 1)], span, shares)
        for tile in range(tiles):
            due[tile] = 0.5
        for row in range(rows):
            for i in range(length):
                sums[row, i] = 0
        for tap in range(len(shares)):
            used = 0
            for tile in range(tiles):
                due[tile] += shares[tap, tile]  # what rounding leaves over goes to the next tap
                used += int(due[tile])
            if not used:
                continue
            for tile in range(tiles):
                weight, part = np.uint16(due[tile]), weights[tile * tile_length :]
                due[tile] -= weight
                for i in range(tile_length):
                    part[i] = weight
            dy = (tap + across) // span
            dx = tap - dy * span
            for row in range(rows):
                ahead = padded[top + row + down + dy, 3 * (across + dx) :]
                behind = padded[top + row + down - dy, 3 * (across - dx) :]
                for i in range(length):
                    sums[row, i] += np.uint16(weights[i] * np.uint16(ahead[i] + behind[i]))
        for row in range(rows):
            y = top + row
            grain, lit, out = noise[noise_starts[y] :], light[min(y, len(light) - 1)], image[y]
            for i in range(length):
                value = np.int32(np.float32(sums[row, i]) * np.float32(lit[i]) * gain + grain[i])
                out[i] = min(max(value, np.int32(0)), np.int32(255))


@compiled
def _share_out(blur_px: Array, span: int, shares: Array) -> None:
    """Spreads half of each tile's streak over the pixels that it passes, numbered from its middle."""
    for tap in range(len(shares)):
        for tile in range(len(blur_px)):
            shares[tap, tile] = 0
    for tile in range(len(blur_px)):
        across_px, down_px = blur_px[tile, 0], blur_px[tile, 1]
        samples = 2 + int(abs(across_px) + abs(down_px))
        for sample in range(samples):
            x, y = (sample + 0.5) / (2 * samples) * across_px, (sample + 0.5) / (2 * samples) * down_px
            for row in range(math.floor(y), math.ceil(y) + 1):
                for column in range(math.floor(x), math.ceil(x) + 1):
                    weight = (1 - abs(x - column)) * (1 - abs(y - row))
                    shares[abs(row * span + column), tile] += weight * _HALF_WEIGHT / samples
