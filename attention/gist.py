"""The gist of a scene: which way its edges run in each part of the image, whatever the light.

Two gists are compared in upright strips. A step aside or a turn slides the strips across the image, each by
its own depth, and is forgiven. A step forward also changes their heights, and is not.
"""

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
    strips = _correlations(gist, _unit(others), _STRIPS, _MOST_ACROSS, _MOST_DOWN)
    for _ in range(_MOST_PARALLAX):
        slid = strips - _PARALLAX_COST / _STRIPS
        np.maximum(strips[:, 1:], slid[:, :-1], out=strips[:, 1:])
        np.maximum(strips[:, :-1], slid[:, 1:], out=strips[:, :-1])
    return strips.sum(axis=0).max(axis=(0, 1))


class GistGallery:
    """The gists of known places, to be searched."""

    def __init__(self, gists: np.ndarray) -> None:
        self._gists = gists
        self._coarse = _unit(_halved(gists))

    def likeness(self, gist: np.ndarray, shortlist: int = 40) -> np.ndarray:
        """`gist_likeness` for a shortlist. The other places are judged at half the size, with no parallax."""
        rough = _correlations(_halved(gist[None])[0], self._coarse, 1, _MOST_ACROSS // 2, _MOST_DOWN // 2)
        likeness = rough.max(axis=(0, 1, 2))
        listed = np.argsort(-likeness, kind="stable")[:shortlist]
        full = gist_likeness(gist, self._gists[listed])
        likeness += np.median(full - likeness[listed])
        likeness[listed] = full
        return likeness

    def chance_likeness(self, gist: np.ndarray) -> float:
        """The best likeness of the view's mirror image: the same kind of scene, but not the same place."""
        return float(self.likeness(np.roll(gist[::-1, :, ::-1], 1, axis=2), shortlist=12).max())


def gist_change(gist: np.ndarray, earlier: np.ndarray) -> float:
    """0 for the same picture and about 1 for an unrelated one, with no change of viewpoint forgiven."""
    return float(np.square(np.diff(_unit(np.array([gist, earlier])), axis=0)).sum()) / 2


def _correlations(
    gist: np.ndarray, unit_gists: np.ndarray, strips: int, most_across: int, most_down: int
) -> np.ndarray:
    """(strips, shifts across, shifts down, gists): each strip's part of the correlation."""
    padded = np.pad(_unit(gist[None])[0], ((most_across,) * 2, (most_down,) * 2, (0, 0)))
    shifted = sliding_window_view(padded, gist.shape).reshape(-1, strips, gist.size // strips)
    parts = shifted.swapaxes(0, 1) @ unit_gists.reshape(len(unit_gists), strips, -1).transpose(1, 2, 0)
    return parts.reshape(strips, 2 * most_across + 1, 2 * most_down + 1, -1)


def _unit(gists: np.ndarray) -> np.ndarray:
    return unit_rows(gists.reshape(len(gists), -1).astype(np.float32)).reshape(gists.shape)


def _halved(gists: np.ndarray) -> np.ndarray:
    columns = gists[:, ::2].astype(np.int16) + gists[:, 1::2]
    return columns[:, :, ::2] + columns[:, :, 1::2]
