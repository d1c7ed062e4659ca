"""Pixels as bearings, through a lens whose calibration is itself being estimated.

The pictures were undistorted with the stated lens. A pixel is therefore taken back to the raw picture by that
lens, and out to a ray by the estimated one, which differs by four errors: the focal length's share, the
centre's two offsets in focal lengths, and the first radial coefficient.
"""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.lens import LensCamera


class EstimatedLens:
    def __init__(self, camera: Camera, errors: Array) -> None:
        """`errors` is a view of the filter's state."""
        raw = camera if isinstance(camera, LensCamera) else LensCamera.model_construct(**dict(camera))
        self.raw, self.pinhole, self._errors = raw, raw.pinhole, errors
        self.intrinsics = np.array([*self.pinhole.intrinsics, self.pinhole.width, self.pinhole.height], float)
        fx, fy, _, cy = raw.intrinsics
        centre_px = raw.centre_error_sigma_px
        self.sigmas = np.array(
            [raw.focal_error_sigma, centre_px / fx, centre_px / fy, raw.distortion_error_sigma]
        )
        self.is_exact = not (self.sigmas.any() or raw.rolling_shutter_sigma_s)
        angles_rad, radii = raw.profile
        by_k1 = (angles_rad if raw.distortion_model == "fisheye" else np.tan(angles_rad)) ** 3
        self._profile = np.column_stack([angles_rad, radii, by_k1])
        self._rows = (fy / raw.height, (cy + 0.5) / raw.height - 0.5)

    def bearings(self, pixels_uv: Array) -> tuple[Array, Array, Array]:
        """The bearings (m, 2) of pixels, their derivatives (m, 2, 2) by the pixels, and their inverses."""
        if not self.is_exact:
            pixels_uv = _through(self.intrinsics, self._profile, _NO_ERRORS, self._errors, pixels_uv)
        return _bearings(self.intrinsics, pixels_uv)

    def pixels(self, ideal_uv: Array) -> Array:
        """Where points appear that an exact lens would show at `ideal_uv`."""
        if self.is_exact:
            return ideal_uv
        return _through(self.intrinsics, self._profile, self._errors, _NO_ERRORS, ideal_uv)

    def pixels_of(self, bearings_rad: Array) -> Array:
        return self.pixels(_ideal_pixels(self.intrinsics, bearings_rad))

    def linearise(self, bearings_rad: Array) -> tuple[Array, Array]:
        """How measured bearings follow the errors, (m, 2, 6), and each one's row, from -0.5 to 0.5."""
        return _linearise(self._profile, self._errors, self._rows, bearings_rad)


_NO_ERRORS = np.zeros(4)


@compiled
def _image_radius(profile: Array, k1: float, angle_rad: float) -> tuple[float, float, float]:
    """In focal lengths, with its derivatives by the angle from the axis and by k1."""
    step_rad = profile[1, 0]
    row = min(int(angle_rad / step_rad), len(profile) - 2) if angle_rad > 0 else 0
    low, high = profile[row, 1] + k1 * profile[row, 2], profile[row + 1, 1] + k1 * profile[row + 1, 2]
    slope = max((high - low) / step_rad, 0.1)  # where a polynomial folds back, the lens goes on
    return low + slope * (angle_rad - profile[row, 0]), slope, profile[row, 2]


@compiled
def _through(intrinsics: Array, profile: Array, inward: Array, outward: Array, pixels_uv: Array) -> Array:
    """Into the raw picture by the lens with the errors `inward`, and out again by that with `outward`."""
    out = np.empty(pixels_uv.shape)
    for m in range(len(out)):
        x, y = (
            (pixels_uv[m, 0] - intrinsics[2]) / intrinsics[0],
            (pixels_uv[m, 1] - intrinsics[3]) / intrinsics[1],
        )
        tangent = math.hypot(x, y) + 1e-12
        angle_rad = math.atan(tangent)
        gain = (1 + inward[0]) * _image_radius(profile, inward[3], angle_rad)[0] / tangent
        x = (gain * x + inward[1] - outward[1]) / (1 + outward[0])
        y = (gain * y + inward[2] - outward[2]) / (1 + outward[0])
        wanted = math.hypot(x, y) + 1e-12
        for _ in range(3):
            radius, slope, _ = _image_radius(profile, outward[3], angle_rad)
            angle_rad += (wanted - radius) / slope
        gain = math.tan(min(angle_rad, 1.55)) / wanted
        out[m, 0], out[m, 1] = (
            intrinsics[2] + intrinsics[0] * gain * x,
            intrinsics[3] + intrinsics[1] * gain * y,
        )
    return out


