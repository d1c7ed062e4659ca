"""Every view of every landmark in a run, with what the truth says of it."""

from dataclasses import dataclass

import numpy as np

from gazeslam.slam.base.geometry import Array


@dataclass(frozen=True)
class LabelledSightings:
    """A row per view. NaN marks what is unknown: pixels in a bearing log, and labels without a simulator."""

    frames: Array
    landmark_ids: Array
    pixels_uv: Array
    is_first: Array  # the view that defines the landmark; the others are matches
    closes_loop: Array
    true_points_m: Array  # (n, 3): the surface point under the landmark's first view
    on_mover: Array  # that point lies on something that moves
    errors_px: Array  # how far the match lies from that point
    is_wrong: Array

    @property
    def is_labelled_match(self) -> Array:
        return np.isfinite(self.errors_px) & ~self.is_first

    @classmethod
    def unlabelled(cls, frames: Array, rows: Array) -> "LabelledSightings":
        """From rows of `(landmark_id, u, v, is_first, closes_loop)`."""
        count = len(rows)
        return cls(
            frames,
            rows[:, 0].astype(np.int64),
            rows[:, 1:3],
            rows[:, 3] > 0,
            rows[:, 4] > 0,
            true_points_m=np.full((count, 3), np.nan),
            on_mover=np.zeros(count, bool),
            errors_px=np.full(count, np.nan),
            is_wrong=np.zeros(count, bool),
        )
