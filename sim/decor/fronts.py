"""Generated fronts of doors, signs, cabinets and other fittings. Each is stretched over one face."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gazeslam.sim.decor import paint, pictures
from gazeslam.sim.decor.paint import (
    INK,
    PAPER,
    SIDE_PX,
    any_colour,
    block,
    canvas,
    clouds,
    disc,
    hsv,
    mottle,
    pick,
    stroke,
)
from gazeslam.slam.base.geometry import Array

_STEEL = (175, 178, 182)


def _door(random: Generator) -> Array:
    colour = pick(
        random, ((165, 120, 75), (120, 78, 48), (225, 222, 212), any_colour(random, (0.3, 0.5), (0.4, 0.6)))
    )
    image = mottle(canvas(colour), 0.03 * clouds(random, 64, 2))
    block(image, 0, -8, SIDE_PX, 280, (215, 213, 205), 24)
    block(image, 12, 5, SIDE_PX - 24, 280, (70, 62, 55), 2)
    block(image, 208, 122, 14, 22, _STEEL)
    block(image, 178, 127, 40, 4, (60, 60, 64))
    if random.random() < 0.5:
        block(image, 50, 28, 44, 90, (70, 92, 108))
    else:
        block(image, 84, 50, 88, 18, PAPER)
        paint.small_print(image, random, 92, 54, 70, 12)
    block(image, 14, 234, SIDE_PX - 28, 22, _STEEL)
    return image


def _window(random: Generator) -> Array:
    view = pick(random, (pictures.skyline, pictures.landscape))(random, SIDE_PX, SIDE_PX)
    image = view // 3 * 2 + 85
    for top in range(0, random.integers(0, 110), 7):
        block(image, 0, top, SIDE_PX, 5, (215, 212, 200))
    for left in (0, SIDE_PX // 2):
        block(image, left, 0, SIDE_PX // 2, SIDE_PX, (120, 120, 122), 10)
    return image


def _sign(random: Generator) -> Array:
    ground, ink = pick(
        random, (((20, 130, 70), PAPER), ((25, 60, 140), PAPER), ((240, 200, 30), INK), (PAPER, INK))
    )
    image = canvas(ground, 256, 112)
    text = pick(random, ("EXIT", paint.word(random), f"{random.integers(1, 9)}.{random.integers(10, 99)}"))
    paint.write(image, text, 92, 56, 156, 70, ink)
    arrow = np.array([(-26, -8), (0, -8), (0, -26), (28, 0), (0, 26), (0, 8), (-26, 8)])
    paint.polygon(image, arrow * pick(random, (1, -1)) + (214, 56), ink)
    return image


def _clock(random: Generator) -> Array:
    image = canvas(any_colour(random, (0, 0.6), (0.15, 0.5)))
    disc(image, 128, 128, 112, PAPER)
    hands = [(0, 62, angle, 9) for angle in random.uniform(0, 7, 1)] + [(0, 92, random.uniform(0, 7), 6)]
    for inner, outer, angle, width in [(90, 104, hour * np.pi / 6, 5) for hour in range(12)] + hands:
        stroke(image, 128 + np.outer((inner, outer), (np.sin(angle), np.cos(angle))), INK, width)
    return image


def _whiteboard(random: Generator) -> Array:
    image = canvas((244, 246, 246))
    for _ in range(random.integers(3, 8)):
        ink, (x, y) = pick(random, (INK, (30, 60, 170), (190, 40, 40))), random.uniform(30, 200, 2)
        if random.random() < 0.4:
            paint.write(image, paint.word(random), x + 10, y, 60, 24, ink)
        elif random.random() < 0.5:
            block(image, x, y, 14, 20, pick(random, ((250, 225, 80), (245, 140, 170))))
        else:
            stroke(image, np.cumsum(random.normal((4, 0), 12, (7, 2)), axis=0) + np.array([x, y]), ink, 1)
    block(image, 0, 0, SIDE_PX, SIDE_PX, _STEEL, 8)
    return image


def _noticeboard(random: Generator) -> Array:
    image = mottle(canvas(pick(random, ((180, 135, 85), (60, 85, 120)))), 0.05 * clouds(random, 128))
    for left, top in random.uniform((10, 10), (200, 170), (random.integers(5, 10), 2)):
        block(
            image, left, top, 44, 74, pick(random, (PAPER, PAPER, any_colour(random, (0.2, 0.5), (0.9, 1))))
        )
        block(image, left + 5, top + 8, random.uniform(15, 34), random.uniform(5, 24), any_colour(random))
        paint.small_print(image, random, left + 5, top + 38, 34, 30)
    block(image, 0, 0, SIDE_PX, SIDE_PX, (110, 80, 50), 10)
    return image


def _screen(random: Generator) -> Array:
    image = canvas(any_colour(random, (0.3, 0.7), (0.1, 0.55)))
    for left, top in random.uniform(10, 130, (random.integers(0, 3), 2)):
        block(image, left, top, 110, 110, PAPER)
        block(image, left, top, 110, 14, (60, 90, 160))
        paint.small_print(image, random, left + 8, top + 24, 90, 76)
    block(image, 0, 0, SIDE_PX, SIDE_PX, (18, 18, 20), 16)
    return image


def _drawers(random: Generator) -> Array:
    image, count = canvas((230, 230, 230)), int(random.integers(2, 5))
    for top in np.arange(count) * SIDE_PX / count:
        block(image, 2, top + 1, SIDE_PX - 4, SIDE_PX / count - 1, (90, 90, 90), 2)
        block(image, 92, top + 26, 72, 7, (55, 55, 58))
    return image


def _locker(random: Generator) -> Array:
    image = canvas((225, 225, 225))
    for top in (0, 128):
        block(image, 4, top + 1, SIDE_PX - 8, 126, (70, 70, 70), 3)
        block(image, 200, top + 58, 22, 14, (40, 40, 42))
        for slot in range(3):
            block(image, 70, top + 14 + 6 * slot, 116, 2, (80, 80, 80))
    return image


def _radiator(random: Generator) -> Array:
    image = canvas((236, 235, 228))
    for left in range(6, SIDE_PX, 12):
        block(image, left, 16, 4, SIDE_PX - 32, (175, 175, 170))
    return image


def _carton(random: Generator) -> Array:
    image = mottle(canvas(hsv(0.09, random.uniform(0.35, 0.5), 0.75)), 0.02 * clouds(random, 8))
    block(image, 112, 0, 32, 70, (150, 112, 66))
    left, top = random.uniform((15, 90), (140, 170))
    block(image, left, top, 96, 66, pick(random, (PAPER, PAPER, any_colour(random))))
    paint.write(image, f"{paint.word(random)[0]}{random.integers(10, 100)}", left + 48, top + 20, 80, 30, INK)
    paint.small_print(image, random, left + 8, top + 44, 80, 18)
    return image


def _cartons(random: Generator) -> Array:
    """Cartons stacked on a pallet."""
    image, (columns, rows) = canvas((45, 38, 30)), random.integers(2, 5, 2)
    width, height, wrap = (
        SIDE_PX / columns,
        228 / rows,
        pick(random, (hsv(0.09, 0.45, 0.72),) * 3 + (any_colour(random),)),
    )
    for left in np.arange(columns) * width:
        for top in np.arange(rows) * height:
            block(image, left + 1, top + 1, width - 2, height - 2, wrap)
            block(image, left + 0.15 * width, top + 0.5 * height, 0.35 * width, 0.3 * height, PAPER)
    block(image, 0, 228, SIDE_PX, 8, (190, 160, 110))
    for left in (0, 114, 228):
        block(image, left, 228, 28, 28, (190, 160, 110))
    return mottle(image, 0.03 * clouds(random, 8))


def _lamp(random: Generator) -> Array:
    image = canvas((255, 253, 244))
    block(image, 0, 0, SIDE_PX, SIDE_PX, (190, 190, 188), 14)
    return image


class Front(NamedTuple):
    paint: Callable[[Generator], Array]
    variants: int  # in one building
    glows: bool = False


FRONTS = {
    "door": Front(_door, 3),
    "window": Front(_window, 6, glows=True),
    "sign": Front(_sign, 12),
    "clock": Front(_clock, 2),
    "whiteboard": Front(_whiteboard, 5),
    "noticeboard": Front(_noticeboard, 6),
    "screen": Front(_screen, 5, glows=True),
    "drawers": Front(_drawers, 3),
    "locker": Front(_locker, 1),
    "radiator": Front(_radiator, 1),
    "carton": Front(_carton, 5),
    "cartons": Front(_cartons, 10),
    "lamp": Front(_lamp, 1, glows=True),
}
