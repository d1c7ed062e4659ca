"""The fast renderer. Compiled loops find the triangle at each pixel, and then shade each pixel once.

They can shade any place within a pixel, so a distorted picture is drawn directly rather than resampled.
"""

from collections.abc import Callable

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.render.rasteriser import rasterise
from gazeslam.sim.render.shading.edges import smooth_edges
from gazeslam.sim.render.shading.runs import scratch_for_changes
from gazeslam.sim.render.shading.surfaces import shade
from gazeslam.sim.render.shading.textures import Mipmaps
from gazeslam.sim.render.shading.triangles import NEARNESS, QUAD, empty_tables, set_up
from gazeslam.sim.render.view import Lens
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array, invert

_PIXEL_CENTRES = np.zeros((2, 0), np.float32)  # as `shade` takes them


class FastRenderer:
    """Draws filtered textures, smooth edges and baked light on the CPU, with no graphics library."""

    name = "fast"
    driver = "Numba"

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        mipmaps = Mipmaps(scene.materials)
        self._texels, self._texture_places = mipmaps.texels, mipmaps.places[scene.material_ids]
        self._light = np.zeros_like(scene.corners_m)
        self._planes, self._labels = empty_tables(0)

    def relight(self, corner_colours: Array) -> None:
        self._light = np.ascontiguousarray(corner_colours, np.float32)

    def render(self, lens: Lens, world_from_camera: Array) -> Array:
        return self._shade(self._rasterise(lens, world_from_camera), _PIXEL_CENTRES)

    def render_warped(
        self, lens: Lens, world_from_camera: Array, near_places: Array, aim: Callable[[Array], Array]
    ) -> Array:
        numbers = self._rasterise(lens, world_from_camera)
        places = aim(_nearness_per_m(_numbers_at(numbers, near_places), near_places, self._planes))
        return self._shade(_numbers_at(numbers, places), places.reshape(2, -1))

    def mover_ids(self, lens: Lens, world_from_camera: Array) -> Array:
        numbers = self._rasterise(lens, world_from_camera)
        movers = self._scene.mover_ids[self._labels[1 : numbers.max() + 1, QUAD]]
        return np.append(np.uint8(0), movers).take(numbers)

    def close(self) -> None:
        """It holds nothing but memory."""

    def _rasterise(self, lens: Lens, world_from_camera: Array) -> Array:
        """The number of the triangle at each pixel, in the tables that this fills. 0 is the background."""
        scene, size = self._scene, (lens.width, lens.height)
        clip_from_world = lens.clip_from_camera() @ invert(world_from_camera)
        triangles, numbers, _ = rasterise(scene, lens, world_from_camera)
        if len(triangles) >= len(self._planes):
            self._planes, self._labels = empty_tables(2 * len(triangles))
        surfaces = (scene.corners_m, scene.uv, self._light, scene.outline, self._texture_places)
        set_up(triangles, *surfaces, clip_from_world, *size, self._planes, self._labels)
        return numbers

    def _shade(self, numbers: Array, places: Array) -> Array:
        packed, changes = np.empty(numbers.size, np.uint32), scratch_for_changes(numbers.shape[1])
        shade(numbers, places, self._planes, self._labels, self._texels, changes, packed)
        smooth_edges(numbers, places, self._planes, self._labels, changes, packed)
        return cv2.cvtColor(packed.view(np.uint8).reshape(*numbers.shape, 4), cv2.COLOR_RGBA2RGB)


@compiled
def _numbers_at(numbers: Array, places: Array) -> Array:
    """The nearest pixel's number, for each place."""
    (height, width), flat = numbers.shape, numbers.ravel()
    found = np.empty(places.shape[1:], np.uint32)
    for y in range(len(found)):
        row = found[y]
        for x in range(len(row)):
            column = min(max(np.int32(places[0, y, x] + np.float32(0.5)), np.int32(0)), np.int32(width - 1))
            line = min(max(np.int32(places[1, y, x] + np.float32(0.5)), np.int32(0)), np.int32(height - 1))
            row[x] = line * np.int32(width) + column
        for x in range(len(row)):
            row[x] = flat[row[x]]
    return found


@compiled
def _nearness_per_m(numbers: Array, places: Array, planes: Array) -> Array:
    nearness = np.empty(numbers.shape, np.float32)
    for y in range(numbers.shape[0]):
        for x in range(numbers.shape[1]):
            number = numbers[y, x]
            tilt = (
                planes[number, NEARNESS, 0] * places[0, y, x] + planes[number, NEARNESS, 1] * places[1, y, x]
            )
            nearness[y, x] = tilt + planes[number, NEARNESS, 2]
    return nearness
