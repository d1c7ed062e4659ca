"""The shapes of an SDF `<visual>`, in its own frame."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import trimesh

from gazeslam.sim.models import shapes
from gazeslam.sim.models.gazebo.materials import Paints
from gazeslam.sim.models.markup import numbers, read_xml, text_of
from gazeslam.sim.models.meshes import MESH_SUFFIXES, MeshReader
from gazeslam.sim.models.shapes import Shape, material_of, placed, scaling
from gazeslam.slam.base.geometry import rigid

GROUND = "ground plane"  # the name of a plane's shape


class Visuals:
    def __init__(self, reader: MeshReader) -> None:
        self._reader, self._assets, self._paints = reader, reader.assets, Paints(reader.assets)
        self._known: dict[Element, list[Shape]] = {}

    def shapes(self, visual: Element, beside: Path) -> list[Shape]:
        if visual not in self._known:
            self._known[visual] = self._read(visual, beside)
        return self._known[visual]

    def _read(self, visual: Element, beside: Path) -> list[Shape]:
        geometry = visual.find("geometry/*")
        if geometry is None or numbers(visual.find("transparency"), [0])[0] >= 1:
            return []
        found, paint = self._geometry(geometry, beside), self._paints.of(visual.find("material"), beside)
        if paint is None:
            return found
        material, repeats = paint.material, np.array(paint.repeats, np.float32)
        return [
            shape  # a plain colour does not hide a mesh's own image
            if material.image is None and shape.material.image is not None
            else shape._replace(mesh=replace(shape.mesh, uv=shape.mesh.uv * repeats), material=material)
            for shape in found
        ]

    def _geometry(self, geometry: Element, beside: Path) -> list[Shape]:
        match geometry.tag:
            case "mesh":
                return placed(
                    self._mesh(geometry, beside), scaling(numbers(geometry.find("scale"), (1, 1, 1)))
                )
            case "box":
                return [Shape(shapes.box(numbers(geometry.find("size"), (1, 1, 1))))]
            case "sphere" | "cylinder" | "capsule" | "cone":
                radius_m = numbers(geometry.find("radius"), [1])[0]
                length_m = numbers(geometry.find("length"), [geometry.tag != "sphere"])[0]
                return [Shape(shapes.round_shape(geometry.tag, radius_m, length_m))]
            case "ellipsoid":
                radii_m = numbers(geometry.find("radii"), (1, 1, 1))
                return [Shape(shapes.round_shape("sphere", 1, 0), placement=scaling(radii_m))]
            case "plane":
                turn = trimesh.geometry.align_vectors((0, 0, 1), numbers(geometry.find("normal"), (0, 0, 1)))
                return [
                    Shape(shapes.plane(numbers(geometry.find("size"), (1, 1))), shapes.GREY, turn, GROUND)
                ]
            case "polyline":
                points_m = np.reshape(
                    [numbers(point, (0, 0)) for point in geometry.findall("point")], (-1, 2)
                )
                mesh = shapes.prism(points_m, numbers(geometry.find("height"), [1])[0])
                return [Shape(mesh, material_of(None, shapes.GREY.tint, is_two_sided=True))]
        if geometry.tag != "empty":
            self._assets.note(f"a <{geometry.tag}> cannot be drawn")
        return []

    def _mesh(self, geometry: Element, beside: Path) -> list[Shape]:
        """On the file's own axes: Gazebo takes a mesh's unit, but not its up axis."""
        uri = text_of(geometry, "uri")
        path = self._assets.find(uri, beside)
        if path is None or not path.is_file():
            self._assets.miss(uri, beside)
            return []
        if path.suffix.lower() not in MESH_SUFFIXES:
            self._assets.note(f"{path} is not a glTF, OBJ, PLY, COLLADA or STL mesh")
            return []
        found, part = self._reader.read(path).shapes, text_of(geometry, "submesh/name")
        if path.suffix.lower() == ".dae":  # Gazebo draws its materials, and not its vertex colours
            found = [
                shape
                if shape.material.tint == (1, 1, 1)
                else shape._replace(mesh=replace(shape.mesh, colours=None))
                for shape in found
            ]
        if not part:
            return found
        names = "|".join(map(re.escape, _geometry_names(path, part)))
        if not (found := [shape for shape in found if re.fullmatch(rf"({names})(_\d+)?", shape.name)]):
            self._assets.note(f"{path} has no submesh {part}")
        elif text_of(geometry, "submesh/center").lower() in ("true", "1"):
            corners_m = shapes.assemble(path, found, self._reader.max_triangles).corners_m.reshape(-1, 3)
            return placed(found, rigid(np.eye(3), -(corners_m.min(axis=0) + corners_m.max(axis=0)) / 2))
        return found


def _geometry_names(path: Path, submesh: str) -> list[str]:
    """Gazebo knows a COLLADA submesh by its node, and trimesh by its geometry."""
    nodes = read_xml(path, "mesh").iter("node") if path.suffix.lower() == ".dae" else ()
    instances = [e for node in nodes if node.get("name") == submesh for e in node.iter("instance_geometry")]
    return [submesh, *(instance.get("url", "").removeprefix("#") for instance in instances)]
