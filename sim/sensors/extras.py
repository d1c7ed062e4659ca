"""Depth images and scans, which are recorded for other systems. The robot never gets them."""

from typing import NamedTuple

import numpy as np

from gazeslam.sim.render.rasteriser import rasterise
from gazeslam.sim.render.view import Lens
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.datasheets import RangeRingDatasheet
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.lens import LensCamera

LIDAR = RangeRingDatasheet(beams=360, max_range_m=12, noise_sigma_m=0.01, dropout_probability=0, height_m=0.2)
_OVERSAMPLING = 2


class Scan(NamedTuple):
    ring: RangeRingDatasheet
    ranges_m: Array  # inf where nothing is in range, and NaN for a dropout


class Extras(NamedTuple):
    depth_m: Array | None = None  # along the optical axis, at each pixel of the raw image; inf for nothing
    scan: Scan | None = None


NO_EXTRAS = Extras()


class DepthCamera:
    """It has the camera's true lens, and neither noise nor a rolling shutter."""

    def __init__(self, scene: Scene, camera: LensCamera) -> None:
        self._scene = scene
        self._lens = Lens(camera.width, camera.height, *camera.intrinsics)
        self._sources: tuple[Array, Array] | None = None
        if camera.is_distorted:
            pixels_uv = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T
            rays = camera.raw_rays(pixels_uv.astype(float))
            slopes = rays[:, :2] / rays[:, 2:]
            self._is_seen = ((rays[:, 2] > 0) & (abs(slopes) < 4).all(axis=1)).reshape(camera.height, -1)
            focal_px = _OVERSAMPLING * np.array(camera.intrinsics[:2])
            places = np.rint(np.where(self._is_seen.reshape(-1, 1), slopes, 0) * focal_px).astype(int)
            (left, top), (right, bottom) = places.min(axis=0).tolist(), places.max(axis=0).tolist()
            self._lens = Lens(right - left + 1, bottom - top + 1, focal_px[0], focal_px[1], -left, -top)
            columns, rows = (places - (left, top)).T.reshape(2, camera.height, -1)
            self._sources = rows, columns

    def look(self, world_from_camera: Array) -> Array:
        nearness = rasterise(self._scene, self._lens, world_from_camera).nearness
        with np.errstate(divide="ignore"):
            return 1 / (nearness if self._sources is None else nearness[self._sources] * self._is_seen)