@compiled
def _bearing_slopes(x: float, y: float) -> tuple[float, float, float]:
    """Azimuth by x, and elevation by x and by y, on the plane z = 1."""
    level = math.sqrt(1 + x * x)
    return -1 / level**2, x * y / (level * (level**2 + y * y)), -level / (level**2 + y * y)


@compiled
def _bearings(intrinsics: Array, pixels_uv: Array) -> tuple[Array, Array, Array]:
    count = len(pixels_uv)
    bearings, forward, inverse = np.zeros((count, 2)), np.zeros((count, 2, 2)), np.zeros((count, 2, 2))
    for m in range(count):
        x, y = (
            (pixels_uv[m, 0] - intrinsics[2]) / intrinsics[0],
            (pixels_uv[m, 1] - intrinsics[3]) / intrinsics[1],
        )
        bearings[m, 0], bearings[m, 1] = math.atan(-x), math.atan(-y / math.sqrt(1 + x * x))
        a, b, c = _bearing_slopes(x, y)
        a, b, c = a / intrinsics[0], b / intrinsics[0], c / intrinsics[1]
        forward[m, 0, 0], forward[m, 1, 0], forward[m, 1, 1] = a, b, c
        inverse[m, 0, 0], inverse[m, 1, 0], inverse[m, 1, 1] = 1 / a, -b / (a * c), 1 / c
    return bearings, forward, inverse


@compiled
def _on_plane(azimuth_rad: float, elevation_rad: float) -> tuple[float, float]:
    azimuth_rad = min(max(azimuth_rad, -1.5), 1.5)
    return -math.tan(azimuth_rad), -math.tan(elevation_rad) / math.cos(azimuth_rad)


@compiled
def _ideal_pixels(intrinsics: Array, bearings_rad: Array) -> Array:
    out = np.empty(bearings_rad.shape)
    for m in range(len(out)):
        x, y = _on_plane(bearings_rad[m, 0], bearings_rad[m, 1])
        out[m, 0], out[m, 1] = intrinsics[2] + intrinsics[0] * x, intrinsics[3] + intrinsics[1] * y
    return out


@compiled
def _linearise(
    profile: Array, errors: Array, rows: tuple[float, float], bearings_rad: Array
) -> tuple[Array, Array]:
    jacobians, row_shares = np.zeros((len(bearings_rad), 2, 6)), np.zeros(len(bearings_rad))
    for m in range(len(bearings_rad)):
        x, y = _on_plane(bearings_rad[m, 0], bearings_rad[m, 1])
        tangent = math.hypot(x + 1e-9, y)
        cos, sin = (x + 1e-9) / tangent, y / tangent
        radius, slope, by_k1 = _image_radius(profile, errors[3], math.atan(tangent))
        row_shares[m] = rows[0] * radius * sin + rows[1]
        a, b, c = _bearing_slopes(x, y)
        # Each error moves the raw pixel so far outward, and so far around the centre.
        outward, around = (radius, cos, sin, by_k1 * (1 + errors[0])), (0.0, -sin, cos, 0.0)
        for k in range(4):
            radial = outward[k] * (1 + tangent**2) / (slope * (1 + errors[0]))
            tangential = around[k] * tangent / (radius * (1 + errors[0]))
            dx, dy = radial * cos - tangential * sin, radial * sin + tangential * cos
            jacobians[m, 0, k], jacobians[m, 1, k] = a * dx, b * dx + c * dy
    return jacobians, row_shares
