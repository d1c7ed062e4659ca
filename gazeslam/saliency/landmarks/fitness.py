"""The mean worth of the corners that a model picks in labelled pictures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gazeslam.attention.models.protocol import TunableModel, values_of
from gazeslam.attention.regions import pick_regions
from gazeslam.attention.settings import AttentionSettings
from gazeslam.saliency.landmarks.labels import LabelledPicture

PICKS = 6  # regions a picture
_NOWHERE_UV = np.zeros((0, 2))


class WorthExample(NamedTuple):
    features: Any
    picture: LabelledPicture


def corners_in(picture: LabelledPicture, boxes: np.ndarray) -> np.ndarray:
    """For each box, the index of the corner that the seeder would take: the strongest in it, or -1."""
    peaks_uv = picture.peaks_uv
    is_within = (boxes[:, None, :2] <= peaks_uv) & (peaks_uv < boxes[:, None, 2:])
    is_inside = is_within[..., 0] & is_within[..., 1]
    return np.where(is_inside.any(axis=1), (is_inside * picture.strengths).argmax(axis=1), -1)


def worth_of_picks(values: np.ndarray, picture: LabelledPicture, spacing: float) -> float:
    """Regions with no corner, or one about to leave the view, are passed over, as the seeder does.

    A pick that the map leaves unmade is worth nothing, so that a model gains nothing by going blind.
    """
    values = np.require(values, np.float32, ("C", "W"))
    corners = corners_in(
        picture, pick_regions(values, picture.image, 3 * PICKS, spacing, _NOWHERE_UV, 0)[:, 2:6]
    )
    worths = picture.worths[corners[corners >= 0]]
    return float(worths[np.isfinite(worths)][:PICKS].sum()) / PICKS


def mean_worth(model: TunableModel, settings: AttentionSettings, examples: Sequence[WorthExample]) -> float:
    return sum(
        worth_of_picks(values_of(model.combine(features)), picture, settings.region_spacing)
        for features, picture in examples
    ) / len(examples)
