"""Probabilistic optical flow, and the motion conspicuity that needs no model of the background."""

from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.motion.warping import is_inside, lengths, pixel_grid
from gazeslam.base.jit import compiled

_LEVELS = 4
_WINDOW = (7, 7)
_FLOW_NOISE_PX2 = 0.08  # how far real flow departs from being constant over the window
_IMAGE_NOISE_LEVELS2 = 4.0
_PRIOR_PX2 = 1.0
_CENTRE_SIGMAS_PX = (1.0, 2.0)
_SURROUND_LEVELS = (4, 5)


class Flow(NamedTuple):
    """A Gaussian at each pixel, over the step to where that pixel was in the previous frame."""

    mean_px: np.ndarray  # (h, w, 2)
    covariance_px2: np.ndarray  # (h, w, 3): uu, uv, vv


def probabilistic_flow(grey: np.ndarray, previous_grey: np.ndarray) -> Flow:
    """Least squares on brightness constancy, with noise in the derivatives and a prior, coarse to fine."""
    pyramid = [(grey.astype(np.float32), previous_grey.astype(np.float32))]
    for _ in range(_LEVELS - 1):
        pyramid.append((cv2.pyrDown(pyramid[-1][0]), cv2.pyrDown(pyramid[-1][1])))
    mean_px = np.zeros((1, 1, 2), np.float32)
    for now, before in reversed(pyramid):
        mean_px = 2 * cv2.resize(mean_px, now.shape[::-1])
        for _ in range(2):
            step_px, covariance_px2 = _posterior(now, before, pixel_grid(now.shape) + mean_px)
            mean_px = cv2.merge([cv2.medianBlur(part, 5) for part in cv2.split(mean_px + step_px)])
    return Flow(mean_px, covariance_px2)


@compiled
def _sample_exactly(grey: np.ndarray, places_uv: np.ndarray) -> np.ndarray:
    """Bilinear. OpenCV 4 rounds places to a 32nd of a pixel, which shows as flow where there is none."""
    height, width = grey.shape
    sampled = np.empty_like(grey)
    for row in range(height):
        for column in range(width):
            u = min(max(np.float32(0), places_uv[row, column, 0]), np.float32(width - 1))
            v = min(max(np.float32(0), places_uv[row, column, 1]), np.float32(height - 1))
            left, top = int(u), int(v)
            right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
            upper = grey[top, left] + (u - left) * (grey[top, right] - grey[top, left])
            lower = grey[bottom, left] + (u - left) * (grey[bottom, right] - grey[bottom, left])
            sampled[row, column] = upper + (v - top) * (lower - upper)
    return sampled


def _posterior(now: np.ndarray, before: np.ndarray, came_from_uv: np.ndarray) -> Flow:
    """The flow that remains once the previous frame is warped by the flow so far."""
    before = _sample_exactly(before, came_from_uv)
    both = now + before
    du, dv = (cv2.Sobel(both, cv2.CV_32F, *axis, scale=1 / 16) for axis in ((1, 0), (0, 1)))
    dt = now - before
    weight = is_inside(came_from_uv) / (_FLOW_NOISE_PX2 * (du * du + dv * dv) + _IMAGE_NOISE_LEVELS2)
    uu, uv, vv, ut, vt = (
        cv2.blur(product * weight, _WINDOW) for product in (du * du, du * dv, dv * dv, du * dt, dv * dt)
    )
    uu, vv = uu + 1 / _PRIOR_PX2, vv + 1 / _PRIOR_PX2
    determinant = uu * vv - uv * uv
    mean_px = cv2.merge([(vv * ut - uv * vt) / determinant, (uu * vt - uv * ut) / determinant])
    return Flow(mean_px, cv2.merge([vv / determinant, -uv / determinant, uu / determinant]))


def motion_conspicuity(flow: Flow) -> np.ndarray:
    """The length, in pixels, of centre-surround differences of the flow. Uncertain vectors count less."""
    precision = 1 / (flow.covariance_px2[..., 0] + flow.covariance_px2[..., 2])
    weighted = cv2.merge([*cv2.split(flow.mean_px * precision[..., None]), precision])
    size = precision.shape[::-1]
    pyramid = [weighted]
    for _ in range(max(_SURROUND_LEVELS)):
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    centres = [_mean(cv2.GaussianBlur(weighted, (0, 0), sigma_px)) for sigma_px in _CENTRE_SIGMAS_PX]
    surrounds = [cv2.resize(_mean(pyramid[level]), size) for level in _SURROUND_LEVELS]
    return np.mean([lengths(centre - surround) for centre in centres for surround in surrounds], axis=0)


def _mean(weighted: np.ndarray) -> np.ndarray:
    return weighted[..., :2] / weighted[..., 2:]
