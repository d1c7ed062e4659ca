"""A closed B-spline contour, and its fit to edges under an affine state with Brownian prediction."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

CONTROL_POINTS = 32
_SAMPLES = 64
_PARTICLES = 48
# An affine state is (u_px, v_px, log of the height in px, log of the stretch in width, rotation, shear).
# These are its Brownian steps between frames; the first two are in heights of the contour.
_BROWNIAN_SIGMAS = np.array([0.08, 0.08, 0.12, 0.2, 0.08, 0.05])
_STATE_LIMITS = np.array([np.inf, np.inf, np.inf, 0.5, 0.35, 0.25])
_SHORTEST_PX = 10.0
_EDGE_SIGMA_HEIGHTS = 0.03

# A walker in mid-stride, one unit tall and y down: from the crown down the right side. The left mirrors it.
_WALKER_HALF = np.array(
    [
        (0.06, -0.51), (0.07, -0.41), (0.02, -0.36), (0.13, -0.33), (0.15, -0.15), (0.16, 0.03),
        (0.09, 0.02), (0.12, 0.25), (0.16, 0.50), (0.08, 0.53), (0.04, 0.27), (0.005, 0.10),
    ]
)  # fmt: skip
WALKING_PERSON = np.vstack([_WALKER_HALF, _WALKER_HALF[::-1] * (-1, 1)])


class ContourFit(NamedTuple):
    state: np.ndarray
    curve_uv: np.ndarray


@cache
def _basis(control_points: int, samples: int) -> np.ndarray:
    """The matrix that takes the control points of a closed, uniform cubic B-spline to points on it."""
    offset = np.arange(samples)[:, None] * control_points / samples - np.arange(control_points)
    reach = np.abs((offset + control_points / 2) % control_points - control_points / 2)
    return (np.maximum(2 - reach, 0) ** 3 - 4 * np.maximum(1 - reach, 0) ** 3) / 6


def learn_contour(mask: np.ndarray) -> np.ndarray:
    """Control points of the outline of the mask's largest part, centred on its box and one unit tall."""
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(outlines, key=cv2.contourArea)
    left, top, width, height = cv2.boundingRect(outline)
    samples = 8 * CONTROL_POINTS
    points = outline[np.arange(samples) * len(outline) // samples, 0]
    shape = (points - (left + (width - 1) / 2, top + (height - 1) / 2)) / height
    return np.linalg.lstsq(_basis(CONTROL_POINTS, samples), shape)[0]


def start_state(centre_uv: np.ndarray | tuple[float, float], height_px: float) -> np.ndarray:
    return np.array([*centre_uv, np.log(height_px), 0.0, 0.0, 0.0])


def place(control_points: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The curves (..., samples, 2), in pixels, of a contour under affine states (..., 6)."""
    x, y = (_basis(len(control_points), _SAMPLES) @ control_points).T
    u, v, log_height, log_stretch, rotation, shear = np.moveaxis(states, -1, 0)[..., None]
    across, down = np.exp(log_height) * (np.exp(log_stretch) * x + shear * y), np.exp(log_height) * y
    cos, sin = np.cos(rotation), np.sin(rotation)
    return np.stack([u + cos * across - sin * down, v + sin * across + cos * down], axis=-1)


def distance_to(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest true one."""
    return cv2.distanceTransform((pixels == 0).astype(np.uint8), cv2.DIST_L2, 3)


def fit_contour(
    control_points: np.ndarray, edges: np.ndarray, starts: np.ndarray, rng: np.random.Generator
) -> ContourFit:
    """The likeliest curve among Brownian predictions from each starting state, refined by shorter steps."""
    distance_px = cv2.copyMakeBorder(distance_to(edges), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1e3)
    last_uv = np.array(distance_px.shape[::-1]) - 1
    for stride in (1.0, 0.6, 0.3):
        steps = stride * _BROWNIAN_SIGMAS * rng.standard_normal((len(starts), _PARTICLES, 6))
        steps[:, 0] = 0
        steps[..., :2] *= np.exp(starts[:, None, 2:3])
        states = np.clip(starts[:, None] + steps, -_STATE_LIMITS, _STATE_LIMITS).reshape(-1, 6)
        states[:, 2] = np.maximum(states[:, 2], np.log(_SHORTEST_PX))
        curves = place(control_points, states)
        pixels = np.clip(curves + 1.5, 0, last_uv).astype(np.intp)
        misses = distance_px[pixels[..., 1], pixels[..., 0]] / (_EDGE_SIGMA_HEIGHTS * np.exp(states[:, 2:3]))
        likelihoods = np.exp(-0.5 * misses**2).mean(axis=1)
        best = np.argsort(-likelihoods, kind="stable")[:2]
        starts = states[best]
    return ContourFit(states[best[0]], curves[best[0]])


def fill(curve_uv: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels inside a curve."""
    return cv2.fillPoly(np.zeros(shape, np.uint8), [np.round(curve_uv).astype(np.int32)], 1).view(bool)
