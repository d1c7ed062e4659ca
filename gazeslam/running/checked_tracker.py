"""Stands between a user's tracker and the estimator, which would pass over a NaN in silence."""

import numpy as np

from gazeslam.base.errors import GazeslamError
from gazeslam.slam.tracking.protocol import Findings, Searches, Tracker, View


class CheckedTracker:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker

    def find(self, view: View, searches: Searches) -> Findings:
        found = self._tracker.find(view, searches)
        if not isinstance(found, Findings):
            raise GazeslamError(f"the tracker returned {type(found).__name__}; it should return Findings")
        count = len(searches.pixels_uv)
        blank, columns = Findings.empty(count), []
        for name, given, default in zip(found._fields, found, blank, strict=True):
            column = np.array(given, float)
            if column.shape != default.shape:
                raise GazeslamError(
                    f"the tracker's {name} have the shape {column.shape}, not {default.shape}"
                )
            is_bad = ~np.isfinite(column).all(axis=tuple(range(1, column.ndim)))
            if (is_bad & (np.asarray(found.scores) != 0)).any():
                raise GazeslamError(
                    f"the tracker's {name} hold NaN or infinity; a point that is not found needs the score 0"
                )
            column[is_bad] = default[is_bad]
            columns.append(column)
        found = Findings._make(columns)
        if (np.linalg.eigvalsh(found.noises_px2[found.scores > 0])[:, 0] <= 0).any():
            raise GazeslamError("the tracker's noises_px2 must be positive definite")
        return found
