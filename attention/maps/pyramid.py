"""Working sizes, Gaussian pyramids and centre-surround differences.

A stack is a float32 array (height, width, maps), which OpenCV filters in one call.
"""

from math import sqrt

import cv2
import numpy as np

from gazeslam.attention.images import to_rgb

_SCALES, _SURROUND_OCTAVES = 3, 2
_ROUNDING_ERROR = 1e-3  # grey levels


def size_of(image: np.ndarray) -> tuple[int, int]:
    """Width and height, in OpenCV's order."""
    return image.shape[1], image.shape[0]


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample without aliasing. Exact halvings come first: they are OpenCV's fast path."""
    width, height = size
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    return image if size_of(image) == size else cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def shrink(image: np.ndarray, pixels: float) -> np.ndarray:
    """The image, reduced if it has more than this many pixels."""
    scale = min(sqrt(pixels / (image.shape[0] * image.shape[1])), 1)
    return resize(image, (max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)))


def working_image(image: np.ndarray, pixels: int) -> np.ndarray:
    """The image in RGB with about this many pixels, so that a model sees every size alike."""
    return to_rgb(resize(image, working_size(image, pixels)))


def working_size(image: np.ndarray, pixels: int) -> tuple[int, int]:
    """Both sides are multiples of four, and neither is shorter than 16."""
    height, width = image.shape[:2]
    scale = sqrt(pixels / (width * height))
    longest = pixels // 16
    new_width, new_height = (min(4 * max(round(side * scale / 4), 4), longest) for side in (width, height))
    return new_width, new_height


def blur(values: np.ndarray, sigma_cells: float) -> np.ndarray:
    side = 2 * round(2.5 * sigma_cells) + 1
    return cv2.GaussianBlur(values, (side, side), sigma_cells)


def weighted_sum(stack: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One map from a stack and a weight for each of its maps, or a stack from a matrix of weights."""
    return (stack.reshape(-1, stack.shape[2]) @ weights).reshape(stack.shape[:2] + weights.shape[1:])


def positive(values: np.ndarray) -> np.ndarray:
    return cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO)[1]


def halve(image: np.ndarray) -> np.ndarray:
    return resize(image, (image.shape[1] // 2, image.shape[0] // 2))


def centre_surround(stack: np.ndarray) -> np.ndarray:
    """Sum over scales of how far a pyramid level exceeds the one two octaves up."""
    levels = [stack]
    for _ in range(_SCALES + _SURROUND_OCTAVES - 1):
        levels.append(cv2.pyrDown(levels[-1]))
    total = None
    for scale in reversed(range(_SCALES)):
        surround = levels[scale + _SURROUND_OCTAVES]
        for finer in reversed(range(scale, scale + _SURROUND_OCTAVES)):
            surround = cv2.pyrUp(surround, dstsize=size_of(levels[finer]))
        contrast = positive(levels[scale] - surround)
        total = contrast if total is None else contrast + cv2.pyrUp(total, dstsize=size_of(contrast))
    assert total is not None
    return cv2.threshold(total, _ROUNDING_ERROR, 0, cv2.THRESH_TOZERO)[1]
