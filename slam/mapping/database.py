"""All that is known of each point beside its position: how it looks and how it has fared."""

import numpy as np

from gazeslam.attention.sift import describe_points
from gazeslam.base.errors import GazeslamError
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.table import Table
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX

SIFT_SIDE_PX = 26
_SIDE_PX = 2 * PATCH_RADIUS_PX + 1
# Slant is the tangent of a surface's angle to the image plane. Floors, seen from above, are the steepest.
SLANT_PRIOR = np.diag([1 / 1.5**2, 1 / 2.0**2])


class Database(Table):
    """Its rows are the filter's landmark rows. A point is a trajectory first, and a landmark once proved."""

    def __init__(self) -> None:
        super().__init__()
        self.id = self.column(dtype=np.int64)  # never reused, unlike the row
        self.is_landmark = self.column(dtype=bool)

        self.first_time_s = self.column()
        self.born_at_travel_m = self.column()
        self.first_pixel_uv = self.column(2)
        self.patch = self.column(_SIDE_PX, _SIDE_PX, dtype=np.uint8)
        self.patch_rgb = self.column(_SIDE_PX, _SIDE_PX, 3, dtype=np.uint8)
        self.blur_px2 = self.column(2)
        self.descriptor = self.column(DESCRIPTOR_SIZE, dtype=np.float32)
        self.is_junction = self.column(dtype=bool)  # or it looks like one
        self.sift = self.column(128, dtype=np.float32)  # zero until `sift_of` is asked

        self.slant = self.column(2)
        self.slant_information = self.column(2, 2)
        self.triangulated_variance = self.column()  # of the inverse distance; inf once the filter has it
        self.inverse_distance_variance = self.column()  # when last seen
        self.map_covariance = self.column(3, 3)  # of (x, y, yaw): the error of the saved map that it rests on
        self.seen_to_m = self.column(3)  # the farthest place that it was seen from, in its key frame

        self.sightings = self.column(dtype=np.int64)
        self.doubt = self.column()  # the mean over its sightings; see `Findings.doubts`
        self.misses = self.column(dtype=np.int64)  # since the last sighting
        self.rejections = self.column(dtype=np.int64)  # found, but not where the others say it is
        self.creep = self.column(2)  # the running mean of its misfit, in sigmas
        self.is_far = self.column(dtype=bool)  # see `Nearby`
        self.is_stored = self.column(dtype=bool)  # it has outlived its first time in view
        self.is_tracked = self.column(dtype=bool)
        self.last_pixel_uv = self.column(2)
        self.pixel_rate_uv = self.column(2)  # per frame
        self.seen_at_travel_m = self.column()
        self.resting_frames = self.column(dtype=np.int64)  # until it is searched for again

    def rows_of(self, ids: Array) -> Array:
        rows = dict(zip(self.id[self.alive].tolist(), self.rows.tolist(), strict=True))
        try:
            return np.array([rows[id_] for id_ in np.ravel(ids).tolist()], np.int64)
        except KeyError as error:
            raise GazeslamError(f"the map has no landmark with the id {error}") from None

    def is_clean(self, rows: Array) -> Array:
        """Which have proved to be true points on flat surfaces. Only those may close a loop."""
        return self.doubt[rows] <= 1

    def sift_of(self, rows: Array) -> Array:
        new = rows[~self.sift[rows].any(axis=1)]
        centres_uv = PATCH_RADIUS_PX + np.outer(np.arange(len(new)), (0, _SIDE_PX))
        self.sift[new] = describe_points(self.patch[new].reshape(-1, _SIDE_PX), centres_uv, SIFT_SIDE_PX)
        return self.sift[rows]
