"""What a tracker is asked, and what it answers."""

from typing import NamedTuple, Protocol

import numpy as np

from gazeslam.slam.base.geometry import Array

PATCH_RADIUS_PX = 16
DESCRIPTOR_SIZE = 16
_DISTINCT_SCORE, _DISTINCT_LEAD = 0.85, 0.08


class View(NamedTuple):
    image: Array  # uint8, RGB or grey
    grey: Array
    blur_px2: Array  # the variance of the motion blur along u and v


class Searches(NamedTuple):
    """The points to find in a view, a row each."""

    pixels_uv: Array  # (m, 2): where each is expected
    covariances_px2: Array  # (m, 2, 2): how far off that may be
    patches: Array  # (m, 33, 33) uint8: each one's first view, centred on it
    warps: Array
    """(m, 3, 3). An offset d in the patch now lies at `warp[:2, :2] @ d / (1 + warp[2, :2] @ d)` from the
    point. A change s of the surface's slant adds `outer(warp[:, 2], s)` to `warp[:, :2]`."""
    slant_informations: Array  # (m, 2, 2): how well that slant is known
    blurs_px2: Array  # (m, 2): of the first view
    wants_doubt: Array  # (m,): where false, `Findings.doubts` need not be worked out in full
    descriptors: Array  # (m, 16): the attentional descriptor of its region, padded with zeros


class Findings(NamedTuple):
    """A row per search. Start from `Findings.empty` and fill in at least the first two fields."""

    scores: Array  # from 0, not found, to 1; a score under 0.8 is not used
    pixels_uv: Array
    noises_px2: Array  # (m, 2, 2)
    rival_scores: Array  # of the best other place in the search area
    doubts: Array  # above 1, the point may not be one on a flat surface, and it closes no loop
    slant_changes: Array  # (m, 2)
    slant_informations: Array  # (m, 2, 2), from this view alone

    @classmethod
    def empty(cls, count: int, sigma_px: float = 0.7) -> "Findings":
        noises = np.zeros((count, 2, 2))
        noises[:, 0, 0] = noises[:, 1, 1] = sigma_px**2
        scalars, pairs = np.zeros((3, count)), np.zeros((2, count, 2))
        return cls(scalars[0], pairs[0], noises, scalars[1], scalars[2], pairs[1], np.zeros((count, 2, 2)))

    @property
    def are_distinct(self) -> Array:
        """Which matches are good, and clearly better than their rivals, as none on a repeating pattern is."""
        return (self.scores > _DISTINCT_SCORE) & (self.scores - self.rival_scores > _DISTINCT_LEAD)

    def take(self, index: Array) -> "Findings":
        return Findings._make([column[index] for column in self])


class Tracker(Protocol):
    def find(self, view: View, searches: Searches) -> Findings:
        """Look for each point near its expected pixel."""
