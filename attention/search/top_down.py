"""Where a target may be: VOCUS's top-down map, and a bias towards the target's mixture of colours."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.images import to_rgb
from gazeslam.attention.maps.peaks import local_maxima, unit_range
from gazeslam.attention.maps.pyramid import (
    blur,
    halve,
    positive,
    resize,
    size_of,
    weighted_sum,
    working_image,
)
from gazeslam.attention.models.vocus import NOISE_CONTRAST, Vocus, means_inside_and_outside

Box = tuple[int, int, int, int]

# Log intensity and two log colour ratios, each over the change that lighting is allowed to make in it.
_LOOKS_FROM_LOG_RGB = np.array([[1, 1, 1], [1, -1, 0], [0.5, 0.5, -1]], np.float32) / np.array(
    [[3 * 0.28], [0.08], [0.08]], np.float32
)
_LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 20)
_ROUGHNESS_GAIN = 2.0
_PALETTE_SIZE = 12
_WINDOWS_CELLS = (5, 9, 15)
_VOCUS_SHARE = 0.3


class Example(NamedTuple):
    """A picture of the target. With no box it shows the target alone."""

    image: np.ndarray
    box: Box | None = None

    @property
    def target(self) -> np.ndarray:
        return self.image if self.box is None else crop(self.image, self.box)


class Candidate(NamedTuple):
    box: Box
    score: float  # about 1 for the target itself


class SearchView:
    """What the low-resolution camera sees, in the terms that every target is compared in."""

    def __init__(self, image: np.ndarray) -> None:
        self.size = size_of(image)
        small = working_image(image, 160 * 120)
        self.features = Vocus.features(small)
        self.feature_means = self.features.reshape(-1, self.features.shape[2]).mean(axis=0) + NOISE_CONTRAST
        self.looks = _looks(small)


class TopDown:
    """Learns a target from one or a few pictures."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._means = [_feature_means(example) for example in examples]
        samples = np.concatenate([_looks(resize(each.target, (24, 24))).reshape(-1, 4) for each in examples])
        self._palette = _cluster(samples)
        self._mixture = _memberships(samples, self._palette).mean(axis=0)

    def weights(self, view: SearchView) -> np.ndarray:
        """Each feature's mean on the target over its mean elsewhere; the geometric mean over examples.

        Where an example shows the target alone, the view that is searched stands in for its background.
        """
        ratios = [
            inside / (view.feature_means if outside is None else outside) for inside, outside in self._means
        ]
        return np.exp(np.log(ratios).mean(axis=0))

    def vocus_map(self, view: SearchView) -> np.ndarray:
        """Features with a weight above 1 excite, and those below 1 inhibit."""
        weights = self.weights(view)
        gains = np.where(weights > 1, weights, 0) - np.where(weights < 1, 1 / weights, 0)
        return blur(positive(weighted_sum(view.features, gains.astype(np.float32))), 1.5)

    def candidates(self, view: SearchView, count: int) -> list[Candidate]:
        """The likeliest places, best first."""
        by_window = self._mixture_maps(view)
        guidance = 1 - _VOCUS_SHARE + _VOCUS_SHARE * unit_range(self.vocus_map(view))
        values = blur(by_window.max(axis=0), 1) * guidance
        peaks = local_maxima(values, 0.0)
        cell_px = np.divide(view.size, size_of(values))

        def candidate(peak: int) -> Candidate:
            row, column = divmod(peak, values.shape[1])
            u, v = (column + 0.5) * cell_px[0], (row + 0.5) * cell_px[1]
            side_px = _WINDOWS_CELLS[by_window[:, row, column].argmax()] * sqrt(cell_px.prod())
            return Candidate(square_box(u, v, side_px, view.size), float(values[row, column]))

        return spread(map(candidate, peaks[np.argsort(-values.take(peaks), kind="stable")].tolist()), count)

    def _mixture_maps(self, view: SearchView) -> np.ndarray:
        """Per window size, Bhattacharyya's likeness to the target's mixture; rarer colours count more."""
        members = _memberships(view.looks.reshape(-1, 4), self._palette)
        rarity = (np.full(len(members), 1 / len(members), np.float32) @ members + 0.003) ** -0.5
        weights = rarity * np.sqrt(self._mixture) / (rarity @ self._mixture)
        cells = halve(members.reshape(*view.looks.shape[:2], -1))
        return np.array(
            [
                weighted_sum(np.sqrt(positive(cv2.blur(cells, (side, side)))), weights)
                for side in _WINDOWS_CELLS
            ]
        )


