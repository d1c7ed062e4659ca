"""Smooth outlines. Two neighbours that show different quads are mixed by where the edge passes between them."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.render.shading.runs import Changes, find_changes
from gazeslam.sim.render.shading.triangles import ACROSS, IS_OUTLINED, NEARNESS, QUAD, UP
from gazeslam.slam.base.geometry import Array

_NO_EDGE = np.float32(9)


@compiled
def smooth_edges(
    numbers: Array, places: Array, planes: Array, labels: Array, changes: Changes, pixels: Array, image: Array
) -> None:
    """`image` starts as a copy of `pixels`."""
    height = len(numbers)
    columns = changes[2]
    for y in range(height):
        for down in range(2 if y + 1 < height else 1):
            others = numbers[y + down, 1 - down :]
            for i in range(find_changes(numbers[y], others, len(others), changes)):
                ay, ax, by, bx = (
                    np.uint32(y),
                    columns[i],
                    np.uint32(y + down),
                    np.uint32(columns[i] + 1 - down),
                )
                a, b = numbers[ay, ax], numbers[by, bx]
                if labels[a, QUAD] == labels[b, QUAD] or not (
                    labels[a, IS_OUTLINED] | labels[b, IS_OUTLINED]
                ):
                    continue
                at_a, at_b = (places[0, ay, ax], places[1, ay, ax]), (places[0, by, bx], places[1, by, bx])
                # The edge is the nearer quad's; where two meet, it is either's.
                if _value(planes, a, NEARNESS, at_a) + _value(planes, a, NEARNESS, at_b) < _value(
                    planes, b, NEARNESS, at_a
                ) + _value(planes, b, NEARNESS, at_b):
                    a, ay, ax, at_a, b, by, bx, at_b = b, by, bx, at_b, a, ay, ax, at_a
                reach = _NO_EDGE
                for _ in range(2):
                    if labels[a, IS_OUTLINED]:
                        reach = _reach(planes, a, at_a, at_b, down)
                    if reach < 1.5:
                        break
                    a, ay, ax, at_a, b, by, bx, at_b = b, by, bx, at_b, a, ay, ax, at_a
                if reach < 1.5:
                    mixed_y, mixed_x, own = (ay, ax, reach + 0.5) if reach < 0.5 else (by, bx, reach - 0.5)
                    for channel in range(3):
                        mixed = own * pixels[ay, ax, channel] + (1 - own) * pixels[by, bx, channel]
                        image[mixed_y, mixed_x, channel] = mixed + 0.5


@compiled
def _value(planes: Array, number: int, row: int, place: tuple[float, float]) -> float:
    return planes[number, row, 0] * place[0] + planes[number, row, 1] * place[1] + planes[number, row, 2]


@compiled
def _reach(
    planes: Array, number: int, start: tuple[float, float], end: tuple[float, float], down: int
) -> float:
    """How far from `start` to `end` the quad's outline lies, if the step crosses it more than runs along it."""
    reach, is_crossed = _NO_EDGE, False
    for row in (ACROSS, UP):
        for side in (np.float32(0), np.float32(1)):  # the edges at which this coordinate is 0, and 1
            a = planes[number, row, 0] - side * planes[number, NEARNESS, 0]
            b = planes[number, row, 1] - side * planes[number, NEARNESS, 1]
            c = planes[number, row, 2] - side * planes[number, NEARNESS, 2]
            change = a * (end[0] - start[0]) + b * (end[1] - start[1])
            own = -(a * start[0] + b * start[1] + c) / change
            if (change > 0) == (side > 0) and own < reach:
                reach, is_crossed = own, (abs(b) > abs(a)) == (down > 0)
    return max(reach, np.float32(-0.5)) if is_crossed else _NO_EDGE
