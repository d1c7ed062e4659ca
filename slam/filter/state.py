"""The filter's mean: poses and landmarks, each with the covariance blocks that hold its error."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.table import Table
from gazeslam.slam.filter.models.measurement import ray_of, rotate
from gazeslam.slam.filter.models.poses import apply_error

# Rows of the pose table. Every later row is a key frame: a past pose of the camera or the body.
BODY, CAMERA = 0, 1
FARTHEST_M = 1000.0


class PoseTable(Table):
    def __init__(self) -> None:
        super().__init__()
        self.world_from_frame = self.column(4, 4)
        self.blocks = self.column(2, dtype=np.int64)
        self.holders = self.column(dtype=np.int64)  # a key frame goes when its last holder does
        self.serial = self.column(dtype=np.int64)  # in the order of their making
        self.map_covariance = self.column(3, 3)  # of (x, y, yaw): its error in the saved map that it is from
        self.made = 0


class LandmarkTable(Table):
    def __init__(self) -> None:
        super().__init__()
        self.anchor = self.column(dtype=np.int64)  # the key frame that first saw it
        self.polar = self.column(3)  # azimuth_rad, elevation_rad, inverse_distance_per_m
        self.block = self.column(dtype=np.int64)


def apply_corrections(poses: PoseTable, landmarks: LandmarkTable, corrections: Array) -> None:
    _correct_poses(poses.world_from_frame, poses.blocks, poses.alive, corrections)
    landmarks.polar += corrections.take(landmarks.block, axis=0)


def positions_world_m(poses: PoseTable, landmarks: LandmarkTable, rows: Array) -> Array:
    return _positions(poses.world_from_frame, landmarks.anchor[rows], landmarks.polar[rows])


@compiled
def _correct_poses(poses: Array, blocks: Array, alive: Array, corrections: Array) -> None:
    for row in range(len(poses)):
        shift_m, turn_rad = corrections[blocks[row, 0]], corrections[blocks[row, 1]]
        if alive[row] and (shift_m[0] != 0.0 or turn_rad[2] != 0.0):  # far key frames get none
            apply_error(poses[row], shift_m, turn_rad)


@compiled
def _positions(poses: Array, anchors: Array, polar: Array) -> Array:
    positions = np.zeros((len(polar), 3))
    for m in range(len(polar)):
        x, y, z = ray_of(polar[m, 0], polar[m, 1])
        ray = rotate(poses[anchors[m]], x, y, z)
        for axis in range(3):
            positions[m, axis] = poses[anchors[m], axis, 3] + ray[axis] / max(polar[m, 2], 1 / FARTHEST_M)
    return positions
