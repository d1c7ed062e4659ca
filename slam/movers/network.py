"""A small convolutional network that groups motion evidence into people and carts.

`scripts/movers/` makes its weights from simulated buildings.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.special import expit

from gazeslam.attention.motion.warping import pixel_grid
from gazeslam.slam.base.geometry import Array

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
CELL_PX = 8
BOX_UNIT_PX, SCALE_UNIT_PX_PER_M = 16.0, 40.0


class Layer(NamedTuple):
    channels: int
    stride: int = 1
    rows: int = 3
    columns: int = 3


# The coarse layers see a whole person. Their result is added to the fine ones', which has a value per cell.
FINE = (Layer(12, 2), Layer(24, 2), Layer(32, 2), Layer(32))
COARSE = (Layer(48, 2), Layer(48, rows=5), Layer(48, rows=5), Layer(32, rows=1, columns=1))
HEAD = (Layer(40), Layer(8, rows=1, columns=1))


class Cells(NamedTuple):
    """What each cell of the image says of the mover that it shows."""

    cover: Array  # the share of the cell that shows a mover
    quality: Array  # the expected IoU of its box
    personhood: Array  # 1 for a person, 0 for a cart
    scales_px_per_m: Array  # focal length over depth
    boxes_px: Array  # (rows, columns, 4): left, top, right, bottom


def read_cells(evidence: Array) -> Cells:
    weights = iter(_weights())
    values = evidence.astype(np.float32) / 128 - 1
    for layer in FINE:
        values = np.maximum(_convolve(values, layer, *next(weights)), 0)
    fine = values
    for layer in COARSE:
        values = np.maximum(_convolve(values, layer, *next(weights)), 0)
    values = fine + values.repeat(2, axis=0).repeat(2, axis=1)[: fine.shape[0], : fine.shape[1]]
    values = np.maximum(_convolve(values, HEAD[0], *next(weights)), 0)
    values = _convolve(values, HEAD[1], *next(weights))
    centres_px = (pixel_grid(values.shape) + 0.5) * CELL_PX
    reaches_px = BOX_UNIT_PX * values[..., 4:]
    boxes_px = np.dstack([centres_px - reaches_px[..., :2], centres_px + reaches_px[..., 2:]])
    cover, quality, personhood = np.moveaxis(expit(values[..., :3]), -1, 0)
    return Cells(cover, quality, personhood, SCALE_UNIT_PX_PER_M * np.exp(values[..., 3]), boxes_px)


@cache
def _weights() -> list[tuple[Array, Array]]:
    with np.load(WEIGHTS_PATH) as stored:
        return [
            (stored[f"kernel{number}"].astype(np.float32), stored[f"bias{number}"].astype(np.float32))
            for number in range(len(FINE + COARSE + HEAD))
        ]


def _convolve(values: Array, layer: Layer, kernel: Array, bias: Array) -> Array:
    """As one matrix product. `kernel` has a row for each (row, column, input channel)."""
    height, width = (-(-side // layer.stride) for side in values.shape[:2])
    padded = cv2.copyMakeBorder(
        values, *(layer.rows // 2,) * 2, *(layer.columns // 2,) * 2, cv2.BORDER_CONSTANT
    )
    per_row, per_column, per_channel = padded.strides
    windows = as_strided(
        padded,
        (height, width, layer.rows, layer.columns * values.shape[2]),
        (layer.stride * per_row, layer.stride * per_column, per_row, per_channel),
    )
    return (windows.reshape(height * width, -1) @ kernel + bias).reshape(height, width, -1)
