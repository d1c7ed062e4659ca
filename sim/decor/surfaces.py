"""Generated textures that tile. The grey ones are meant to be tinted."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gazeslam.sim.decor.paint import SIDE_PX, any_colour, block, canvas, clouds, disc, hsv, mottle, polygon
from gazeslam.slam.base.geometry import Array

_PALE = (240, 240, 240)


def _plaster(random: Generator) -> Array:
    return mottle(canvas(_PALE), 0.006 * clouds(random, 4) + 0.008 * clouds(random, 64))


def _concrete(random: Generator) -> Array:
    image = mottle(canvas((215, 215, 212)), 0.025 * clouds(random, 8) + 0.025 * clouds(random, 64))
    block(image, 0, 0, SIDE_PX, 1, (150, 150, 148))
    block(image, 0, 0, 1, SIDE_PX, (150, 150, 148))
    return image


def _fabric(random: Generator) -> Array:
    return mottle(canvas((220, 220, 220)), 0.06 * clouds(random, 128) + 0.015 * clouds(random, 8))


def _carpet_tiles(random: Generator) -> Array:
    shade = 0.07 * clouds(random, 128) + 0.02 * clouds(random, 16)
    half = SIDE_PX // 2
    shade[:half, :half] -= 0.06
    shade[half:, half:] -= 0.06
    return mottle(canvas((215, 215, 215)), shade)


def _patterned_carpet(random: Generator) -> Array:
    hue = random.random()
    image = canvas(hsv(hue, 0.6, 0.32))
    diamond = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]])
    for x in range(0, SIDE_PX + 1, 128):
        for y in range(0, SIDE_PX + 1, 128):
            polygon(image, diamond * 50 + (x, y), hsv(0.11, 0.35, 0.8))
            block(image, x - 16, y - 16, 32, 32, hsv(hue, 0.7, 0.2))
            block(image, x + 50, y + 50, 28, 28, hsv(hue + 0.05, 0.4, 0.7))
    return mottle(image, 0.04 * clouds(random, 128))


def _wood(random: Generator) -> Array:
    return mottle(canvas((225, 225, 225)), 0.04 * clouds(random, 2, 64) + 0.025 * clouds(random, 8, 128))


def _planks(random: Generator) -> Array:
    image = canvas((225, 225, 225))
    for top in range(0, SIDE_PX, 32):
        joint = int(random.integers(SIDE_PX))
        block(image, 0, top, SIDE_PX, 32, (random.uniform(195, 240),) * 3)
        block(image, joint, top, 2, 32, (140, 140, 140))
        block(image, 0, top, SIDE_PX, 1, (130, 130, 130))
    return mottle(image, 0.035 * clouds(random, 2, 64) + 0.025 * clouds(random, 8, 128))


def _tiles(random: Generator) -> Array:
    image = canvas((160, 160, 160))
    for left in range(0, SIDE_PX, 64):
        for top in range(0, SIDE_PX, 64):
            block(image, left + 1, top + 1, 62, 62, (random.uniform(222, 238),) * 3)
    return mottle(image, 0.012 * clouds(random, 16))


def _lino(random: Generator) -> Array:
    return mottle(canvas((225, 225, 225)), 0.01 * clouds(random, 8) + 0.02 * clouds(random, 128))


def _brick(random: Generator) -> Array:
    image = canvas((215, 208, 195))
    for row, top in enumerate(range(0, SIDE_PX, 32)):
        colours = [hsv(random.uniform(0.025, 0.045), 0.55, random.uniform(0.42, 0.55)) for _ in range(4)]
        for column in range(-1, 4):
            block(image, 64 * column + 32 * (row % 2) + 3, top + 3, 58, 26, colours[column])
    return mottle(image, 0.04 * clouds(random, 64))


def _ceiling_tiles(random: Generator) -> Array:
    image = canvas((195, 195, 195))
    for left in (0, 128):
        for top in (0, 128):
            block(image, left + 2, top + 2, 124, 124, _PALE)
    return mottle(image, 0.012 * clouds(random, 128))


def _books(random: Generator) -> Array:
    """Four shelves of books, files and gaps."""
    image = canvas((38, 30, 26))
    for bottom in range(64, SIDE_PX + 1, 64):
        left = 0
        while left < SIDE_PX:
            width, height = int(random.integers(6, 14)), int(random.integers(36, 58))
            if random.random() < 0.08:
                left += 3 * width
                continue
            block(
                image, left, bottom - height, width - 1, height, any_colour(random, (0.1, 0.7), (0.25, 0.85))
            )
            if random.random() < 0.5:
                block(
                    image,
                    left + 1,
                    bottom - height + 8,
                    width - 3,
                    int(random.integers(3, 14)),
                    (215, 205, 175),
                )
            left += width
    return image


def _files(random: Generator) -> Array:
    """Four shelves of ring binders, all alike."""
    image, colour = canvas((28, 26, 26)), any_colour(random, (0.0, 0.3), (0.2, 0.35))
    for top in range(8, SIDE_PX, 64):
        for left in range(0, SIDE_PX, 32):
            block(image, left + 1, top, 30, 56, colour)
            block(image, left + 7, top + 6, 18, 26, (235, 235, 228))
            disc(image, left + 16, top + 44, 4, (170, 170, 170))
    return image


class Surface(NamedTuple):
    paint: Callable[[Generator], Array]
    tile_m: float


SURFACES = {
    "plaster": Surface(_plaster, 2.0),
    "concrete": Surface(_concrete, 3.0),
    "fabric": Surface(_fabric, 0.6),
    "carpet tiles": Surface(_carpet_tiles, 1.0),
    "patterned carpet": Surface(_patterned_carpet, 0.8),
    "wood": Surface(_wood, 1.0),
    "planks": Surface(_planks, 1.4),
    "tiles": Surface(_tiles, 1.6),
    "lino": Surface(_lino, 1.0),
    "brick": Surface(_brick, 1.0),
    "ceiling tiles": Surface(_ceiling_tiles, 1.2),
    "books": Surface(_books, 1.1),
    "files": Surface(_files, 0.8),
}
