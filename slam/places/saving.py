"""The way of a saved map out of a running estimator, and into another."""

import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.poses import planar_jacobian, turn_about
from gazeslam.slam.mapping.belief import Belief
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.saved import DATABASE_SHAPES, POINT_COLUMNS, SavedMap
from gazeslam.slam.places.memory import Memory
from gazeslam.slam.places.recognition import Places
from gazeslam.slam.places.tables import Anchored

# Within a loaded map, neighbouring key frames are taken to agree this well.
_KEY_FRAME_SIGMAS = np.array([0.003] * 3 + [0.001] * 3)
_KEY_FRAMES_PER_GLOBAL_UPDATE = 24
_MOST_DOUBT = 0.5  # of a submap's place, for it to be saved


def export_map(
    ekf: Ekf, database: Database, places: Places, rows: Array, origin_m: Array, scale: float
) -> SavedMap:
    """The landmarks `rows`, the views and the points, at `scale` true metres to each of the filter's.

    A submap is left out if the robot is still lost in it, or was probably knocked before it.
    """
    ekf.settle()
    memory, atlas = places.memory, places.atlas
    memory.keep_tracked_points()
    poses = np.arange(len(ekf.poses.serial))
    is_placed = atlas.are_placed(poses) & (atlas.submaps.doubts(of=0)[atlas.submaps_of(poses)] < _MOST_DOUBT)
    rows = rows[is_placed[ekf.landmarks.anchor[rows]]]
    views, points = (
        table.rows[is_placed[table.anchor[table.rows]]] for table in (memory.views, memory.points)
    )
    used = np.concatenate(
        [ekf.landmarks.anchor[rows], memory.views.anchor[views], memory.points.anchor[points]]
    )
    key_frames = np.unique(used)
    database.sift_of(rows)
    world_from_camera = ekf.poses.world_from_frame[key_frames]
    jacobians = np.array([planar_jacobian(pose[:3, 3]) for pose in world_from_camera]).reshape(-1, 3, 6)
    covariances = (
        jacobians @ ekf.covariance.stored_marginals(ekf.poses.blocks[key_frames]) @ jacobians.swapaxes(1, 2)
    )
    world_from_camera[:, :3, 3] = origin_m + scale * (world_from_camera[:, :3, 3] - origin_m)
    per_polar = np.array([1, 1, 1 / scale])
    polar_covariances = ekf.covariance.stored_marginals(ekf.landmarks.block[rows, None])
    point_columns = {f"point_{name}": getattr(memory.points, name)[points] for name in POINT_COLUMNS}
    point_columns["point_polar"] *= per_polar
    return SavedMap(
        intrinsics=ekf.lens.intrinsics[:4],
        origin_m=origin_m[:2],
        key_frame_world_from_camera=world_from_camera,
        key_frame_covariances=covariances + ekf.poses.map_covariance[key_frames],
        key_frames=np.searchsorted(key_frames, ekf.landmarks.anchor[rows]),
        polar=ekf.landmarks.polar[rows] * per_polar,
        polar_covariances=polar_covariances * np.outer(per_polar, per_polar),
        positions_world_m=origin_m + scale * (ekf.positions_world_m(rows) - origin_m),
        doubt=database.non_planarity[rows],
        **{name: getattr(database, name)[rows] for name in DATABASE_SHAPES},
        **_anchored_columns("view", memory.views, views, key_frames, scale),
        view_gist=memory.views.gist[views],
        **_anchored_columns("point", memory.points, points, key_frames, scale),
        **point_columns,
    )


def _anchored_columns(
    prefix: str, table: Anchored, rows: Array, key_frames: Array, scale: float
) -> dict[str, Array]:
    poses = table.anchor_from_camera[rows]
    poses[:, :3, 3] *= scale
    return {
        f"{prefix}_key_frames": np.searchsorted(key_frames, table.anchor[rows]),
        f"{prefix}_key_frame_from_camera": poses,
    }


def import_map(saved: SavedMap, ekf: Ekf, database: Database, belief: Belief, memory: Memory) -> None:
    """The map becomes the frame of reference. Its own error is kept aside, and added when reporting."""
    for number, world_from_camera in enumerate(saved.key_frame_world_from_camera):
        effects = np.concatenate([np.eye(6, 3), turn_about(world_from_camera)], axis=1) * _KEY_FRAME_SIGMAS
        key_frame = ekf.add_pose(world_from_camera, effects @ effects.T)
        ekf.poses.map_covariance[key_frame] = saved.key_frame_covariances[number]
        memory.add_anchor(key_frame)
        for index in np.flatnonzero(saved.key_frames == number):
            row = ekf.add_landmark(key_frame, saved.polar[index], saved.polar_covariances[index])
            _restore_landmark(saved, int(index), database, row, belief)
        if number % _KEY_FRAMES_PER_GLOBAL_UPDATE == 0:
            ekf.settle()
    ekf.settle()
    anchors = np.array(memory.anchors, np.int64)
    for table, prefix, columns in ((memory.views, "view", ["gist"]), (memory.points, "point", POINT_COLUMNS)):
        numbers = getattr(saved, f"{prefix}_key_frames")
        rows = [table.add() for _ in numbers]
        table.anchor[rows] = anchors[numbers]
        table.anchor_from_camera[rows] = getattr(saved, f"{prefix}_key_frame_from_camera")
        table.travel_m[rows] = -np.inf
        for name in columns:
            getattr(table, name)[rows] = getattr(saved, f"{prefix}_{name}")
    memory.points.rows_by_id = dict(zip(saved.point_id.tolist(), memory.points.rows.tolist(), strict=True))


def _restore_landmark(saved: SavedMap, index: int, database: Database, row: int, belief: Belief) -> None:
    database.claim(row)
    for name in DATABASE_SHAPES:
        getattr(database, name)[row] = getattr(saved, name)[index]
    database.patch[row] = to_grey(database.patch_rgb[row])
    database.is_landmark[row] = database.is_stored[row] = True
    database.triangulated_variance[row] = np.inf
    database.non_planarity[row] = saved.doubt[index]
    database.evidence[row] = belief.after(saved.sightings[index])
    database.born_at_travel_m[row] = database.seen_at_travel_m[row] = -np.inf
    database.inverse_distance_variance[row] = saved.polar_covariances[index, 2, 2]
