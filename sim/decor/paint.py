"""Small drawing tools for generated images."""

import colorsys
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from gazeslam.slam.base.geometry import Array

Choice = TypeVar("Choice")
Rgb = tuple[float, float, float]  # 0 to 255

SIDE_PX = 256
INK: Rgb = (30, 30, 36)
PAPER: Rgb = (242, 240, 232)
_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in ("a", "e", "i", "o", "u", "an", "or", "el")]


def pick(random: Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(random.random() * len(choices))]


def hsv(hue: float, saturation: float, value: float) -> Rgb:
    red, green, blue = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return 255 * red, 255 * green, 255 * blue


def any_colour(
    random: Generator, saturation: tuple[float, float] = (0.4, 0.9), value: tuple[float, float] = (0.4, 0.95)
) -> Rgb:
    return hsv(random.random(), random.uniform(*saturation), random.uniform(*value))


def canvas(colour: Rgb, width: int = SIDE_PX, height: int = SIDE_PX) -> Array:
    image = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(image, (0, 0), (width, height), colour, -1)
    return image


def clouds(random: Generator, columns: int, rows: int | None = None) -> Array:
    """Smooth noise of about unit spread, which tiles."""
    rows = rows or columns
    coarse = np.pad(random.standard_normal((rows, columns), np.float32), 2, mode="wrap")
    across, down = SIDE_PX // columns, SIDE_PX // rows
    fine = cv2.resize(coarse, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)
    return fine[2 * down : 2 * down + SIDE_PX, 2 * across : 2 * across + SIDE_PX]


def mottle(image: Array, shade: Array) -> Array:
    """The image times `1 + shade`."""
    return cv2.multiply(image, cv2.cvtColor(1 + shade, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)


def block(
    image: Array, left: float, top: float, width: float, height: float, colour: Rgb, line: int = -1
) -> None:
    corner = (int(left + width) - 1, int(top + height) - 1)
    cv2.rectangle(image, (int(left), int(top)), corner, colour, line)


def disc(image: Array, x: float, y: float, radius: float, colour: Rgb) -> None:
    cv2.circle(image, (int(x), int(y)), int(radius), colour, cv2.FILLED, cv2.LINE_AA)


def polygon(image: Array, points: Array | Sequence[Sequence[float]], colour: Rgb) -> None:
    cv2.fillPoly(image, [np.asarray(points).astype(np.int32)], colour, cv2.LINE_AA)


def stroke(image: Array, points: Array | Sequence[Sequence[float]], colour: Rgb, width: int = 2) -> None:
    cv2.polylines(image, [np.asarray(points).astype(np.int32)], False, colour, width, cv2.LINE_AA)


def write(image: Array, text: str, x: float, y: float, width: float, height: float, colour: Rgb) -> None:
    """As large as fits a box centred on (x, y)."""
    (unit_width, unit_height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, 1.0, 2)
    scale = min(width / unit_width, height / unit_height)
    origin = (int(x - scale * unit_width / 2), int(y + scale * unit_height * 0.4))
    cv2.putText(
        image, text, origin, cv2.FONT_HERSHEY_DUPLEX, scale, colour, max(2, int(2 * scale)), cv2.LINE_AA
    )


def small_print(
    image: Array, random: Generator, left: float, top: float, width: float, height: float
) -> None:
    """Lines of text too small to read."""
    for y in range(int(top), int(top + height), 7):
        block(image, left, y, width * random.uniform(0.55, 1), 2, (110, 110, 115))


def word(random: Generator) -> str:
    return "".join(pick(random, _SYLLABLES) for _ in range(random.integers(2, 4))).capitalize()
