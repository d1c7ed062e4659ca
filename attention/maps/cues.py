"""Elementary cues: colour spaces, gradients and corners."""

import cv2
import numpy as np

from gazeslam.attention.maps.pyramid import positive
from gazeslam.base.jit import compiled

_OPPONENTS_FROM_RGB = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
_POLES_FROM_OPPONENTS = np.array(  # the last column is an offset
    [[1, 0, 0, 0], [-1, 0, 0, 255], [0, 1, 0, 0], [0, -1, 0, 0], [0, 0, 1, 0], [0, 0, -1, 0]], np.float32
)
_HARRIS_K = 0.08
_COLOUR_NOISE = 2.5  # grey levels; keeps whitening from amplifying a channel that is empty


def opponent_colours(rgb: np.ndarray) -> np.ndarray:
    """A lightly smoothed stack of intensity, red minus green, and yellow minus blue."""
    return cv2.GaussianBlur(cv2.transform(rgb.astype(np.float32), _OPPONENTS_FROM_RGB), (3, 3), 0)


def colour_features(rgb: np.ndarray) -> np.ndarray:
    """A stack of bright, dark, red, green, yellow and blue. Apart, one red among many greens is unique."""
    return positive(cv2.transform(opponent_colours(rgb), _POLES_FROM_OPPONENTS))


def luma_chroma(rgb: np.ndarray) -> np.ndarray:
    """A stack of Y, Cr and Cb."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).astype(np.float32)


def magnitude(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """OpenCV's own rounds by where the arrays lie in memory, so a run would not repeat exactly."""
    return np.sqrt(first * first + second * second)


def whiten(colours: np.ndarray) -> np.ndarray:
    """Each colour's distance from the mean in standard deviations, along three uncorrelated axes.

    The first axis is the first channel's; each later one is what the earlier ones leave unexplained.
    """
    offsets = cv2.subtract(colours, cv2.mean(colours)).reshape(-1, 3)
    covariance = offsets.T @ offsets / len(offsets) + _COLOUR_NOISE**2 * np.eye(3)
    return cv2.transform(offsets.reshape(colours.shape), np.linalg.inv(np.linalg.cholesky(covariance)))


def structure_tensor(grey: np.ndarray) -> np.ndarray:
    """Smoothed gradient products xx, yy and xy, at half the image's size."""
    padded = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE).astype(np.float32)
    products = np.empty((grey.shape[0] // 2, grey.shape[1] // 2, 3), np.float32)
    _sum_gradient_products(padded, products)
    return cv2.GaussianBlur(products, (3, 3), 0)


@compiled
def _sum_gradient_products(padded: np.ndarray, products: np.ndarray) -> None:
    for row in range(products.shape[0]):
        for column in range(products.shape[1]):
            xx = yy = xy = np.float32(0)
            for cell in range(4):
                y, x = np.uint64(2 * row + cell // 2), np.uint64(2 * column + cell % 2)
                one, two = np.uint64(1), np.uint64(2)  # unsigned indices skip numba's wrap-around test
                dx = padded[y + one, x + two] - padded[y + one, x]
                dy = padded[y + two, x + one] - padded[y, x + one]
                xx, yy, xy = xx + dx * dx, yy + dy * dy, xy + dx * dy
            products[row, column, 0] = xx
            products[row, column, 1] = yy
            products[row, column, 2] = xy


def harris_corners(tensor: np.ndarray) -> np.ndarray:
    """The fourth root of Harris's measure, which grows as contrast does, and is zero along an edge."""
    xx, yy, xy = cv2.split(tensor)
    return np.sqrt(np.sqrt(np.maximum(xx * yy - xy * xy - _HARRIS_K * np.square(xx + yy), 0)))
