"""Small buildings of several kinds, drawn by the seed, each with a route that comes back over its ground."""

import math
from collections.abc import Callable
from itertools import cycle

import numpy as np
from numpy.random import Generator

from gazeslam.sim.building.apartment import DrawnLayout, draw_apartment, rounded_points
from gazeslam.slam.base.geometry import Array, to_world

_ROUTE_M = (27.0, 34.0)  # along its legs: about a minute's drive
_LOOP_M = (15.0, 23.0)
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])


def draw_building(random: Generator, doorway_width_m: float) -> tuple[str, DrawnLayout]:
    """The name of its kind, and the building."""
    kind = list(_KINDS)[random.integers(len(_KINDS))]
    layout = _KINDS[kind](random, doorway_width_m)
    points = np.array(layout.waypoints)
    if (points[0] == points[-1]).all():
        points = _go_round(points[:: random.choice([-1, 1])], random)
    return kind, layout._replace(waypoints=rounded_points(points))


def _flat(random: Generator, doorway_width_m: float) -> DrawnLayout:
    return draw_apartment(random, doorway_width_m, _LOOP_M)


def _hall(random: Generator, doorway_width_m: float) -> DrawnLayout:
    """One room with slanting walls. A loop runs round a screen, or a figure of eight round two pillars."""
    half_m = random.uniform((2.8, 1.5), (3.4, 2.0))
    outline = _CORNERS * (half_m + random.uniform(1.5, 2.6, (4, 2))[[0, 1, 2, 3, 0]])
    if random.random() < 0.5:
        inside, route = [np.array([[-1, 0], [1, 0]]) * (half_m - 1.6)], _CORNERS * half_m
    else:
        inside = [_CORNERS * 0.2 + (side * (half_m[0] - 1.2), 0) for side in (-1, 1)]
        eight = np.array(
            [(-1, -1), (-0.4, -1), (0.4, 1), (1, 1), (1, -1), (0.4, -1), (-0.4, 1), (-1, 1), (-1, -1)]
        )
        route = eight * half_m
    return DrawnLayout(tuple(map(rounded_points, [outline, *inside])), (), rounded_points(route))


def _ring(random: Generator, doorway_width_m: float) -> DrawnLayout:
    """A corridor round a core, which has one open room."""
    half_m, half_width_m = random.uniform((2.4, 1.9), (3.4, 2.4)), random.uniform(0.8, 1.15)
    walls = (_CORNERS * (half_m + side * half_width_m) for side in (-1, 1))
    doorways = rounded_points(np.array([(0, half_m[1] - half_width_m)]))
    return DrawnLayout(tuple(map(rounded_points, walls)), doorways, rounded_points(_CORNERS * half_m))


def _dead_end(random: Generator, doorway_width_m: float) -> DrawnLayout:
    """A corridor that bends and ends in a room. The robot goes round that, and back the way it came."""
    first_m, second_m = random.uniform((4.5, 3.0), (5.5, 4.0))
    half_width_m, bend_rad = (
        random.uniform(1.05, 1.3),
        random.choice([-1, 1]) * random.uniform(0.4, math.pi / 2),
    )
    door = np.array([second_m * math.cos(bend_rad), second_m * math.sin(bend_rad), bend_rad])
    depth_m, half_room_m = random.uniform((4.6, 2.3), (5.6, 2.8))
    room = to_world(door, (_CORNERS + np.array([1, 0])) * (depth_m / 2, half_room_m))
    left, right = (
        [(-first_m - 1, y_m), (-y_m * math.tan(bend_rad / 2), y_m), to_world(door, np.array([0.1, y_m]))]
        for y_m in (half_width_m, -half_width_m)
    )
    turn = [(0.9, 0), (1.9, -1), (depth_m - 1.4, -1), (depth_m - 1.4, 1), (1.9, 1), (0.9, 0)]
    way_m = [(-first_m, 0), (0, 0)]
    route = [*way_m, *to_world(door, np.array(turn))[:: random.choice([-1, 1])], (0, 0), (0.2 - first_m, 0)]
    walls = rounded_points(np.array([*left[::-1], *right])), rounded_points(room)
    return DrawnLayout(walls, rounded_points(door[None, :2]), rounded_points(np.array(route)))


def _go_round(loop: Array, random: Generator) -> Array:
    """From the middle of any leg of a closed route, round it and onward until the route is long enough."""
    corners = np.roll(loop[:-1], random.integers(len(loop) - 1), axis=0)
    points, left_m = [(corners[-1] + corners[0]) / 2], random.uniform(*_ROUTE_M)
    for corner in cycle(corners):
        leg_m = math.dist(points[-1], corner)
        if left_m < leg_m:
            break
        points.append(corner)
        left_m -= leg_m
    return np.array([*points, points[-1] + (corner - points[-1]) * min(max(left_m, 0.5) / leg_m, 1)])


_KINDS: dict[str, Callable[[Generator, float], DrawnLayout]] = {
    "apartment": _flat,
    "hall": _hall,
    "ring corridor": _ring,
    "dead end": _dead_end,
}
