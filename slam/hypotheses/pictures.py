"""Whether a picture follows from the last good one. It needs no landmark, so it speaks when they are gone."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array

_WIDTH_CELLS, _STRIPS = 96, 6
_NEAREST_M, _TYPICAL_M, _FARTHEST_BASELINE_M = 0.35, 2.5, 0.3
_NOISE_GREY = 1.0
# A strip's evidence is minus the logarithm of the share of it that the other picture leaves unexplained.
_SAME, _SHIFTED, _SHIFTED_SHARE = 2.5, 0.45, 0.12


class Continuity(NamedTuple):
    kind: Literal["unknown", "same", "shifted", "cut"] = "unknown"
    turn_rad: float = 0.0  # beyond what the filter has it, at which the two pictures are most alike


def compare_pictures(
    camera: Camera, hidden: Array | None, before: tuple[Array, Array], after: tuple[Array, Array]
) -> Continuity:
    """Each is a grey picture with the pose that the filter gives its camera."""
    right_m, _, ahead_m = (after[1][:3, 3] - before[1][:3, 3]) @ after[1][:3, :3]
    rotation = after[1][:3, :3].T @ before[1][:3, :3]
    if np.hypot(right_m, ahead_m) > _FARTHEST_BASELINE_M or rotation[2, 2] < np.cos(
        camera.half_fov_rad * 0.7
    ):
        return Continuity()
    # On a cylinder about the camera's upright axis, a turn is a pure shift.
    cell_rad = 2 * min(camera.half_fov_rad, 0.8) / _WIDTH_CELLS
    azimuths_rad = (np.arange(_WIDTH_CELLS) - (_WIDTH_CELLS - 1) / 2) * cell_rad
    old, new = (
        _outline(camera, hidden, grey, turn, azimuths_rad)
        for grey, turn in ((before[0], rotation), (after[0], np.eye(3)))
    )
    evidence, most = _match_strips(old, new)
    middles_rad = azimuths_rad.reshape(_STRIPS, -1).mean(axis=1)
    slides = (right_m * np.cos(middles_rad) - ahead_m * np.sin(middles_rad)) / cell_rad  # of a wall 1 m away
    totals, typical = _total_evidence(evidence, slides)
    best, reach = int((totals + typical).argmax()), _WIDTH_CELLS // 2
    turn_rad = float((reach - best) * cell_rad)
    if (
        totals[best] - totals[reach] > max(_SHIFTED, _SHIFTED_SHARE * most)
        and totals[best] > 1.2 * totals[reach]
    ):
        return Continuity("shifted", turn_rad)
    return Continuity("same" if totals[reach] > _SAME else "cut" if most > 3 * _SAME else "unknown", turn_rad)


def _outline(
    camera: Camera, hidden: Array | None, grey: Array, rotation: Array, azimuths_rad: Array
) -> Array:
    """Without its rows' slow changes, because floors, ceilings and dark corners look alike everywhere."""
    fx, fy, cx, cy = camera.intrinsics
    shrink = max(int(fx * (azimuths_rad[1] - azimuths_rad[0])), 1)
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA).astype(
        np.float32
    )
    heights = np.linspace(-1, 1, _WIDTH_CELLS // 2)[:, None] * (0.4 * camera.height / fy)
    x, y, z = (
        rotation[0, k] * np.sin(azimuths_rad)
        + rotation[2, k] * np.cos(azimuths_rad)
        + rotation[1, k] * heights
        for k in range(3)
    )
    u, v = (cx + fx * x / z).astype(np.float32), (cy + fy * y / z).astype(np.float32)
    picture = cv2.remap(
        small,
        (u + 0.5) / shrink - 0.5,
        (v + 0.5) / shrink - 0.5,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    picture = cv2.GaussianBlur(picture, (5, 5), 1.0)
    covered = np.zeros_like(grey) if hidden is None else hidden.view(np.uint8)
    return (picture - cv2.blur(picture, (_WIDTH_CELLS // _STRIPS - 1, 1))) * (
        cv2.remap(covered, u, v, cv2.INTER_NEAREST, borderValue=1) == 0
    )


@compiled
def _match_strips(old: Array, new: Array) -> tuple[Array, float]:
    """Each new strip's evidence at each shift into the old picture, and the most that all could have."""
    width, most = _WIDTH_CELLS // _STRIPS, 0.0
    evidence = np.zeros((_STRIPS, _WIDTH_CELLS + 1))
    for strip in range(_STRIPS):
        for shift in range(_WIDTH_CELLS + 1):
            offset, product = shift - _WIDTH_CELLS // 2, np.float32(0)
            own = other = floor = np.float32(_NOISE_GREY**2 * width * len(new))
            for j in range(len(new)):
                for i in range(max(strip * width, -offset), min((strip + 1) * width, _WIDTH_CELLS - offset)):
                    a, b = new[j, i], old[j, i + offset]
                    if a != 0 and b != 0:
                        product, own, other = product + a * b, own + a * a, other + b * b
            evidence[strip, shift] = -np.log(1.02 - max(float(product), 0.0) ** 2 / (own * other))
            if not offset:
                most += -np.log(1.02 - (1 - floor / max(own, other)) ** 2)
    return evidence, most


@compiled
def _total_evidence(evidence: Array, slides: Array) -> tuple[Array, Array]:
    """For each turn: with whatever parallax suits each strip, and with that of a typical wall."""
    totals, typical, last = np.zeros(evidence.shape[1]), np.zeros(evidence.shape[1]), evidence.shape[1] - 1
    for strip in range(_STRIPS):
        low, high = (
            round(min(slides[strip] / _NEAREST_M, 0)) - 1,
            round(max(slides[strip] / _NEAREST_M, 0)) + 1,
        )
        for shift in range(last + 1):
            best = 0.0
            for k in range(max(shift + low, 0), min(shift + high, last) + 1):
                best = max(best, evidence[strip, k])
            totals[shift] += best
            typical[shift] += evidence[strip, min(max(shift + round(slides[strip] / _TYPICAL_M), 0), last)]
    return totals, typical
