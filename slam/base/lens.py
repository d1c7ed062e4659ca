"""Lens distortion. It is removed where an image enters, so that all else sees a pinhole camera."""

import math
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from gazeslam.base.errors import InputError
from gazeslam.slam.base.camera import MAX_IMAGE_SIDE_PX, WIDEST_VIEW_DEG, Camera
from gazeslam.slam.base.geometry import Array

_COEFFICIENTS = {"radial-tangential": (0, 4, 5, 8, 12, 14), "fisheye": (0, 4)}
_MOST_GROWTH = 2.0  # of the pinhole picture's sides over the raw one's
_WIDEST_PINHOLE_RAD = math.radians(WIDEST_VIEW_DEG / 2 + 0.5)  # from the axis
# A polynomial folds back on itself at some angle. It is believed while a degree covers this share of the
# pixels that it does on the axis.
_LEAST_MAGNIFICATION = 0.25
# A calibration seldom has data in the very corners, so even a good one may fold beyond this reach.
LEAST_MEASURED_REACH = 0.85


class LensCamera(Camera):
    """A camera as it was calibrated. Its size and intrinsics are those of the raw, distorted pictures."""

    distortion: tuple[float, ...] = ()
    """In OpenCV's order: k1, k2, p1, p2, k3, ..., or k1 to k4 for a fisheye."""
    distortion_model: Literal["radial-tangential", "fisheye"] = "radial-tangential"

    @model_validator(mode="after")
    def _check_distortion(self) -> Self:
        counts = _COEFFICIENTS[self.distortion_model]
        if len(self.distortion) not in counts:
            raise ValueError(
                f"distortion has {len(self.distortion)} coefficients; a {self.distortion_model} lens has "
                + " or ".join(str(count) for count in counts if count)
            )
        if self.is_distorted:
            widest_deg = 2 * math.degrees(self.profile[0][-1])
            if widest_deg < (self.horizontal_fov_deg if self.fx is None else 1):
                raise ValueError(
                    f"a {self.distortion_model} lens with the distortion {list(self.distortion)} sees "
                    f"at most {widest_deg:.0f} degrees; lower horizontal_fov_deg or the distortion"
                )
        return self

    @property
    def is_distorted(self) -> bool:
        return self.distortion_model == "fisheye" or any(self.distortion)

    @property
    def pinhole(self) -> Camera:
        """The camera of the undistorted pictures, which the robot is built with."""
        return _pinhole(self)

    def reach_before_fold(self, k1_error: float = 0.0) -> float:
        """How far out the polynomial is believed, as a share of the way to the picture's farthest corner.

        It is 1 for a lens that does not fold within the picture, or only where the robot never looks.
        """
        k1, *others = self.distortion or (0.0,)
        angles_rad, radii = _radial_profile(self.distortion_model, (k1 + k1_error, *others))
        if angles_rad[-1] >= _WIDEST_PINHOLE_RAD:
            return 1.0
        fx, fy, cx, cy = self.intrinsics
        corner_radius = math.hypot(max(cx, self.width - 1 - cx) / fx, max(cy, self.height - 1 - cy) / fy)
        return min(float(radii[-1]) / corner_radius, 1.0)

    def raw_pixels(self, rays: Array) -> Array:
        """Where directions (..., 3) in front of the camera appear in the raw picture."""
        fx, fy, cx, cy = self.intrinsics
        across = np.hypot(rays[..., :1], rays[..., 1:2])
        radii = np.interp(np.arctan2(across, rays[..., 2:]), *self.profile)
        return (rays[..., :2] * radii / np.maximum(across, 1e-12) + self._decentring(rays)) * (fx, fy) + (
            cx,
            cy,
        )

    def raw_rays(self, pixels_uv: Array) -> Array:
        """Unit directions (..., 3) through raw pixels. Past its polynomial's reach a lens goes on evenly."""
        fx, fy, cx, cy = self.intrinsics
        angles_rad, radii = self.profile
        angles_rad, radii = np.append(angles_rad, angles_rad[-1] + 100), np.append(radii, radii[-1] + 100)
        seen = centred = (pixels_uv - (cx, cy)) / (fx, fy)
        for _ in range(6 if self._is_decentred else 1):
            radius = np.hypot(centred[..., :1], centred[..., 1:])
            angle_rad = np.interp(radius, radii, angles_rad)
            rays = np.concatenate([centred * (np.sin(angle_rad) / (radius + 1e-15)), np.cos(angle_rad)], -1)
            centred = seen - self._decentring(rays)
        return rays

    def _image_radius(self, angle_rad: float) -> float:
        return float(np.interp(angle_rad, *self.profile)) if self.is_distorted else math.tan(angle_rad)

    @property
    def profile(self) -> tuple[Array, Array]:
        return _radial_profile(self.distortion_model, self.distortion)

    @property
    def _is_decentred(self) -> bool:
        return self.distortion_model != "fisheye" and any(self.distortion[2:4] + self.distortion[8:12])

    def _decentring(self, rays: Array) -> Array | float:
        """The tangential and thin-prism terms."""
        if not self._is_decentred:
            return 0.0
        _, _, p1, p2, _, _, _, _, s1, s2, s3, s4 = (*self.distortion, *[0.0] * 12)[:12]
        x, y = np.moveaxis(rays[..., :2] / np.maximum(rays[..., 2:], 0.2), -1, 0)
        r2 = x * x + y * y
        right = 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2)
        return np.stack([right, 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2)], -1)


