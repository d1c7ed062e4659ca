"""A 3-D scene stood on its floor, and its plan cut at the robot's height."""

import math
from pathlib import Path

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.building.outline import trace_borders, without_small
from gazeslam.sim.building.section import STEP_M, cut_section, fine_cell_m
from gazeslam.sim.building.site import LEAST_ROOM_M2, Site, check_extent
from gazeslam.sim.models import primitives, shapes
from gazeslam.sim.models.memory import until_files_change
from gazeslam.sim.models.model import read_model
from gazeslam.sim.models.shapes import Shape
from gazeslam.sim.scene.mesh import Mesh, join_meshes, least_corner, move_mesh
from gazeslam.sim.sites.storeys import find_storey, floor_at
from gazeslam.sim.sites.upright import world_from_file
from gazeslam.slam.base.geometry import Array, rigid

MAX_SCENE_TRIANGLES = 2_000_000
_NARROWEST_ROOM_M = 0.4
_YARD_M = 2.5  # of floor round all that stands
_GROUND_GAP_M = 0.004  # the ground lies this far under the floor, or the two would flicker


@until_files_change(2)
def open_scene(
    path: Path, headroom_m: float, up: str | None, scale: float | None, floor_m: float | None
) -> Site:
    model = read_model(path, MAX_SCENE_TRIANGLES)
    upright = world_from_file(path, model, up, scale)
    mesh = move_mesh(model.mesh, upright)
    low_m, high_m = _extent_m(path, mesh.corners_m)
    ground = model.ground and shapes.placed([model.ground], upright)[0]
    ground_m = float(ground.placement[2, 3]) if ground else None
    storey = find_storey(mesh.corners_m, low_m, high_m, headroom_m, ground_m, floor_m)
    lowering = rigid(np.eye(3), (0, 0, -storey.floor_m))
    mesh = move_mesh(mesh, lowering)
    if ground and ground_m is not None and (storey.has_floor or abs(ground_m - storey.floor_m) < STEP_M):
        drop_m = storey.floor_m - ground_m
        mesh = _with_ground(path, mesh, ground, drop_m, low_m, high_m)
    elif not storey.has_floor:
        mesh = _with_ground(path, mesh, Shape(primitives.plane(np.ones(2))), 0.0, low_m, high_m)

    cell_m = fine_cell_m(low_m, high_m)
    free = floor_at(mesh.corners_m, 0.0, low_m, high_m, cell_m)
    free &= ~cut_section(mesh.corners_m, (STEP_M, headroom_m), low_m, high_m, cell_m)
    free = _without_slits(without_small(free, LEAST_ROOM_M2 / cell_m**2), cell_m)
    return Site(model.files, trace_borders(~free, low_m, cell_m, 1.5 * cell_m), mesh=mesh)


def _without_slits(free: Array, cell_m: float) -> Array:
    """The hollow of a wall is long, but no room."""
    count, parts = cv2.connectedComponents(free.view(np.uint8), connectivity=4)
    side = math.ceil(_NARROWEST_ROOM_M / cell_m)
    is_roomy = cv2.erode(free.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
    return (np.bincount(parts[is_roomy], minlength=count) > 0)[parts]


def _extent_m(path: Path, corners_m: Array) -> tuple[Array, Array]:
    """Of all that is not level, since a lawn may reach much farther."""
    lows_m, highs_m = least_corner(corners_m), -least_corner(-corners_m)
    rises = highs_m[:, 2] - lows_m[:, 2] > 1e-3
    if not rises.any():
        raise InputError(f"{path}: it is flat; a scene needs walls or furniture")
    low_m, high_m = lows_m[rises, :2].min(axis=0).astype(float), highs_m[rises, :2].max(axis=0).astype(float)
    check_extent(path, low_m, high_m, "If it is not in metres, set world.scale")
    return low_m - _YARD_M, high_m + _YARD_M


def _with_ground(path: Path, mesh: Mesh, ground: Shape, drop_m: float, low_m: Array, high_m: Array) -> Mesh:
    """Gazebo's plane bears a robot beyond what is drawn of it, so a plain one is stretched."""
    if ground.material.image is None:
        placement = rigid(np.eye(3), np.append((low_m + high_m) / 2, 0))
        ground = ground._replace(mesh=primitives.plane(high_m - low_m), placement=placement)
    placement = ground.placement.copy()
    placement[2, 3] = -drop_m - _GROUND_GAP_M
    return join_meshes([mesh, shapes.assemble(path, [ground._replace(placement=placement)], 2)])
