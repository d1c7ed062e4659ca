"""The gist of a scene: which way its edges run in each part of the image, whatever the light.

Two gists are compared in upright strips. A step aside or a turn slides the strips across the image, each by
its own depth, and is forgiven. A step forward also changes their heights, and is not.
"""

from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.pyramid import blur, resize
from gazeslam.attention.sift import orientation_votes, unit_rows

GIST_SHAPE = _COLUMNS, _ROWS, _ORIENTATIONS = 32, 24, 8
_CELL_PX = 4
_BLANK_LEVELS = 10  # a thumbnail that spans no more grey levels shows only noise
_DARK_LEVEL = 10.0  # keeps the logarithm from amplifying the noise in shadows
_FAINT_SHARE = 0.3  # of the image's mean edge strength; fainter edges are not raised to the level of the rest
_STRIPS = 8
_MOST_ACROSS, _MOST_DOWN = 10, 4  # cells by which a view may be shifted
_MOST_PARALLAX, _PARALLAX_COST = (
    4,
    0.03,
)  # cells by which a strip may slide apart from the rest; likeness a cell


def gist_of(image: np.ndarray) -> np.ndarray:
    """int8 of `GIST_SHAPE`, for an RGB or grey image of any size. A blank image gives zeros."""
    grey = to_grey(resize(image, (_COLUMNS * _CELL_PX, _ROWS * _CELL_PX)))
    if np.ptp(grey) <= _BLANK_LEVELS:
        return np.zeros(GIST_SHAPE, np.int8)
    logs = blur(np.log(grey.T + np.float32(_DARK_LEVEL)), 0.7)
    dx, dy = (cv2.Sobel(logs, -1, *order, ksize=1).reshape(1, -1) for order in ((1, 0), (0, 1)))
    # An edge may turn from dark-on-light to light-on-dark at nightfall, so its sign is dropped.
    votes = orientation_votes(dx, dy, np.pi).reshape(_ORIENTATIONS * _COLUMNS * _CELL_PX, -1)
    cells = cv2.resize(votes, (_ROWS, _ORIENTATIONS * _COLUMNS), interpolation=cv2.INTER_AREA)
    cells = blur(cv2.merge(list(cells.reshape(_ORIENTATIONS, _COLUMNS, _ROWS))), 0.5)
    strength = np.sqrt(blur(np.square(cells).sum(axis=2), 1.5))
    cells = np.sqrt(cells / (strength + _FAINT_SHARE * strength.mean() + 1e-9)[..., None])
    return np.rint(127 * (cells - blur(cells, 4))).clip(-127, 127).astype(np.int8)


def gist_likeness(gist: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The correlation with each of `others` under the best change of viewpoint: 1 for the same picture."""
    return _likeness_by_shift(_shifted(gist, _STRIPS, _MOST_ACROSS, _MOST_DOWN), others).max(axis=0)


def _likeness_by_shift(shifted: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(shifts across, others), with the parallax and the shift down that suit each best."""
    strips = _correlations(shifted, _unit(others))
    for _ in range(_MOST_PARALLAX):
        slid = strips - _PARALLAX_COST / _STRIPS
        np.maximum(strips[:, 1:], slid[:, :-1], out=strips[:, 1:])
        np.maximum(strips[:, :-1], slid[:, 1:], out=strips[:, :-1])
    return strips.sum(axis=0).max(axis=1)


def turned_likeness(grey: np.ndarray, homography: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """As `gist_likeness`, where the turn between the cameras is known. Also the share that both show.

    The `homography` takes places in `grey` to those in the other picture, both as shares of the sides.
    """
    size = np.array([_COLUMNS, _ROWS]) * _CELL_PX
    to_pixels = np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])
    warp = to_pixels @ homography @ np.linalg.inv(to_pixels)
    small = resize(grey, tuple(size))
    turned = cv2.warpPerspective(small, warp, tuple(size), borderMode=cv2.BORDER_REPLICATE)
    shown = cv2.warpPerspective(np.ones_like(small), warp, tuple(size), flags=cv2.INTER_NEAREST)
    is_shared = shown[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX].T[..., None]
    shifted = _shifted(gist_of(turned) * is_shared.astype(np.int8), _STRIPS, _MOST_PARALLAX, 1)
    return float(_likeness_by_shift(shifted, (other * is_shared)[None]).max()), float(is_shared.mean())


