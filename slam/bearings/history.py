"""A thinned record of a planar log: poses, the odometry between them, and the azimuths seen from them."""

import math

import numpy as np

from gazeslam.slam.base.geometry import Array, compose

# Bearings taken closer together than this share their errors, so one of them stands for all.
_SPACING_S, _SPACING_M, _SPACING_RAD = 1.0, 0.2, 0.25
_LEAST_VARIANCE = 1e-8


class History:
    """Lists with an item per node, landmark or sighting. Node 0 is the start pose."""

    _step: Array  # since the last node, with its covariance and its derivative by the biases
    _covariance: Array
    _by_bias: Array

    def __init__(self, start_pose: Array, body_from_camera: Array) -> None:
        self.poses: list[Array] = [start_pose]
        self.mounts: list[Array] = [body_from_camera]
        self.steps: list[Array] = []  # odometry from each node to the next
        self.step_whiteners: list[Array] = []  # (3, 3): turns a step's error, in its last frame, into sigmas
        self.steps_by_bias: list[Array] = []  # (3, 2): how the step's end follows turn scale and drift

        self.anchors: list[int] = []  # the node that first saw each landmark
        self.polars: list[Array] = []  # azimuth_rad, 0, inverse_distance_per_m from there

        self.sightings: list[tuple[int, int, float, float]] = []  # node, landmark, azimuth_rad, sigma_rad
        self._recorded_s: dict[int, float] = {}
        self._begin_step()

    @property
    def size(self) -> int:
        return len(self.poses) + len(self.sightings)

    def move(self, step: Array, variances: Array) -> None:
        forward_m, left_m, turn_rad = step.tolist()
        cos, sin = math.cos(turn_rad), math.sin(turn_rad)
        lever = (sin * forward_m - cos * left_m, cos * forward_m + sin * left_m)
        carry = np.array([[cos, sin, lever[0]], [-sin, cos, lever[1]], [0.0, 0.0, 1.0]])
        travel_m = math.copysign(math.hypot(forward_m, left_m), forward_m)
        self._step = compose(self._step, step)
        self._covariance = carry @ self._covariance @ carry.T + np.diag(variances)
        self._by_bias = carry @ self._by_bias
        self._by_bias[2] -= (turn_rad, travel_m)
        self._has_moved = True

    def wants_node(self, time_s: float, landmarks: list[int]) -> bool:
        """Whether a frame that sees these landmarks adds enough to what is recorded."""
        forward_m, left_m, turn_rad = self._step.tolist()
        return (
            math.hypot(forward_m, left_m) > _SPACING_M
            or abs(turn_rad) > _SPACING_RAD
            or any(time_s - self._recorded_s.get(landmark, -math.inf) > _SPACING_S for landmark in landmarks)
        )

    def add_node(self, pose: Array, body_from_camera: Array) -> None:
        """`pose` is only where the search starts."""
        if self._has_moved:
            self.poses.append(pose)
            self.mounts.append(body_from_camera)
            self.steps.append(self._step)
            self.step_whiteners.append(np.linalg.inv(np.linalg.cholesky(self._covariance)))
            self.steps_by_bias.append(self._by_bias)
            self._begin_step()

    def add_landmark(self, polar: Array) -> int:
        self.anchors.append(len(self.poses) - 1)
        self.polars.append(polar)
        return len(self.anchors) - 1

    def add_sighting(self, time_s: float, landmark: int, azimuth_rad: float, sigma_rad: float) -> None:
        self.sightings.append((len(self.poses) - 1, landmark, azimuth_rad, sigma_rad))
        self._recorded_s[landmark] = time_s

    def erase(self, landmarks: set[int]) -> None:
        """Keep only the first sighting of each, which by itself says nothing of any pose."""
        self.sightings = [
            item for item in self.sightings if item[1] not in landmarks or item[0] == self.anchors[item[1]]
        ]

    def _begin_step(self) -> None:
        self._step, self._by_bias = np.zeros(3), np.zeros((3, 2))
        self._covariance = np.eye(3) * _LEAST_VARIANCE
        self._has_moved = False
