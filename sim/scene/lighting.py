"""Light from the ceiling lamps, baked into the corners of every quad."""

import cv2
import numpy as np

from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array

_CELL_M = 0.25
_POOL_SIGMA_M = 1.1  # of the pool of light under one lamp
_BOUNCE_SIGMA_M = 3.0
_MARGIN_M = 3.0
_SKYLIGHT = (0.6, 0.22, 0.77)  # slanted, so that walls that meet differ in shade


def shade_corners(scene: Scene, lamps_xy_m: Array, lit: Array, level_rgb: Array) -> Array:
    """The colour (quads, 4, 3) that multiplies each corner's texture, with the lamps marked in `lit` on."""
    corners, normals = scene.corners_m, scene.normals[:, None]
    low = corners[: scene.fixed_count, :, :2].min(axis=(0, 1)) - _MARGIN_M
    high = corners[: scene.fixed_count, :, :2].max(axis=(0, 1)) + _MARGIN_M
    field = _light_field((lamps_xy_m - low) / _CELL_M, lit, ((high - low) / _CELL_M).astype(int) + 2)
    direct, bounced, toward_x, toward_y = np.moveaxis(
        _sample(field, (corners[..., :2] - low) / _CELL_M), -1, 0
    )
    moving = slice(scene.fixed_count, None)
    direct[moving], bounced[moving], toward_x[moving], toward_y[moving] = lit.mean(), lit.mean(), 0, 0

    nx, ny, nz = np.moveaxis(normals, -1, 0)
    height = np.clip(corners[..., 2] / 2.2, 0, 1)
    height[moving] = 0.6
    sideways = (1 - abs(nz)) * (0.3 + 0.35 * height) * (direct + 0.8 * (nx * toward_x + ny * toward_y))
    from_lamps = (
        np.maximum(sideways, 0) + np.maximum(nz, 0) * 0.55 * direct + np.maximum(-nz, 0) * 0.45 * height
    )
    light = 0.14 + 0.3 * bounced + 0.8 * from_lamps + 0.05 * nx + 0.025 * ny
    light *= np.array([material.shades for material in scene.materials])[scene.material_ids]
    glows = np.array([material.glows for material in scene.materials])[scene.material_ids]
    light[glows] = np.minimum(0.3 + 0.9 * direct[glows], 1.0) if not lit.all() else 1.0
    return _coloured(scene, np.minimum(light, 1.05), level_rgb)


def shade_evenly(scene: Scene, lamps_xy_m: Array, lit: Array, level_rgb: Array) -> Array:
    """The same for a scene whose faces are too large to hold pools of light, or have theirs painted on."""
    facing = scene.normals @ _SKYLIGHT
    light = 0.6 + 0.4 * abs(facing) + 0.07 * facing * ~scene.is_two_sided
    light = light[:, None].astype(np.float32).repeat(4, axis=1)
    if not lit.all():
        low, high = lamps_xy_m.min(axis=0) - _MARGIN_M, lamps_xy_m.max(axis=0) + _MARGIN_M
        field = _light_field((lamps_xy_m - low) / _CELL_M, lit, ((high - low) / _CELL_M).astype(int) + 2)
        share = _sample(field[..., 1:2], (scene.corners_m[..., :2] - low) / _CELL_M)[..., 0]
        share[scene.fixed_count :] = lit.mean()
        light *= 0.2 + 0.8 * share
    return _coloured(scene, light, level_rgb)


def _coloured(scene: Scene, light: Array, level_rgb: Array) -> Array:
    tints = np.array([material.tint for material in scene.materials]) * level_rgb
    colours = light.astype(np.float32)[..., None] * tints.astype(np.float32)[scene.material_ids, None]
    return colours if scene.colours is None else colours * scene.colours


def _light_field(lamp_cells: Array, lit: Array, size: Array) -> Array:
    """Over the floor plan: direct light, bounced light, and the direction (x, y) toward the lamps."""

    def glow(cells: Array, sigma_m: float) -> Array:
        lamps = np.zeros(size[::-1], np.float32)
        np.add.at(lamps, tuple(np.clip(cells.round().astype(int), 0, size - 1).T[::-1]), 1)
        return cv2.GaussianBlur(lamps, (0, 0), sigma_m / _CELL_M, borderType=cv2.BORDER_CONSTANT)

    direct = glow(lamp_cells[lit], _POOL_SIGMA_M) * (2 * np.pi * (_POOL_SIGMA_M / _CELL_M) ** 2) / 1.1
    bounced = (glow(lamp_cells[lit], _BOUNCE_SIGMA_M) + 1e-9) / (glow(lamp_cells, _BOUNCE_SIGMA_M) + 1e-9)
    toward_y, toward_x = np.gradient(direct, _CELL_M)
    return np.dstack([np.minimum(direct, 1.3), bounced, toward_x, toward_y])


def _sample(field: Array, cells_xy: Array) -> Array:
    cells = np.clip(cells_xy, 0, np.array(field.shape[1::-1]) - 1.001)
    x, y = np.moveaxis(cells.astype(int), -1, 0)
    right, up = np.moveaxis((cells % 1).astype(np.float32)[..., None], -2, 0)
    near = field[y, x] * (1 - right) + field[y, x + 1] * right
    return near * (1 - up) + (field[y + 1, x] * (1 - right) + field[y + 1, x + 1] * right) * up
