"""The border between free floor and all else, traced from a raster."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.sim.building.solids import Solid, wall_solid
from gazeslam.slam.base.geometry import Array

_SKIN_M = 0.004


class Border(NamedTuple):
    """A closed line with the free floor on its right."""

    points_m: Array  # (n, 2)
    is_island: bool  # there is no free floor anywhere inside it

    @property
    def edges(self) -> Array:
        edges = np.stack([self.points_m, np.roll(self.points_m, -1, axis=0)], axis=1)
        return edges[np.ptp(edges, axis=1).any(axis=1)]


def trace_borders(
    blocked: Array, first_cell_m: Array, cell_m: float, tolerance_m: float, is_walled: bool = True
) -> list[Border]:
    """Through the centres of the outermost blocked cells of a raster [y, x], and straightened.

    All beyond the raster is blocked if it `is_walled`, and free if not.
    """
    contours, tree = cv2.findContours(
        np.pad(blocked, 1, constant_values=is_walled).view(np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE
    )
    borders: list[Border] = []
    for contour, (_, _, child, parent) in zip(contours, tree[0].tolist() if contours else (), strict=True):
        if is_walled and parent < 0:  # the raster's rim
            continue
        points = _straighten(contour[:, 0], tolerance_m / cell_m)[::-1]
        is_round_floor = cv2.contourArea(contour, oriented=True) > 0
        if len(points) < 3:
            if is_round_floor:
                continue
            centre, (length, width), angle_deg = cv2.minAreaRect(contour)
            points = cv2.boxPoints((centre, (length + 1, width + 1), angle_deg))
        borders.append(Border(first_cell_m + (points - 1.0) * cell_m, child < 0 and not is_round_floor))
    return borders


def _straighten(contour: Array, tolerance: float) -> Array:
    """Douglas and Peucker's corners are the outliers of a ragged wall, so each side is fitted anew."""
    corners, cells = cv2.approxPolyDP(contour, tolerance, True)[:, 0], contour @ (1, 1j)
    cells = np.roll(cells, -np.argmax(cells == corners[0] @ (1, 1j)))
    places, cells = [0], np.append(cells, cells[0])
    for corner in corners[1:] @ (1, 1j):
        places.append(places[-1] + int(np.argmax(cells[places[-1] :] == corner)))
    if len(corners) < 3 or len(set(places)) < len(places):
        return corners
    sides = [cells[first : last + 1] for first, last in pairwise([*places, len(cells) - 1])]
    middles = np.array([side.mean() for side in sides])
    alongs = np.exp(0.5j * np.angle([((side - side.mean()) ** 2).sum() for side in sides]))
    lines = (middles, alongs), (np.roll(middles, 1), np.roll(alongs, 1))
    feet = sum(middle + along * ((cells[places] - middle) / along).real for middle, along in lines) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        meetings = (
            middles + alongs * ((lines[1][0] - middles) / lines[1][1]).imag / (alongs / lines[1][1]).imag
        )
    fitted = np.where(abs(meetings - cells[places]) < 1.5 * tolerance, meetings, feet)
    return np.column_stack([np.real(fitted), np.imag(fitted)])


def edges_of(borders: Sequence[Border]) -> Array:
    return np.concatenate([np.zeros((0, 2, 2)), *(border.edges for border in borders)])


def solids_of(borders: Sequence[Border]) -> list[Solid]:
    """A thin one along each edge."""
    return [wall_solid(edge)._replace(width_m=_SKIN_M) for edge in edges_of(borders)]


def without_small(mask: Array, least_cells: float) -> Array:
    """The mask, less its connected parts of fewer cells than that."""
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return mask & (statistics[:, cv2.CC_STAT_AREA] >= least_cells)[parts]


def disc(diameter_cells: float) -> Array:
    side = 2 * int(diameter_cells / 2) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
