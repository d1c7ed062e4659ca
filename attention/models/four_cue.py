"""The four-cue model: intensity, red/green, yellow/blue and Harris corners."""

import cv2
import numpy as np

from attention.images import to_grey
from attention.maps.cues import harris_corners, opponent_colours, structure_tensor
from attention.maps.peaks import promotion_weight
from attention.maps.pyramid import centre_surround, halve, weighted_sum, working_image
from attention.models.protocol import DescribedMap, TunableModel
from attention.settings import FourCueSettings

_MIRROR_ALL_BUT_CORNERS = np.diag(np.array([-1, -1, -1, 0], np.float32))


class FourCue(TunableModel):
    def __init__(self, settings: FourCueSettings) -> None:
        self._cue_weights = (
            settings.intensity_weight,
            settings.red_green_weight,
            settings.yellow_blue_weight,
            settings.corner_weight,
        )

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        """The four conspicuity maps."""
        small = working_image(image, 160 * 120)
        corners = harris_corners(structure_tensor(to_grey(small)))
        return centre_surround(cv2.merge([opponent_colours(halve(small)), corners]), _rectify)

    def combine(self, features: np.ndarray) -> DescribedMap:
        promotions = [promotion_weight(cue) for cue in cv2.split(features)]
        weights = np.multiply(promotions, self._cue_weights, dtype=np.float32)

        def cue_shares(peaks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            parts = features[peaks[:, 1], peaks[:, 0]] * weights
            return parts / parts.sum(axis=1, keepdims=True)

        return DescribedMap(weighted_sum(features, weights), cue_shares)


def _rectify(difference: np.ndarray) -> np.ndarray:
    """Either sign of contrast counts, except that a lack of corners is not salient."""
    return np.maximum(difference, cv2.transform(difference, _MIRROR_ALL_BUT_CORNERS))