@lru_cache(16)
def _radial_profile(model: str, distortion: tuple[float, ...]) -> tuple[Array, Array]:
    """Angles from the axis, as far as the lens is believed, and their image radii in focal lengths."""
    k = (*distortion, *[0.0] * 8)
    if model == "fisheye":
        angles_rad = np.linspace(0, math.radians(110), 8192)
        radii = angles_rad * np.polyval((k[3], k[2], k[1], k[0], 1), angles_rad**2)
    else:
        angles_rad = np.linspace(0, math.radians(85), 8192)
        r = np.tan(angles_rad)
        radii = r * np.polyval((k[4], k[1], k[0], 1), r * r) / np.polyval((k[7], k[6], k[5], 1), r * r)
    believed = 1 + np.argmin(np.append(np.diff(radii) >= _LEAST_MAGNIFICATION * angles_rad[1], False))
    return angles_rad[:believed], radii[:believed]


def _widest_rad(camera: LensCamera) -> float:
    """The largest angle from the axis that the pinhole picture holds."""
    return min(camera.profile[0][-1], _WIDEST_PINHOLE_RAD)


@lru_cache(16)
def _pinhole(camera: LensCamera) -> Camera:
    """Just large enough for all that the lens sees, and as sharp in the middle, if its size allows."""
    values = {name: getattr(camera, name) for name in Camera.model_fields}
    if not camera.is_distorted:
        return Camera.model_construct(**values)
    size = np.array([camera.width, camera.height])
    share = np.linspace(0, 1, 257)[:, None]
    rim_uv = np.vstack([share * (1, 0), share * (0, 1), 1 - share * (1, 0), 1 - share * (0, 1)]) * (size - 1)
    rays = camera.raw_rays(rim_uv)
    across = np.hypot(rays[:, :1], rays[:, 1:2]) + 1e-15
    focal_px = np.array(camera.intrinsics[:2])
    reach = np.tan(np.minimum(np.arctan2(across, rays[:, 2:]), _widest_rad(camera)))
    rim_px = rays[:, :2] / across * reach * focal_px
    low_px, span_px = rim_px.min(axis=0), np.ptp(rim_px, axis=0)
    zoom = float(min(1, *((np.minimum(_MOST_GROWTH * size, MAX_IMAGE_SIDE_PX) - 1) / span_px)))
    width, height = (4 * np.ceil((zoom * span_px + 1 - 1e-6) / 4)).astype(int).tolist()
    fx, fy = (zoom * focal_px).tolist()
    cx, cy = ((np.array([width, height]) - 1 - zoom * span_px) / 2 - zoom * low_px).tolist()
    values |= {"width": width, "height": height, "fx": fx, "fy": fy, "cx": cx, "cy": cy}
    values["horizontal_fov_deg"] = min(2 * math.degrees(math.atan(width / 2 / fx)), WIDEST_VIEW_DEG)
    values["centre_error_sigma_px"] *= zoom
    values["rolling_shutter_s"] *= height / (zoom * camera.height)  # the same pace in the middle
    return Camera.model_construct(**values)


class Undistorter:
    """Makes the pictures of `camera.pinhole`. `hidden` marks their pixels that lie outside the lens."""

    def __init__(self, camera: LensCamera) -> None:
        self._size = (camera.width, camera.height)
        self._maps = None
        self.hidden: Array | None = None
        if camera.is_distorted:
            import cv2  # settings load without it

            pinhole, is_fisheye = camera.pinhole, camera.distortion_model == "fisheye"
            build = cv2.fisheye.initUndistortRectifyMap if is_fisheye else cv2.initUndistortRectifyMap
            coefficients, size = np.array(camera.distortion or np.zeros(4)), (pinhole.width, pinhole.height)
            u, v = build(camera.matrix, coefficients, np.eye(3), pinhole.matrix, size, cv2.CV_32FC1)
            rays = pinhole.rays(np.moveaxis(np.indices(size[::-1])[::-1], 0, -1))
            folded = np.arctan(np.hypot(rays[..., 0], rays[..., 1])) > camera.profile[0][-1]
            u[folded], v[folded] = camera.raw_pixels(rays[folded]).T
            self.hidden = folded | (np.minimum(u, v) < -0.5)
            self.hidden |= (u > camera.width - 0.5) | (v > camera.height - 0.5)
            self.hidden.flags.writeable = False
            # A black border would be the strongest edge in view, and one that moves with the robot.
            # Staying just inside the last pixel also spares OpenCV its slow path.
            self._maps = u.clip(0, camera.width - 1.001), v.clip(0, camera.height - 1.001)

    def undistort(self, image: Array, place: object = "the camera") -> Array:
        """`place` names the image in an error."""
        if image.shape[1::-1] != self._size:
            raise InputError(
                f"{place}: the image is {image.shape[1]}x{image.shape[0]}, but camera.width and height "
                f"say {self._size[0]}x{self._size[1]}; the calibration must be for the images' own size"
            )
        if self._maps is None:
            return image
        import cv2

        if image.ndim == 2:
            return cv2.remap(image, *self._maps, cv2.INTER_LINEAR)
        padded = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)  # four channels are resampled faster than three
        return cv2.cvtColor(cv2.remap(padded, *self._maps, cv2.INTER_LINEAR), cv2.COLOR_RGBA2RGB)
