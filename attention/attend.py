"""Attention: an image in, its saliency map and its most salient regions out."""

from dataclasses import dataclass

import cv2
import numpy as np

from gazeslam.attention.images import check_image, to_rgb
from gazeslam.attention.maps.pyramid import resize, size_of
from gazeslam.attention.models.protocol import DescribedMap, SaliencyModel, values_of
from gazeslam.attention.models.registry import make_model
from gazeslam.attention.regions import pick_regions
from gazeslam.attention.settings import AttentionSettings
from gazeslam.base.errors import InputError

__all__ = ["Attention", "Region", "SaliencyModel"]


@dataclass(frozen=True, slots=True, eq=False)
class Region:
    centre_uv: np.ndarray
    """The summit of the saliency map, in image pixels."""
    box: tuple[int, int, int, int]
    """Left, top, right, bottom: the region is `image[top:bottom, left:right]`."""
    salience: float
    descriptor: np.ndarray
    """What makes the region salient. A model with no feature maps gives the mean colour, in 0-1."""


class Attention:
    def __init__(self, settings: AttentionSettings | None = None, model: SaliencyModel | None = None) -> None:
        """`model` takes the place of the one that the settings name."""
        self.settings = settings or AttentionSettings()
        self.model = make_model(self.settings) if model is None else model

    def regions(
        self,
        image: np.ndarray,
        count: int,
        inhibited_uv: np.ndarray | None = None,
        inhibition_radius_px: float = 0.0,
    ) -> list[Region]:
        """Up to `count` regions, strongest first. None is blank or centred near an inhibited point."""
        saliency = self._saliency(image)
        inhibited_uv = np.array(() if inhibited_uv is None else inhibited_uv, float, order="C").reshape(-1, 2)
        rows = pick_regions(
            _values(saliency), image, count, self.settings.region_spacing, inhibited_uv, inhibition_radius_px
        )
        boxes = [tuple(box) for box in rows[:, 2:6].astype(int).tolist()]
        if isinstance(saliency, DescribedMap):
            descriptors = _describe(saliency, rows, size_of(image))
        else:
            descriptors = np.array([_mean_colour(image, box) for box in boxes], np.float32)
        return list(map(Region, rows[:, :2], boxes, rows[:, 6].tolist(), descriptors))

    def saliency_map(self, image: np.ndarray) -> np.ndarray:
        """The map that regions are chosen from, as float32 at the image's size. It has no centre bias."""
        return resize(np.maximum(self.native_map(image), 0), size_of(image))

    def native_map(self, image: np.ndarray) -> np.ndarray:
        """The same map at the model's own size."""
        return _values(self._saliency(image))

    def _saliency(self, image: np.ndarray) -> np.ndarray | DescribedMap:
        check_image(image)
        return self.model.saliency(image)


def _values(saliency: np.ndarray | DescribedMap) -> np.ndarray:
    values = np.require(values_of(saliency), np.float32, ("C", "W"))
    if values.ndim != 2 or values.size == 0 or not np.isfinite(values).all():
        raise InputError(f"a saliency model must return a finite 2-D map; this one has shape {values.shape}")
    return values


def _describe(saliency: DescribedMap, rows: np.ndarray, image_size: tuple[int, int]) -> np.ndarray:
    cells_per_px = np.divide(size_of(saliency.values), image_size)
    peaks = ((rows[:, :2] + 0.5) * cells_per_px).astype(int)
    first, last = rows[:, 2:4] * cells_per_px, np.ceil(rows[:, 4:6] * cells_per_px - 1e-6)
    return saliency.describe(peaks, np.concatenate([first, last], axis=1).astype(int))


def _mean_colour(image: np.ndarray, box: tuple[int, ...]) -> np.ndarray:
    left, top, right, bottom = box
    return np.divide(cv2.mean(to_rgb(image[top:bottom, left:right]))[:3], 255)
