"""The cue of `blend` that is learned: a small network that reads the other cues around each place.

`scripts/train_blend.py` trains it, by running this same code on JAX's arrays.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

WEIGHTS_PATH = Path(__file__).with_name("context.npz")


@cache
def trained_weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_PATH) as arrays:
        return dict(arrays)


def read_context(cues: Any, weights: Mapping[str, Any], resize: Callable[[Any, tuple[int, int]], Any]) -> Any:
    """From cues (height, width, n), the log of the factor by which each cell's saliency is to be changed."""
    height, width, _ = cues.shape
    own = (cues @ weights["own"] + weights["own_bias"]).clip(0)
    coarse = resize(own, (width // 2, height // 2))
    scene = own.mean(axis=(0, 1)) @ weights["scene"] + weights["near_bias"]
    near = (_neighbours(coarse, 1) @ weights["near"] + scene).clip(0)
    around = near + (_neighbours(near, 2) @ weights["far"]).clip(0)
    direct = cues @ weights["from_cues"] + own @ weights["from_own"]
    return direct[..., 0] + resize(around @ weights["from_around"], (width, height)).reshape(height, width)


def _neighbours(maps: Any, spacing: int) -> Any:
    """Each cell's values beside those of its eight neighbours, so that a convolution is a product."""
    arrays, (height, width, _) = maps.__array_namespace__(), maps.shape
    padded = arrays.pad(maps, ((spacing, spacing), (spacing, spacing), (0, 0)), mode="edge")
    offsets = (0, spacing, 2 * spacing)
    return arrays.concat([padded[y : y + height, x : x + width] for y in offsets for x in offsets], axis=2)
