"""The cameras, with this run's errors drawn, and the truth about what their pixels showed."""

import cv2
import numpy as np

from gazeslam.sim.events import Cover
from gazeslam.sim.render.view import Lens, Renderer
from gazeslam.sim.sensors.camera.imager import Imager
from gazeslam.sim.sensors.camera.motion import CameraMotion, Viewpoint
from gazeslam.sim.sensors.camera.optics import Optics, row_times_s
from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.sim.streams import stream
from gazeslam.slam.base.camera import MAX_IMAGE_SIDE_PX, Camera, HeadAngles
from gazeslam.slam.base.estimates import CALIBRATION_NAMES
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.lens import Undistorter
from gazeslam.slam.base.sensors import Box, CloseUp

_PLAIN_COVER_GREYS: dict[Cover | None, int] = {"black": 3, "grey": 110}
_FINGER_TINT, _FINGER_CELLS = (0.9, 0.45, 0.35), (4, 3)


class CameraRig:
    """The main camera, and a finer pinhole one with the same centre and field of view."""

    def __init__(self, settings: SimulatedCamera, seed: int) -> None:
        self._believed, self._pinhole = settings, settings.pinhole
        self._true = true = _draw_errors(settings, stream(seed, "calibration"))
        (fx, _, cx, cy), (true_fx, _, true_cx, true_cy) = settings.intrinsics, true.intrinsics
        pinhole_fx, pinhole_fy, pinhole_cx, pinhole_cy = self._pinhole.intrinsics
        focal, zoom = true_fx / fx, pinhole_fx / fx
        # The pinhole that the undistorted pictures truly are near their middle.
        self.lens = Lens(
            *(self._pinhole.width, self._pinhole.height, focal * pinhole_fx, focal * pinhole_fy),
            *(pinhole_cx + zoom * (true_cx - cx), pinhole_cy + zoom * (true_cy - cy)),
        )
        self._is_resampled = bool(true.is_distorted or true.rolling_shutter_s or true.travel_blur)
        self._optics: Optics | None = None
        self._undistorter = Undistorter(settings)
        self.hidden = self._undistorter.hidden
        self._motion = CameraMotion(settings, true.latency_s, seed)
        self._imager = Imager(settings, stream(seed, "image noise"))
        self._close_up_random = stream(seed, "close-up noise")
        self.viewpoint = Viewpoint(np.eye(4), np.zeros(3), np.zeros(3))  # of the latest picture

    @property
    def true_camera(self) -> SimulatedCamera:
        return self._true

    def true_calibration(self) -> dict[str, float]:
        """By the names and signs of `Calibration`: the lens is that of the raw pictures."""
        true, k1_error = self._true, self._true.distortion[0] - sum(self._believed.distortion[:1])
        values = (0.0 - true.latency_s, *true.mount_rpy_rad, *true.intrinsics, k1_error, true.mount_xyz_m[2])
        return dict(zip(CALIBRATION_NAMES, values, strict=False))

    def move(self, world_from_body: Array, head: HeadAngles, was_put_down: bool = False) -> None:
        """To be called once a frame."""
        self.viewpoint = self._motion.advance(
            world_from_body, self._true.body_from_camera(head), was_put_down
        )

    def photograph(self, renderer: Renderer, cover: Cover | None) -> tuple[Array, Array | None]:
        """The picture as the robot undistorts it, and the raw one if that differs."""
        if cover in _PLAIN_COVER_GREYS:
            sharp, blur_px = _plain(self._true, cover), np.zeros(2)
        elif self._is_resampled:
            self._optics = self._optics or Optics(self._true, self._true.travel_blur)
            sharp, blur_px = self._optics.look(renderer, self.viewpoint)
        else:
            sharp, blur_px = renderer.render(self.lens, self.viewpoint.world_from_camera), self._blur_px()
        sharp = _through_a_finger(sharp) if cover == "lit" else sharp
        self._imager.adapt(sharp)
        raw = self._imager.expose(sharp, blur_px)
        return self._undistorter.undistort(raw), raw if self._believed.is_distorted else None

    def close_up(self, renderer: Renderer, box: Box, time_s: float, cover: Cover | None) -> CloseUp:
        """Renders only the part of `box` that lies in the image, and at least one pixel."""
        width, height, zoom = self.lens.width, self.lens.height, self._believed.close_up_zoom
        zoom = min(zoom, MAX_IMAGE_SIDE_PX // max(width, height))
        left, top = min(max(int(box.left), 0), width - 1), min(max(int(box.top), 0), height - 1)
        box = Box(
            left, top, min(max(int(box.right), left + 1), width), min(max(int(box.bottom), top + 1), height)
        )
        lens = _crop(self.lens, box, zoom)
        if cover in _PLAIN_COVER_GREYS:
            sharp = _plain(lens, cover)
        else:
            sharp = renderer.render(lens, self.viewpoint.world_from_camera)
            sharp = _through_a_finger(sharp) if cover == "lit" else sharp
        believed = _crop(Lens(width, height, *self._pinhole.intrinsics), box, zoom)
        mount = self._believed.model_dump(include={"mount_xyz_m", "mount_rpy_rad"})
        camera = Camera.model_construct(**believed._asdict(), **mount)  # may be smaller than a camera can be
        image = self._imager.expose(sharp, zoom * self._blur_px(), self._close_up_random)
        return CloseUp(time_s, box, image, camera)

    def true_rays(self, viewpoint: Viewpoint, pixels_uv: Array) -> tuple[Array, Array]:
        """The origins and directions (n, 3) in the world along which undistorted pixels (n, 2) really looked.

        The viewpoint's fields may each have a row for every pixel.
        """
        raw_uv = self._believed.raw_pixels(self._pinhole.rays(pixels_uv))
        rays, times_s = self._true.raw_rays(raw_uv), row_times_s(self._true, raw_uv[:, 1:])
        rays = rays + times_s * np.cross(viewpoint.turn_rad_per_s, rays)
        rotations, eyes_m = viewpoint.world_from_camera[..., :3, :3], viewpoint.world_from_camera[..., :3, 3]
        origins_m = eyes_m + np.einsum("...ij,...j->...i", rotations, times_s * viewpoint.travel_m_per_s)
        return origins_m, np.einsum(
            "...ij,...j->...i", rotations, rays / np.linalg.norm(rays, axis=1)[:, None]
        )

    def mover_ids(self, renderer: Renderer) -> Array:
        """The mover at each pixel of the latest undistorted picture, but for the shutter's parallax."""
        pose, lens = self.viewpoint.world_from_camera, self.lens
        ids = renderer.mover_ids(lens, pose)
        if not self._is_resampled:
            return ids
        step = 8  # the map is smooth, so a coarse one serves
        rows, columns = -(-lens.height // step) + 2, -(-lens.width // step) + 2
        pixels_uv = (np.indices((rows, columns))[::-1].reshape(2, -1).T - 0.5) * step - 0.5
        rays = self.true_rays(self.viewpoint, pixels_uv)[1] @ pose[:3, :3]
        coarse = (rays[:, :2] / rays[:, 2:] * (lens.fx, lens.fy) + (lens.cx, lens.cy)).astype(np.float32)
        fine = cv2.resize(coarse.reshape(rows, columns, 2), None, fx=step, fy=step)[step:, step:]
        ids = cv2.remap(ids, fine[: lens.height, : lens.width], None, cv2.INTER_NEAREST)
        return ids if self.hidden is None else ids * ~self.hidden

    def _blur_px(self) -> Array:
        """How far the camera's turning moves the middle of the picture during the exposure."""
        about_x, about_y, _ = (self.viewpoint.turn_rad_per_s * self._true.exposure_s).tolist()
        return np.array([about_y * self.lens.fx, -about_x * self.lens.fy])


def _draw_errors(believed: SimulatedCamera, random: np.random.Generator) -> SimulatedCamera:
    """The camera as it truly is."""
    focal = 1 + random.normal(0, believed.focal_error_sigma)
    right_px, down_px = random.normal(0, believed.centre_error_sigma_px, 2).tolist()
    mount_rpy_rad = tuple(random.normal(believed.mount_rpy_rad, believed.mount_error_sigma_rad).tolist())
    k1, *others = believed.distortion or (0.0,) * 4
    (x_m, y_m, height_m), (fx, fy, cx, cy) = believed.mount_xyz_m, believed.intrinsics
    return believed.model_copy(
        update={
            **{"fx": focal * fx, "fy": focal * fy, "cx": cx + right_px, "cy": cy + down_px},
            "mount_rpy_rad": mount_rpy_rad,
            "distortion": (random.normal(k1, believed.distortion_error_sigma), *others),
            "mount_xyz_m": (x_m, y_m, random.normal(height_m, believed.height_error_sigma_m)),
            "latency_s": believed.has_delay
            * (believed.latency_s + random.uniform(0, believed.latency_range_s)),
        }
    )


def _plain(size: Lens | SimulatedCamera, cover: Cover | None) -> Array:
    return np.full((size.height, size.width, 3), _PLAIN_COVER_GREYS[cover], np.uint8)


def _through_a_finger(sharp: Array) -> Array:
    """Only the broadest changes of the light come through."""
    cells = (cv2.resize(sharp, _FINGER_CELLS, interpolation=cv2.INTER_AREA) * _FINGER_TINT).astype(np.uint8)
    return cv2.resize(cells, sharp.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _crop(lens: Lens, box: Box, zoom: int) -> Lens:
    width, height = zoom * (box.right - box.left), zoom * (box.bottom - box.top)
    cx, cy = zoom * (lens.cx - box.left + 0.5) - 0.5, zoom * (lens.cy - box.top + 0.5) - 0.5
    return Lens(width, height, zoom * lens.fx, zoom * lens.fy, cx, cy)
