"""Generated pictures for the walls. No two are alike, and none is made to be easy to track."""

import cv2
import numpy as np
from numpy.random import Generator

from gazeslam.sim.decor import paint
from gazeslam.sim.decor.paint import (
    INK,
    PAPER,
    SIDE_PX,
    any_colour,
    block,
    canvas,
    disc,
    hsv,
    pick,
    polygon,
    stroke,
)
from gazeslam.slam.base.geometry import Array

_SHAPES_PX = ((256, 192), (256, 176), (184, 256), (224, 224))


def any_picture(random: Generator) -> Array:
    painter = pick(random, (landscape, skyline, _abstract, _still_life, _poster, _chart, _street_map))
    return painter(random, *pick(random, _SHAPES_PX))


def framed(picture: Array, random: Generator) -> Array:
    size = [max(round(side * SIDE_PX / max(picture.shape[:2])), 1) for side in picture.shape[1::-1]]
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    frame = pick(random, (INK, (95, 62, 38), (170, 135, 70), (190, 190, 195)))
    for width, colour in ((pick(random, (0, 0, 16)), PAPER), (pick(random, (4, 7, 10)), frame)):
        picture = cv2.copyMakeBorder(picture, width, width, width, width, cv2.BORDER_CONSTANT, value=colour)
    return picture


def package_print(random: Generator) -> Array:
    """The front of a cereal box or the like. All have the same layout."""
    hue = random.random()
    image = canvas(hsv(hue, random.uniform(0.7, 0.95), random.uniform(0.7, 0.95)), 192, 256)
    paint.write(image, paint.word(random).upper(), 96, 28, 172, 40, pick(random, (PAPER, INK)))
    paint.write(image, f"{paint.word(random)} {paint.word(random)}", 96, 60, 150, 18, INK)
    image[76:206, 14:178] = pick(random, (_abstract, _still_life, landscape))(random, 164, 130)
    angles, reach = np.arange(18) * np.pi / 9, np.resize((34, 24), 18)
    badge = np.array([random.uniform(36, 156), random.uniform(110, 195)])
    polygon(
        image,
        badge + np.column_stack([reach * np.cos(angles), reach * np.sin(angles)]),
        hsv(hue + 0.5, 0.8, 1),
    )
    paint.write(image, str(random.integers(10, 100)), badge[0], badge[1], 36, 28, INK)
    block(image, 14, 214, 164, 34, PAPER)
    paint.write(
        image, f"{paint.word(random)} {random.integers(100, 1000)} g", 96, 231, 150, 24, hsv(hue, 0.9, 0.45)
    )
    return image


def _sky(random: Generator, width: int, height: int) -> Array:
    low = hsv(pick(random, (0.08, 0.13, 0.55)), random.uniform(0.1, 0.6), 0.97)
    ends = np.array([[hsv(random.uniform(0.55, 0.68), 0.55, 0.8)], [low], [low]], np.uint8)
    image = cv2.resize(ends, (width, height))
    disc(
        image,
        random.uniform(0, width),
        random.uniform(15, height / 3),
        random.uniform(8, 20),
        (255, 240, 190),
    )
    return image


def landscape(random: Generator, width: int, height: int) -> Array:
    image, hue = _sky(random, width, height), pick(random, (0.08, 0.25, 0.33, 0.58))
    for layer, level in enumerate((0.4, 0.55, 0.72)):
        ridge = np.column_stack(
            [np.linspace(0, width, 9), height * random.normal(level, 0.1 - 0.03 * layer, 9)]
        )
        polygon(
            image, [*ridge, (width, height), (0, height)], hsv(hue, 0.25 + 0.2 * layer, 0.7 - 0.08 * layer)
        )
    for y in np.sort(random.uniform(0.68, 0.98, random.integers(3, 9))) * height:
        x, size = random.uniform(0, width), random.uniform(10, 22)
        if random.random() < 0.3:
            block(image, x - size, y - size, 2 * size, size, PAPER)
            polygon(
                image,
                [(x - 1.2 * size, y - size), (x, y - 1.8 * size), (x + 1.2 * size, y - size)],
                (170, 50, 35),
            )
            block(image, x - size / 2, y - 0.7 * size, size / 2, 0.7 * size, INK)
        else:
            polygon(
                image, [(x - size * 0.7, y), (x, y - 2.6 * size), (x + size * 0.7, y)], hsv(0.36, 0.7, 0.22)
            )
    return image


