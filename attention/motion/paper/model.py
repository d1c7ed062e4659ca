"""Bottom-up motion, k-means regions, and top-down bias by a target's contour and colours."""

import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.motion.paper.flow import motion_conspicuity, probabilistic_flow
from gazeslam.attention.motion.target.colours import intensity_and_hue
from gazeslam.attention.motion.target.contour import distance_to, fill, fit_contour, start_state
from gazeslam.attention.motion.target.target import MovingTarget
from gazeslam.attention.motion.warping import pixel_grid

_SLOWEST_PX = 0.25  # conspicuity under this is noise
_MOTION_THRESHOLD = 0.4  # of the frame's peak
_EDGE_LEVELS = 6.0
_CLUSTERS = 36
_POSITION_WEIGHT = 3.0
_CONTOUR_CANDIDATES = 4
_CONTOUR_SIGMA_HEIGHTS = 0.1
_WINNING_SHARE = 0.6  # of the most salient region's saliency


class PaperModel:
    def __init__(self, first_rgb: np.ndarray, target: MovingTarget) -> None:
        self._previous_grey = to_grey(first_rgb)
        self._target = target
        self._rng = np.random.default_rng(0)
        self._contour_state: np.ndarray | None = None

    def step(self, image_rgb: np.ndarray) -> np.ndarray:
        """Each pixel's region's saliency, scaled so that the attended regions exceed one half."""
        grey = to_grey(image_rgb)
        conspicuity_px = motion_conspicuity(probabilistic_flow(grey, self._previous_grey))
        self._previous_grey = grey
        peak_px = max(float(np.percentile(conspicuity_px, 98)), _SLOWEST_PX / _MOTION_THRESHOLD)
        motion = np.minimum(conspicuity_px / peak_px, 1)
        contours = moving_contours(grey, motion)
        if not contours.any():
            return np.zeros(grey.shape, np.float32)
        density = cv2.GaussianBlur(contours.astype(np.float32), (0, 0), 2.0)
        regions = segment(image_rgb, density)
        saliency = motion + density
        if self._target.colours is not None:
            saliency *= self._target.colours.bias(image_rgb)
        if self._target.control_points is not None:
            saliency *= self._contour_bias(self._target.control_points, contours, regions, saliency)
        by_region = _region_means(regions, saliency)
        return (0.5 * by_region / max(_WINNING_SHARE * by_region.max(), 0.1)).astype(np.float32)[regions]

    def _contour_bias(
        self, control_points: np.ndarray, contours: np.ndarray, regions: np.ndarray, saliency: np.ndarray
    ) -> np.ndarray:
        """A Gaussian of the distance from the likeliest curve, which is tried on each salient region."""
        grid = pixel_grid(regions.shape)
        leading = np.argsort(-_region_means(regions, saliency), kind="stable")[:_CONTOUR_CANDIDATES]
        centres_uv = np.column_stack([_region_means(regions, grid[..., axis])[leading] for axis in (0, 1)])
        starts = [start_state(uv, share * len(regions)) for uv in centres_uv for share in (0.3, 0.6)]
        if self._contour_state is not None:
            starts.append(self._contour_state)
        fit = fit_contour(control_points, contours, np.array(starts), self._rng)
        self._contour_state = fit.state
        distance_heights = distance_to(fill(fit.curve_uv, regions.shape)) / np.exp(fit.state[2])
        return np.exp(-0.5 * (distance_heights / _CONTOUR_SIGMA_HEIGHTS) ** 2)


def moving_contours(grey: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """Motion AND edges."""
    slopes = (cv2.Sobel(grey, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    return (motion > _MOTION_THRESHOLD) & (cv2.magnitude(*slopes) > _EDGE_LEVELS)


def segment(image_rgb: np.ndarray, contour_density: np.ndarray) -> np.ndarray:
    """A region number for each pixel, by k-means over intensity, colour, moving contour and position."""
    shape = contour_density.shape
    position = pixel_grid(shape) * (_POSITION_WEIGHT / np.sqrt(contour_density.size))
    features = np.dstack([intensity_and_hue(image_rgb), 2 * contour_density, position]).astype(np.float32)
    samples = np.ascontiguousarray(features[::2, ::2].reshape(-1, 6))
    # Starting from tiles, where OpenCV would draw from its global generator, makes the result repeatable.
    side = round(np.sqrt(_CLUSTERS))
    tiles = cv2.resize(
        np.arange(side * side, dtype=np.int32).reshape(side, side),
        features[::2, ::2].shape[1::-1],
        interpolation=cv2.INTER_NEAREST,
    )
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 6, 0)
    _, _, centres = cv2.kmeans(samples, side**2, tiles.reshape(-1, 1), stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    closeness = features.reshape(-1, 6) @ centres.T - 0.5 * (centres**2).sum(axis=1)
    return closeness.argmax(axis=1).reshape(shape)


def _region_means(regions: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(regions.ravel(), values.ravel()) / np.maximum(np.bincount(regions.ravel()), 1)
