"""The shapes of an SDF `<visual>`, in its own frame."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from gazeslam.sim.models import primitives
from gazeslam.sim.models.gazebo.materials import Paints
from gazeslam.sim.models.looks import TRANSPARENCY
from gazeslam.sim.models.markup import fault, is_true, numbers, place_of, text_of
from gazeslam.sim.models.meshes.reader import MESH_SUFFIXES, MeshReader
from gazeslam.sim.models.shapes import Shape, assemble, placed, scaling
from gazeslam.sim.scene.mesh import Material
from gazeslam.slam.base.geometry import Array, rigid


def geometry_of(visual: Element) -> Element | None:
    """The first shape element in a visual's `<geometry>`, such as a `<box>`."""
    return next((each for each in visual.iterfind("geometry[1]/*") if each.tag != "empty"), None)


class Visuals:
    """Reads each visual once, however often its model is included."""

    def __init__(self, reader: MeshReader) -> None:
        self._reader = reader
        self._assets = reader.assets
        self._paints = Paints(reader.assets)
        self._known: dict[Element, list[Shape]] = {}
        self._two_sided: dict[Material, Material] = {}

    def shapes(self, visual: Element, beside: Path) -> list[Shape]:
        """The shapes of a visual that is written in the file `beside`."""
        if visual not in self._known:
            self._known[visual] = self._read(visual, beside)
        return self._known[visual]

    def _read(self, visual: Element, beside: Path) -> list[Shape]:
        transparency = numbers(visual.find("transparency"), [0])[0]
        place = place_of(visual)
        if transparency >= 1 or text_of(visual, "visibility_flags") == "0":
            return []
        if transparency > 0:
            self._assets.unread(TRANSPARENCY, place)
        if (geometry := geometry_of(visual)) is None:
            if visual.find("geometry/empty") is None:
                self._assets.unread("a <visual> with no shape", place)
            return []
        siblings = [each for each in visual.iterfind("geometry[1]/*") if each.tag != "empty"]
        polylines = [each for each in siblings if each.tag == geometry.tag == "polyline"]
        if len(siblings) > max(len(polylines), 1):
            self._assets.unread("a second shape in <geometry>", place)
        found = self._extruded(polylines) if polylines else self._geometry(geometry, beside)

        found = [shape for shape in found if len(shape.mesh.corners_m)]  # such as a sphere of no size
        if look := self._paints.of(visual.find("material"), beside):
            found = [
                shape  # a plain colour does not hide a mesh's own image
                if look.image is None and shape.material.image is not None
                else look.over(shape, self._assets, place)
                for shape in found
            ]
        if polylines or is_true(visual.findtext("material/double_sided")):
            found = [shape._replace(material=self._made_two_sided(shape.material)) for shape in found]
        return found

    def _made_two_sided(self, material: Material) -> Material:
        return self._two_sided.setdefault(material, replace(material, is_two_sided=True))

    def _geometry(self, geometry: Element, beside: Path) -> list[Shape]:
        match geometry.tag:
            case "mesh":
                scale = scaling(numbers(geometry.find("scale"), (1, 1, 1)))
                return placed(self._mesh(geometry, beside), scale)
            case "box":
                return [Shape(primitives.box(numbers(geometry.find("size"), (1, 1, 1))))]
            case "sphere" | "cylinder" | "capsule" | "cone":
                radius_m = numbers(geometry.find("radius"), [0.5 if geometry.tag == "capsule" else 1])[0]
                length_m = numbers(geometry.find("length"), [1])[0]
                return [Shape(primitives.round_shape(geometry.tag, radius_m, length_m))]
            case "ellipsoid":
                radii_m = numbers(geometry.find("radii"), (1, 1, 1))
                return [Shape(primitives.round_shape("sphere", 1, 0), placement=scaling(radii_m))]
            case "plane":
                mesh = primitives.plane(numbers(geometry.find("size"), (1, 1)))
                return [Shape(mesh, placement=_facing_its_normal(geometry))]
        return []  # `name_unread` has warned of it

    def _extruded(self, polylines: list[Element]) -> list[Shape]:
        """The one solid that the polylines outline together, with the height of the first."""
        heights_m = [numbers(line.find("height"), [1])[0] for line in polylines]
        if len(set(heights_m)) > 1:
            self._assets.unread("the height of any polyline but the first", place_of(polylines[0]))
        rings_m = []
        for line in polylines:
            points_m = np.reshape([numbers(point, (0, 0)) for point in line.iterfind("point")], (-1, 2))
            points_m = points_m[(points_m != np.roll(points_m, -1, axis=0)).any(axis=1)]
            if len(points_m) > 1:
                rings_m.append(points_m)
            else:
                self._assets.unread("a polyline of fewer than two points", place_of(line))
        return [Shape(primitives.prism(rings_m, heights_m[0]))] if rings_m else []

    def _mesh(self, geometry: Element, beside: Path) -> list[Shape]:
        """The shapes of a `<mesh>`, on its file's own axes: Gazebo applies the unit, but not the up axis."""
        uri = text_of(geometry, "uri")
        path = self._assets.find(uri, beside)
        if path is None or not path.is_file():
            self._assets.miss(uri or f"a <uri> for the mesh at {place_of(geometry)}", beside)
            return []
        if path.suffix.lower() not in MESH_SUFFIXES:
            self._assets.note(f"{path} is not a glTF, OBJ, PLY, COLLADA or STL mesh")
            return []
        found = self._reader.read(path).shapes
        part = text_of(geometry, "submesh/name")
        if path.suffix.lower() == ".dae":  # Gazebo draws its materials, and not its vertex colours
            found = [
                shape
                if shape.material.tint == (1, 1, 1)
                else shape._replace(mesh=replace(shape.mesh, colours=None))
                for shape in found
            ]
        if part in ("", "__default__"):
            return found
        if not (found := [shape for shape in found if shape.name == part]):
            self._assets.note(f"{path} has no submesh {part}")
        elif is_true(geometry.findtext("submesh/center")):
            corners_m = assemble(path, found, self._reader.max_triangles).corners_m.reshape(-1, 3)
            return placed(found, rigid(np.eye(3), -(corners_m.min(axis=0) + corners_m.max(axis=0)) / 2))
        return found


def _facing_its_normal(plane: Element) -> Array:
    """The least turn that takes z to a plane's normal, or half a turn about x if that points down."""
    normal = numbers(plane.find("normal"), (0, 0, 1))
    if not normal.any():
        raise fault(plane, "its normal is zero")
    axis = np.cross((0, 0, 1), normal)
    sine = np.linalg.norm(axis)
    turn = Rotation.from_rotvec(np.arctan2(sine, normal[2]) * (axis / sine if sine else np.array([1, 0, 0])))
    return rigid(turn.as_matrix(), (0, 0, 0))
