"""The statistical model in YCrCb: a global map, a centre-surround histogram map, and their fusion."""

from functools import lru_cache

import cv2
import numpy as np

from gazeslam.attention.maps.cues import luma_chroma, magnitude, whiten
from gazeslam.attention.maps.peaks import unit_range
from gazeslam.attention.maps.pyramid import blur, weighted_sum, working_image
from gazeslam.attention.models.protocol import TunableModel
from gazeslam.attention.settings import StatisticalSettings

_BINS = 12
_BIN_DISTANCES = np.abs(np.linspace(0, _BINS - 1, 256)[:, None] - np.arange(_BINS))
_VOTES = np.maximum(1 - _BIN_DISTANCES, 0).astype(np.float32)  # each level's is shared by two bins
_EVERY_BIN = np.ones(_BINS, np.float32)
_CHROMA_SPAN_SIGMAS = 3.0  # the chroma bins cover this much either side of the image's mean
_LEAST_OVERLAP = 0.01  # bounds the surprise of a colour that the surround lacks altogether


class Statistical(TunableModel):
    def __init__(self, settings: StatisticalSettings) -> None:
        self._settings = settings

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        """Six maps: where Y, Cr and Cb fall among the bins, saturation, and two distances to the median."""
        rgb = working_image(image, 80 * 60)
        colours = luma_chroma(rgb)
        luma, red, blue = cv2.split(colours)
        chroma_places = [
            np.clip(0.5 + chroma / (2 * _CHROMA_SPAN_SIGMAS), 0, 1)
            for chroma in cv2.split(whiten(colours))[1:]
        ]
        channels = np.array(cv2.split(rgb))
        saturation = (channels.max(axis=0) - channels.min(axis=0)) * np.float32(1 / 255)
        chroma_distance = magnitude(_less_median(red), _less_median(blue))
        return np.array([luma / 255, *chroma_places, saturation, np.abs(_less_median(luma)), chroma_distance])

    def combine(self, features: np.ndarray) -> np.ndarray:
        settings = self._settings
        saturation, luma_distance, chroma_distance = features[3:]
        share = 1 / (1 + np.exp(-settings.saturation_slope * (saturation - settings.saturation_midpoint)))
        luma, red, blue = map(self._surprise, features[:3])
        local = (1 - share) * luma + share * (red + blue)  # surprises on uncorrelated axes add up
        overall = (1 - share) * luma_distance + share * settings.chroma_gain * chroma_distance
        local = unit_range(local**settings.local_exponent)
        overall = unit_range(overall**settings.global_exponent)
        return blur(np.where(local > overall, local, np.sqrt(local * overall)), 0.8)

    def _surprise(self, places: np.ndarray) -> np.ndarray:
        """Minus the log of the overlap between centre and surround histograms, summed over two surrounds.

        The overlap is 1 - d/2, where d is the paper's L1 distance.
        """
        settings = self._settings
        votes = _VOTES.take(cv2.convertScaleAbs(places, alpha=255), axis=0)
        centre = _histograms(votes, settings.centre_reach_cells)
        overlaps = np.ones_like(places)
        for margin in (settings.near_surround_cells, settings.far_surround_cells):
            shared = np.minimum(centre, _histograms(votes, settings.centre_reach_cells + margin))
            overlaps *= weighted_sum(shared, _EVERY_BIN) + _LEAST_OVERLAP
        return np.maximum(-np.log(overlaps), 0)


def _histograms(votes: np.ndarray, reach_cells: int) -> np.ndarray:
    """The normalised histogram around every cell. A box filter's running sums cost the same at any area."""
    if reach_cells == 0:
        return votes
    return _window_sums(votes, reach_cells) * _share_per_cell(votes.shape, reach_cells)


def _window_sums(votes: np.ndarray, reach_cells: int) -> np.ndarray:
    return cv2.boxFilter(
        votes, -1, (2 * reach_cells + 1,) * 2, normalize=False, borderType=cv2.BORDER_CONSTANT
    )


@lru_cache(maxsize=64)
def _share_per_cell(shape: tuple[int, ...], reach_cells: int) -> np.ndarray:
    """Windows end at the image's border, so those near it hold fewer cells."""
    return 1 / _window_sums(np.ones(shape, np.float32), reach_cells)


def _less_median(values: np.ndarray) -> np.ndarray:
    return values - np.partition(values, values.size // 2, axis=None)[values.size // 2]
