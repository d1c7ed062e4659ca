"""From the map's metres, which are the odometry's, to true ones.

The floor gives the camera's height in the map's metres. It differs from the stated height because the wheels
are off, or because the tape measure was, and the two share the difference by their variances.
"""

import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.estimates import Calibration
from gazeslam.slam.base.geometry import Array, rotation_from_rpy, rpy_from_rotation
from gazeslam.slam.filter.ekf import LENS, MOUNT, TIME_OFFSET, Ekf
from gazeslam.slam.filter.models.motion import FLOOR, SCALE
from gazeslam.slam.filter.models.poses import planar_jacobian
from gazeslam.slam.filter.state import BODY


class Scale:
    def __init__(self, ekf: Ekf, camera: Camera, odometry: OdometryDatasheet) -> None:
        self._ekf, self._camera, self._scale_variance = ekf, camera, odometry.scale_sigma**2
        self._height_m = max(camera.mount_xyz_m[2], 1e-3)
        self._blocks = np.concatenate([ekf.poses.blocks[BODY], ekf.bias_blocks[1:]])[None]
        self._constant_blocks = np.concatenate([ekf.calibration_blocks, ekf.bias_blocks[1:]])
        self.origin_m = np.zeros(3)  # the start, which a scale error leaves in place
        self.trusts_floor = True

    @property
    def factor(self) -> float:
        """True metres in one of the map's."""
        return self._factor_at(float(self._ekf.biases[FLOOR]))

    def to_true_m(self, points_m: Array, floor_m: float | None = None) -> Array:
        """`floor_m` is a better estimate of the bias `FLOOR` than the filter's."""
        origin_m = self.origin_m[: points_m.shape[-1]]
        return origin_m + (points_m - origin_m) * (
            self.factor if floor_m is None else self._factor_at(floor_m)
        )

    def pose_and_covariance(self) -> tuple[Array, Array]:
        """Of the body's (x, y, yaw)."""
        ekf, share = self._ekf, self._wheels_share
        pose, jacobian = ekf.pose, np.zeros((1, 3, 9))
        lever_m = pose[:2] - self.origin_m[:2]
        jacobian[0, :, :6] = planar_jacobian(ekf.world_from_body[:3, 3])
        jacobian[0, :2, 8] = lever_m * (-share / self._height_m)
        covariance = ekf.covariance.project(self._blocks, jacobian)[0]
        covariance[:2, :2] += (1 - share) * self._scale_variance * lever_m[:, None] * lever_m
        pose[:2] += lever_m * (self.factor - 1)
        return pose, covariance

    def calibration(self) -> Calibration:
        ekf, share, height_m = self._ekf, self._wheels_share, self._height_m
        variances = np.abs(ekf.covariance.variances(self._constant_blocks))
        *_, scale_variance, floor_variance_m2 = variances.tolist()
        focal_variance, *centre_variances, k1_variance = variances[LENS].tolist()
        mount_rpy_rad, (fx, fy, cx, cy) = self._camera.mount_rpy_rad, ekf.lens.raw.intrinsics
        if ekf.calibration_sigmas[0]:
            mount = rotation_from_rpy(*ekf.calibration[MOUNT].tolist()) @ rotation_from_rpy(*mount_rpy_rad)
            mount_rpy_rad = rpy_from_rotation(mount)
        focal, right, down, k1 = ekf.calibration[LENS].tolist()
        tape_variance_m2 = self._camera.height_error_sigma_m**2
        tape_share = self.trusts_floor * tape_variance_m2 / (float(ekf.bias_sigmas[FLOOR]) ** 2 + 1e-30)
        if not ekf.bias_sigmas[SCALE]:
            scale_variance = (1 - share) * self._scale_variance + share**2 * floor_variance_m2 / height_m**2
        values = [
            *(ekf.calibration[TIME_OFFSET], *mount_rpy_rad),
            *(fx * (1 + focal), fy * (1 + focal), cx + fx * right, cy + fy * down, k1),
            *(height_m + tape_share * ekf.biases[FLOOR], 1 / (self.factor * (1 - ekf.biases[SCALE]))),
        ]
        variances = np.array(
            [
                *(
                    variances[TIME_OFFSET],
                    *variances[MOUNT].tolist(),
                    fx**2 * focal_variance,
                    fy**2 * focal_variance,
                ),
                *(fx**2 * centre_variances[0], fy**2 * centre_variances[1], k1_variance),
                *((1 - tape_share) * tape_variance_m2 + tape_share**2 * floor_variance_m2, scale_variance),
            ]
        )
        return Calibration(np.array(values), np.sqrt(variances))

    def _factor_at(self, floor_m: float) -> float:
        return 1 / (1 + self._wheels_share * floor_m / self._height_m)

    @property
    def _wheels_share(self) -> float:
        """None in a saved map, whose metres are not this robot's to question."""
        sigmas = self._ekf.bias_sigmas
        if sigmas[SCALE] or not sigmas[FLOOR] or not self.trusts_floor:
            return 0.0
        return min(self._scale_variance * (self._height_m / float(sigmas[FLOOR])) ** 2, 1.0)
