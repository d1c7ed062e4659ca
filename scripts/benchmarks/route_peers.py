"""Two usual ways to place a frame on a route. Each learns a list of images, and answers with an index."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from gazeslam.attention.images import to_grey


class ThumbnailFilter:
    """Contrast-normalised thumbnails as in SeqSLAM, correlated over shifts, under a Markov filter."""

    SIZE, MOST_ACROSS, MOST_DOWN = (80, 48), 12, 3
    STEPS = np.array([0.01, 0.12, 0.7, 0.12, 0.03, 0.02])  # the chances of moving on by -1 to 4 frames
    JUMP, EVIDENCE_PER_SIGMA = 0.001, 1.0

    def __init__(self, images: list[np.ndarray]) -> None:
        down, across = self.MOST_DOWN, self.MOST_ACROSS
        self._learned = _unit(
            np.array([self._thumbnail(each)[down:-down, across:-across] for each in images])
        )
        self._belief = np.full(len(images), 1 / len(images))

    def locate(self, image: np.ndarray) -> int:
        shape = (self.SIZE[1] - 2 * self.MOST_DOWN, self.SIZE[0] - 2 * self.MOST_ACROSS)
        shifted = _unit(sliding_window_view(self._thumbnail(image), shape).reshape(-1, *shape))
        scores = (shifted @ self._learned.T).max(axis=0)
        prior = np.convolve(self._belief, self.STEPS)[1 : len(scores) + 1] + self.JUMP / len(scores)
        self._belief = softmax(np.log(prior) + self.EVIDENCE_PER_SIGMA * scores / (scores.std() + 1e-6))
        return int(self._belief.argmax())

    def _thumbnail(self, image: np.ndarray) -> np.ndarray:
        grey = cv2.resize(to_grey(image), self.SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
        grey -= cv2.GaussianBlur(grey, (0, 0), 3)
        return grey / (np.sqrt(cv2.GaussianBlur(grey * grey, (0, 0), 3)) + 2)


def _unit(thumbnails: np.ndarray) -> np.ndarray:
    rows = thumbnails.reshape(len(thumbnails), -1)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


class OrbMatcher:
    """Answers with the learned frame that has most inliers to a fundamental matrix."""

    def __init__(self, images: list[np.ndarray]) -> None:
        self._orb, self._matcher = cv2.ORB_create(1000), cv2.BFMatcher(cv2.NORM_HAMMING)
        self._learned = [self._features(image) for image in images]

    def locate(self, image: np.ndarray) -> int:
        features = self._features(image)
        return int(np.argmax([self._inliers(*features, *learned) for learned in self._learned]))

    def _features(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, descriptors = self._orb.detectAndCompute(to_grey(image), None)
        return np.array([point.pt for point in points]), descriptors

    def _inliers(self, uv: np.ndarray, bits: np.ndarray, other_uv: np.ndarray, other_bits: np.ndarray) -> int:
        if min(len(uv), len(other_uv)) < 8:
            return 0
        nearest = self._matcher.knnMatch(bits, other_bits, 2)
        pairs = {
            best.trainIdx: best.queryIdx for best, second in nearest if best.distance < 0.8 * second.distance
        }
        if len(pairs) < 8:
            return 0
        here_uv, there_uv = uv[list(pairs.values())], other_uv[list(pairs)]
        matrix, inliers = cv2.findFundamentalMat(here_uv, there_uv, cv2.FM_RANSAC, 3.0, 0.99, 500)
        return 0 if matrix is None else int(inliers.sum())
