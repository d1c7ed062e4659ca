"""Walls from an occupancy grid. They stand wherever its free floor ends, be that at the unknown."""

import math
from pathlib import Path

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.building.outline import Border, disc, trace_borders, without_small
from gazeslam.sim.building.site import LEAST_ROOM_M2, Site, check_extent
from gazeslam.sim.models.memory import until_files_change
from gazeslam.sim.sites.occupancy import read_occupancy
from gazeslam.slam.base.geometry import Array, to_world

_SPECK_M2 = 0.0105  # of occupied cells that stand alone: one of 10 cm, or four of 5 cm
_SPECK_REACH_M = 0.3  # specks nearer each other than this may be a wall that the laser saw poorly
_BLIND_SPOT_M2 = 0.25  # of unknown cells amid free ones
_NARROWEST_M = 0.3  # thinner floor is a stray beam through a window or a door
_TRACING_CELL_M = 0.025
_RAGGEDNESS_M = 0.08
_BLOCK_M = 0.8  # what stands free and is smaller than this is furniture


@until_files_change(4)
def open_map(path: Path) -> Site:
    free, occupied, cell_m, origin, files = read_occupancy(path)
    left, bottom, width, height = cv2.boundingRect(free.view(np.uint8))
    if not width:
        raise InputError(
            f"{path}: no cell of it is free; check its negate and free_thresh, and that its floor is opaque"
        )
    low_m = cell_m * np.array([left, bottom])
    corner_m = to_world(origin, low_m[None])[0]
    check_extent(path, corner_m, corner_m + cell_m * np.array([width, height]), "Is its resolution right?")
    window = np.s_[bottom : bottom + height, left : left + width]
    mapped = free[window]
    free = _without_speckle(np.pad(mapped, 1), np.pad(occupied[window], 1), cell_m)[1:-1, 1:-1]
    specks_m = to_world(origin, low_m + cell_m * (np.argwhere(free & ~mapped)[:, ::-1] + 0.5))

    zoom = math.ceil(cell_m / _TRACING_CELL_M - 0.1)
    fine_m, fine = cell_m / zoom, free.repeat(zoom, axis=0).repeat(zoom, axis=1)
    fine = cv2.morphologyEx(fine.view(np.uint8), cv2.MORPH_OPEN, disc(_NARROWEST_M / fine_m), borderValue=0)
    fine = without_small(fine.view(bool), LEAST_ROOM_M2 / fine_m**2)
    walls, blocks = [], []
    for points_m, is_island in trace_borders(
        ~fine, low_m + fine_m / 2, fine_m, max(_RAGGEDNESS_M, 1.2 * cell_m)
    ):
        if is_island and max(cv2.minAreaRect(points_m.astype(np.float32))[1]) < _BLOCK_M:
            hull = cv2.convexHull(points_m.astype(np.float32), returnPoints=False)[:, 0]
            blocks.append(Border(to_world(origin, points_m[hull]), True))
        else:
            walls.append(Border(to_world(origin, points_m), is_island))
    return Site(files, walls, blocks, specks_m=specks_m)


def _without_speckle(free: Array, occupied: Array, cell_m: float) -> Array:
    count, patches = cv2.connectedComponents((~free).view(np.uint8))
    has_hits = np.bincount(patches[occupied], minlength=count) > 0
    is_small = np.bincount(patches.ravel()) * cell_m**2 < _BLIND_SPOT_M2
    is_small[patches[0, 0]] = False
    free = free | (is_small & ~has_hits)[patches]
    count, groups = cv2.connectedComponents(cv2.dilate((~free).view(np.uint8), disc(_SPECK_REACH_M / cell_m)))
    return free | (np.bincount(groups[~free], minlength=count) * cell_m**2 < _SPECK_M2)[groups]
