"""Shapes of triangles, each in its own frame, and their assembly into one mesh."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.render.view import TEXTURE_PX
from gazeslam.sim.scene.mesh import Colour, Material, Mesh, join_meshes, move_mesh, quad_normals
from gazeslam.slam.base.geometry import Array

GREY = Material(tint=(0.7, 0.7, 0.7))
_WHITE = Material()
_CREASE_COSINE = 0.85
AS_QUAD = [0, 1, 2, 2]  # a `Mesh` holds quads, so a triangle repeats its last corner


class Shape(NamedTuple):
    """Triangles of one material, placed in a parent's frame. Copies share `mesh`; its materials go unused."""

    mesh: Mesh
    material: Material = GREY
    placement: Array = np.eye(4)
    name: str = ""

    @property
    def is_painted(self) -> bool:
        """Whether its own file gave it a material or colours."""
        return self.material is not GREY or self.mesh.colours is not None


def unpainted(mesh: Mesh) -> Shape:
    """The shape of a mesh that has no material: grey, unless it has vertex colours."""
    return Shape(mesh, GREY if mesh.colours is None else _WHITE)


def material_of(
    image: Array | None, tint: Sequence[float] = (1, 1, 1), is_two_sided: bool = False
) -> Material:
    """A renderer's material. An image with a side over `TEXTURE_PX` is marked to keep its resolution."""
    red, green, blue = np.clip(tint[:3], 0, 1).tolist()
    colour: Colour = (red, green, blue)
    is_fine = image is not None and max(image.shape[:2]) > TEXTURE_PX
    return Material(image, colour, is_fine=is_fine, is_two_sided=is_two_sided)


def placed(shapes: Iterable[Shape], parent_from_own: Array) -> list[Shape]:
    """The same shapes in their parent's frame."""
    return [shape._replace(placement=parent_from_own @ shape.placement) for shape in shapes]


def scaling(factors: Array | Sequence[float] | float) -> Array:
    """The transform for one factor, or for one along each axis."""
    return np.diag([*np.broadcast_to(factors, 3), 1.0])


def check_count(path: Path, triangles: int, limit: int) -> None:
    """Refuses a file of too many triangles."""
    if triangles > limit:
        raise InputError(
            f"{path}: it has {triangles:,} triangles or more; the limit is {limit:,}."
            " Decimate it, in Blender or MeshLab for example"
        )


def assemble(path: Path, shapes: Sequence[Shape], limit: int, is_two_sided: bool = False) -> Mesh:
    """Places all the shapes and joins them into one mesh. `path` is their file, for errors."""
    triangles = sum(len(shape.mesh.corners_m) for shape in shapes)
    check_count(path, triangles, limit)
    if not triangles:
        raise InputError(f"{path}: it has 0 triangles; a model needs faces, not only points or lines")
    meshes = []
    materials = {}
    for mesh, material, placement, _ in shapes:
        if material not in materials:
            materials[material] = replace(material, is_two_sided=True) if is_two_sided else material
        with np.errstate(invalid="ignore", over="ignore"):  # such values are refused below
            meshes.append(move_mesh(replace(mesh, materials=[materials[material]] * len(mesh.uv)), placement))
    whole = join_meshes(meshes)
    if not np.isfinite(whole.corners_m).all():
        raise InputError(f"{path}: some of its vertices or poses are not finite numbers")
    return whole


def triangle_mesh(corners_m: Array, uv: Array | None = None, colours: Array | None = None) -> Mesh:
    """A mesh from arrays (n, 3 corners, ...). As in most files, `uv` starts at an image's bottom left."""
    quads_m = corners_m.astype(np.float32)[:, AS_QUAD]
    uv = np.zeros((len(quads_m), 3, 2)) if uv is None else np.nan_to_num(uv) * (1, -1) + (0, 1)
    colours = None if colours is None else colours.astype(np.float32)[:, AS_QUAD]
    with np.errstate(invalid="ignore", over="ignore"):  # `assemble` refuses such values
        outline = _outline(quads_m)
    return Mesh(quads_m, uv.astype(np.float32)[:, AS_QUAD], outline, [], colours)


def _outline(quads_m: Array) -> Array:
    """`Mesh.outline`, which marks the edges to antialias: creases, and edges with no neighbour.

    Each of its two coordinates can mark one edge of a triangle, so the two longest such edges are marked.
    """
    lengths_m = np.linalg.norm(quads_m[:, [2, 0, 1]] - quads_m[:, [1, 2, 0]], axis=2)  # opposite each corner
    lengths_m[_is_smooth_edge(quads_m)] = 0
    outline = np.full((len(quads_m), 3, 2), 0.5, np.float32)
    rows = np.arange(len(quads_m))
    for axis in range(2):
        corner = lengths_m.argmax(axis=1)
        marked = rows[lengths_m[rows, corner] > 0]
        outline[marked, :, axis] = 0
        outline[marked, corner[marked], axis] = 0.49
        lengths_m[rows, corner] = 0
    return outline[:, AS_QUAD]


def _is_smooth_edge(quads_m: Array) -> Array:
    """For the edge opposite each corner, whether the surface goes on smoothly across it."""
    bits = (quads_m[:, :3] + np.float32(0)).view(np.uint32).astype(np.uint64)
    vertices = np.zeros(bits.shape[:2], np.uint64)
    for axis in range(3):  # a hash of the position, since files repeat a vertex for each of its faces
        vertices = (vertices ^ bits[..., axis]) * np.uint64(0x9E3779B97F4A7C15)
        vertices ^= vertices >> np.uint64(29)
    edges = (vertices[:, [1, 2, 0]] + vertices[:, [2, 0, 1]]).ravel()
    order = np.argsort(edges)
    normals = quad_normals(quads_m)
    shared = np.flatnonzero(np.diff(edges[order]) == 0)
    one, other = order[shared], order[shared + 1]
    agree = np.einsum("ij,ij->i", normals[one // 3], normals[other // 3]) > _CREASE_COSINE
    is_smooth = np.zeros(len(edges), bool)
    is_smooth[one[agree]] = True
    is_smooth[other[agree]] = True
    return is_smooth.reshape(-1, 3)
