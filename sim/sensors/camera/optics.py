"""Pictures through a distorting lens and a rolling shutter, made from pinhole renderings.

Each raw pixel looks along its own ray, from where the camera is when its row is exposed. The rendering's
depths say how far the camera's travel moves what it sees. A wide lens is rendered in four facets.
"""

import math
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.render.view import Lens, Renderer
from gazeslam.sim.sensors.camera.imager import TILE_PX
from gazeslam.sim.sensors.camera.motion import Viewpoint
from gazeslam.slam.base.camera import MAX_IMAGE_SIDE_PX
from gazeslam.slam.base.geometry import Array, rigid
from gazeslam.slam.base.lens import LensCamera

_WIDEST_FACET_RAD = math.radians(55)  # from its axis
_FASTEST_TURN_RAD_PER_S = 2.0  # that a facet's margin allows for; past it, the outermost pixels repeat


class _Facet(NamedTuple):
    """A rectangle of the raw picture, and the pinhole rendering that it is made from."""

    rows: slice
    columns: slice
    camera_from_facet: Array
    lens: Lens
    rays_xy: Array  # (2, rows, columns), in the facet's frame, with z = 1
    places_at_rest: Array  # (2, rows, columns), in the rendering


def row_times_s(camera: LensCamera, rows: Array) -> Array:
    """When rows of the raw picture are exposed, from the frame's time."""
    return camera.rolling_shutter_s * (rows / (camera.height - 1) - 0.5)


