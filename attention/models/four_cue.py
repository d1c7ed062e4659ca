"""The four-cue model: intensity, red/green, yellow/blue and Harris corners."""

import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.cues import colour_features, harris_corners, structure_tensor
from gazeslam.attention.maps.peaks import inhibit_repeats, promotion_weight
from gazeslam.attention.maps.pyramid import blur, centre_surround, halve, weighted_sum, working_image
from gazeslam.attention.models.protocol import DescribedMap, TunableModel
from gazeslam.attention.settings import FourCueSettings

# Which cue each feature map belongs to: bright, dark, red, green, yellow, blue and corners.
_CUE_FROM_FEATURE = np.eye(4, dtype=np.float32)[[0, 0, 1, 1, 2, 2, 3]]
_FAIR_CORNER = 15.0  # grey levels
_CORNERLESS_SHARE = 0.15


class FourCue(TunableModel):
    def __init__(self, settings: FourCueSettings) -> None:
        self._feature_weights = _CUE_FROM_FEATURE @ (
            settings.intensity_weight,
            settings.red_green_weight,
            settings.yellow_blue_weight,
            settings.corner_weight,
        )

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        small = working_image(image, 160 * 120)
        corners = harris_corners(structure_tensor(to_grey(small)))
        contrasts = inhibit_repeats(centre_surround(cv2.merge([colour_features(halve(small)), corners])))
        # A place on a straight edge slides along it, so every cue counts for more near a corner.
        nearby = blur(corners, 1)
        return contrasts * ((nearby + _CORNERLESS_SHARE * _FAIR_CORNER) / (nearby + _FAIR_CORNER))[..., None]

    def combine(self, features: np.ndarray) -> DescribedMap:
        promotions = [promotion_weight(feature) for feature in cv2.split(features)]
        weights = np.multiply(promotions, self._feature_weights, dtype=np.float32)

        def cue_shares(peaks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            parts = (features[peaks[:, 1], peaks[:, 0]] * weights) @ _CUE_FROM_FEATURE
            return parts / parts.sum(axis=1, keepdims=True)

        return DescribedMap(weighted_sum(features, weights), cue_shares)
