"""Timed poses in three dimensions."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from gazeslam.slam.base.geometry import Array


@dataclass(frozen=True)
class Trajectory:
    """`world_from_body` at each time, in order."""

    times_s: Array
    positions_m: Array  # (n, 3)
    quaternions_xyzw: Array  # (n, 4), of unit length
    timed: bool = True  # False where the file has no clock, so that `times_s` only counts its rows

    @classmethod
    def from_planar(cls, times_s: Array, poses: Array) -> Self:
        """From rows of `(x_m, y_m, yaw_rad)`."""
        poses = np.asarray(poses, float).reshape(-1, 3)
        positions_m = np.column_stack([poses[:, :2], np.zeros(len(poses))])
        return cls(np.asarray(times_s, float), positions_m, _quaternions_from_yaw(poses[:, 2]))

    @classmethod
    def from_matrices(cls, times_s: Array, poses: Array) -> Self:
        """From matrices (n, 4, 4), or their first three rows."""
        from scipy.spatial.transform import Rotation

        return cls(times_s, poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat())

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, rows: Array | slice) -> "Trajectory":
        return Trajectory(self.times_s[rows], self.positions_m[rows], self.quaternions_xyzw[rows], self.timed)

    @property
    def planar(self) -> Array:
        """Rows of `(x_m, y_m, yaw_rad)`."""
        return np.column_stack([self.positions_m[:, :2], _yaw_rad(self.quaternions_xyzw)])

    @property
    def matrices(self) -> Array:
        poses = np.tile(np.eye(4), (len(self), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = self.rotations, self.positions_m
        return poses

    @property
    def rotations(self) -> Array:
        """Matrices (n, 3, 3). Written out because importing SciPy takes longer than scoring a file."""
        x, y, z, w = self.quaternions_xyzw.T
        half = [
            [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
        ]
        return 2 * np.array(half).transpose(2, 0, 1)


def normalise(quaternions: Array) -> tuple[Array, Array]:
    """Unit quaternions, and which ones were near enough to unit length to be rounded rotations."""
    lengths = np.linalg.norm(quaternions, axis=1)
    is_rotation = np.abs(lengths - 1) < 0.1
    # Those that need nothing are left alone, so that our own files read back bit for bit.
    divisors = np.where(is_rotation & (np.abs(lengths - 1) > 1e-14), lengths, 1)
    return quaternions / divisors[:, None], is_rotation


def _yaw_rad(quaternions_xyzw: Array) -> Array:
    x, y, z, w = quaternions_xyzw.T
    return np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def _quaternions_from_yaw(yaw_rad: Array) -> Array:
    """Last digits are chosen so that the very same yaw comes back, and a replay repeats a run exactly."""
    plain = np.zeros((len(yaw_rad), 4))
    plain[:, 2], plain[:, 3] = np.sin(yaw_rad / 2), np.cos(yaw_rad / 2)
    quaternions = plain.copy()
    rows = np.flatnonzero(_yaw_rad(plain) != yaw_rad)
    for last_digits in product((0, 1, -1, 2, -2, 3, -3), repeat=2):
        if not len(rows):
            break
        trials = plain[rows] + np.spacing(plain[rows]) * (0, 0, *last_digits)
        exact = _yaw_rad(trials) == yaw_rad[rows]
        quaternions[rows[exact]] = trials[exact]
        rows = rows[~exact]
    return quaternions
