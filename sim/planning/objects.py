"""The user's own models, each where it was put."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.building.outline import Border, trace_borders
from gazeslam.sim.building.section import cut_section, fine_cell_m
from gazeslam.sim.building.settings import UserObject
from gazeslam.sim.building.solids import Solid
from gazeslam.sim.models.memory import until_files_change
from gazeslam.sim.models.model import Z_UP_FROM, read_model
from gazeslam.sim.models.shapes import scaling
from gazeslam.sim.scene.mesh import Mesh, move_mesh
from gazeslam.slam.base.geometry import lift, to_world

MAX_TRIANGLES = 100_000
MAX_SIZE_M = 50.0
_FLAT_M = 0.02  # the robot rolls over anything lower
_MARGIN_M = 0.1


class PlacedObject(NamedTuple):
    """In the world's frame."""

    mesh: Mesh
    borders: list[Border]  # round what the robot can run into
    extent: Solid  # round all of it, at any height
    files: list[Path]


@until_files_change(200)
def load_object(wanted: UserObject, headroom_m: float) -> PlacedObject:
    model, pose = read_model(wanted.file, MAX_TRIANGLES), np.array([*wanted.at[:2], wanted.yaw_rad])
    upright = scaling(wanted.scale) @ Z_UP_FROM[wanted.up or model.up or "z"]
    upright[2, 3] = wanted.at[2]
    mesh = move_mesh(model.mesh, upright)
    if (size_m := np.ptp(mesh.corners_m, axis=(0, 1)).max()) > MAX_SIZE_M:
        raise InputError(
            f"{wanted.file}: it is {size_m:g} m across; the limit is {MAX_SIZE_M:g}."
            " For millimetres, scale = 0.001"
        )
    points_m = mesh.corners_m[..., :2].reshape(-1, 2).astype(float)
    low_m, high_m = points_m.min(axis=0) - _MARGIN_M, points_m.max(axis=0) + _MARGIN_M
    cell_m = fine_cell_m(low_m, high_m)
    blocked = cut_section(mesh.corners_m, (_FLAT_M, headroom_m), low_m, high_m, cell_m)
    borders = [
        Border(to_world(pose, points_m), is_island)
        for points_m, is_island in trace_borders(blocked, low_m, cell_m, 1.5 * cell_m, is_walled=False)
    ]
    x_m, y_m = to_world(pose, (low_m + high_m)[None] / 2)[0]
    extent = Solid(x_m, y_m, wanted.yaw_rad, *(high_m - low_m))
    return PlacedObject(move_mesh(mesh, lift(pose)), borders, extent, model.files)
