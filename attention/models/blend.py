"""A predictor of human gaze: a product of powers of fourteen cheap cues and a learned one."""

import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.cues import harris_corners, luma_chroma, magnitude, structure_tensor, whiten
from gazeslam.attention.maps.enclosure import enclosure, flood_from_border
from gazeslam.attention.maps.pyramid import blur, halve, resize, size_of, working_image
from gazeslam.attention.models.context import read_context, trained_weights
from gazeslam.attention.models.protocol import TunableModel
from gazeslam.attention.settings import BlendSettings

# Each cue, with the level below which it is noise.
_CUE_FLOORS = {
    "enclosure": 0.05,
    "dark_enclosure": 0.02,
    "skin_enclosure": 5.0,
    "colour_rarity": 0.05,
    "colour_contrast": 0.02,
    "intensity_contrast": 0.02,
    "fine_corners": 1.0,
    "nearby_corners": 1.0,
    "coarse_corners": 1.0,
    "surrounding_corners": 1.0,
    "edges": 1.0,
    "straightness": 0.02,
    "grain": 0.5,
    "highlights": 0.5,
}
_FLOORS = np.array(list(_CUE_FLOORS.values()), np.float32)[:, None, None]
# Skin of any shade has much the same log(R/G) and log(G/B).
_SKIN_FROM_LOG_RGB = np.array([[1, -1, 0, -0.33], [0, 1, -1, -0.17]], np.float32) / 0.13
_LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 8)
_COLOUR_BINS = 16


class Blend(TunableModel):
    def __init__(self, settings: BlendSettings) -> None:
        self.powers = np.array([getattr(settings, cue) for cue in (*_CUE_FLOORS, "context")], np.float32)

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        """(cues, height, width): the log of each cue."""
        logs, for_context = plain_cues(image)
        context = read_context(for_context, trained_weights(), resize)
        return np.concatenate([logs, resize(context, size_of(logs[0]))[None]])

    def combine(self, features: np.ndarray) -> np.ndarray:
        logs = self.powers @ features.reshape(len(features), -1)
        return blur(np.exp(np.minimum(logs, 20)).reshape(features.shape[1:]), 0.8)


def plain_cues(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of each cue against its own mean, as (cues, height, width), and what `read_context` is shown.

    That is a stack at half the size, of those logs and of what they leave out: colour, and the edges' lie.
    """
    full = working_image(image, 320 * 240)
    rgb, grey = halve(halve(full)), to_grey(full)
    colours, tensor = luma_chroma(rgb), structure_tensor(grey)
    whitened, skin = whiten(colours), _skin(rgb, colours[..., 0])
    cues = _colour_cues(whitened, skin) | _texture_cues(grey, tensor)
    maps = np.array([cues[name] for name in _CUE_FLOORS], np.float32) + _FLOORS
    maps *= 1 / maps.mean(axis=(1, 2), keepdims=True)
    logs = np.log(maps + 0.5)
    xx, yy, _ = cv2.split(halve(tensor))
    energy = xx + yy + 100
    looks = [  # each scaled to a spread of about 1
        *((channel - 128) / spread for channel, spread in zip(cv2.split(colours), (64, 16, 16), strict=True)),
        skin / np.float32(100),
        0.7 * whitened[..., 0],
        1.5 * (xx - yy) / energy,
        np.log(energy / 100) / 2 - 1,
    ]
    return logs, cv2.merge([halve(each) for each in (*logs, *looks)])


def _colour_cues(whitened: np.ndarray, skin: np.ndarray) -> dict[str, np.ndarray]:
    axes = [cv2.normalize(axis, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U) for axis in cv2.split(whitened)]
    # The repeat of skin makes eight maps, which OpenCV transposes as whole words.
    levels = [*axes, *(255 - axis for axis in axes), skin, skin]
    floods = cv2.split(flood_from_border(cv2.merge(levels)))
    enclosed = [cv2.dilate(enclosure(*pair), None) for pair in zip(levels[:6], floods[:6], strict=True)]
    luma, red, blue = cv2.split(blur(whitened, 1) - blur(whitened, 4))
    return {
        "enclosure": np.sum(enclosed, axis=0),
        "dark_enclosure": enclosed[3],
        "skin_enclosure": skin - floods[6],
        "colour_rarity": _rarity(whitened),
        "colour_contrast": magnitude(red, blue),
        "intensity_contrast": np.abs(luma),
    }


def _skin(rgb: np.ndarray, luma: np.ndarray) -> np.ndarray:
    distance = magnitude(*cv2.split(cv2.transform(cv2.LUT(rgb, _LOG_LEVEL), _SKIN_FROM_LOG_RGB)))
    lit_share = np.minimum(luma / 70, 1)  # near black, hue is noise
    likeness = np.exp(-0.5 * np.minimum(distance, 6) ** 2) * lit_share
    return cv2.convertScaleAbs(blur(likeness, 0.7), alpha=255)


def _rarity(whitened: np.ndarray) -> np.ndarray:
    """The self-information of each cell's colour, in bins of half a standard deviation."""
    luma, red, blue = cv2.split(
        np.clip(2 * whitened + _COLOUR_BINS / 2, 0, _COLOUR_BINS - 1).astype(np.int32)
    )
    bins = (luma * _COLOUR_BINS + red) * _COLOUR_BINS + blue
    return np.log(bins.size / np.bincount(bins.ravel()).astype(np.float32).take(bins))


def _texture_cues(grey: np.ndarray, fine: np.ndarray) -> dict[str, np.ndarray]:
    half = halve(grey)
    coarse = structure_tensor(half)
    corners = halve(harris_corners(fine))
    xx, yy, xy = cv2.split(blur(coarse, 2))
    return {
        "fine_corners": corners,
        "nearby_corners": blur(corners, 1.5),
        "coarse_corners": blur(harris_corners(coarse), 1.5),
        "surrounding_corners": blur(corners, 5),
        "edges": halve(np.sqrt(fine[..., 0] + fine[..., 1])),
        "straightness": magnitude(xx - yy, 2 * xy) / (xx + yy + 50),
        "grain": blur(halve(halve(np.abs(cv2.Laplacian(grey, cv2.CV_32F)))), 1),
        "highlights": halve(cv2.morphologyEx(half, cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8))),
    }
