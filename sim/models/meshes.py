"""Mesh files, with their textures and colours."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import trimesh
from PIL import Image

from gazeslam.base.errors import InputError
from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.headers import MeshHeader, read_header
from gazeslam.sim.models.shapes import GREY, Shape, check_count, material_of, scaling, triangle_mesh
from gazeslam.sim.scene.mesh import Material
from gazeslam.slam.base.geometry import Array

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".ply", ".dae", ".stl")
_GLTF_GAMMA = 1 / 2.2  # its colours are linear, though its images are not
_STAND_IN = (100, 100, 100)  # trimesh makes up a tiny image of this colour where a file has none


class MeshFile(NamedTuple):
    shapes: list[Shape]  # in metres if the file has a unit, and on the file's own axes
    header: MeshHeader


class MeshReader:
    """Reads each file once."""

    def __init__(self, assets: Assets, max_triangles: int) -> None:
        self.assets, self.max_triangles = assets, max_triangles
        self._files: dict[Path, MeshFile] = {}
        self._triangles = 0

    def read(self, path: Path) -> MeshFile:
        if path.suffix.lower() not in MESH_SUFFIXES:
            raise InputError(f"{path}: a mesh must be a glTF, OBJ, PLY, COLLADA or STL file")
        if path not in self._files:
            with _naming(path):
                header = read_header(path)
            self._triangles += header.triangles
            check_count(self.assets.source, self._triangles, self.max_triangles)
            with _naming(path):
                self._files[path] = MeshFile(self._shapes(path, header), header)
            if not self._files[path].shapes and path != self.assets.source:
                self.assets.note(f"{path} has no triangles that can be read")
        return self._files[path]

    def _shapes(self, path: Path, header: MeshHeader) -> list[Shape]:
        kind, data = path.suffix.lower()[1:], path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        gamma, to_metres = _GLTF_GAMMA if kind.startswith("gl") else 1.0, scaling(header.unit_m or 1.0)
        if kind == "obj":
            data = data.replace(b"\t", b" ")
        scene = trimesh.load_scene(io.BytesIO(data), kind, _Resolver(self.assets, path), process=False)
        materials: dict[object, Material] = {}
        own = {
            name: self._shape(geometry, path, gamma, materials)
            for name, geometry in scene.geometry.items()
            if isinstance(geometry, trimesh.Trimesh) and len(geometry.faces)
        }
        return [
            own[name]._replace(placement=to_metres @ placement, name=str(name))
            for placement, name in map(scene.graph.get, scene.graph.nodes_geometry)
            if name in own
        ]

    def _shape(self, geometry: Any, path: Path, gamma: float, materials: dict[object, Material]) -> Shape:
        faces, visual = np.asarray(geometry.faces), geometry.visual
        uv, colours = getattr(visual, "uv", None), _corner_colours(geometry)
        material = GREY if colours is None else material_of(None)
        if (source := getattr(visual, "material", None)) is not None:
            image, tint, is_two_sided = _appearance(source)
            key = (id(image), None if tint is None else tuple(tint), is_two_sided)
            if key not in materials and (image is not None or tint is not None):
                pixels = None if image is None else self.assets.pixels(image, path)
                tint = np.ones(3) if tint is None else tint**gamma
                materials[key] = material_of(pixels, tint.tolist(), is_two_sided)
            material = materials.get(key, material)
        if material.image is not None and not path.suffix.lower().startswith(".gl"):
            colours = None  # only glTF multiplies the two; modellers leave stray colours under their images
        has_uv = uv is not None and len(uv) == len(geometry.vertices)
        mesh = triangle_mesh(
            np.asarray(geometry.vertices)[faces],
            np.asarray(uv)[faces, :2] if has_uv else None,
            None if colours is None else colours**gamma,
        )
        return Shape(mesh, material)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a parser fails in many ways
        raise InputError(f"{path}: not a readable mesh: {error}") from None


def _appearance(source: Any) -> tuple[Image.Image | None, Array | None, bool]:
    """The image, the colour and the sidedness of either kind of trimesh's materials."""
    if isinstance(source, trimesh.visual.material.PBRMaterial):
        factor = source.baseColorFactor
        return (
            source.baseColorTexture,
            np.ones(3) if factor is None else factor[:3] / 255,
            bool(source.doubleSided),
        )
    if source.image is None:
        return None, source.diffuse[:3] / 255, False
    is_made_up = source.image.size == (2, 2) and source.image.convert("RGB").getpixel((0, 0)) == _STAND_IN
    return None if is_made_up else source.image, None, False


def _corner_colours(geometry: Any) -> Array | None:
    """(faces, 3 corners, RGB) from 0 to 1. Where there is a material too, trimesh keeps them elsewhere."""
    visual = geometry.visual
    if visual.kind == "face":
        return np.asarray(visual.face_colors)[:, None, :3].repeat(3, axis=1) / np.float32(255)
    aside = {**geometry.vertex_attributes, **getattr(visual, "vertex_attributes", {})}
    colours = visual.vertex_colors if visual.kind == "vertex" else aside.get("color")
    if colours is None or len(colours) != len(geometry.vertices):
        return None
    colours = np.asarray(colours)[:, :3]
    full = np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 255 if colours.max() > 1.5 else 1
    return (colours / full).clip(0, 1).astype(np.float32)[geometry.faces]


class _Resolver(trimesh.resolvers.FilePathResolver):
    """trimesh passes over a missing file in silence, and looks only inside the mesh's own folder."""

    def __init__(self, assets: Assets, mesh: Path) -> None:
        super().__init__(str(mesh))
        self._assets, self._beside = assets, mesh

    def get(self, name: str) -> bytes:
        if name.startswith("-"):  # an MTL file's options come before the name
            name = name.split()[-1]
        path = self._assets.find_texture(name, self._beside)
        if path is None:
            raise FileNotFoundError(f"there is no {name}")
        if path.suffix.lower() == ".mtl":
            self._beside = path
        elif path.suffix.lower() != ".bin":
            try:
                Image.open(path).close()
            except OSError:
                self._assets.note(f"{path} is not a readable image")
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
