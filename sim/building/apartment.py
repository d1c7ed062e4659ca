"""Floor plans and routes drawn by the seed."""

import math
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gazeslam.sim.fields import Point
from gazeslam.slam.base.geometry import Array

_SIZES_M = ((10.0, 7.5), (14.0, 10.5))  # least and most
_LEAST_SIDE_M = 2.8
_APPROACH_M = 1.1  # the route runs straight for this far on both sides of a doorway
_LOOP_M = (20.0, 32.0)
_TOUR_ROOMS = (4, 5)


class DrawnLayout(NamedTuple):
    walls: tuple[tuple[Point, ...], ...]
    doorways: tuple[Point, ...]
    waypoints: tuple[Point, ...]


def draw_apartment(
    random: Generator, doorway_width_m: float, loop_m: tuple[float, float] = _LOOP_M
) -> DrawnLayout:
    """Four to seven rooms, all connected, and a loop through four or five of them."""
    while True:
        apartment = _draw_any(random, doorway_width_m)
        if loop_m[0] <= sum(math.dist(*leg) for leg in pairwise(apartment.waypoints)) <= loop_m[1]:
            return apartment


def _draw_any(random: Generator, doorway_width_m: float) -> DrawnLayout:
    while True:
        rooms = _divide(random)
        doors = {
            pair: door
            for pair in combinations(range(len(rooms)), 2)
            if (door := _draw_door(rooms[pair[0]], rooms[pair[1]], doorway_width_m, random)) is not None
        }
        tours = [tour for first in range(len(rooms)) for tour in _tours([first], set(doors))]
        if tours:
            tour = tours[random.integers(len(tours))]
            opened = _connect(tour, list(doors))
            if len(opened) == len(rooms):
                break
    waypoints = []
    for room, following in zip(tour, [*tour[1:], tour[0]], strict=True):
        middle, inward = doors[min(room, following), max(room, following)]
        approach = inward * _APPROACH_M * (1 if room < following else -1)
        waypoints += [rooms[room].mean(axis=0), middle - approach, middle + approach]
    waypoints = _without_detours(waypoints)
    outlines = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)] for (x0, y0), (x1, y1) in rooms]
    return DrawnLayout(
        tuple(map(rounded_points, outlines)),
        rounded_points([doors[pair][0] for pair in opened]),
        rounded_points([*waypoints, waypoints[0]]),
    )


def _divide(random: Generator) -> list[Array]:
    """Rooms as (low, high) corners, made by cutting the largest one in two again and again."""
    rooms = [np.array([(0, 0), random.uniform(*_SIZES_M).round(1)])]
    for _ in range(random.integers(4, 7)):
        rooms.sort(key=lambda room: np.prod(room[1] - room[0]))
        low, high = rooms[-1]
        axis = int(np.argmax(high - low))
        if high[axis] - low[axis] > 2 * _LEAST_SIDE_M:
            first, second = rooms[-1].copy(), rooms.pop().copy()
            cut_m = round(random.uniform(low[axis] + _LEAST_SIDE_M, high[axis] - _LEAST_SIDE_M), 1)
            first[1, axis] = second[0, axis] = cut_m
            rooms += [first, second]
    return rooms


def _draw_door(room: Array, other: Array, width_m: float, random: Generator) -> tuple[Array, Array] | None:
    """A point on the wall that two rooms share, and the direction into `other`."""
    low, high = np.maximum(room[0], other[0]), np.minimum(room[1], other[1])
    shared = high - low
    across, margin_m = int(np.argmin(shared)), width_m / 2 + 0.3
    if shared[across] != 0 or shared[1 - across] < 2 * margin_m:
        return None
    door = low.copy()
    door[1 - across] += random.uniform(margin_m, shared[1 - across] - margin_m)
    return door, np.eye(2)[across] * np.sign(other[0, across] - room[0, across])


def _tours(path: list[int], doors: set[tuple[int, int]]) -> Iterator[list[int]]:
    for room in sorted(sum(pair) - path[-1] for pair in doors if path[-1] in pair):
        if room == path[0] and len(path) >= _TOUR_ROOMS[0]:
            yield path
        elif room not in path and len(path) < _TOUR_ROOMS[1]:
            yield from _tours([*path, room], doors)


def _connect(tour: list[int], doors: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The tour's doors, and one more for each room off the tour."""
    opened = [(min(pair), max(pair)) for pair in zip(tour, [*tour[1:], tour[0]], strict=True)]
    reached = set(tour)
    for pair in doors * 3:
        if len(reached & set(pair)) == 1:
            opened.append(pair)
            reached |= set(pair)
    return opened


def _without_detours(waypoints: list[Array]) -> list[Array]:
    """Drops each room's centre unless it lies on the way, and joins points that nearly coincide."""
    kept = []
    for index in range(0, len(waypoints), 3):
        entry, centre, way_out = waypoints[index - 1], waypoints[index], waypoints[index + 1]
        if np.linalg.norm(entry - way_out) < 0.6:
            kept.append((entry + way_out) / 2)
        else:
            is_on_the_way = (centre - entry) @ (way_out - centre) > 0.5
            kept += [entry, centre, way_out] if is_on_the_way else [entry, way_out]
    return kept


def rounded_points(points: list | Array) -> tuple[Point, ...]:
    return tuple((round(float(x), 2), round(float(y), 2)) for x, y in points)
