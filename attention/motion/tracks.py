"""Detections joined over time into tracks, each with a constant-velocity Kalman filter."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from filterpy.kalman import KalmanFilter
from scipy.optimize import linear_sum_assignment

_GATE = 16.0  # squared Mahalanobis distance


class TrackNoise(NamedTuple):
    """Sigmas in the tracker's units of length and time, and how long a track waits to be seen again."""

    acceleration: float
    first_speed: float
    patience: float


@dataclass
class MoverTrack:
    id: int
    filter: KalmanFilter
    unseen_time: float = 0.0

    @property
    def position(self) -> np.ndarray:
        return self.filter.x[:2, 0]

    @property
    def velocity(self) -> np.ndarray:
        return self.filter.x[2:, 0]


class MoverTracker:
    """Follows points in a plane, such as boxes' centres in an image or people on a floor."""

    def __init__(self, noise: TrackNoise) -> None:
        self.tracks: list[MoverTrack] = []
        self._noise = noise
        self._next_id = 1

    def predict(self, step_time: float) -> None:
        self.tracks = [track for track in self.tracks if track.unseen_time <= self._noise.patience]
        transition = np.eye(4) + step_time * np.eye(4, k=2)
        push = self._noise.acceleration * np.vstack([step_time**2 / 2 * np.eye(2), step_time * np.eye(2)])
        for track in self.tracks:
            track.filter.predict(F=transition, Q=push @ push.T)
            track.unseen_time += step_time

    def update(self, points: np.ndarray, covariances: np.ndarray) -> list[MoverTrack]:
        """The track of each point (n, 2), with covariances (n, 2, 2). A point that fits none starts one."""
        matched = self._assign(points, covariances) if self.tracks and len(points) else {}
        for row, (point, covariance) in enumerate(zip(points, covariances, strict=True)):
            if row in matched:
                track = matched[row]
                track.filter.update(point, covariance)
                track.unseen_time = 0.0
            else:
                matched[row] = self._start(point, covariance)
        return [matched[row] for row in range(len(points))]

    def _assign(self, points: np.ndarray, covariances: np.ndarray) -> dict[int, MoverTrack]:
        misses = points[:, None] - [track.position for track in self.tracks]
        spreads = covariances[:, None] + [track.filter.P[:2, :2] for track in self.tracks]
        distances = np.einsum("...i,...ij,...j", misses, np.linalg.inv(spreads), misses)
        # Without the determinant, a track that was lost long ago would fit every point best.
        costs = np.where(distances < _GATE, distances + np.log(np.linalg.det(spreads)), 1e3)
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        return {int(row): self.tracks[column] for row, column in pairs if distances[row, column] < _GATE}

    def _start(self, point: np.ndarray, covariance: np.ndarray) -> MoverTrack:
        kalman = KalmanFilter(dim_x=4, dim_z=2)
        kalman.H = np.eye(2, 4)
        kalman.x[:2, 0] = point
        kalman.P = np.eye(4) * self._noise.first_speed**2
        kalman.P[:2, :2] = covariance
        self.tracks.append(MoverTrack(self._next_id, kalman))
        self._next_id += 1
        return self.tracks[-1]
