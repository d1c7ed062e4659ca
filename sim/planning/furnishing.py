"""Where the seed puts things. Each leaves a passage before it; the route and doorways stay clear."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np
from numpy.random import Generator

from gazeslam.base.errors import InputError
from gazeslam.sim.building.grid import CELL_M
from gazeslam.sim.building.rooms import Rooms
from gazeslam.sim.building.settings import Twin
from gazeslam.sim.building.solids import Solid, wall_solid
from gazeslam.sim.building.walls import WallFace
from gazeslam.sim.decor.catalogue import KINDS
from gazeslam.sim.planning.layout import Layout
from gazeslam.sim.planning.placed import Piece, chosen_piece
from gazeslam.sim.planning.styles import STYLES
from gazeslam.slam.base.geometry import Array

_LANE_MARGIN_M = 0.33  # beside the robot's base
_PASSAGE_M = 0.6  # more than the base's width
_DOORWAY_APRON_M = 1.1
_M2_PER_ISLAND = 25.0
_SIGHT_M = 0.9  # of floor before what the user hung on a wall
_MAP_DOOR_GAP_M = 8.0
_SHORT_WALL_M, _NARROWEST_PICTURE_M = 1.8, 0.3
_TRIES = 4
_DECOY_PACKAGES = 2
_OPEN_PACKAGE_M = 1.6  # from the route
_PACKAGE_RANGE_M = (1.0, 2.8)  # from the wall to the route


def _beside(route_m: Array) -> list[WallFace]:
    """Places in the open that face the route, since a user's building may have few walls near it."""
    faces = []
    for here_m, next_m in pairwise(route_m):
        if (step := WallFace(here_m, next_m)).length_m > 0.1:
            for side in (-1, 1):
                middle_m, half_m = here_m - side * _OPEN_PACKAGE_M * step.outward, 0.65 * side * step.along
                faces.append(WallFace(middle_m - half_m, middle_m + half_m))
    return faces