def skyline(random: Generator, width: int, height: int) -> Array:
    image = _sky(random, width, height)
    for _ in range(10):
        left, top, wide = (
            random.uniform(-10, width),
            random.uniform(0.3, 0.8) * height,
            random.uniform(20, 55),
        )
        block(image, left, top, wide, height, any_colour(random, (0.05, 0.4), (0.25, 0.75)))
        for x, y in random.random((8, 2)):
            block(
                image,
                left + 3 + 9 * int(x * (wide - 8) / 9),
                top + 5 + 12 * int(y * 7),
                5,
                7,
                (245, 225, 160),
            )
    return image


def _abstract(random: Generator, width: int, height: int) -> Array:
    image = canvas(any_colour(random, (0, 0.3), (0.75, 0.97)), width, height)
    colours = [any_colour(random) for _ in range(3)] + [INK, PAPER]
    for size in np.sort(random.uniform(12, 70, random.integers(7, 16)))[::-1]:
        centre, colour, shape = random.random(2) * (width, height), pick(random, colours), random.random()
        if shape < 0.3:
            disc(image, centre[0], centre[1], size * 0.7, colour)
        elif shape < 0.6:
            block(image, centre[0] - size, centre[1] - size / 2, size * random.uniform(0.5, 2), size, colour)
        elif shape < 0.85:
            polygon(image, centre + random.normal(0, size, (3, 2)), colour)
        else:
            stroke(image, centre + random.normal(0, 60, (3, 2)), INK, 4)
    return image


def _still_life(random: Generator, width: int, height: int) -> Array:
    image = canvas(any_colour(random, (0.1, 0.5), (0.2, 0.8)), width, height)
    block(image, 0, 0.8 * height, width, height, any_colour(random, (0.3, 0.6), (0.25, 0.6)))
    mouth = np.array([random.uniform(0.4, 0.6) * width, 0.62 * height])
    petals = np.column_stack([np.cos(np.arange(5) * 1.257), np.sin(np.arange(5) * 1.257)])
    for _ in range(random.integers(4, 9)):
        head, size = random.uniform((0.15, 0.12), (0.85, 0.5)) * (width, height), random.uniform(5, 11)
        stroke(image, np.array([mouth, head]), (50, 110, 50), 3)
        colour = any_colour(random, (0.2, 0.9), (0.85, 1))
        for x, y in head + 1.3 * size * petals:
            disc(image, x, y, size, colour)
        disc(image, head[0], head[1], size * 0.7, (70, 45, 20))
    polygon(
        image,
        mouth + np.array([(-14, 0), (14, 0), (28, 25), (18, 60), (-18, 60), (-28, 25)]),
        any_colour(random),
    )
    return image


def _poster(random: Generator, width: int, height: int) -> Array:
    image = canvas(PAPER, width, height)
    block(image, 0, 0, width, height * 0.25, any_colour(random, (0.6, 0.95), (0.4, 0.8)))
    paint.write(image, paint.word(random).upper(), width / 2, height / 8, 0.85 * width, height / 5, PAPER)
    top, inset = (
        int(0.3 * height),
        pick(random, (landscape, _abstract))(random, width - 24, int(0.45 * height)),
    )
    image[top : top + len(inset), 12:-12] = inset
    paint.write(image, str(random.integers(10, 100)), 0.82 * width, 0.87 * height, 50, 36, INK)
    paint.small_print(image, random, 12, 0.8 * height, 0.6 * width, 0.15 * height)
    return image


def _chart(random: Generator, width: int, height: int) -> Array:
    image, count = canvas(PAPER, width, height), int(random.integers(4, 9))
    paint.write(image, paint.word(random), width / 2, 22, 0.7 * width, 26, INK)
    pitch, colours = (width - 40) / count, [any_colour(random) for _ in range(2)]
    for bar, tall in enumerate(random.uniform(0.1, 0.65, count) * height):
        block(image, 24 + bar * pitch, height - 20 - tall, 0.7 * pitch, tall, pick(random, colours))
    stroke(
        image, np.column_stack([30 + np.arange(count) * pitch, random.uniform(50, height / 2, count)]), INK, 3
    )
    stroke(image, [(18, 45), (18, height - 20), (width - 10, height - 20)], INK)
    return image


def _street_map(random: Generator, width: int, height: int) -> Array:
    image = canvas((225, 218, 195), width, height)
    for _ in range(7):
        patch = random.random(2) * (width, height) + random.normal(0, 32, (4, 2))
        polygon(
            image, cv2.convexHull(patch.astype(np.int32)), pick(random, ((130, 180, 120), (110, 160, 210)))
        )
    for _ in range(5):
        line = np.column_stack([np.linspace(0, 1, 5), random.random() + np.cumsum(random.normal(0, 0.12, 5))])
        line = (line if random.random() < 0.5 else line[:, ::-1]) * (width, height)
        stroke(image, line, any_colour(random, (0.7, 1), (0.4, 0.85)), 4)
        disc(image, line[2, 0], line[2, 1], 6, INK)
    return image
