"""Whether a picture follows from the last good one. It needs no landmark, so it speaks when they are gone."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array

_WIDTH_CELLS, _STRIPS = 60, 4
_NEAREST_M, _TYPICAL_M, _FARTHEST_BASELINE_M = 0.35, 2.5, 0.3
_ALIKE = 0.7
_NOISE_GREY = 1.0


class Continuity(NamedTuple):
    kind: Literal["unknown", "same", "shifted", "cut"] = "unknown"
    turn_rad: float = 0.0  # beyond what the filter has it, at which the two pictures are most alike


def compare_pictures(camera: Camera, before: tuple[Array, Array], after: tuple[Array, Array]) -> Continuity:
    """Each is a grey picture with the pose that the filter gives its camera."""
    baseline_m = float(np.linalg.norm(after[1][:3, 3] - before[1][:3, 3]))
    shrink = _WIDTH_CELLS / camera.width
    size, matrix = (
        (_WIDTH_CELLS, max(round(camera.height * shrink), 2)),
        np.diag([shrink, shrink, 1.0]) @ camera.matrix,
    )
    rotation = after[1][:3, :3].T @ before[1][:3, :3]
    if baseline_m > _FARTHEST_BASELINE_M or rotation[2, 2] < np.cos(camera.half_fov_rad * 0.7):
        return Continuity()
    old, new = (_outline(grey, size) for grey, _ in (before, after))
    if max(old.std(), new.std()) < 2 * _NOISE_GREY:
        return Continuity()
    width, reach = _WIDTH_CELLS // _STRIPS, _WIDTH_CELLS // 2
    old = cv2.warpPerspective(old, matrix @ rotation @ np.linalg.inv(matrix), size)
    old = cv2.copyMakeBorder(old, 0, 0, reach, reach, cv2.BORDER_CONSTANT)
    strips = new.reshape(len(new), _STRIPS, width).swapaxes(0, 1)
    products = np.array(
        [
            cv2.matchTemplate(old[:, k * width : (k + 1) * width + 2 * reach], strip, cv2.TM_CCORR)[0]
            for k, strip in enumerate(strips)
        ]
    )
    energies = np.convolve((old**2).sum(axis=0), np.ones(width), "valid")
    energies = energies[width * np.arange(_STRIPS)[:, None] + np.arange(2 * reach + 1)]
    floor = _NOISE_GREY**2 * strips[0].size
    scores = products / np.sqrt((energies + floor) * ((strips**2).sum(axis=(1, 2))[:, None] + floor))
    # Parallax slides each strip by anything up to what it does to the nearest wall.
    right_m, _, ahead_m = (after[1][:3, 3] - before[1][:3, 3]) @ after[1][:3, :3]
    slides = ((np.arange(_STRIPS) + 0.5) * width - matrix[0, 2]) * -ahead_m + matrix[0, 0] * right_m  # at 1 m
    evidence, shifts = scores.clip(0) ** 3, np.arange(-reach, reach + 1)
    beyond = shifts - shifts[:, None]
    totals = sum(
        (row * (np.abs(beyond - slide / _NEAREST_M / 2) <= abs(slide) / _NEAREST_M / 2 + 1.5)).max(axis=1)
        for row, slide in zip(evidence, slides, strict=True)
    )
    typical = sum(np.interp(shifts + slide / _TYPICAL_M, shifts, row) for row, slide in zip(evidence, slides, strict=True))
    best = int((totals + typical).argmax())
    turn_rad = float(np.arctan(-shifts[best] / matrix[0, 0]))
    if totals[best] > 2 * _ALIKE**3 and totals[reach] < totals[best] / 2:
        return Continuity("shifted", turn_rad)
    return Continuity("same" if totals[reach] > _ALIKE**3 else "cut", turn_rad)


def _outline(grey: Array, size: tuple[int, int]) -> Array:
    """Without its rows' slow changes, because floors, ceilings and dark corners look alike everywhere."""
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    return small - cv2.blur(small, (_WIDTH_CELLS // _STRIPS, 1))
