"""The bottom-up part of VOCUS, after Frintrop: ten feature maps and three conspicuity maps."""

import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.cues import colour_features, structure_tensor
from gazeslam.attention.maps.peaks import uniqueness_weight
from gazeslam.attention.maps.pyramid import centre_surround, halve, positive, weighted_sum, working_image
from gazeslam.attention.models.protocol import DescribedMap, TunableModel
from gazeslam.attention.settings import VocusSettings

# On-off and off-on intensity; red, green, yellow and blue; edges at 90, 0, 45 and 135 degrees.
_FAMILIES = (slice(0, 2), slice(2, 6), slice(6, 10))
_ORIENTATIONS_FROM_TENSOR = np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 2], [0, 0, -2]], np.float32) / 4
NOISE_CONTRAST = 1.0  # grey levels; an empty map then has a ratio of 1, which neither excites nor inhibits


class Vocus(TunableModel):
    def __init__(self, settings: VocusSettings) -> None:
        self._family_weights = (
            settings.intensity_weight,
            settings.colour_weight,
            settings.orientation_weight,
        )

    @staticmethod
    def features(image: np.ndarray) -> np.ndarray:
        small = working_image(image, 160 * 120)
        energies = cv2.transform(structure_tensor(to_grey(small)), _ORIENTATIONS_FROM_TENSOR)
        return centre_surround(cv2.merge([colour_features(halve(small)), np.sqrt(positive(energies))]))

    def combine(self, features: np.ndarray) -> DescribedMap:
        conspicuity = conspicuity_maps(features)
        weights = [
            weight * uniqueness_weight(family, float(family.max()))
            for weight, family in zip(self._family_weights, cv2.split(conspicuity), strict=True)
        ]

        def ratios(peaks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            inside, outside = means_inside_and_outside(cv2.merge([features, conspicuity]), boxes)
            return inside / outside

        return DescribedMap(weighted_sum(conspicuity, np.array(weights, np.float32)), ratios)


def conspicuity_maps(features: np.ndarray) -> np.ndarray:
    """Intensity, colour and orientation. Each peaks as high as its strongest feature, however many it has."""
    maps = cv2.split(features)
    highest = [float(feature.max()) for feature in maps]
    weights = np.zeros((len(maps), len(_FAMILIES)), np.float32)
    for column, family in enumerate(_FAMILIES):
        weights[family, column] = list(map(uniqueness_weight, maps[family], highest[family]))
    sums = cv2.split(weighted_sum(features, weights))
    return cv2.merge(
        [
            total * (max(highest[family]) / (float(total.max()) or 1.0))
            for total, family in zip(sums, _FAMILIES, strict=True)
        ]
    )


def means_inside_and_outside(stack: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two (boxes, maps) arrays. Their ratio is the attentional descriptor."""
    cells = stack.reshape(-1, stack.shape[2])
    masks = np.zeros((len(boxes), *stack.shape[:2]), np.float32)
    for mask, (left, top, right, bottom) in zip(masks, boxes.tolist(), strict=True):
        mask[top:bottom, left:right] = 1
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1, keepdims=True, dtype=np.float32)
    inside = masks.reshape(-1, len(cells)) @ cells
    outside = np.ones(len(cells), np.float32) @ cells - inside
    return inside / areas + NOISE_CONTRAST, outside / np.maximum(len(cells) - areas, 1) + NOISE_CONTRAST
