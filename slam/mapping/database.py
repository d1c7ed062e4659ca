"""How each point looks, and where in the picture it was last seen."""

import numpy as np

from gazeslam.attention.sift import describe_points
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX

SIFT_SIDE_PX = 26
_SIDE_PX = 2 * PATCH_RADIUS_PX + 1
# Slant is the tangent of a surface's angle to the image plane. Floors, seen from above, are the steepest.
SLANT_PRIOR = np.diag([1 / 1.5**2, 1 / 2.0**2])


class Database(Points):
    """Adds what only a camera knows of a point."""

    def __init__(self) -> None:
        super().__init__()
        self.first_pixel_uv = self.column(2)
        self.patch = self.column(_SIDE_PX, _SIDE_PX, dtype=np.uint8)
        self.patch_rgb = self.column(_SIDE_PX, _SIDE_PX, 3, dtype=np.uint8)
        self.blur_px2 = self.column(2)
        self.descriptor = self.column(DESCRIPTOR_SIZE, dtype=np.float32)
        self.sift = self.column(128, dtype=np.float32)  # zero until `sift_of` is asked
        self.slant = self.column(2)  # of its patch's normal
        self.slant_information = self.column(2, 2)
        self.last_pixel_uv = self.column(2)
        self.pixel_rate_uv = self.column(2)  # per frame
        self.is_far = self.column(dtype=bool)  # see `Observer.nearby`
        self.resting_frames = self.column(dtype=np.int64)  # until it is searched for again

    def sift_of(self, rows: Array) -> Array:
        new = rows[~self.sift[rows].any(axis=1)]
        centres_uv = PATCH_RADIUS_PX + np.outer(np.arange(len(new)), (0, _SIDE_PX))
        self.sift[new] = describe_points(self.patch[new].reshape(-1, _SIDE_PX), centres_uv, SIFT_SIDE_PX)
        return self.sift[rows]