class Optics:
    def __init__(self, camera: LensCamera, blurs_travel: bool) -> None:
        """`camera` is the true one."""
        self._camera = camera
        self._exposures_s = camera.exposure_s * np.array(
            [[1], [blurs_travel]], np.float32
        )  # to turns, to travel
        self._row_times_s = row_times_s(camera, np.arange(camera.height, dtype=np.float32))
        rays = camera.raw_rays(np.moveaxis(np.indices((camera.height, camera.width))[::-1], 0, -1))
        parts = 1 if rays[..., 2].min() > math.cos(_WIDEST_FACET_RAD) else 2
        self._facets = [
            _facet(camera, rays, rows, columns, is_alone=parts == 1)
            for rows, columns in product(_cuts(camera.height, parts), _cuts(camera.width, parts))
        ]

    def look(self, renderer: Renderer, viewpoint: Viewpoint) -> tuple[Array, Array]:
        """The sharp raw picture, and how far each of its tiles moves during the exposure, in pixels."""
        camera = self._camera
        image = np.empty((camera.height, camera.width, 3), np.uint8)
        blur_px = np.empty((-(-camera.height // TILE_PX), -(-camera.width // TILE_PX), 2), np.float32)
        for facet in self._facets:
            image[facet.rows, facet.columns] = self._draw(facet, renderer, viewpoint, blur_px)
        return image, blur_px

    def _draw(self, facet: _Facet, renderer: Renderer, viewpoint: Viewpoint, blur_px: Array) -> Array:
        """Also fills in the facet's share of `blur_px`."""
        rates = (np.array(viewpoint[1:]) @ facet.camera_from_facet[:3, :3]).astype(np.float32)

        def aim(nearness: Array) -> Array:
            steps = rates * self._exposures_s
            streaks_px = _streaks_px(facet.rays_xy, nearness, steps)
            top, left = facet.rows.start // TILE_PX, facet.columns.start // TILE_PX
            blur_px[top : top + len(streaks_px), left : left + streaks_px.shape[1]] = streaks_px
            places, intrinsics = np.empty_like(facet.rays_xy), np.array(facet.lens[2:], np.float32)
            _aim(facet.rays_xy, nearness, rates, self._row_times_s[facet.rows], intrinsics, places)
            return places

        pose = viewpoint.world_from_camera @ facet.camera_from_facet
        return renderer.render_warped(facet.lens, pose, facet.places_at_rest, aim)


def _cuts(length_px: int, parts: int) -> list[slice]:
    inner = [TILE_PX * (part * length_px // (parts * TILE_PX)) for part in range(1, parts)]
    return [slice(*ends) for ends in pairwise([0, *inner, length_px])]


def _facet(camera: LensCamera, all_rays: Array, rows: slice, columns: slice, is_alone: bool) -> _Facet:
    rays, rotation = all_rays[rows, columns], np.eye(3)
    if not is_alone:
        x, y, z = rays[len(rays) // 2, rays.shape[1] // 2]
        rotation = cv2.Rodrigues(np.array([-y, x, 0]) * (math.acos(z) / (math.hypot(x, y) + 1e-12)))[0]
    rays = rays @ rotation
    xy = rays[..., :2] / np.maximum(rays[..., 2:], 0.25)
    low, high = xy.min(axis=(0, 1)), xy.max(axis=(0, 1))
    margin = _FASTEST_TURN_RAD_PER_S * camera.rolling_shutter_s / 2
    low, high = low - margin * (1 + low**2), high + margin * (1 + high**2)
    focal_px = np.minimum(camera.intrinsics[:2], (MAX_IMAGE_SIDE_PX - 2) / (high - low))
    centre_px = -low * focal_px
    width, height = (np.ceil((high - low) * focal_px).astype(int) + 1).tolist()
    lens = Lens(width, height, *focal_px.tolist(), *centre_px.tolist())
    rays_xy, places = (
        np.ascontiguousarray(np.moveaxis(pairs, -1, 0), np.float32)
        for pairs in (xy, xy * focal_px + centre_px)
    )
    return _Facet(rows, columns, rigid(rotation, (0, 0, 0)), lens, rays_xy, places)


@compiled
def _aim(
    rays_xy: Array, nearness: Array, rates: Array, row_times_s: Array, lens: Array, places: Array
) -> None:
    """Where in the rendering each pixel's ray ends."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    for row in range(len(row_times_s)):
        time_s = row_times_s[row]
        wx, wy, wz = time_s * rates[0, 0], time_s * rates[0, 1], time_s * rates[0, 2]
        vx, vy, vz = time_s * rates[1, 0], time_s * rates[1, 1], time_s * rates[1, 2]
        for column in range(nearness.shape[1]):
            x, y, near = rays_xy[0, row, column], rays_xy[1, row, column], nearness[row, column]
            scale = np.float32(1) / (np.float32(1) + wx * y - wy * x + vz * near)
            places[0, row, column] = (x + wy - wz * y + vx * near) * scale * fx + cx
            places[1, row, column] = (y + wz * x - wx + vy * near) * scale * fy + cy


@compiled
def _streaks_px(rays_xy: Array, nearness: Array, steps: Array) -> Array:
    """How far the middle of each tile moves in the raw picture, for the camera's small turn and travel."""
    height, width = nearness.shape
    streaks_px = np.empty((-(-height // TILE_PX), -(-width // TILE_PX), 2), np.float32)
    wx, wy, wz, vx, vy, vz = steps[0, 0], steps[0, 1], steps[0, 2], steps[1, 0], steps[1, 1], steps[1, 2]
    for band in range(streaks_px.shape[0]):
        for tile in range(streaks_px.shape[1]):
            row, column = (
                min(band * TILE_PX + TILE_PX // 2, height - 1),
                min(tile * TILE_PX + TILE_PX // 2, width - 1),
            )
            x, y, near = rays_xy[0, row, column], rays_xy[1, row, column], nearness[row, column]
            dz = wx * y - wy * x + vz * near
            dx, dy = wy - wz * y + vx * near - x * dz, wz * x - wx + vy * near - y * dz
            x_per_u, y_per_u = x - rays_xy[0, row, column - 1], y - rays_xy[1, row, column - 1]
            x_per_v, y_per_v = x - rays_xy[0, row - 1, column], y - rays_xy[1, row - 1, column]
            area = x_per_u * y_per_v - x_per_v * y_per_u + 1e-20
            streaks_px[band, tile, 0] = (dx * y_per_v - dy * x_per_v) / area
            streaks_px[band, tile, 1] = (dy * x_per_u - dx * y_per_u) / area
    return streaks_px
