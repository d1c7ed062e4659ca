"""Timed poses in three dimensions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from slam.base.geometry import Array, wrap_rad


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
        zeros, half_yaw_rad = np.zeros(len(poses)), poses[:, 2] / 2
        return cls(
            np.asarray(times_s, float),
            np.column_stack([poses[:, :2], zeros]),
            np.column_stack([zeros, zeros, np.sin(half_yaw_rad), np.cos(half_yaw_rad)]),
        )

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, rows: Array | slice) -> "Trajectory":
        return Trajectory(self.times_s[rows], self.positions_m[rows], self.quaternions_xyzw[rows], self.timed)

    @property
    def planar(self) -> Array:
        """Rows of `(x_m, y_m, yaw_rad)`."""
        x, y, z, w = self.quaternions_xyzw.T
        yaw_rad = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        return np.column_stack([self.positions_m[:, :2], yaw_rad])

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

    def planar_at(self, times_s: Array) -> Array:
        """Planar poses interpolated at other times; beyond either end, the pose there."""
        x_m, y_m, yaw_rad = self.planar.T
        return np.column_stack(
            [
                np.interp(times_s, self.times_s, x_m),
                np.interp(times_s, self.times_s, y_m),
                interpolate_angles_rad(times_s, self.times_s, yaw_rad),
            ]
        )


def interpolate_angles_rad(times_s: Array, known_times_s: Array, angles_rad: Array) -> Array:
    """By the shorter way round, and exact at the known times."""
    before = np.clip(np.searchsorted(known_times_s, times_s, side="right") - 1, 0, None)
    unwrapped_rad = np.unwrap(angles_rad)
    result_rad = angles_rad[before] + (
        np.interp(times_s, known_times_s, unwrapped_rad) - unwrapped_rad[before]
    )
    return np.where(np.abs(result_rad) > np.pi, wrap_rad(result_rad), result_rad)
