"""A predictor of a corner's worth as a landmark: a product of powers of six plain cues and a learned one.

It reads grey levels alone, so it serves any camera. `scripts/train_landmark.py` trains the learned cue.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.cues import structure_tensor
from gazeslam.attention.maps.pyramid import halve, resize, size_of, working_size
from gazeslam.attention.models.protocol import DescribedMap, TunableModel
from gazeslam.attention.settings import LandmarkSettings
from gazeslam.base.jit import compiled

WEIGHTS_PATH = Path(__file__).with_name("landmark.npz")
CUES = ("strength", "roundness", "isolation", "rarity", "uprightness", "brightness", "looks")
# A cell is 2 px at 320x240. The network is shown the cells around a corner, and a wider, coarser square.
NEAR_CELLS, WIDE_CELLS, WIDE_STEP = 7, 7, 2
_NEIGHBOURS = np.ones((7, 7), np.uint8)
_BORDER_CELLS = 4
_NOISE_STRENGTH = 90.0  # squared grey levels, summed over a cell


class CornerCues(NamedTuple):
    size: tuple[int, int]  # of the map
    cells: np.ndarray  # (n, 2): column and row
    cues: np.ndarray  # (n, cues): the log of each


class Landmark(TunableModel):
    def __init__(self, settings: LandmarkSettings) -> None:
        self._powers = np.array([getattr(settings, cue) for cue in CUES], np.float32)

    @staticmethod
    def features(image: np.ndarray) -> CornerCues:
        corners, shown = describe_corners(image)
        weights = _trained_weights()
        hidden = np.maximum(shown @ weights["first"] + weights["first_bias"], 0)
        hidden = np.maximum(hidden @ weights["second"] + weights["second_bias"], 0)
        corners.cues[:, -1] = hidden @ weights["last"]
        return corners

    def combine(self, features: CornerCues) -> DescribedMap:
        values, (columns, rows) = np.zeros(features.size[::-1], np.float32), features.cells.T
        values[rows, columns] = np.exp(np.clip(features.cues @ self._powers, -40, 40))

        def cues_at(peaks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
            places = np.searchsorted(rows * features.size[0] + columns, peaks @ (1, features.size[0]))
            return 0.5 + 0.5 * np.tanh(features.cues[places] / 2)

        return DescribedMap(values, cues_at)


@cache
def _trained_weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_PATH) as arrays:
        return dict(arrays)


def describe_corners(image: np.ndarray) -> tuple[CornerCues, np.ndarray]:
    """The corners with all cues but the learned one, and what the network is shown of each."""
    grey = resize(to_grey(image), working_size(image, 320 * 240))
    xx, yy, xy = cv2.split(structure_tensor(grey))
    strength = (xx + yy - np.sqrt(np.square(xx - yy) + np.square(xy + xy))) / 2
    is_peak = strength >= np.maximum(cv2.dilate(strength, _NEIGHBOURS), _NOISE_STRENGTH)
    rows, columns = is_peak[_BORDER_CELLS:-_BORDER_CELLS, _BORDER_CELLS:-_BORDER_CELLS].nonzero()
    cells = np.column_stack([columns, rows]) + _BORDER_CELLS
    near = np.zeros((len(cells), NEAR_CELLS**2), np.float32)
    wide = np.zeros((len(cells), 2 * WIDE_CELLS**2), np.float32)
    cues = np.zeros((len(cells), len(CUES)), np.float32)
    _cut(cells, halve(grey), xx, yy, strength, near, wide, cues)
    if len(cells):
        likeness = near @ near.T * (1 / NEAR_CELLS**2)
        cues[:, 3] = -np.log(np.square(np.square(np.square(np.maximum(likeness, 0)))).sum(axis=1) + 0.1)
    return CornerCues(size_of(strength), cells, cues), np.concatenate([near, wide, cues[:, :-1]], axis=1)


@compiled
def _cut(
    cells: np.ndarray,
    grey: np.ndarray,
    xx: np.ndarray,
    yy: np.ndarray,
    strength: np.ndarray,
    near: np.ndarray,
    wide: np.ndarray,
    cues: np.ndarray,
) -> None:
    """`near` gets grey levels, standardised, and `wide` each axis's contrast against the corner's."""
    for m in range(len(cells)):
        x, y = cells[m, 0], cells[m, 1]
        total = squares = np.float32(0)
        for j in range(NEAR_CELLS):
            for i in range(NEAR_CELLS):
                level = np.float32(grey[y + j - NEAR_CELLS // 2, x + i - NEAR_CELLS // 2])
                near[m, j * NEAR_CELLS + i] = level
                total, squares = total + level, squares + level * level
        mean = total / NEAR_CELLS**2
        gain = 1 / np.sqrt(max(float(squares / NEAR_CELLS**2 - mean * mean), 1.0))
        for k in range(NEAR_CELLS**2):
            near[m, k] = (near[m, k] - mean) * gain
        own, energy, around = strength[y, x], xx[y, x] + yy[y, x], np.float32(0)
        for j in range(WIDE_CELLS):
            v = min(max(y + WIDE_STEP * (j - WIDE_CELLS // 2), 0), len(xx) - 1)
            for i in range(WIDE_CELLS):
                u = min(max(x + WIDE_STEP * (i - WIDE_CELLS // 2), 0), xx.shape[1] - 1)
                k = 2 * (j * WIDE_CELLS + i)
                wide[m, k] = 4 * xx[v, u] / (xx[v, u] + own) - 1.5
                wide[m, k + 1] = 4 * yy[v, u] / (yy[v, u] + own) - 1.5
                around += strength[v, u]
        cues[m, 0] = np.log(own / _NOISE_STRENGTH) - 1.5
        cues[m, 1] = np.log(4 * own / energy)
        cues[m, 2] = np.log(own / around * WIDE_CELLS**2) - 2
        cues[m, 4] = np.log(xx[y, x] / yy[y, x])
        cues[m, 5] = np.log((mean + 16) / 128)
