"""The default scene of a glTF file, at rest: with its stated weights and joints, and no animation."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from gazeslam.sim.models.meshes.gltf.document import Document, Json, as_fractions, extension
from gazeslam.sim.models.meshes.gltf.materials import GAMMA, Finishes
from gazeslam.sim.models.meshes.source import LINES_AND_POINTS, MeshFile, NodeCount, Source
from gazeslam.sim.models.polygons import fans, strips
from gazeslam.sim.models.shapes import Shape, placed, triangle_mesh, unpainted
from gazeslam.slam.base.geometry import Array

# A primitive's modes. The lower ones are points and lines.
_TRIANGLES = 4
_STRIP = 5
_FAN = 6


def read_gltf(source: Source) -> MeshFile:
    """A shape for each primitive of each node."""
    return MeshFile(_Scene(Document(source)).shapes(), "y", has_unit=True)


class _Scene:
    """Places the meshes of a document."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._finishes = Finishes(document)
        self._count = NodeCount()
        self._poses: dict[int, Array] = {}  # in the scene, of every node met
        self._meshes: dict[object, list[Shape]] = {}

    def shapes(self) -> list[Shape]:
        document = self._document
        if document.tree.get("animations"):
            document.unread("animation")
        mesh_nodes = [held for root in self._roots() for held in self._walk(root, np.eye(4), 0, True)]
        copies = [self._copies(node) for node, _ in mesh_nodes]
        for (node, _), node_from_copies in zip(mesh_nodes, copies, strict=True):
            primitives = document.item("meshes", node["mesh"])["primitives"]
            document.source.expect_triangles(
                len(node_from_copies) * sum(map(self._triangle_count, primitives))
            )
        shapes = []
        for (node, pose), node_from_copies in zip(mesh_nodes, copies, strict=True):
            own = [shape._replace(name=node.get("name", "")) for shape in self._mesh(node)]
            for copy in node_from_copies:
                shapes += placed(own, copy if "skin" in node else pose @ copy)  # a skin's joints place it
        return shapes

    def _roots(self) -> Sequence[int]:
        tree = self._document.tree
        if not tree.get("scenes"):
            nodes = tree.get("nodes", ())
            children = {child for node in nodes for child in node.get("children", ())}
            return [index for index in range(len(nodes)) if index not in children]
        if "scene" not in tree and len(tree["scenes"]) > 1:
            self._document.unread("any scene but the first")
        return self._document.item("scenes", tree.get("scene", 0)).get("nodes", ())

    def _walk(
        self, index: int, parent_pose: Array, depth: int, is_shown: bool
    ) -> Iterator[tuple[Json, Array]]:
        """The nodes that show a mesh, with their poses in the scene."""
        self._count.add(depth)
        node = self._document.item("nodes", index)
        if "matrix" in node:
            own = np.reshape(node["matrix"], (4, 4)).T
        else:
            own = _compose({key.upper(): [value] for key, value in node.items()})[0]
        pose = parent_pose @ own
        self._poses[index] = pose
        is_shown = is_shown and extension(node, "KHR_node_visibility").get("visible", True)
        if is_shown and "mesh" in node:
            yield node, pose
        for child in node.get("children", ()):
            yield from self._walk(child, pose, depth + 1, is_shown)

    def _copies(self, node: Json) -> Array:
        """The poses (n, 4, 4) of the instances of a node's mesh, in the node's frame. Most have only one."""
        attributes = extension(node, "EXT_mesh_gpu_instancing").get("attributes")
        if not attributes:
            return np.eye(4)[None]
        self._count.add(
            0, max(self._document.item("accessors", index)["count"] for index in attributes.values())
        )
        for key in attributes.keys() - {"TRANSLATION", "ROTATION", "SCALE"}:
            self._document.unread(f"the instances' attribute {key}")
        return _compose({key: self._document.array(index) for key, index in attributes.items()})

    def _triangle_count(self, primitive: Json) -> int:
        mode = primitive.get("mode", _TRIANGLES)
        index = primitive["attributes"].get("POSITION")
        if mode < _TRIANGLES or index is None:
            return 0
        corners = self._document.item("accessors", primitive.get("indices", index))["count"]
        return corners // 3 if mode == _TRIANGLES else max(corners - 2, 0)

    def _mesh(self, node: Json) -> list[Shape]:
        mesh = self._document.item("meshes", node["mesh"])
        place = f"meshes[{node['mesh']}]"
        weights = tuple((mesh | node).get("weights", ()))
        key = (node["mesh"], weights, node.get("skin"))
        if key not in self._meshes:
            found = (self._primitive(each, weights, node.get("skin"), place) for each in mesh["primitives"])
            self._meshes[key] = [shape for shape in found if shape is not None]
        return self._meshes[key]

    def _primitive(
        self, primitive: Json, weights: Sequence[float], skin: int | None, place: str
    ) -> Shape | None:
        document = self._document
        if primitive.get("mode", _TRIANGLES) < _TRIANGLES:
            document.unread(LINES_AND_POINTS, place)
        finish = self._finishes.of(primitive["material"]) if "material" in primitive else None
        if not self._triangle_count(primitive) or ("material" in primitive and finish is None):
            return None
        vertices_m = self._morphed(primitive, "POSITION", weights)
        assert vertices_m is not None
        if skin is not None:
            vertices_m = self._skinned(vertices_m, primitive["attributes"], document.item("skins", skin))
        triangles = self._triangles(primitive, len(vertices_m), place)
        uv = self._morphed(primitive, f"TEXCOORD_{finish.uv_set if finish else 0}", weights)
        colours = self._morphed(primitive, "COLOR_0", weights)
        mesh = triangle_mesh(
            vertices_m[triangles],
            None if uv is None else uv[triangles] * (1, -1) + (0, 1),
            None if colours is None else colours[triangles, :3].clip(0, 1) ** GAMMA,
        )
        if finish is None:
            return unpainted(mesh)
        return finish.look.on(mesh, document.source.assets, f"{document.source.path}, {place}")

    def _triangles(self, primitive: Json, vertex_count: int, place: str) -> Array:
        """Rows (n, 3) of the primitive's vertices."""
        rows = (
            self._document.array(primitive["indices"])[:, 0]
            if "indices" in primitive
            else np.arange(vertex_count)
        )
        if rows.max() >= vertex_count:
            raise ValueError(f"{place} names vertex {rows.max()}, but there are {vertex_count}")
        if (mode := primitive.get("mode", _TRIANGLES)) == _TRIANGLES:
            return rows[: len(rows) // 3 * 3].reshape(-1, 3)
        return rows[{_STRIP: strips, _FAN: fans}[mode](np.array([len(rows)]))]

    def _morphed(self, primitive: Json, attribute: str, weights: Sequence[float]) -> Array | None:
        """An attribute of the vertices, moved towards the morph targets by their weights."""
        if attribute not in primitive["attributes"]:
            return None
        values = self._document.array(primitive["attributes"][attribute])
        if attribute == "COLOR_0":  # some exporters forget to mark its integers as normalised
            values = as_fractions(values)
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and attribute in target:
                values = values + float(weight) * self._document.array(target[attribute])
        return values

    def _skinned(self, vertices_m: Array, attributes: Json, skin: Json) -> Array:
        """The vertices in the scene's frame, each a weighted mean of where its joints carry it."""
        if not self._poses.keys() >= set(skin["joints"]):
            raise ValueError("a skin has a joint that is not in the scene")
        scene_from_bind = np.array([self._poses[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            inverses = self._document.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            scene_from_bind = scene_from_bind @ inverses[: len(scene_from_bind)]
        points = np.column_stack([vertices_m, np.ones(len(vertices_m))])
        sums = np.zeros_like(points)
        for key in [key for key in attributes if key.startswith("JOINTS_")]:
            joints = self._document.array(attributes[key])
            weights = self._document.array(attributes[key.replace("JOINTS", "WEIGHTS")])
            for joint, weight in zip(joints.T, weights.T, strict=True):
                sums += weight[:, None] * np.einsum("nij,nj->ni", scene_from_bind[joint], points)
        sums = np.where(sums[:, 3:] > 0, sums, points)  # a vertex with no joint stays
        return sums[:, :3] / sums[:, 3:]


def _compose(parts: Json) -> Array:
    """Poses (n, 4, 4) from rows of `TRANSLATION`, `ROTATION` and `SCALE`, each of which may be absent."""
    shifts, turns, scales = (
        np.asarray(parts.get(key, [default]), float)
        for key, default in (("TRANSLATION", (0, 0, 0)), ("ROTATION", (0, 0, 0, 1)), ("SCALE", (1, 1, 1)))
    )
    poses = np.tile(np.eye(4), (max(len(shifts), len(turns), len(scales)), 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(turns).as_matrix() * scales[:, None]
    poses[:, :3, 3] = shifts
    return poses