class Furnisher:
    def __init__(self, layout: Layout, rooms: Rooms, radius_m: float, random: Generator) -> None:
        self._world, self._rooms, self._grid, self._random = layout.world, rooms, rooms.grid, random
        self._style, self._radius_m = STYLES[layout.world.style], radius_m
        self._passage_m = _PASSAGE_M + 2 * radius_m
        self._taken = rooms.walls.copy()
        aprons = [wall_solid(doorway)._replace(width_m=2 * _DOORWAY_APRON_M) for doorway in layout.doorways]
        self._kept_free = self._grid.layer(aprons)
        self._lanes = self._grid.layer()
        self._wall_hidden = self._grid.layer()
        self._serials: Counter[str] = Counter()
        self._pieces: list[Piece] = []
        self._chosen: set[Piece] = set()
        self._users = self._grid.layer()  # their things, and the sight of them

    def keep_clear(self, path_m: Array) -> None:
        self._grid.trace(self._lanes, path_m, self._radius_m + _LANE_MARGIN_M)

    def occupy(self, solid: Solid) -> None:
        """Leaves the floor and the wall there to something of the user's."""
        for layer in (self._taken, self._wall_hidden, self._users):
            self._grid.fill(layer, solid)

    def furnish(self, route_m: Array) -> list[Piece]:
        world, style = self._world, self._style
        for wanted in world.furniture:
            self._add(piece := chosen_piece(wanted, self._serials[wanted.kind]))
            self._grid.fill(self._users, piece.solid or piece.floor(0, _SIGHT_M))
        self._chosen = set(self._pieces)
        self._kept_free |= self._lanes | self._users
        faces = [face for face in self._rooms.faces if not face.is_end_cap]
        if world.packages:
            self._add_packages(
                faces + (_beside(route_m[::10]) if world.map or world.scene else []), route_m[::5]
            )
        if world.scene:
            return self._pieces
        if world.furnishing:
            standing, gap_m = style.standing, style.standing_gap_m
            if world.map:  # its floor stays as it was mapped
                standing, gap_m = {"door": 1.0}, max(gap_m, _MAP_DOOR_GAP_M)
            else:
                self._scatter_islands()
            for face in faces:
                self._line(face, standing, gap_m / world.furnishing, self._can_stand)
            for face in faces:
                hanging_gap_m = style.hanging_gap_m / world.furnishing
                if world.map and face.length_m < _SHORT_WALL_M:
                    self._hang_one(face, hanging_gap_m)
                else:
                    self._line(face, style.hanging, hanging_gap_m, self._can_hang)
        self._add_lamps()
        for twin in world.twins:
            self._copy(twin)
        return self._pieces

    def _add_packages(self, faces: list[WallFace], route_m: Array) -> None:
        """Against walls, well apart, each facing a nearby stretch of the route."""
        spots = [(face, along_m) for face in faces for along_m in np.arange(0.6, face.length_m - 0.6, 0.25)]
        taken_m = np.zeros((0, 2))
        for index in self._random.permutation(len(spots)):
            face, along_m = spots[index]
            at_m = face.start + along_m * face.along
            ahead_m, aside_m = (route_m - at_m) @ face.outward, abs((route_m - at_m) @ face.along)
            before_m = ahead_m[
                (aside_m < 0.3) & (ahead_m > _PACKAGE_RANGE_M[0]) & (ahead_m < _PACKAGE_RANGE_M[1])
            ]
            if not len(before_m) or (np.hypot(*(taken_m - at_m).T) < 1.5).any():
                continue
            piece = self._piece("package", at_m, face.facing_rad, KINDS["package"].widths_m[0])
            if self._can_stand(piece) and not self._grid.touches(
                self._taken, piece.floor(0.08, before_m.min())
            ):
                self._add(piece)
                self._grid.fill(self._kept_free, piece.floor(0, before_m.min(), 0.3))
                taken_m = np.vstack([taken_m, at_m])
                if len(taken_m) == self._world.packages + _DECOY_PACKAGES:
                    return
        if len(taken_m) < self._world.packages:
            raise InputError(
                f"world.packages is {self._world.packages}; walls near the route have room for {len(taken_m)}"
            )

    def _line(
        self, face: WallFace, kinds: dict[str, float], gap_m: float, fits: Callable[[Piece], bool]
    ) -> None:
        """Walks along a wall, leaving gaps of about `gap_m` between pieces."""
        if not self._rooms.is_outer(face):
            kinds = {kind: weight for kind, weight in kinds.items() if kind != "window"}
        yaw_rad, free_m = face.facing_rad, 0.12 + self._random.random() * gap_m
        while free_m < face.length_m:
            for _ in range(_TRIES):
                kind = self._draw(kinds)
                width_m = self._random.uniform(*KINDS[kind].widths_m)
                piece = self._piece(kind, face.start + (free_m + width_m / 2) * face.along, yaw_rad, width_m)
                if free_m + width_m < face.length_m - 0.12 and fits(piece):
                    self._add(piece)
                    free_m += width_m + 0.1 + gap_m * self._random.uniform(0.2, 1.8)
                    break
            else:
                free_m += 0.3

    def _hang_one(self, face: WallFace, gap_m: float) -> None:
        """A ragged wall is many short ones. Pictures cut to fit keep it as rich as a straight one."""
        width_m = min(face.length_m - 0.15, self._random.uniform(*KINDS["picture"].widths_m))
        piece = self._piece("picture", (face.start + face.end) / 2, face.facing_rad, width_m)
        is_due = self._random.random() * (width_m + gap_m) < face.length_m
        if is_due and width_m >= _NARROWEST_PICTURE_M and self._can_hang(piece):
            self._add(piece)

    def _can_hang(self, piece: Piece) -> bool:
        return not self._grid.touches(self._wall_hidden, piece.floor(0.05, 0.15))

    def _can_stand(self, piece: Piece) -> bool:
        grid, depth_m = self._grid, KINDS[piece.kind].depth_m
        if not depth_m:
            return not any(
                grid.touches(layer, piece.floor(0.08, 0.8)) for layer in (self._taken, self._users)
            )
        return not (
            grid.touches(self._kept_free, piece.floor(0, depth_m))
            or grid.touches(self._taken, piece.floor(0.08, depth_m + self._passage_m))
        )

    def _scatter_islands(self) -> None:
        grid, kinds, passage_m = self._grid, self._style.islands, self._passage_m
        area_m2 = np.count_nonzero(self._rooms.reachable) * CELL_M**2
        wanted = round(self._world.furnishing * area_m2 / _M2_PER_ISLAND) if kinds else 0
        spots = self._random.uniform(grid.low_m, grid.high_m, (60 * wanted, 2))
        for spot in spots[self._rooms.at(spots) > 0]:
            kind = self._draw(kinds)
            width_m, depth_m = self._random.uniform(*KINDS[kind].widths_m), KINDS[kind].depth_m
            piece = self._piece(kind, spot, self._random.integers(4) * math.pi / 2, width_m)
            surround = piece.floor(-passage_m, depth_m + passage_m, passage_m)
            if not (
                grid.touches(self._kept_free, piece.floor(0, depth_m)) or grid.touches(self._taken, surround)
            ):
                self._add(piece)
                if not (wanted := wanted - 1):
                    return

    def _add_lamps(self) -> None:
        """On a regular grid, each moved where it must be to clear the walls."""
        grid, spacing_m = self._grid, self._style.lamp_spacing_m
        xs, ys = (
            np.arange(low + 1.3, high, spacing_m) for low, high in zip(grid.low_m, grid.high_m, strict=True)
        )
        for spot in np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2):
            for shift in ((0, 0), (0.9, 0), (0, 0.9), (-0.9, 0), (0, -0.9), (0.9, 0.9), (-0.9, -0.9)):
                lamp = self._piece("lamp", spot + shift, 0.0, 0.6)
                if self._rooms.at(spot + shift) and not grid.touches(
                    self._rooms.walls, lamp.floor(-0.4, 0.4, 0.1)
                ):
                    self._pieces.append(lamp)
                    break

    def _copy(self, twin: Twin) -> None:
        left, right = sorted(twin.box[::2])
        bottom, top = sorted(twin.box[1::2])
        east, north = twin.offset

        def inside(x_m: float, y_m: float) -> bool:
            return left <= x_m <= right and bottom <= y_m <= top

        copies = []
        for piece in self._pieces:
            copy = piece._replace(x_m=piece.x_m + east, y_m=piece.y_m + north)
            is_in_the_way = (copy.solid and self._grid.touches(self._lanes, copy.solid)) or (
                copy.kind != "lamp" and self._grid.touches(self._users, copy.solid or copy.floor(0.05, 0.15))
            )
            if (
                inside(piece.x_m, piece.y_m)
                and self._backed(copy) == self._backed(piece)
                and not is_in_the_way
            ):
                copies.append(copy)
        covered = self._grid.layer(copy.floor(0, 0.4) for copy in copies)
        self._pieces = copies + [
            piece
            for piece in self._pieces
            if piece in self._chosen
            or not (
                inside(piece.x_m - east, piece.y_m - north)
                or self._grid.touches(covered, piece.floor(0.05, 0.4))
            )
        ]

    def _backed(self, piece: Piece) -> bool:
        return bool(self._grid.at(self._rooms.walls, np.array(piece.floor(-0.06, -0.06)[:2])))

    def _draw(self, kinds: dict[str, float]) -> str:
        mark = self._random.random() * sum(kinds.values())
        return next(
            kind for kind, total in zip(kinds, accumulate(kinds.values()), strict=True) if total >= mark
        )

    def _piece(self, kind: str, at_m: Array, yaw_rad: float, width_m: float) -> Piece:
        return Piece(kind, float(at_m[0]), float(at_m[1]), float(yaw_rad), width_m, self._serials[kind])

    def _add(self, piece: Piece) -> None:
        grid, kind = self._grid, KINDS[piece.kind]
        self._pieces.append(piece)
        self._serials[piece.kind] += 1
        if kind.depth_m:
            grid.fill(self._taken, piece.floor(0, kind.depth_m))
        if kind.depth_m or piece.kind == "door":
            grid.fill(self._kept_free, piece.floor(kind.depth_m, kind.depth_m + self._passage_m, -0.06))
        if kind.hides_wall:
            grid.fill(self._wall_hidden, piece.floor(0, max(kind.depth_m, 0.15)))
