"""A map as plain arrays."""

from dataclasses import dataclass, fields

import numpy as np

from gazeslam.attention.gist import GIST_SHAPE
from gazeslam.attention.images import to_grey
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX

_SIDE_PX = 2 * PATCH_RADIUS_PX + 1


@dataclass(frozen=True, slots=True)
class SavedMap:
    """A row per landmark, or per key frame, view or remembered point where the name says so."""

    intrinsics: Array  # fx, fy, cx, cy of the camera that took the patches
    origin_m: Array  # where the mapping run started
    key_frame_world_from_camera: Array
    key_frame_covariances: Array  # of (x, y, yaw) in the world
    key_frames: Array  # each landmark's row in the two arrays above
    polar: Array  # azimuth_rad, elevation_rad, inverse_distance_per_m from that key frame
    polar_covariances: Array
    positions_world_m: Array
    id: Array
    first_time_s: Array
    first_pixel_uv: Array
    patch_rgb: Array
    blur_px2: Array
    descriptor: Array
    sift: Array
    slant: Array
    slant_information: Array
    seen_to_m: Array
    sightings: Array
    doubt: Array  # its non-planarity
    view_key_frames: Array  # as `key_frames`
    view_key_frame_from_camera: Array
    view_gist: Array
    point_key_frames: Array
    point_key_frame_from_camera: Array  # that first saw it
    point_polar: Array  # from that camera
    point_inverse_distance_variance: Array
    point_id: Array
    point_patch: Array  # grey
    point_blur_px2: Array
    point_descriptor: Array
    point_slant: Array
    point_slant_information: Array
    point_seen_to_m: Array

    def __post_init__(self) -> None:
        """Raises ValueError, naming the array, if the arrays cannot be one map."""
        key_frames = self.key_frame_covariances.size // 9
        shapes = {name: (self.id.size, *shape) for name, shape in _LANDMARK_SHAPES.items()}
        shapes |= {
            f"view_{name}": (self.view_key_frames.size, *shape) for name, shape in _VIEW_SHAPES.items()
        }
        shapes |= {f"point_{name}": (self.point_id.size, *shape) for name, shape in _POINT_SHAPES.items()}
        shapes |= {"intrinsics": (4,), "origin_m": (2,), "key_frame_covariances": (key_frames, 3, 3)}
        shapes["key_frame_world_from_camera"] = (key_frames, 4, 4)
        for field in fields(self):
            name, array = field.name, getattr(self, field.name)
            if array.shape != shapes[name] or array.dtype.kind not in "fiu" or not np.isfinite(array).all():
                raise ValueError(f"{name} is not a finite array of shape {shapes[name]}")
            if name.endswith("key_frames") and (
                array.dtype.kind == "f" or not np.isin(array, range(key_frames)).all()
            ):
                raise ValueError(f"{name} names a key frame that the map lacks")


# How a point looks, whether it is a landmark or only remembered.
_LOOK_SHAPES: dict[str, tuple[int, ...]] = {
    "id": (),
    "blur_px2": (2,),
    "descriptor": (DESCRIPTOR_SIZE,),
    "slant": (2,),
    "slant_information": (2, 2),
    "seen_to_m": (3,),
}
DATABASE_SHAPES = _LOOK_SHAPES | {
    "first_time_s": (),
    "first_pixel_uv": (2,),
    "patch_rgb": (_SIDE_PX, _SIDE_PX, 3),
    "sift": (128,),
    "sightings": (),
}
_LANDMARK_SHAPES = DATABASE_SHAPES | {
    "doubt": (),
    "key_frames": (),
    "polar": (3,),
    "polar_covariances": (3, 3),
    "positions_world_m": (3,),
}
_ANCHORED_SHAPES: dict[str, tuple[int, ...]] = {"key_frames": (), "key_frame_from_camera": (4, 4)}
_VIEW_SHAPES = _ANCHORED_SHAPES | {"gist": GIST_SHAPE}
POINT_COLUMNS = _LOOK_SHAPES | {"polar": (3,), "inverse_distance_variance": (), "patch": (_SIDE_PX, _SIDE_PX)}
_POINT_SHAPES = _ANCHORED_SHAPES | POINT_COLUMNS


def add_places_to_version_1(arrays: dict[str, Array]) -> dict[str, Array]:
    """It had no views, and remembered no points but its landmarks."""
    count = len(arrays["id"])
    return arrays | {
        "view_key_frames": np.zeros(0, np.int64),
        "view_key_frame_from_camera": np.zeros((0, 4, 4)),
        "view_gist": np.zeros((0, *GIST_SHAPE), np.int8),
        "point_key_frame_from_camera": np.tile(np.eye(4), (count, 1, 1)),
        "point_inverse_distance_variance": arrays["polar_covariances"][:, 2, 2],
        "point_patch": np.reshape(
            [to_grey(each) for each in arrays["patch_rgb"].astype(np.uint8)], (count, _SIDE_PX, _SIDE_PX)
        ),
        **{f"point_{name}": arrays[name] for name in (*_LOOK_SHAPES, "key_frames", "polar")},
    }
