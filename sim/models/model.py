"""Reads a mesh file, a URDF model or an SDF world as one mesh. The other modules serve `read_model`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.gazebo.world import SDF_SUFFIXES, read_sdf
from gazeslam.sim.models.meshes.reader import MESH_SUFFIXES, MeshReader
from gazeslam.sim.models.shapes import Shape, assemble
from gazeslam.sim.models.urdf import read_urdf
from gazeslam.sim.scene.mesh import Mesh
from gazeslam.slam.base.geometry import Array

Z_UP_FROM: dict[str, Array] = {
    "x": np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]]),
    "y": np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]]),
    "z": np.eye(4),
}


class Model(NamedTuple):
    """A file's shapes as one mesh, and what the file says of its axes and unit."""

    mesh: Mesh  # on the file's own axes
    up: str | None  # the axis, if the file or its format states one
    is_surely_up: bool  # whether `up` can be trusted; exporters of mesh files often get it wrong
    has_unit: bool  # if so, the mesh is in metres
    ground: Shape | None  # the plane that a Gazebo world stands on, which is not in the mesh
    files: list[Path]


def read_model(path: Path, max_triangles: int) -> Model:
    """Reads a file by its suffix, and logs a warning for whatever had to be left out."""
    assets = Assets(path)
    suffix = path.suffix.lower()
    reader = MeshReader(assets, max_triangles)
    has_unit = True
    is_two_sided = False
    ground = None
    up: str | None = "z"
    try:
        if suffix in SDF_SUFFIXES:
            shapes, ground = read_sdf(path, reader)
        elif suffix == ".urdf":
            shapes = read_urdf(path, reader)
        elif suffix in MESH_SUFFIXES:
            shapes, up, has_unit = reader.read(path)
            # Only glTF says which faces have a back. Viewers of the other formats draw them all.
            is_two_sided = not suffix.startswith(".gl")
        else:
            raise InputError(f"{path}: a model must be a glTF, OBJ, PLY, COLLADA, STL, URDF or SDF file")
    finally:
        assets.report()
    mesh = assemble(path, shapes, max_triangles, is_two_sided)
    return Model(
        mesh,
        up,
        suffix not in MESH_SUFFIXES,
        has_unit,
        ground,
        [file for file in assets.files if file.is_file()],
    )
