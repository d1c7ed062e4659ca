"""Which room each part of the floor belongs to."""

import cv2
import numpy as np

from gazeslam.sim.building.grid import CELL_M, Grid
from gazeslam.sim.building.site import Site
from gazeslam.sim.building.solids import wall_solid
from gazeslam.sim.building.walls import WallFace, wall_faces
from gazeslam.slam.base.geometry import Array

_SQUARE_M = 8.0
_MARGIN_M = 2.5  # of floor outside the walls, for a building that is not closed


class Rooms:
    """Rooms are numbered from 1. Walls, and places that the robot cannot reach, have 0."""

    def __init__(self, walls: Array, doorways: Array, starts_m: Array) -> None:
        corners = walls.reshape(-1, 2)
        self.grid = grid = Grid(corners.min(axis=0) - _MARGIN_M, corners.max(axis=0) + _MARGIN_M)
        self.walls = grid.layer(map(wall_solid, walls))
        areas = cv2.connectedComponents(1 - self.walls, connectivity=4, ltype=cv2.CV_16U)[1]
        self.reachable = np.isin(areas, grid.at(areas, starts_m))
        shut = self.walls | grid.layer(map(wall_solid, doorways))
        count, self._numbers = cv2.connectedComponents(1 - shut, connectivity=4, ltype=cv2.CV_16U)
        self._outdoors = self._numbers == self._numbers[0, 0]
        self._numbers *= self.reachable
        self.count = count
        self.faces = [face for face in wall_faces(walls) if face.is_end_cap or self.before(face)]

    def at(self, points_m: Array) -> Array:
        return self.grid.at(self._numbers, points_m)

    def in_box(self, corners_m: Array) -> int:
        """The room in the middle of a box (low and high corner), or else one that reaches into it."""
        (left, bottom), (right, top) = ((corners_m - self.grid.low_m) / CELL_M).astype(int).tolist()
        near = self._numbers[max(bottom - 1, 0) : top + 3, max(left - 1, 0) : right + 3]
        return int(self._numbers[(bottom + top) // 2, (left + right) // 2] or near.max())

    def before(self, face: WallFace) -> int:
        return int(self.at((face.start + face.end) / 2 + 0.12 * face.outward))

    def is_outer(self, face: WallFace) -> bool:
        return bool(self.grid.at(self._outdoors, (face.start + face.end) / 2 - 0.25 * face.outward))


class SiteRooms(Rooms):
    """A map has no doors to part its rooms, so they are squares. Their walls differ in finish."""

    def __init__(self, site: Site, starts_m: Array) -> None:
        self.grid, self.walls = site.grid, (~site.floor).view(np.uint8)
        areas = cv2.connectedComponents(site.floor.view(np.uint8), connectivity=4)[1]
        self.reachable = site.floor & np.isin(areas, self.grid.at(areas, starts_m))
        rows, columns = (
            np.arange(size, dtype=np.uint16) // round(_SQUARE_M / CELL_M) for size in areas.shape
        )
        self._numbers = (1 + rows[:, None] * (columns[-1] + 1) + columns) * self.reachable
        self.count = int(self._numbers.max()) + 1
        self._outdoors = self.walls.view(bool)
        # A sliver of a wall is drawn too, though the raster may show no floor before it.
        self.faces = [
            WallFace(start, end)
            for border in site.walls
            if any(self.before(WallFace(*edge)) for edge in border.edges)
            for start, end in border.edges
        ]
