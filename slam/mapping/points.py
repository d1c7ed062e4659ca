"""How each point has fared, whatever sensor sees it. The mapper alone writes these columns."""

import numpy as np

from gazeslam.base.errors import GazeslamError
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.table import Table


class Points(Table):
    """Its rows are the filter's landmark rows. A point is a track first, and a landmark once proved."""

    def __init__(self) -> None:
        super().__init__()
        self.id = self.column(dtype=np.int64)  # never reused, unlike the row
        self.is_landmark = self.column(dtype=bool)
        self.is_stored = self.column(dtype=bool)  # it has outlived its first time in view
        self.is_tracked = self.column(dtype=bool)
        self.first_time_s = self.column()
        self.born_at_travel_m = self.column()
        self.seen_at_travel_m = self.column()
        self.seen_to_m = self.column(3)  # the farthest place that it was seen from, in its key frame
        self.sightings = self.column(dtype=np.int64)
        self.misses = self.column(dtype=np.int64)  # since the last sighting
        self.triangulated_variance = self.column()  # of the inverse distance; inf once the filter has it
        self.inverse_distance_variance = self.column()  # when last seen
        # What its belief is made of.
        self.evidence = self.column()
        self.residual_bias = self.column(2)
        self.non_planarity = self.column()  # the mean over its checks; see `Findings.doubts`

    def rows_of(self, ids: Array) -> Array:
        rows = dict(zip(self.id[self.alive].tolist(), self.rows.tolist(), strict=True))
        try:
            return np.array([rows[id_] for id_ in np.ravel(ids).tolist()], np.int64)
        except KeyError as error:
            raise GazeslamError(f"the map has no landmark with the id {error}") from None
