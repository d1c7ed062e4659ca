"""SIFT at chosen places only, so that its cost follows the places and not the image."""

from typing import NamedTuple

import cv2
import numpy as np

_SAMPLES = 20  # along a patch's side
_CELLS = 4
_ORIENTATIONS = 8
_CLIP = 0.2  # Lowe's limit on one bin, against changes of lighting


def _cell_weights() -> np.ndarray:
    """(samples squared, cells squared): each sample's bilinear share in each cell, under a Gaussian."""
    place = (np.arange(_SAMPLES) + 0.5) / _SAMPLES * _CELLS
    share = np.maximum(1 - np.abs(place[:, None] - np.arange(_CELLS) - 0.5), 0)
    share *= np.exp(-0.5 * (2 * place[:, None] / _CELLS - 1) ** 2)
    return np.kron(share, share).astype(np.float32)


_CELL_WEIGHTS = _cell_weights()


def describe_points(grey: np.ndarray, points_uv: np.ndarray, sizes_px: np.ndarray | float) -> np.ndarray:
    """Upright SIFT descriptors, (n, 128) float32 of unit length, of squares with sides `sizes_px`.

    A square may overhang the image. A featureless one gives zeros.
    """
    count, side = len(points_uv), _SAMPLES + 4
    if count == 0:
        return np.empty((0, 128), np.float32)
    patches = np.empty((count, side, side), np.float32)
    for patch, (u, v), size_px in zip(patches, points_uv, np.broadcast_to(sizes_px, count), strict=True):
        cut_px = max(round(size_px * side / _SAMPLES), 2)
        cut = cv2.getRectSubPix(grey, (cut_px, cut_px), (float(u), float(v)), patchType=cv2.CV_32F)
        cv2.resize(
            cut, (side, side), patch, interpolation=cv2.INTER_AREA if cut_px > 2 * side else cv2.INTER_LINEAR
        )
    # The patches are filtered as one strip; the two-sample margin takes the leakage between them.
    patches = cv2.GaussianBlur(patches.reshape(-1, side), (3, 3), 0).reshape(count, side, side)
    dx = (patches[:, 2:-2, 3:-1] - patches[:, 2:-2, 1:-3]).reshape(count, -1)
    dy = (patches[:, 3:-1, 2:-2] - patches[:, 1:-3, 2:-2]).reshape(count, -1)
    histograms = orientation_votes(dx, dy).reshape(-1, _SAMPLES**2) @ _CELL_WEIGHTS
    return unit_rows(np.minimum(unit_rows(histograms.reshape(count, 128)), _CLIP))


def orientation_votes(dx: np.ndarray, dy: np.ndarray, period_rad: float = 2 * np.pi) -> np.ndarray:
    """(n, orientations, samples): each gradient's length, shared between its two nearest directions."""
    length, angle_rad = cv2.cartToPolar(dx, dy)
    place = angle_rad * np.float32(_ORIENTATIONS / period_rad)
    lower = np.floor(place)
    upper_vote = length * (place - lower)
    count, samples = dx.shape
    votes = np.zeros((count, _ORIENTATIONS, samples), np.float32)
    first = np.arange(count)[:, None] * (_ORIENTATIONS * samples) + np.arange(samples)
    bins = lower.astype(np.intp)
    votes.reshape(-1)[first + (bins & 7) * samples] = length - upper_vote
    votes.reshape(-1)[first + ((bins + 1) & 7) * samples] = upper_vote
    return votes


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-6))


class Features(NamedTuple):
    points_uv: np.ndarray
    descriptors: np.ndarray  # of unit length, so that a dot product is their likeness


def detect_features(grey: np.ndarray, limit: int = 0) -> Features:
    """Full SIFT, with scale and orientation, of a region or a small picture. A `limit` of 0 keeps all."""
    keypoints, descriptors = cv2.SIFT_create(limit, contrastThreshold=0.03).detectAndCompute(grey, None)
    if not keypoints:
        return Features(np.empty((0, 2), np.float32), np.empty((0, 128), np.float32))
    # Arandjelovic and Zisserman's square root keeps a few large bins from deciding a match.
    return Features(cv2.KeyPoint_convert(keypoints), unit_rows(np.sqrt(descriptors)))
