"""Trains the `looks` cue of `landmark` and replaces its weights: python scripts/train_landmark.py DATA

DATA holds posters and textures, which decorate every third building.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from gazeslam.attention.models.landmark import WEIGHTS_PATH, describe_corners
from gazeslam.saliency.landmarks.fitness import corners_in
from gazeslam.saliency.landmarks.labels import LabelledPicture, label_drive
from gazeslam.scenarios.loader import load_scenario

SCENARIOS = Path(__file__).with_name("training")
LAYERS, WIDTHS = ("first", "second", "last"), (48, 24, 1)
EPOCHS, BATCH, RATE, WEIGHT_DECAY = 12, 512, 4e-3, 0.05


def labelled_pictures(data: Path) -> Iterator[LabelledPicture]:
    for seed in range(1000, 1016):
        decor = {"world.pictures": str(data / "posters"), "world.textures": str(data / "textures")}
        decor = decor if seed % 3 == 2 else {}
        yield from label_drive(load_scenario(SCENARIOS / "clean.toml", {"seed": seed, **decor}))
        if seed % 4 < 2:
            yield from label_drive(load_scenario(SCENARIOS / "flawed.toml", {"seed": seed + 100, **decor}))


def examples(pictures: Iterable[LabelledPicture]) -> tuple[np.ndarray, np.ndarray]:
    """What the network is shown of each corner, and its worth. Each picture comes mirrored and relit too."""
    rng, inputs, worths = np.random.default_rng(0), [], []
    for picture in pictures:
        height, width = picture.image.shape[:2]
        levels = np.uint8(255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.4, 0.4)))
        mirrored = picture._replace(
            image=cv2.LUT(cv2.flip(picture.image, 1), levels),
            peaks_uv=picture.peaks_uv * (-1, 1) + (width - 1, 0),
        )
        for view in (picture, mirrored):
            corners, shown = describe_corners(view.image)
            centres_uv = (corners.cells + 0.5) * (width, height) / corners.size + 0.5
            reach_px = 0.029 * np.sqrt(width * height)  # of the smallest region
            chosen = corners_in(view, np.hstack([centres_uv - reach_px, centres_uv + reach_px]).astype(int))
            worth = np.where(chosen < 0, 0, view.worths[chosen])
            inputs.append(shown[np.isfinite(worth)])
            worths.append(worth[np.isfinite(worth)])
    return np.concatenate(inputs), np.concatenate(worths, dtype=np.float32)


def train(inputs: np.ndarray, worths: np.ndarray) -> dict[str, np.ndarray]:
    """Adam on the cross-entropy against the squared worth, which stresses the best corners."""
    rng, weights = np.random.default_rng(0), {}
    for name, shape in zip(LAYERS, pairwise((inputs.shape[1], *WIDTHS)), strict=True):
        weights[name] = rng.standard_normal(shape, np.float32) / shape[0] ** 0.5
        weights[f"{name}_bias"] = np.zeros(shape[1], np.float32)
    means, squares = ({name: 0 * value for name, value in weights.items()} for _ in range(2))
    steps = EPOCHS * len(inputs) // BATCH
    for step in range(steps):
        rows = rng.integers(len(inputs), size=BATCH)
        signals = [inputs[rows]]
        for name in LAYERS:
            sums = signals[-1] @ weights[name] + weights[f"{name}_bias"]
            signals.append(np.maximum(sums, 0))
        slopes, gradients = (1 / (1 + np.exp(-sums)) - worths[rows, None] ** 2) / BATCH, {}
        for name, signal in zip(LAYERS[::-1], signals[-2::-1], strict=True):
            gradients[name], gradients[f"{name}_bias"] = signal.T @ slopes, slopes.sum(axis=0)
            if name != LAYERS[0]:
                slopes = slopes @ weights[name].T * (signal > 0)
        rate = RATE * min(step / 100, 1 - step / steps)
        for name, gradient in gradients.items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient**2 - squares[name])
            decay = WEIGHT_DECAY * (name in LAYERS) * weights[name]
            weights[name] -= rate * (means[name] / (np.sqrt(squares[name]) + 1e-8) + decay)
    del weights["last_bias"]  # it would only scale the map
    return weights | {"last": weights["last"][:, 0]}


if __name__ == "__main__":
    np.savez(WEIGHTS_PATH, **train(*examples(labelled_pictures(Path(sys.argv[1]).absolute()))))