class GistSearch:
    """One gist, compared with many. A shift is the share of the width by which its content lies right."""

    MOST_SHIFT = _MOST_ACROSS / _COLUMNS
    _SHIFTS = np.linspace(-MOST_SHIFT, MOST_SHIFT, 2 * _MOST_ACROSS + 1)

    def __init__(self, gist: np.ndarray) -> None:
        self.gist = gist

    def most_alike(self, others: np.ndarray, count: int, least: float) -> tuple[np.ndarray, np.ndarray]:
        """The indices of those with at least this likeness, best first, and the shift against each."""
        if not len(others):
            return np.zeros(0, int), np.zeros(0)
        listed = self._shortlist(others, 4 * count)
        likeness = _likeness_by_shift(self._shifted, others[listed])
        best = np.argsort(-likeness.max(axis=0), kind="stable")[:count]
        best = best[likeness.max(axis=0)[best] >= least]
        return listed[best], self._SHIFTS[likeness.argmax(axis=0)[best]]

    def chance_likeness(self, others: np.ndarray) -> float:
        """The best likeness of its mirror image: the same kind of scene, but not the same place."""
        if not len(others):
            return 0.0
        mirror = GistSearch(_mirrored(self.gist))
        return float(_likeness_by_shift(mirror._shifted, others[mirror._shortlist(others, 8)]).max())

    @cached_property
    def _shifted(self) -> np.ndarray:
        return _shifted(self.gist, _STRIPS, _MOST_ACROSS, _MOST_DOWN)

    def _shortlist(self, others: np.ndarray, count: int) -> np.ndarray:
        if len(others) <= count:
            return np.arange(len(others))
        return np.argsort(-_rough_likeness(self.gist, _unit(_halved(others))), kind="stable")[:count]


class GistGallery:
    """The gists of known places, to be searched."""

    def __init__(self, gists: np.ndarray) -> None:
        self._gists = gists
        self._coarse = _unit(_halved(gists))

    def likeness(self, gist: np.ndarray, shortlist: int = 40) -> np.ndarray:
        """`gist_likeness` for a shortlist. The other places are judged at half the size, with no parallax."""
        likeness = _rough_likeness(gist, self._coarse)
        listed = np.argsort(-likeness, kind="stable")[:shortlist]
        full = gist_likeness(gist, self._gists[listed])
        likeness += np.median(full - likeness[listed])
        likeness[listed] = full
        return likeness

    def chance_likeness(self, gist: np.ndarray) -> float:
        """The best likeness of the view's mirror image: the same kind of scene, but not the same place."""
        return float(self.likeness(_mirrored(gist), shortlist=12).max())


def gist_change(gist: np.ndarray, earlier: np.ndarray) -> float:
    """0 for the same picture and about 1 for an unrelated one, with no change of viewpoint forgiven."""
    return float(np.square(np.diff(_unit(np.array([gist, earlier])), axis=0)).sum()) / 2


def _mirrored(gist: np.ndarray) -> np.ndarray:
    return np.roll(gist[::-1, :, ::-1], 1, axis=2)


def _rough_likeness(gist: np.ndarray, unit_halves: np.ndarray) -> np.ndarray:
    """At half the size, and with no parallax."""
    shifted = _shifted(_halved(gist[None])[0], 1, _MOST_ACROSS // 2, _MOST_DOWN // 2)
    return _correlations(shifted, unit_halves).max(axis=(0, 1, 2))


def _shifted(gist: np.ndarray, strips: int, most_across: int, most_down: int) -> np.ndarray:
    """(strips, shifts across, shifts down, values): the gist at unit length, under every shift."""
    padded = np.pad(_unit(gist[None])[0], ((most_across,) * 2, (most_down,) * 2, (0, 0)))
    windows = sliding_window_view(padded, gist.shape)
    return windows.reshape(*windows.shape[:2], strips, -1).transpose(2, 0, 1, 3)


def _correlations(shifted: np.ndarray, unit_gists: np.ndarray) -> np.ndarray:
    """(strips, shifts across, shifts down, gists): each strip's part of the correlation."""
    strips, across, down, values = shifted.shape
    parts = shifted.reshape(strips, -1, values) @ unit_gists.reshape(-1, strips, values).transpose(1, 2, 0)
    return parts.reshape(strips, across, down, -1)


def _unit(gists: np.ndarray) -> np.ndarray:
    return unit_rows(gists.reshape(len(gists), -1).astype(np.float32)).reshape(gists.shape)


def _halved(gists: np.ndarray) -> np.ndarray:
    columns = gists[:, ::2].astype(np.int16) + gists[:, 1::2]
    return columns[:, :, ::2] + columns[:, :, 1::2]
