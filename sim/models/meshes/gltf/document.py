"""A glTF file's JSON, and the arrays that its buffers hold."""

import base64
import json
import struct
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.models.meshes.source import Source
from gazeslam.slam.base.geometry import Array

Json = dict[str, Any]

_READ_EXTENSIONS = {
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
}
_LIGHTS = "KHR_lights_punctual"  # Blender marks it as required, though no surface depends on it
_COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_ELEMENTS = 50_000_000


class Document:
    """A parsed glTF file. An unsupported extension is an error if it is required, and else a warning."""

    def __init__(self, source: Source) -> None:
        self.source = source
        data = source.path.read_bytes()
        text, self._binary = _chunks(data) if data.startswith(b"glTF") else (data, memoryview(b""))
        self.tree: Json = json.loads(text)
        self._buffers: dict[int, bytes | memoryview] = {}
        if not (version := str(self.tree["asset"]["version"])).startswith("2"):
            raise ValueError(f"it is glTF {version}; export it again as glTF 2.0")
        required = set(self.tree.get("extensionsRequired", ()))
        if unknown := sorted(required - _READ_EXTENSIONS - {_LIGHTS}):
            raise InputError(
                f"{source.path}: it requires {' and '.join(unknown)}, which is not read;"
                " export it again without that extension"
            )
        for name in sorted(required.union(self.tree.get("extensionsUsed", ())) - _READ_EXTENSIONS):
            self.unread(f"the extension {name}")

    def unread(self, feature: str, place: str = "") -> None:
        """Warns that a feature is skipped, at a place such as `materials[2]`."""
        self.source.assets.unread(feature, f"{self.source.path}, {place}".removesuffix(", "))

    def item(self, kind: str, index: int) -> Json:
        """An entry of one of the file's lists, such as its `nodes`."""
        entries = self.tree.get(kind, ())
        if not 0 <= index < len(entries):
            raise ValueError(f"there is no {kind}[{index}]")
        return entries[index]

    def array(self, index: int) -> Array:
        """An accessor's values (count, width). Normalised integers become fractions."""
        accessor = self.item("accessors", index)
        kind = np.dtype(_COMPONENTS[accessor["componentType"]])
        count = accessor["count"]
        width = _WIDTHS[accessor["type"]]
        if count > _MOST_ELEMENTS:
            raise ValueError(f"accessors[{index}] has {count:,} elements; the limit is {_MOST_ELEMENTS:,}")
        values = np.zeros((count, width), kind)
        if "bufferView" in accessor:
            values[:] = self._stored(accessor, kind, count, width)
        if sparse := accessor.get("sparse"):
            row_kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._stored(sparse["indices"], row_kind, sparse["count"], 1)[:, 0]
            values[rows] = self._stored(sparse["values"], kind, sparse["count"], width)
        return as_fractions(values) if accessor.get("normalized") else values

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view."""
        view = self.item("bufferViews", index)
        start = view.get("byteOffset", 0)
        return memoryview(self._buffer(view["buffer"]))[start : start + view["byteLength"]]

    def _stored(self, user: Json, kind: np.dtype, count: int, width: int) -> Array:
        """The values in the buffer view of `user`, which is an accessor or a part of a sparse one."""
        index = user["bufferView"]
        start = user.get("byteOffset", 0)
        stride = self.item("bufferViews", index).get("byteStride") or width * kind.itemsize
        data = self.view(index)
        if start + (count - 1) * stride + width * kind.itemsize > len(data):
            raise ValueError(f"bufferViews[{index}] is too short for its {count:,} elements")
        return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize))

    def _buffer(self, index: int) -> bytes | memoryview:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            if uri is None:
                self._buffers[index] = self._binary
            elif uri.startswith("data:"):
                self._buffers[index] = embedded(uri)
            elif path := self.source.assets.find_attachment(uri, self.source.path, is_needed=True):
                self._buffers[index] = path.read_bytes()
        return self._buffers[index]


def extension(owner: Json, name: str) -> Json:
    """What an extension adds to a node, a material or the like. It is empty if that is nothing."""
    return owner.get("extensions", {}).get(name, {})


def embedded(uri: str) -> bytes:
    """The bytes of a `data:` URI."""
    return base64.b64decode(uri.partition(",")[2])


def as_fractions(values: Array) -> Array:
    """Integers divided by the largest value of their type. Floats stay as they are."""
    if values.dtype.kind == "f":
        return values
    return np.maximum(values / np.iinfo(values.dtype).max, -1).astype(np.float32)


def _chunks(data: bytes) -> tuple[bytes, memoryview]:
    """The JSON and the binary buffer of a GLB file."""
    if len(data) < 20:
        raise ValueError("it is cut short")
    text_end = 20 + struct.unpack_from("<I", data, 12)[0]
    return data[20:text_end], memoryview(data)[text_end + 8 :]
