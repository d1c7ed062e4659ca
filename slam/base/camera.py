"""The one camera model that feeds both the renderers and the filter."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import Field

from gazeslam.base.settings import Settings
from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, Array, rigid, rotation_from_rpy

MAX_IMAGE_SIDE_PX = 4096
WIDEST_VIEW_DEG = 150.0


class HeadAngles(NamedTuple):
    """Pan is positive to the left and tilt upward. Both axes pass through the optical centre."""

    pan_rad: float = 0.0
    tilt_rad: float = 0.0


class Camera(Settings):
    """A pinhole camera on a pan-tilt head. Pixel centres have whole coordinates, as in OpenCV."""

    width: int = Field(320, ge=64, le=MAX_IMAGE_SIDE_PX)
    height: int = Field(240, ge=48, le=MAX_IMAGE_SIDE_PX)
    horizontal_fov_deg: float = Field(70.0, ge=5.0, le=WIDEST_VIEW_DEG)
    """Sets the focal length where `fx` is not given."""
    fx: float | None = Field(None, gt=0)
    fy: float | None = Field(None, gt=0)
    cx: float | None = None
    cy: float | None = None
    mount_xyz_m: tuple[float, float, float] = (0.0, 0.0, 0.9)
    """The optical centre in the body frame."""
    mount_rpy_rad: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The head's base in the body frame. Zero looks straight ahead; a positive pitch looks down."""
    exposure_s: float = Field(0.01, ge=0, le=0.1)
    """Sets the blur while the camera moves."""
    rolling_shutter_s: float = Field(0.0, ge=0, le=0.1)
    """From the top row's exposure to the bottom row's. A frame's time is that of the middle row."""
    rolling_shutter_sigma_s: float = Field(0.0, ge=0, le=0.1)
    """How far the robot allows that to be off. Nothing is drawn from it."""
    focal_error_sigma: float = Field(0.0, ge=0, le=0.1)
    """Calibration error, as a share of the focal length. Like the next ones, it is drawn once per run."""
    centre_error_sigma_px: float = Field(0.0, ge=0, le=50)
    """Calibration error of the principal point."""
    distortion_error_sigma: float = Field(0.0, ge=0, le=0.2)
    """Calibration error of the first radial coefficient, k1."""
    mount_error_sigma_rad: float = Field(0.0, ge=0, le=0.2)
    """Calibration error of the mount's roll, pitch and yaw."""
    height_error_sigma_m: float = Field(0.0, ge=0, le=10)
    """Calibration error of the camera's height above the floor."""
    height_guess_sigma_m: float = Field(0.0, ge=0, le=10)
    """If larger, the robot allows that the height was only guessed, this well. Nothing is drawn from it."""
    time_offset_sigma_s: float = Field(0.0, ge=0, le=0.5)
    """How far the robot allows the camera's clock to be from the odometry's. Nothing is drawn from it."""

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        """`(fx, fy, cx, cy)` in pixels."""
        fx = self.fx or self.width / 2 / self._image_radius(math.radians(self.horizontal_fov_deg) / 2)
        cx = (self.width - 1) / 2 if self.cx is None else self.cx
        cy = (self.height - 1) / 2 if self.cy is None else self.cy
        return fx, self.fy or fx, cx, cy

    @property
    def matrix(self) -> Array:
        fx, fy, cx, cy = self.intrinsics
        return np.array([[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]])

    @property
    def half_fov_rad(self) -> float:
        """Half the horizontal field of view."""
        return math.atan(self.width / 2 / self.intrinsics[0])

    def project(self, points_camera_m: Array) -> Array:
        """Pixels (..., 2) of points (..., 3) in front of the camera."""
        fx, fy, cx, cy = self.intrinsics
        return points_camera_m[..., :2] / points_camera_m[..., 2:] * (fx, fy) + (cx, cy)

    def rays(self, pixels_uv: Array) -> Array:
        """Directions (..., 3) in the camera frame, with z = 1, through pixels (..., 2)."""
        fx, fy, cx, cy = self.intrinsics
        rays = np.ones((*pixels_uv.shape[:-1], 3))
        rays[..., :2] = (pixels_uv - (cx, cy)) / (fx, fy)
        return rays

    def homography(self, rotation: Array) -> Array:
        """From this picture to that of a camera turned by `rotation`, both in shares of the sides."""
        fx, fy, cx, cy = self.intrinsics[:4]
        lens = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) / [[self.width], [self.height], [1]]
        return lens @ rotation @ np.linalg.inv(lens)

    def body_from_camera(self, head: HeadAngles) -> Array:
        rotation = rotation_from_rpy(0.0, -head.tilt_rad, head.pan_rad) @ HEAD_FROM_OPTICAL
        if any(self.mount_rpy_rad):
            rotation = rotation_from_rpy(*self.mount_rpy_rad) @ rotation
        return rigid(rotation, self.mount_xyz_m)

    def _image_radius(self, angle_rad: float) -> float:
        """How many focal lengths from the centre a ray at this angle from the axis falls."""
        return math.tan(angle_rad)
