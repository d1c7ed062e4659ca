"""A map as plain arrays, and the way into and out of a running filter."""

from dataclasses import dataclass, fields

import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.poses import planar_jacobian, turn_about
from gazeslam.slam.mapping.belief import Belief
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX

# Within a loaded map, neighbouring key frames are taken to agree this well.
_KEY_FRAME_SIGMAS = np.array([0.003] * 3 + [0.001] * 3)
_SIDE_PX = 2 * PATCH_RADIUS_PX + 1
_BATCH = 24


@dataclass(frozen=True, slots=True)
class SavedMap:
    """A row per landmark, or per key frame where the name says so."""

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

    def __post_init__(self) -> None:
        """Raises ValueError, naming the array, if the arrays cannot be one map."""
        count, key_frames = self.id.size, self.key_frame_covariances.size // 9
        shapes = {name: (count, *shape) for name, shape in _LANDMARK_SHAPES.items()}
        shapes |= {"intrinsics": (4,), "origin_m": (2,), "key_frame_covariances": (key_frames, 3, 3)}
        shapes["key_frame_world_from_camera"] = (key_frames, 4, 4)
        for field in fields(self):
            array = getattr(self, field.name)
            if (
                array.shape != shapes[field.name]
                or array.dtype.kind not in "fiu"
                or not np.isfinite(array).all()
            ):
                raise ValueError(f"{field.name} is not a finite array of shape {shapes[field.name]}")
        if (
            self.key_frames.dtype.kind == "f"
            or ((self.key_frames < 0) | (self.key_frames >= key_frames)).any()
        ):
            raise ValueError("key_frames names a key frame that the map lacks")


_FROM_DATABASE: dict[str, tuple[int, ...]] = {
    "id": (),
    "first_time_s": (),
    "first_pixel_uv": (2,),
    "patch_rgb": (_SIDE_PX, _SIDE_PX, 3),
    "blur_px2": (2,),
    "descriptor": (DESCRIPTOR_SIZE,),
    "sift": (128,),
    "slant": (2,),
    "slant_information": (2, 2),
    "seen_to_m": (3,),
    "sightings": (),
}
_LANDMARK_SHAPES = _FROM_DATABASE | {
    "doubt": (),
    "key_frames": (),
    "polar": (3,),
    "polar_covariances": (3, 3),
    "positions_world_m": (3,),
}


def export_map(ekf: Ekf, database: Database, rows: Array, origin_m: Array, scale: float) -> SavedMap:
    """In true metres: `scale` of them in each of the filter's, about `origin_m`."""
    ekf.settle()
    database.sift_of(rows)
    key_frames, first, index = np.unique(ekf.landmarks.anchor[rows], return_index=True, return_inverse=True)
    world_from_camera = ekf.poses.world_from_frame[key_frames]
    jacobians = np.array([planar_jacobian(pose[:3, 3]) for pose in world_from_camera]).reshape(-1, 3, 6)
    covariances = (
        jacobians
        @ ekf.covariance.stored_marginals(ekf.poses.blocks[key_frames])
        @ jacobians.transpose(0, 2, 1)
    )
    world_from_camera[:, :3, 3] = origin_m + scale * (world_from_camera[:, :3, 3] - origin_m)
    per_polar = np.array([1, 1, 1 / scale])
    polar_covariances = ekf.covariance.stored_marginals(ekf.landmarks.block[rows, None])
    return SavedMap(
        intrinsics=ekf.lens.intrinsics[:4],
        origin_m=origin_m[:2],
        key_frame_world_from_camera=world_from_camera,
        key_frame_covariances=covariances + database.map_covariance[rows[first]],
        key_frames=index,
        polar=ekf.landmarks.polar[rows] * per_polar,
        polar_covariances=polar_covariances * np.outer(per_polar, per_polar),
        positions_world_m=origin_m + scale * (ekf.positions_world_m(rows) - origin_m),
        doubt=database.non_planarity[rows],
        **{name: getattr(database, name)[rows] for name in _FROM_DATABASE},
    )


def import_map(saved: SavedMap, ekf: Ekf, database: Database, belief: Belief) -> None:
    """The map becomes the frame of reference. Its own error is kept aside, and added when reporting."""
    for number, world_from_camera in enumerate(saved.key_frame_world_from_camera):
        effects = np.concatenate([np.eye(6, 3), turn_about(world_from_camera)], axis=1) * _KEY_FRAME_SIGMAS
        key_frame = ekf.add_pose(world_from_camera, effects @ effects.T)
        for index in (saved.key_frames == number).nonzero()[0]:
            row = ekf.add_landmark(key_frame, saved.polar[index], saved.polar_covariances[index])
            database.claim(row)
            for name in _FROM_DATABASE:
                getattr(database, name)[row] = getattr(saved, name)[index]
            database.patch[row] = to_grey(database.patch_rgb[row])
            database.is_landmark[row] = database.is_stored[row] = True
            database.triangulated_variance[row], database.non_planarity[row] = np.inf, saved.doubt[index]
            database.evidence[row] = belief.after(saved.sightings[index])
            database.born_at_travel_m[row] = database.seen_at_travel_m[row] = -np.inf
            database.inverse_distance_variance[row] = saved.polar_covariances[index, 2, 2]
            database.map_covariance[row] = saved.key_frame_covariances[number]
        ekf.release(key_frame)
        if number % _BATCH == 0:
            ekf.settle()
    ekf.settle()
