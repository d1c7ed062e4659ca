"""The camera as it really is: slightly miscalibrated, late, blurred and noisy."""

import math

import cv2
import numpy as np

from gazeslam.sim.render.view import Lens, Renderer
from gazeslam.sim.sensors.imager import Imager
from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.sim.streams import stream
from gazeslam.slam.base.camera import MAX_IMAGE_SIDE_PX, Camera, HeadAngles
from gazeslam.slam.base.geometry import Array, rigid
from gazeslam.slam.base.sensors import Box, CloseUp


class CameraRig:
    """The main camera, and a finer one with the same centre and field of view."""

    def __init__(self, settings: SimulatedCamera, seed: int) -> None:
        self._settings = settings
        random = stream(seed, "calibration")
        focal = 1 + random.normal(0, settings.focal_error_sigma)
        right_px, down_px = random.normal(0, settings.centre_error_sigma_px, 2).tolist()
        mount_rpy_rad = tuple(random.normal(settings.mount_rpy_rad, settings.mount_error_sigma_rad).tolist())
        fx, fy, cx, cy = settings.intrinsics
        self.lens = Lens(settings.width, settings.height, focal * fx, focal * fy, cx + right_px, cy + down_px)
        self._mounted = settings.model_copy(update={"mount_rpy_rad": mount_rpy_rad})
        self._imager = Imager(settings, stream(seed, "image noise"))
        self._close_up_random = stream(seed, "close-up noise")
        self._past: list[Array] = []  # world_from_camera at each frame
        self._blur_px = (0.0, 0.0)
        self.world_from_camera = np.eye(4)  # when the latest image was taken

    def move(self, world_from_body: Array, head: HeadAngles) -> None:
        """To be called once a frame."""
        settings = self._settings
        self._past.append(world_from_body @ self._mounted.body_from_camera(head))
        taken = max(len(self._past) - 1 - settings.latency_s * settings.rate_hz, 0)
        before, after = self._past[max(math.ceil(taken) - 1, 0)], self._past[math.ceil(taken)]
        self.world_from_camera = _interpolate(before, after, taken % 1) if taken % 1 else after
        across, down = (after[:3, 2] @ before[:3, :2] * (settings.exposure_s * settings.rate_hz)).tolist()
        self._blur_px = (across * self.lens.fx, down * self.lens.fy)

    def photograph(self, renderer: Renderer, is_blind: bool) -> Array:
        clean = self._look(renderer, self.lens, is_blind)
        self._imager.adapt(clean)
        return self._imager.expose(clean, self._blur_px)

    def close_up(self, renderer: Renderer, box: Box, time_s: float, is_blind: bool) -> CloseUp:
        """Renders only the part of `box` that lies in the image, and at least one pixel."""
        width, height, zoom = self.lens.width, self.lens.height, self._settings.close_up_zoom
        zoom = min(zoom, MAX_IMAGE_SIDE_PX // max(width, height))
        left, top = min(max(int(box.left), 0), width - 1), min(max(int(box.top), 0), height - 1)
        box = Box(
            left, top, min(max(int(box.right), left + 1), width), min(max(int(box.bottom), top + 1), height)
        )
        blur_px = (zoom * self._blur_px[0], zoom * self._blur_px[1])
        clean = self._look(renderer, _crop(self.lens, box, zoom), is_blind)
        believed = _crop(Lens(width, height, *self._settings.intrinsics), box, zoom)
        mount = self._settings.model_dump(include={"mount_xyz_m", "mount_rpy_rad"})
        camera = Camera.model_construct(**believed._asdict(), **mount)  # may be smaller than a camera can be
        return CloseUp(time_s, box, self._imager.expose(clean, blur_px, self._close_up_random), camera)

    def _look(self, renderer: Renderer, lens: Lens, is_blind: bool) -> Array:
        if is_blind:
            return np.full((lens.height, lens.width, 3), 3, np.uint8)
        return renderer.render(lens, self.world_from_camera)


def _crop(lens: Lens, box: Box, zoom: int) -> Lens:
    width, height = zoom * (box.right - box.left), zoom * (box.bottom - box.top)
    cx, cy = zoom * (lens.cx - box.left + 0.5) - 0.5, zoom * (lens.cy - box.top + 0.5) - 0.5
    return Lens(width, height, zoom * lens.fx, zoom * lens.fy, cx, cy)


def _interpolate(before: Array, after: Array, share: float) -> Array:
    turn = cv2.Rodrigues(before[:3, :3].T @ after[:3, :3])[0]
    position_m = before[:3, 3] + share * (after[:3, 3] - before[:3, 3])
    return rigid(before[:3, :3] @ cv2.Rodrigues(share * turn)[0], position_m)
