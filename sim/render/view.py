"""What a renderer is asked for, and what it must offer."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from gazeslam.sim.scene.mesh import Material
from gazeslam.slam.base.geometry import Array

NEAR_M, FAR_M = 0.08, 300.0
TEXTURE_PX = 256
_MAX_FINE_PX, _MAX_FINE_TEXELS = 8192, 2**26
BACKGROUND = (0.6, 0.65, 0.7)


class Lens(NamedTuple):
    """A pinhole model. Pixel centres have whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def clip_from_camera(self) -> Array:
        """OpenGL's projection matrix, but with the image's top row at y = -1."""
        width, height, fx, fy, cx, cy = self
        depth = FAR_M - NEAR_M
        return np.array(
            [
                [2 * fx / width, 0, (2 * cx + 1) / width - 1, 0],
                [0, 2 * fy / height, (2 * cy + 1) / height - 1, 0],
                [0, 0, (FAR_M + NEAR_M) / depth, -2 * FAR_M * NEAR_M / depth],
                [0, 0, 1, 0],
            ]
        )

    def rays(self, pixels_uv: Array) -> Array:
        return np.column_stack(
            [(pixels_uv - (self.cx, self.cy)) / (self.fx, self.fy), np.ones(len(pixels_uv))]
        )


class Renderer(Protocol):
    """Draws its scene with the parts where they now are."""

    name: str
    driver: str

    def relight(self, corner_colours: Array) -> None: ...

    def render(self, lens: Lens, world_from_camera: Array) -> Array:
        """RGB uint8 (height, width, 3)."""

    def render_warped(
        self, lens: Lens, world_from_camera: Array, near_places: Array, aim: Callable[[Array], Array]
    ) -> Array:
        """A picture whose pixels show chosen places of the lens's picture: float32 (x and y, height, width).

        `aim` is given one over the depth at `near_places`, and returns the places.
        """

    def mover_ids(self, lens: Lens, world_from_camera: Array) -> Array:
        """uint8 (height, width): the mover seen at each pixel, or 0."""

    def close(self) -> None: ...


def texels(material: Material, side_px: int = TEXTURE_PX) -> Array:
    """A material's image as a square."""
    if material.image is None:
        return np.full((side_px, side_px, 3), 255, np.uint8)
    method = cv2.INTER_AREA if max(material.image.shape[:2]) > side_px else cv2.INTER_LINEAR
    return cv2.resize(material.image, (side_px, side_px), interpolation=method)


def fine_side_px(materials: Iterable[Material]) -> int:
    """The side that the fine images share: that of the largest, halved until they all fit in memory."""
    sides_px = {id(m.image): max(m.image.shape[:2]) for m in materials if m.is_fine and m.image is not None}
    side_px = min(1 << (max(sides_px.values(), default=1) - 1).bit_length(), _MAX_FINE_PX)
    while side_px > TEXTURE_PX and len(sides_px) * side_px**2 > _MAX_FINE_TEXELS:
        side_px //= 2
    return max(side_px, TEXTURE_PX)
