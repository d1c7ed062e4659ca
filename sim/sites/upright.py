"""Which way is up in a scene, and in what unit it is, where its file does not say or is plainly wrong."""

import logging
import math
from pathlib import Path

import numpy as np

from gazeslam.sim.models.model import Z_UP_FROM, Model
from gazeslam.sim.models.shapes import scaling
from gazeslam.slam.base.geometry import Array

_UNITS_M = {"metres": 1.0, "centimetres": 0.01, "millimetres": 0.001}
_USUAL_HEIGHT_M, _LEAST_HEIGHT_M = 4.0, 2.0
_CUT_SHARES = np.array([0.03, 0.07, 0.13, 0.2])  # of the height
_TRUST_IN_THE_FILE = 2.0
_log = logging.getLogger(__name__)


def world_from_file(path: Path, model: Model, up: str | None, scale: float | None) -> Array:
    corners_m = model.mesh.corners_m
    extents = np.array([np.ptp(corners_m[..., axis]) for axis in range(3)], float)
    up = up or (model.up if model.is_surely_up else _find_up(path, model, extents))
    assert up
    if scale is None and not model.has_unit:
        height = max(extents["xyz".index(up)], 1e-9)
        unit = min(_UNITS_M, key=lambda name: abs(math.log(height * _UNITS_M[name] / _USUAL_HEIGHT_M)))
        if (scale := _UNITS_M[unit]) != 1:
            _log.warning(
                "%s is %g high, so it is taken to be in %s; world.scale overrides this",
                path.name,
                height,
                unit,
            )
    return scaling(scale or 1.0) @ Z_UP_FROM[up]


def _find_up(path: Path, model: Model, extents: Array) -> str:
    """A building is low, its floors are larger than its walls, and more stands on them."""
    corners = model.mesh.corners_m
    spans = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    scores = {}
    for name in dict.fromkeys((model.up or "z", "z", "y")):
        axis = "xyz".index(name)
        if model.up in (None, name) or extents[axis] >= _LEAST_HEIGHT_M:
            a, b, c = corners[:, :3, axis].T
            lows, highs = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
            widths = np.linalg.norm(np.delete(spans, axis, 1), axis=1) / np.maximum(highs - lows, 1e-9)
            heights = lows.min() + _CUT_SHARES * extents[axis]
            length = max(widths[(lows <= height) & (highs > height)].sum() for height in heights)
            trust = _TRUST_IN_THE_FILE if name == model.up else 1
            across = np.delete(extents, axis)
            level_area = max(abs(spans[:, axis]).sum() / 2, 2 * across.prod())
            scores[name] = trust * level_area * length / max(across.sum() * extents[axis], 1e-12)
    up = max(scores, key=lambda name: scores[name])
    if up != (model.up or "z"):
        _log.warning(
            "%s: by its shape, its %s axis is taken to be up; world.up overrides this", path.name, up
        )
    return up
