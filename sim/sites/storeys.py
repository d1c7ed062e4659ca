"""The height of a scene's floor, and what of that floor is indoors."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.sim.building.outline import disc
from gazeslam.sim.building.section import STEP_M, cut_section
from gazeslam.slam.base.geometry import Array

_CELL_M, _MOST_CELLS = 0.1, 250_000
_LEVEL_COSINE = 0.95
_BIN_M = 0.01
_LEVELS_TRIED = 6
_FAIR_SHARE = 0.25
_LEAST_INDOORS_M2 = 4.0
_DROP_M = 0.12  # floor that is this far below the rest still bears the robot
_HOLE_M = 0.6  # a scan's floor has holes


class Storey(NamedTuple):
    floor_m: float
    has_floor: bool  # the mesh has one of its own there


def find_storey(
    corners_m: Array,
    low_m: Array,
    high_m: Array,
    headroom_m: float,
    ground_m: float | None,
    floor_m: float | None,
) -> Storey:
    """The lowest level with a fair share of the room to drive in, unless `floor_m` names one."""
    cell_m = max(_CELL_M, math.sqrt((high_m - low_m).prod() / _MOST_CELLS))
    bare_m = float(corners_m[..., 2].min()) if ground_m is None else ground_m
    levels_m = [*_levels_m(corners_m), bare_m] if floor_m is None else [floor_m]
    sections = [cut_section(corners_m, (z + STEP_M, z + headroom_m), low_m, high_m, cell_m) for z in levels_m]
    rooms = [_enclosed(blocked) for blocked in sections]
    if max(room.sum() for room in rooms) * cell_m**2 < _LEAST_INDOORS_M2:
        rooms = [_between(blocked) for blocked in sections]
    counts = [
        (room & floor_at(corners_m, z, low_m, high_m, cell_m)).sum()
        for z, room in zip(levels_m, rooms, strict=True)
    ]
    storeys = [
        Storey(z, count > room.sum() / 2) for z, count, room in zip(levels_m, counts, rooms, strict=True)
    ]
    counts[-1] = rooms[-1].sum()  # the last level is given a floor if it has none
    fair = [
        storey for storey, count in zip(storeys, counts, strict=True) if count >= _FAIR_SHARE * max(counts)
    ]
    lowest_m = min(storey.floor_m for storey in fair)
    return next(storey for storey in fair if storey.floor_m <= lowest_m + _DROP_M)


def floor_at(corners_m: Array, level_m: float, low_m: Array, high_m: Array, cell_m: float) -> Array:
    floor = cut_section(corners_m, (level_m - _DROP_M, level_m + STEP_M), low_m, high_m, cell_m)
    reach = len(disc(_HOLE_M / cell_m))
    square = np.ones((reach, reach), np.uint8)
    return cv2.morphologyEx(floor.view(np.uint8), cv2.MORPH_CLOSE, square).view(bool)


def indoors(blocked: Array) -> Array:
    """Where there are too few things to enclose much, it is all the floor between them."""
    enclosed, between = _enclosed(blocked), _between(blocked)
    return enclosed if enclosed.sum() >= _FAIR_SHARE * between.sum() else between


def _enclosed(blocked: Array) -> Array:
    """The free cells that have something in the way on three sides."""
    sides = np.zeros(blocked.shape, np.uint8)
    for axis in (0, 1):
        sides += np.maximum.accumulate(blocked, axis)
        sides += np.flip(np.maximum.accumulate(np.flip(blocked, axis), axis), axis)
    return (sides >= 3) & ~blocked


def _between(blocked: Array) -> Array:
    left, bottom, width, height = cv2.boundingRect(blocked.view(np.uint8))
    between = np.zeros_like(blocked)
    between[bottom : bottom + height, left : left + width] = True
    return between & ~blocked


def _levels_m(corners_m: Array) -> list[float]:
    """The heights that have the most surface facing up, the largest first."""
    spans = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    is_level = spans[:, 2] > _LEVEL_COSINE * np.linalg.norm(spans, axis=1)
    heights_m, areas = corners_m[is_level, :3, 2].mean(axis=1), spans[is_level, 2]
    levels_m: list[float] = []
    while len(heights_m) and len(levels_m) < _LEVELS_TRIED:
        bins, members = np.unique(np.round(heights_m / _BIN_M), return_inverse=True)
        totals = np.append(0, np.bincount(members, areas).cumsum())
        around = totals[np.searchsorted(bins, bins + 2.5)] - totals[np.searchsorted(bins, bins - 2.5)]
        near = abs(heights_m - bins[around.argmax()] * _BIN_M) < STEP_M
        levels_m.append(float(np.quantile(heights_m[near], 0.5, weights=areas[near], method="inverted_cdf")))
        heights_m, areas = heights_m[~near], areas[~near]
    return levels_m
