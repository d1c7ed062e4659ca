import cv2
import numpy as np
import pytest
from scipy import ndimage

from gazeslam.attention.maps.enclosure import enclosure, flood_from_border
from gazeslam.attention.maps.peaks import promotion_weight, uniqueness_weight


def spots(count):
    values = np.zeros((60, 80), np.float32)
    values[30, 4 : 4 + 8 * count : 8] = 1000
    return cv2.GaussianBlur(values, (5, 5), 1)


def test_both_normalisations_favour_few_peaks():
    assert promotion_weight(spots(1)) > 20 * promotion_weight(spots(9)) > 0
    assert uniqueness_weight(spots(9), spots(9).max()) == pytest.approx(1 / 3)


def test_enclosure_nearly_equals_the_sum_of_boolean_maps():
    field = cv2.GaussianBlur(np.random.default_rng(0).random((30, 40)), (0, 0), 3)
    levels = cv2.normalize(field, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    expected = np.zeros(levels.shape)
    for threshold in range(255):
        labels = ndimage.label(levels > threshold)[0]
        enclosed = ~np.isin(labels, [0, *labels[[0, -1]].ravel(), *labels[:, [0, -1]].ravel()])
        expected += enclosed / np.sqrt(enclosed.sum() + levels.size / 2000)
    assert expected.max() > 1
    agrees = np.isclose(enclosure(levels, flood_from_border(levels)), expected, atol=0.01)
    assert agrees[expected > 0].mean() > 0.8  # the rest is joined to the border only by a winding path
    assert agrees.mean() > 0.98
