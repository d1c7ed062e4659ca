"""What the robot remembers of places, outside the filter: views, and every point that it has tracked well.

Each hangs from an *anchor*, a key frame of the filter that is kept every few metres, and so moves with the
map when a loop closes.
"""

import numpy as np

from gazeslam.attention.gist import GIST_SHAPE
from gazeslam.attention.sift import describe_points
from gazeslam.slam.base.geometry import Array, invert
from gazeslam.slam.base.table import Table
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.measurement import rays_of
from gazeslam.slam.filter.state import FARTHEST_M
from gazeslam.slam.mapping.database import SIFT_SIDE_PX, Database
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX

_SIDE_PX = 2 * PATCH_RADIUS_PX + 1
# What a point's row in the filter's database gives its row here.
LOOKS = ("id", "patch", "blur_px2", "descriptor", "slant", "slant_information", "seen_to_m")


class Anchored(Table):
    """Poses of the camera, each given from its anchor."""

    def __init__(self) -> None:
        super().__init__()
        self.anchor = self.column(dtype=np.int64)  # a row of the filter's poses
        self.anchor_from_camera = self.column(4, 4)
        self.travel_m = self.column()  # when it was last seen

    def place(self, rows: Array | int, anchor: int, ekf: Ekf, world_from_camera: Array) -> None:
        self.anchor[rows] = anchor
        self.anchor_from_camera[rows] = invert(ekf.poses.world_from_frame[anchor]) @ world_from_camera

    def world_from_camera(self, ekf: Ekf, rows: Array) -> Array:
        return ekf.poses.world_from_frame[self.anchor[rows]] @ self.anchor_from_camera[rows]

    def serials(self, ekf: Ekf, rows: Array) -> Array:
        return ekf.poses.serial[self.anchor[rows]]


class Views(Anchored):
    """The gist of a picture, every half metre or so."""

    def __init__(self) -> None:
        super().__init__()
        self.gist = self.column(*GIST_SHAPE, dtype=np.int8)


class RememberedPoints(Anchored):
    """Each with the camera that first saw it. The filter stores only a few of them as landmarks."""

    def __init__(self) -> None:
        super().__init__()
        self.polar = self.column(3)  # azimuth_rad, elevation_rad, inverse_distance_per_m from that camera
        self.inverse_distance_variance = self.column()
        self.id = self.column(dtype=np.int64)
        self.patch = self.column(_SIDE_PX, _SIDE_PX, dtype=np.uint8)
        self.blur_px2 = self.column(2)
        self.descriptor = self.column(DESCRIPTOR_SIZE, dtype=np.float32)
        self.slant = self.column(2)
        self.slant_information = self.column(2, 2)
        self.seen_to_m = self.column(3)
        self.sift = self.column(128, dtype=np.float32)  # zero until `describe` is called
        self.rows_by_id: dict[int, int] = {}

    def copy_from(self, database: Database, ekf: Ekf, source: int, anchor: int) -> None:
        """Remember the point in the filter's row `source`, or bring its row here up to date."""
        id_ = int(database.id[source])
        if id_ not in self.rows_by_id:
            self.rows_by_id[id_] = self.add()
        row = self.rows_by_id[id_]
        self.place(row, anchor, ekf, ekf.poses.world_from_frame[ekf.landmarks.anchor[source]])
        self.polar[row] = ekf.landmarks.polar[source]
        self.inverse_distance_variance[row] = database.inverse_distance_variance[source]
        self.travel_m[row] = database.seen_at_travel_m[source]
        for name in LOOKS:
            getattr(self, name)[row] = getattr(database, name)[source]

    def positions_world_m(self, ekf: Ekf, rows: Array) -> Array:
        cameras, polar = self.world_from_camera(ekf, rows), self.polar[rows]
        return cameras[:, :3, 3] + rays_of(cameras, polar) / np.maximum(polar[:, 2:], 1 / FARTHEST_M)

    def describe(self) -> None:
        """Give a SIFT descriptor to each point that has none yet."""
        new = (self.alive & ~self.sift.any(axis=1)).nonzero()[0]
        centres_uv = PATCH_RADIUS_PX + np.outer(np.arange(len(new)), (0, _SIDE_PX))
        self.sift[new] = describe_points(self.patch[new].reshape(-1, _SIDE_PX), centres_uv, SIFT_SIDE_PX)
