"""From a floor plan to meshes."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazeslam.sim.building.outline import Border
from gazeslam.sim.building.solids import wall_solid
from gazeslam.sim.building.walls import HALF_THICKNESS_M, WallFace
from gazeslam.sim.decor.catalogue import KINDS
from gazeslam.sim.decor.paint import pick
from gazeslam.sim.decor.palette import Palette
from gazeslam.sim.decor.workshop import WOODS, Workshop
from gazeslam.sim.events import Obstacle
from gazeslam.sim.planning.plan import FloorPlan
from gazeslam.sim.planning.styles import STYLES
from gazeslam.sim.scene.mesh import Material, Mesh, MeshBuilder, join_meshes
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array

_CELL_M = 1.3  # light is baked at about this spacing
_SKIRTING_M = 0.09
_DOOR_HEIGHT_M = 2.08
_TRIM_M = 0.07
_PROUD_M = 0.002
_LIP_M = 0.008  # a trim overlaps its opening, or the wall would flicker through the gap behind it
_BLOCK_HEIGHTS_M = (0.45, 0.8)
_SHADE = 0.55
_TRIMS = ((0.93, 0.93, 0.9), (0.45, 0.32, 0.22), (0.42, 0.44, 0.47))


class Finishes(NamedTuple):
    floor: Material
    wall: Material
    ceiling: Material


def furniture_mesh(plan: FloorPlan, palette: Palette, seed: int) -> Mesh:
    mesh, world = MeshBuilder(), plan.layout.world
    for piece in plan.pieces:
        kind, random = KINDS[piece.kind], stream(seed, f"{piece.kind} number {piece.serial}")
        mesh.place(piece.x_m, piece.y_m, piece.yaw_rad)
        repeats = STYLES[world.style].repeats
        kind.build(
            Workshop(
                mesh, palette, random, piece.width_m, kind.depth_m, world.height_m, piece.serial, repeats
            )
        )
    mesh.place()
    site = plan.layout.site
    for number, block in enumerate(site.blocks if site else ()):
        random = stream(seed, f"block {number}")
        _add_block(
            mesh,
            block,
            random.uniform(*_BLOCK_HEIGHTS_M),
            palette.surface("wood", pick(random, WOODS), "wood"),
        )
    return join_meshes([mesh.finish(), *plan.objects, *([site.mesh] if site and site.mesh else [])])


def _add_block(mesh: MeshBuilder, block: Border, height_m: float, material: Material) -> None:
    for start, end in block.edges:
        _add_wall(mesh, WallFace(start, end), 0.0, height_m, material)
    for k in range(2, len(block.points_m)):
        mesh.floor_patch(block.points_m[[0, k - 1, k, k]], height_m, material)


def obstacle_mesh(obstacle: Obstacle, palette: Palette, seed: int) -> Mesh:
    mesh, height_m = MeshBuilder(), obstacle.size_m[2]
    mesh.box(
        (0, 0, height_m / 2),
        obstacle.size_m,
        palette.front("cartons", stream(seed, f"obstacle {obstacle.at}")),
    )
    return mesh.finish()


def shell_mesh(plan: FloorPlan, palette: Palette, seed: int) -> Mesh:
    """Floors, ceilings, walls and door frames."""
    mesh, height_m = MeshBuilder(), plan.layout.world.height_m
    if plan.layout.world.scene:
        return mesh.finish()
    finishes = _choose_finishes(plan, palette, seed)
    trim = palette.plain(pick(stream(seed, "trim"), _TRIMS))
    _add_floors(mesh, plan, finishes)
    _add_shadows(mesh, plan, finishes)
    for face in plan.rooms.faces:
        wall = trim if face.is_end_cap else finishes[plan.rooms.before(face)].wall
        _add_wall(mesh, face, 0.0, _SKIRTING_M, trim)
        _add_wall(mesh, face, _SKIRTING_M, height_m, wall)
    for left, right in plan.layout.doorways:
        for start, end in ((left, right), (right, left)):
            outward = WallFace(start, end).outward * HALF_THICKNESS_M
            face = WallFace(start + outward, end + outward)
            _add_wall(mesh, face, _DOOR_HEIGHT_M, height_m, finishes[plan.rooms.before(face)].wall)
            _add_door_frame(mesh, face, trim)
        threshold = wall_solid(np.array([left, right])).corners().tolist()
        mesh.quad([(x, y, 2 * _PROUD_M) for x, y in threshold], trim)
    return mesh.finish()


def _choose_finishes(plan: FloorPlan, palette: Palette, seed: int) -> list[Finishes]:
    world, finishes = plan.layout.world, []
    style, random = STYLES[world.style], stream(seed, "finishes")
    for _ in range(plan.rooms.count):
        floor = palette.surface(*pick(random, style.floors), "floor", random.random())
        wall = palette.surface(*pick(random, style.walls), "wall", random.random())
        finishes.append(Finishes(floor, wall, palette.surface(style.ceiling, role="ceiling")))
    if world.map or not _is_square(plan.walls).all():  # floors change only along x and y
        finishes = [room._replace(floor=finishes[0].floor) for room in finishes]
    for twin in world.twins:
        centre = np.reshape(twin.box, (2, 2)).mean(axis=0)
        finishes[plan.rooms.at(centre + twin.offset)] = finishes[plan.rooms.at(centre)]
    return finishes


def _is_square(walls: Array) -> Array:
    return abs(walls[:, 1] - walls[:, 0]).min(axis=1) < 0.01


def _add_floors(mesh: MeshBuilder, plan: FloorPlan, finishes: list[Finishes]) -> None:
    """Cells on one grid, so that no crack opens between them, with lines along the square walls."""
    height_m = plan.layout.world.height_m
    xs, ys = (_grid_lines(plan, axis) for axis in (0, 1))
    for west, east in pairwise(xs):
        for south, north in pairwise(ys):
            wide_m, deep_m = east - west, north - south
            if room := plan.rooms.in_box(np.array([[west, south], [east, north]])):
                floor, _, ceiling = finishes[room]
                mesh.face((west, south, 0), (wide_m, 0, 0), (0, deep_m, 0), floor, outlined=False)
                mesh.face((west, north, height_m), (wide_m, 0, 0), (0, -deep_m, 0), ceiling, outlined=False)


def _add_shadows(mesh: MeshBuilder, plan: FloorPlan, finishes: list[Finishes]) -> None:
    """Under each piece, a darker patch of its floor with a soft rim."""
    shaded = {
        floor: (replace(floor, shades=(_SHADE,) * 4), replace(floor, shades=(1.0, 1.0, _SHADE, _SHADE)))
        for floor, _, _ in finishes
    }
    for number, solid in enumerate(plan.furniture):
        if min(solid.length_m, solid.width_m) > 0.3:
            core, rim = shaded[finishes[plan.rooms.at(np.array(solid[:2]))].floor]
            inner, outer = (
                solid._replace(length_m=solid.length_m + grow_m, width_m=solid.width_m + grow_m).corners()
                for grow_m in (-0.16, 0.14)
            )
            height_m = 0.001 * (1 + number % 3)  # neighbours' rims may overlap
            mesh.floor_patch(inner, height_m, core)
            for k in range(4):
                mesh.floor_patch(np.array([outer[k - 1], outer[k], inner[k], inner[k - 1]]), height_m, rim)


def _grid_lines(plan: FloorPlan, axis: int) -> list[float]:
    across = (abs(plan.walls[:, 1, axis] - plan.walls[:, 0, axis]) < 0.01) & (plan.layout.site is None)
    marks = [plan.rooms.grid.low_m[axis]]
    for mark in (*np.unique(plan.walls[across, 0, axis]), plan.rooms.grid.high_m[axis]):
        if mark - marks[-1] > 0.25:
            marks += np.linspace(marks[-1], mark, int(np.ceil((mark - marks[-1]) / _CELL_M)) + 1)[1:].tolist()
    return marks


def _add_wall(mesh: MeshBuilder, face: WallFace, bottom_m: float, top_m: float, material: Material) -> None:
    (x, y), (across_x, across_y) = face.start.tolist(), (face.end - face.start).tolist()
    mesh.face((x, y, bottom_m), (across_x, across_y, 0), (0, 0, top_m - bottom_m), material, cell_m=_CELL_M)


def _add_door_frame(mesh: MeshBuilder, opening: WallFace, trim: Material) -> None:
    """On one side of the wall, with half of the lintel's underside."""
    middle, half_m = (opening.start + opening.end) / 2, opening.length_m / 2
    mesh.place(middle[0], middle[1], opening.facing_rad)
    width_m, inner_m, inner_height_m = _TRIM_M + _LIP_M, half_m - _LIP_M, _DOOR_HEIGHT_M - _LIP_M
    for side in (-1, 1):
        mesh.panel(
            (_PROUD_M, side * (inner_m + width_m / 2), inner_height_m / 2), width_m, inner_height_m, trim
        )
    mesh.panel((_PROUD_M, 0, inner_height_m + width_m / 2), 2 * (inner_m + width_m), width_m, trim)
    mesh.face((0, -half_m, _DOOR_HEIGHT_M), (-HALF_THICKNESS_M, 0, 0), (0, 2 * half_m, 0), trim)
    mesh.place()