def spread(ranked: Iterable[Candidate], count: int) -> list[Candidate]:
    """Inhibition of return: the first `count` candidates whose centres lie in no earlier one's box."""
    chosen: list[Candidate] = []
    for candidate in ranked:
        if len(chosen) == count:
            break
        u, v = np.reshape(candidate.box, (2, 2)).mean(axis=0)
        if not any(left <= u < right and top <= v < bottom for (left, top, right, bottom), _ in chosen):
            chosen.append(candidate)
    return chosen


def crop(image: np.ndarray, box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return image[top:bottom, left:right]


def square_box(u: float, v: float, side_px: float, size: tuple[int, int]) -> Box:
    """A square about a point, moved and if need be cut to lie inside an image of this size."""
    width, height = (min(max(round(side_px), 1), side) for side in size)
    left = min(max(round(u - width / 2), 0), size[0] - width)
    top = min(max(round(v - height / 2), 0), size[1] - height)
    return left, top, left + width, top + height


def _feature_means(example: Example) -> tuple[np.ndarray, np.ndarray | None]:
    image, box = example if example.box else _on_backdrop(example.image)
    assert box is not None
    features = Vocus.features(image)
    corners = np.reshape(box, (2, 2)) * np.divide(size_of(features), size_of(image))
    cells = np.concatenate([np.floor(corners[0]), np.ceil(corners[1] - 1e-6)]).astype(int)
    inside, outside = means_inside_and_outside(features, cells[None])
    return inside[0], outside[0] if example.box else None


def _on_backdrop(target: np.ndarray) -> Example:
    """The target on grey, as large as it tends to be when it is first noticed."""
    small = working_image(target, 48 * 48)
    height, width = small.shape[:2]
    padded = cv2.copyMakeBorder(small, 96, 96, 136, 136, cv2.BORDER_CONSTANT, value=(128, 128, 128))
    return Example(padded, (136, 96, 136 + width, 96 + height))


def _looks(image: np.ndarray) -> np.ndarray:
    """Four numbers a pixel: brightness, two of colour, and roughness."""
    logs = cv2.transform(cv2.LUT(to_rgb(image), _LOG_LEVEL), _LOOKS_FROM_LOG_RGB)
    brightness = cv2.extractChannel(logs, 0)
    roughness = cv2.blur(cv2.absdiff(brightness, cv2.blur(brightness, (3, 3))), (3, 3))
    return cv2.merge([logs, _ROUGHNESS_GAIN * np.log(roughness + 0.07)])


def _cluster(samples: np.ndarray) -> np.ndarray:
    """k-means from an even split along the main axis, so that no random draw is needed."""
    axis = np.linalg.eigh(np.cov(samples.T))[1][:, -1]
    labels = (np.argsort(np.argsort(samples @ axis)) * _PALETTE_SIZE // len(samples)).astype(np.int32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 20, 0)
    return cv2.kmeans(samples, _PALETTE_SIZE, labels[:, None], stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[2]


def _memberships(samples: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """(samples, palette). A sample unlike the whole palette belongs to none of it."""
    logs = samples @ palette.T
    logs -= 0.5 * np.square(palette).sum(axis=1)
    logs -= np.square(samples) @ np.full((4, 1), 0.5, np.float32)
    closeness = np.exp(np.maximum(logs, -30, out=logs), out=logs)
    return closeness * (1 / (closeness @ np.ones((len(palette), 1), np.float32) + 0.1))
