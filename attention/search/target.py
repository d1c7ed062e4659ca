"""Two-camera search: attention on a small view picks places, and SIFT runs on close-ups of those alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.pyramid import shrink, size_of
from gazeslam.attention.search.recognition import KnownPicture, Recognition
from gazeslam.attention.search.top_down import Box, Candidate, Example, SearchView, TopDown, crop, square_box
from gazeslam.attention.sift import Features, detect_features

_CLOSE_UP_SIDE_PX = 168
_CLOSE_UP_MARGIN = 1.5  # of a candidate's side
_OVERVIEW_PIXELS = 256 * 192
_WHOLE_FRAME_PIXELS = 3_000_000  # beyond this SIFT needs gigabytes


@dataclass(frozen=True, slots=True)
class Search:
    recognition: Recognition | None
    candidates: list[Candidate]
    """The attended places that were looked at, in turn."""


class Target:
    """Something to find, learnt from one or a few pictures."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.top_down = TopDown(examples)
        self.pictures = [KnownPicture(example.target) for example in examples]

    def search(self, image: np.ndarray, looks: int = 6) -> Search:
        """Treat a photograph as both cameras. A last, coarse look at all of it finds a large target."""
        candidates = self.top_down.candidates(SearchView(image), looks)
        seen = []
        for count, candidate in enumerate(candidates, 1):
            box = close_up_box(candidate.box, _CLOSE_UP_SIDE_PX, size_of(image))
            seen.append(features_in(image, box, _CLOSE_UP_SIDE_PX**2))
            if found := self.recognise(seen[-1], image):
                return Search(found, candidates[:count])
        seen.append(features_in(image, (0, 0, *size_of(image)), _OVERVIEW_PIXELS))
        pooled = Features(*map(np.concatenate, zip(*seen, strict=True)))
        return Search(self.recognise(pooled, image), candidates)

    def search_whole(self, image: np.ndarray) -> Search:
        """SIFT everywhere, with no attention."""
        return Search(
            self.recognise(features_in(image, (0, 0, *size_of(image)), _WHOLE_FRAME_PIXELS), image), []
        )

    def recognise(self, features: Features, image: np.ndarray) -> Recognition | None:
        found = filter(None, (picture.recognise(features, image) for picture in self.pictures))
        return max(found, key=lambda recognition: recognition.likeness, default=None)


def close_up_box(box: Box, least_side_px: float, size: tuple[int, int]) -> Box:
    """What to look at for a candidate, with room for its size to have been misjudged."""
    left, top, right, bottom = box
    side_px = max(_CLOSE_UP_MARGIN * sqrt((right - left) * (bottom - top)), least_side_px)
    return square_box((left + right) / 2, (top + bottom) / 2, side_px, size)


def features_in(image: np.ndarray, box: Box, pixels: int) -> Features:
    """In the image's own coordinates, though found at no more than this many pixels."""
    part = crop(image, box)
    grey = to_grey(shrink(part, pixels))
    points_uv, descriptors = detect_features(grey)
    return Features((points_uv + 0.5) * np.divide(size_of(part), size_of(grey)) - 0.5 + box[:2], descriptors)
