"""What a mesh file says of itself, read far sooner than its triangles."""

import json
import re
import struct
from pathlib import Path
from typing import Any, NamedTuple

from gazeslam.base.errors import InputError

MAX_FILE_BYTES = 500_000_000
_UNREAD_EXTENSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_texture_basisu")
_HEAD_BYTES = 65_536


class MeshHeader(NamedTuple):
    triangles: int = 0  # at least
    up: str | None = None  # "x", "y" or "z", if the format has a rule
    unit_m: float | None = None


def read_header(path: Path) -> MeshHeader:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a mesh may have at most {MAX_FILE_BYTES:,} bytes")
    if suffix in (".glb", ".gltf"):
        return _gltf_header(path)
    if suffix == ".dae":
        return _collada_header(path.read_bytes())
    if suffix == ".obj":
        return MeshHeader(path.read_bytes().count(b"\nf "))
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if suffix == ".ply":
        faces = re.search(rb"element face +(\d+)", head)
        return MeshHeader(int(faces[1]) if faces else 0)
    is_binary = size == 84 + 50 * int.from_bytes(head[80:84], "little")
    return MeshHeader((size - 84) // 50 if is_binary else path.read_bytes().count(b"endfacet"))


def _collada_header(text: bytes) -> MeshHeader:
    if not re.search(rb"<instance_visual_scene\b", text):
        raise ValueError("it holds no COLLADA scene")
    counts = re.findall(rb"<(?:triangles|polylist|polygons)\b[^>]*\bcount=.(\d+)", text)
    up = re.search(rb"<up_axis>\s*([XYZ])_UP", text)
    unit = re.search(rb"<unit\b[^>]*\bmeter=[\"']([^\"']+)", text)
    unit_m = float(unit[1].replace(b",", b".")) if unit else 1.0
    return MeshHeader(sum(map(int, counts)), up[1].decode().lower() if up else "y", unit_m)


def _gltf_header(path: Path) -> MeshHeader:
    with path.open("rb") as file:
        head = file.read(20)
        is_binary = head.startswith(b"glTF")
        tree: Any = json.loads(
            file.read(struct.unpack("<I", head[12:16])[0]) if is_binary else head + file.read()
        )
    for name in set(tree.get("extensionsRequired", ())).intersection(_UNREAD_EXTENSIONS):
        raise InputError(f"{path}: it is compressed with {name}; export it again without compression")
    corners = sum(
        tree["accessors"][primitive.get("indices", primitive["attributes"]["POSITION"])]["count"]
        for node in tree.get("nodes", ())
        if "mesh" in node
        for primitive in tree["meshes"][node["mesh"]]["primitives"]
        if primitive.get("mode", 4) >= 4
    )
    return MeshHeader(corners // 3, "y", 1.0)
