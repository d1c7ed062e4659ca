"""PLY and STL files, which hold one surface and no materials. trimesh parses them."""

import codecs
import io
import re
from typing import Any

import numpy as np
import trimesh

from gazeslam.sim.models.looks import Look
from gazeslam.sim.models.meshes.source import MeshFile, Source
from gazeslam.sim.models.polygons import fill_polygons
from gazeslam.sim.models.shapes import triangle_mesh, unpainted
from gazeslam.slam.base.geometry import Array

_COLOURS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UVS = ("s t", "u v", "texture_u texture_v")


def read_stl(source: Source) -> MeshFile:
    """Reads an STL file, binary or text. A text file may hold several named solids."""
    data = source.path.read_bytes().removeprefix(codecs.BOM_UTF8)
    is_binary = len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")
    source.expect_triangles((len(data) - 84) // 50 if is_binary else data.count(b"endfacet"))
    solids = trimesh.load_scene(io.BytesIO(data), "stl", process=False).geometry
    return MeshFile(
        [
            unpainted(triangle_mesh(np.asarray(solid.triangles)))._replace(name=str(name))
            for name, solid in solids.items()
            if len(solid.faces)
        ]
    )


def read_ply(source: Source) -> MeshFile:
    """Reads a PLY file, with the colours of its vertices or faces, or the image that its header names."""
    data = source.path.read_bytes().removeprefix(codecs.BOM_UTF8)
    header = data[: data.find(b"end_header")].decode(errors="replace")
    counts = {name: int(count) for name, count in re.findall(r"(?m)^element +(\S+) +(\d+)", header)}
    source.expect_triangles(counts.get("face", 0))
    for name, count in counts.items():
        if count and name not in ("vertex", "face"):
            source.assets.unread(f"the element {name}", source.path)
    # trimesh's own triangles would spill out of a concave face, so only its tables are used.
    parsed = trimesh.exchange.ply.load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    if not counts.get("face"):
        return MeshFile([])
    vertices, faces = (_properties(parsed["metadata"]["_ply_raw"][name]) for name in ("vertex", "face"))
    rows, sizes = _joined(faces["vertex_index" if "vertex_index" in faces else "vertex_indices"])
    rows = rows.astype(int)
    corners_m = np.column_stack([vertices[axis] for axis in "xyz"])[rows]
    triangles = fill_polygons(corners_m, sizes)

    uv = _columns_at(vertices, _UVS, rows)
    if "texcoord" in faces:
        uv = _joined(faces["texcoord"])[0].reshape(len(rows), 2)
    colours = _columns_at(faces, _COLOURS, np.repeat(np.arange(len(sizes)), sizes))
    colours = _columns_at(vertices, _COLOURS, rows) if colours is None else colours
    image = _image(header, source)
    mesh = triangle_mesh(
        corners_m[triangles],
        None if uv is None else uv[triangles],
        None if colours is None or image is not None else _as_fractions(colours)[triangles],
    )
    return MeshFile(
        [unpainted(mesh) if image is None else Look(image).on(mesh, source.assets, str(source.path))]
    )


def _image(header: str, source: Source) -> Array | None:
    names = re.findall(r"(?im)^comment +TextureFile +(.+)", header)
    if len(names) > 1:
        source.assets.unread("any TextureFile but the first", source.path)
    return source.assets.texture(names[0], source.path) if names else None


def _properties(element: dict[str, Any]) -> dict[str, Array]:
    """A PLY element's columns, by name. Of a binary file trimesh keeps records, with lists in field `f1`."""
    table = element["data"]
    if isinstance(table, dict):
        return table
    return {name: table[name]["f1"] if table[name].dtype.names else table[name] for name in table.dtype.names}


def _joined(lists: Array) -> tuple[Array, Array]:
    """The values of all the lists in a row, and the length of each."""
    if lists.dtype == object:
        return np.concatenate(list(lists)), np.array([len(each) for each in lists])
    return lists.ravel(), np.full(len(lists), lists.shape[1])


def _columns_at(properties: dict[str, Array], spellings: tuple[str, ...], rows: Array) -> Array | None:
    """The `rows` of a group of columns such as "red green blue", by the first spelling that the file has."""
    for names in map(str.split, spellings):
        if properties.keys() >= set(names):
            return np.column_stack([properties[name] for name in names])[rows]
    return None


def _as_fractions(colours: Array) -> Array:
    is_wide = colours.dtype.kind == "u" and colours.dtype.itemsize == 2
    full = 65535 if is_wide else 255 if colours.dtype.kind != "f" or colours.max(initial=0) > 1.5 else 1
    return (colours / np.float32(full)).clip(0, 1)
