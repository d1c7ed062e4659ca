"""Every material's image at every halving of its size, in one flat array."""

from collections.abc import Sequence

import cv2
import numpy as np

from gazeslam.sim.render.view import TEXTURE_PX, fine_side_px, texels
from gazeslam.sim.scene.mesh import Material
from gazeslam.slam.base.geometry import Array

_THIRDS = 0x55555555


class Mipmaps:
    """An image's levels run from 1 texel up. Each repeats its first row and column after its last."""

    def __init__(self, materials: Sequence[Material]) -> None:
        places, images, length, fine_px = (
            {id(None): (0, 0)},
            [Material()],
            _level_start(1),
            fine_side_px(materials),
        )
        for material in materials:
            if material.image is not None and id(material.image) not in places:
                own_px = 1 << (max(material.image.shape[:2]) - 1).bit_length()
                top_level = (min(own_px, fine_px) if material.is_fine else TEXTURE_PX).bit_length() - 1
                places[id(material.image)] = (length, top_level)
                images.append(material)
                length += _level_start(top_level + 1)
        rgba = np.empty((length, 4), np.uint8)
        for material, (start, top_level) in zip(images, places.values(), strict=True):
            _fill_levels(rgba[start:], texels(material, 1 << top_level))
        # For each material: where its levels start, and the power of two that is its largest one's side.
        self.places = np.array([places[id(material.image)] for material in materials], np.uint32).reshape(
            -1, 2
        )
        self.texels = rgba.view(np.uint32).ravel()


def _level_start(level: int) -> int:
    """The sum of (side + 1)^2 over the smaller levels."""
    return ((4**level - 1) & _THIRDS) + 2 * (2**level - 1) + level


def _fill_levels(rgba: Array, image: Array) -> None:
    image = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    for level in reversed(range(len(image).bit_length())):
        image = cv2.resize(image, (2**level, 2**level), interpolation=cv2.INTER_AREA)
        wrapped = cv2.copyMakeBorder(image, 0, 1, 0, 1, cv2.BORDER_WRAP)
        rgba[_level_start(level) : _level_start(level + 1)] = wrapped.reshape(-1, 4)
