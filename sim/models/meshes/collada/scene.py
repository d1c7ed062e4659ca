"""The scene of a COLLADA file: its nodes, and the geometry that they place."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from gazeslam.sim.models.markup import fault, is_true, place_of, text_of
from gazeslam.sim.models.meshes.collada.document import Document, values_of
from gazeslam.sim.models.meshes.collada.geometry import SURFACES, Geometry
from gazeslam.sim.models.meshes.collada.materials import Finishes
from gazeslam.sim.models.meshes.source import LINES_AND_POINTS, MeshFile, NodeCount, Source
from gazeslam.sim.models.shapes import Shape, scaling, unpainted
from gazeslam.slam.base.geometry import Array, rigid

_TRANSFORM_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9}
_NOT_DRAWN = {"asset", "extra", "instance_camera", "instance_light", "evaluate_scene", *_TRANSFORM_SIZES}


def read_collada(source: Source) -> MeshFile:
    """A shape for each primitive of each node."""
    document = Document(source)
    use = document.root.find("scene/instance_visual_scene")
    if use is None or (scene := document.lookup("visual_scene", use.get("url", ""))) is None:
        raise ValueError("it holds no COLLADA scene")
    unit_m = _unit_m(document.root, 1.0)
    up = text_of(document.root, "asset/up_axis") or "Y_UP"
    if up.upper() not in ("X_UP", "Y_UP", "Z_UP"):
        raise ValueError(f"its <up_axis> is {up!r}; it should be X_UP, Y_UP or Z_UP")
    for part in document.root.iterfind("*//asset/.."):
        is_drawn = part.tag in ("node", "geometry", "visual_scene", "library_geometries", "library_nodes")
        if is_drawn and (_unit_m(part, unit_m) != unit_m or text_of(part, "asset/up_axis") not in ("", up)):
            document.unread("a part's own unit or up axis", part)
    keys = document.root.iterfind("library_animations//accessor")
    if (moving := next((each for each in keys if each.get("count") not in ("0", "1")), None)) is not None:
        document.unread("animation", moving)
    return MeshFile(list(_Scene(document).walk(scene, scaling(unit_m), "", 0)), up[0].lower(), has_unit=True)


class _Scene:
    """Places the meshes of a document."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._geometry = Geometry(document)
        self._finishes = Finishes(document)
        self._count = NodeCount()
        self._shapes: dict[object, Shape | None] = {}

    def walk(self, node: Element, parent_pose: Array, name: str, depth: int) -> Iterator[Shape]:
        """The shapes in and below a node. Each takes the name of the nearest node that has one."""
        self._count.add(depth)
        pose = parent_pose
        for step in node:
            if step.tag in _TRANSFORM_SIZES:
                pose = pose @ _transform(step)
        name = node.get("name", name) if node.tag == "node" else name
        for child in node:
            if child.tag in ("node", "instance_node"):
                inner = child if child.tag == "node" else self._document.follow(child, "url", "node")
                if inner is not None:
                    yield from self.walk(inner, pose, name, depth + 1)
            elif child.tag in ("instance_geometry", "instance_controller"):
                geometry, node_from_geometry = self._instanced(child)
                for shape in () if geometry is None else self._surfaces(geometry, child):
                    yield shape._replace(placement=pose @ node_from_geometry, name=name)
            elif child.tag not in _NOT_DRAWN:
                self._document.unread(f"<{child.tag}> in a node", child)

    def _instanced(self, instance: Element) -> tuple[Element | None, Array]:
        """The geometry and its pose. That of a skin or a morph is taken as it was before being deformed."""
        document = self._document
        pose = np.eye(4)
        if instance.tag == "instance_geometry":
            return document.follow(instance, "url", "geometry"), pose
        controller = document.follow(instance, "url", "controller")
        deformers: list[Element] = []
        while controller is not None:
            self._count.add(len(deformers))
            deformers += [each for each in controller if each.tag in ("skin", "morph")]
            document.unread(f"the deformation by a <{deformers[-1].tag}>", controller)
            if (bind := deformers[-1].find("bind_shape_matrix")) is not None:
                pose = pose @ values_of(bind).reshape(4, 4)
            controller = document.lookup("controller", deformers[-1].get("source", ""))
        return document.follow(deformers[-1], "source", "geometry") if deformers else None, pose

    def _surfaces(self, geometry: Element, instance: Element) -> Iterator[Shape]:
        if (mesh := geometry.find("mesh")) is None:
            self._document.unread("geometry other than a <mesh>", geometry)
            return
        bindings = {each.get("symbol"): each for each in instance.iter("instance_material")}
        is_two_sided = is_true(geometry.findtext("extra//double_sided"))
        for primitive in mesh:
            if primitive.tag in SURFACES:
                self._document.source.expect_triangles(int(primitive.get("count", 0)))
                if shape := self._shape(
                    primitive, mesh, bindings.get(primitive.get("material")), is_two_sided
                ):
                    yield shape
            elif primitive.tag in ("lines", "linestrips"):
                self._document.unread(LINES_AND_POINTS, primitive)

    def _shape(
        self, primitive: Element, owner: Element, binding: Element | None, is_two_sided: bool
    ) -> Shape | None:
        assets = self._document.source.assets
        symbol = primitive.get("material")
        if binding is None and symbol and self._document.root.find("library_materials/material") is not None:
            assets.note(f"{place_of(primitive)}: no material is bound to {symbol}")
        finish = None if binding is None else self._finishes.of(binding, is_two_sided)
        uv_set = None
        if binding is not None and finish is not None:
            sets = {
                each.get("semantic"): each.get("input_set") for each in binding.iterfind("bind_vertex_input")
            }
            uv_set = sets.get(finish.uv_name)
        key = (primitive, finish, uv_set)
        if key not in self._shapes:
            has_image = finish is not None and finish.look.image is not None
            mesh = self._geometry.mesh(primitive, owner, uv_set, has_image)
            if mesh is None or finish is None:
                self._shapes[key] = None if mesh is None else unpainted(mesh)
            else:
                self._shapes[key] = finish.look.on(mesh, assets, place_of(primitive))
        return self._shapes[key]


def _unit_m(owner: Element, default_m: float) -> float:
    unit = owner.find("asset/unit[@meter]")
    return default_m if unit is None else float(unit.attrib["meter"].replace(",", "."))


def _transform(step: Element) -> Array:
    values = values_of(step)
    if len(values) != _TRANSFORM_SIZES[step.tag]:
        raise fault(step, f"<{step.tag}> should hold {_TRANSFORM_SIZES[step.tag]} numbers")
    match step.tag:
        case "matrix":
            return values.reshape(4, 4)
        case "translate":
            return rigid(np.eye(3), values)
        case "scale":
            return scaling(values)
        case "rotate":
            axis = values[:3] / (np.linalg.norm(values[:3]) or 1)
            return rigid(Rotation.from_rotvec(axis * values[3], degrees=True).as_matrix(), (0, 0, 0))
    eye, interest, up = values.reshape(3, 3)  # a <lookat> faces along its -z, with y up
    back = eye - interest
    right = np.cross(up, back)
    axes = np.column_stack([right, np.cross(back, right), back])
    return rigid(axes / np.linalg.norm(axes, axis=0), eye)
