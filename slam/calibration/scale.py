"""From the filter's metres, which are the odometry's and lie near zero, to the world's."""

from dataclasses import replace

import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.estimates import Calibration
from gazeslam.slam.base.geometry import Array, rotation_from_rpy, rpy_from_rotation
from gazeslam.slam.calibration.height import Blame, HeightPrior
from gazeslam.slam.filter.ekf import LENS, MOUNT, TIME_OFFSET, Ekf
from gazeslam.slam.filter.models.motion import FLOOR, SCALE, SIDEWAYS, TURN_SCALE
from gazeslam.slam.filter.models.poses import planar_jacobian
from gazeslam.slam.filter.state import BODY
from gazeslam.slam.mapping.saved import SavedMap

# A pose's error turns about the filter's zero. From map coordinates such as UTM's, that lever would round the
# covariance away, so the zero is the nearest point of a grid.
_ZERO_GRID_M = 100.0
_LEAST_GAIN = 0.01  # true motion for each reported unit; mirrored pictures drive it through zero


class Scale:
    """Scales the map about its start by what the floor has shown, and reports the calibration."""

    def __init__(self, ekf: Ekf, camera: Camera, odometry: OdometryDatasheet) -> None:
        self._ekf, self._camera = ekf, camera
        self.height_prior = HeightPrior(camera, odometry.scale_sigma)
        self._blocks = np.concatenate([ekf.poses.blocks[BODY], ekf.bias_blocks[FLOOR // 3, None]])[None]
        self.origin_m = np.zeros(3)  # the start in the filter's frame, which a scale error leaves in place
        self.zero_world_m = np.zeros(3)  # where the filter's zero lies
        self.trusts_floor = True
        self.refuting_height_m: float | None = None  # by the floor and the wheels, if it is beyond belief

    def start_at(self, start_world_m: Array) -> None:
        """Put the filter's zero near the point (x, y) at which the map begins."""
        self.zero_world_m[:2] = _ZERO_GRID_M * np.round(start_world_m / _ZERO_GRID_M)
        self.origin_m[:2] = start_world_m - self.zero_world_m[:2]

    @property
    def factor(self) -> float:
        """True metres in one of the map's."""
        return 1 / (1 + self._blame().scale_error)

    def to_true_m(self, points_m: Array, floor_m: float | None = None) -> Array:
        """In the world. `floor_m` is a better estimate of the bias `FLOOR` than the filter's."""
        axes = slice(points_m.shape[-1])
        levers_m = (points_m - self.origin_m[axes]) / (1 + self._blame(floor_m).scale_error)
        return self.zero_world_m[axes] + self.origin_m[axes] + levers_m

    def pose_and_covariance(self) -> tuple[Array, Array]:
        """Of the body's (x, y, yaw), in true metres from the filter's zero."""
        ekf, blame = self._ekf, self._blame()
        pose, jacobian = ekf.pose, np.zeros((1, 3, 9))
        lever_m = pose[:2] - self.origin_m[:2]
        jacobian[0, :, :6] = planar_jacobian(ekf.world_from_body[:3, 3])
        jacobian[0, :2, 6 + FLOOR % 3] = -blame.scale_per_floor_m * lever_m
        covariance = ekf.covariance.project(self._blocks, jacobian)[0]
        unexplained = blame.scale_variance - blame.scale_per_floor_m**2 * self._floor_variance_m2
        covariance[:2, :2] += max(unexplained, 0.0) * lever_m[:, None] * lever_m
        pose[:2] += lever_m * (1 / (1 + blame.scale_error) - 1)
        return pose, covariance

    def calibration(self) -> Calibration:
        """What the filter has learned of the camera and the wheels."""
        ekf, blame = self._ekf, self._blame()
        variances = np.abs(ekf.covariance.variances(ekf.calibration_blocks))
        bias_variances = np.abs(ekf.covariance.variances(ekf.bias_blocks))
        mount_rpy_rad, (fx, fy, cx, cy) = self._camera.mount_rpy_rad, ekf.lens.raw.intrinsics
        if ekf.calibration_sigmas[0]:
            mount = rotation_from_rpy(*ekf.calibration[MOUNT].tolist()) @ rotation_from_rpy(*mount_rpy_rad)
            mount_rpy_rad = rpy_from_rotation(mount)
        focal, right, down, k1 = ekf.calibration[LENS].tolist()
        focal_variance, right_variance, down_variance, k1_variance = variances[LENS].tolist()
        scale_variance = bias_variances[SCALE] if ekf.bias_sigmas[SCALE] else blame.scale_variance
        rows = [  # a value and its variance
            (ekf.calibration[TIME_OFFSET], variances[TIME_OFFSET]),
            *zip(mount_rpy_rad, variances[MOUNT].tolist(), strict=True),
            (fx * (1 + focal), fx**2 * focal_variance),
            (fy * (1 + focal), fy**2 * focal_variance),
            (cx + fx * right, fx**2 * right_variance),
            (cy + fy * down, fy**2 * down_variance),
            (k1, k1_variance),
            (self.height_prior.height_m + blame.height_error_m, blame.height_variance_m2),
            ((1 + blame.scale_error) / (1 - ekf.biases[SCALE]), scale_variance),
            *(_reported_per_true(ekf.biases[bias], bias_variances[bias]) for bias in (TURN_SCALE, SIDEWAYS)),
        ]
        values, variances = np.array(rows).T
        return Calibration(values, np.sqrt(variances))

    @property
    def _floor_variance_m2(self) -> float:
        return float(self._ekf.covariance.variances(self._ekf.bias_blocks)[FLOOR])

    def _blame(self, floor_m: float | None = None) -> Blame:
        ekf, prior = self._ekf, self.height_prior
        if not self.trusts_floor or self.refuting_height_m is not None:
            return prior.without_floor(self.refuting_height_m)
        blame = prior.blame(float(ekf.biases[FLOOR]) if floor_m is None else floor_m, self._floor_variance_m2)
        if ekf.bias_sigmas[SCALE]:  # a saved map's metres are not this robot's to question
            return Blame(*prior.without_floor()[:3], blame.height_error_m, blame.height_variance_m2)
        return blame


def shifted_map(saved: SavedMap, shift_m: Array) -> SavedMap:
    """The same map, with all its places moved by (x, y, z)."""
    world_from_camera = saved.key_frame_world_from_camera.copy()
    world_from_camera[:, :3, 3] += shift_m
    return replace(
        saved,
        origin_m=saved.origin_m + shift_m[:2],
        key_frame_world_from_camera=world_from_camera,
        positions_world_m=saved.positions_world_m + shift_m,
    )


def _reported_per_true(unmade_share: float, variance: float) -> tuple[float, float]:
    gain = max(1 - unmade_share, _LEAST_GAIN)
    return 1 / gain, variance / gain**4
