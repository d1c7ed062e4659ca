"""The four-cue model: intensity, red/green, yellow/blue and Harris corners."""

import cv2
import numpy as np

from attention.images import to_grey
from attention.maps.cues import harris_corners, opponent_colours, structure_tensor
from attention.maps.peaks import promotion_weight
from attention.maps.pyramid import centre_surround, halve, working_image
from attention.models.protocol import DescribedMap
from attention.settings import FourCueSettings

_WORKING_PIXELS = 160 * 120
_MIRROR_ALL_BUT_CORNERS = np.diag(np.array([-1, -1, -1, 0], np.float32))


class FourCue:
    def __init__(self, settings: FourCueSettings) -> None:
        self._cue_weights = (
            settings.intensity_weight,
            settings.red_green_weight,
            settings.yellow_blue_weight,
            settings.corner_weight,
        )

    def saliency(self, image: np.ndarray) -> DescribedMap:
        conspicuity = conspicuity_maps(image)
        promotions = [promotion_weight(cue) for cue in cv2.split(conspicuity)]
        weights = np.multiply(promotions, self._cue_weights, dtype=np.float32)

        def cue_shares(peaks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            parts = conspicuity[peaks[:, 1], peaks[:, 0]] * weights
            return parts / parts.sum(axis=1, keepdims=True)

        values = (conspicuity.reshape(-1, 4) @ weights).reshape(conspicuity.shape[:2])
        return DescribedMap(values, cue_shares)


def conspicuity_maps(image: np.ndarray) -> np.ndarray:
    small = working_image(image, _WORKING_PIXELS)
    colours = cv2.GaussianBlur(opponent_colours(halve(small)), (3, 3), 0)
    corners = harris_corners(structure_tensor(to_grey(small)))
    return centre_surround(cv2.merge([colours, corners]), _rectify)


def _rectify(difference: np.ndarray) -> np.ndarray:
    """Either sign of contrast counts, except that a lack of corners is not salient."""
    return np.maximum(difference, cv2.transform(difference, _MIRROR_ALL_BUT_CORNERS))
