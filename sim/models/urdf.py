"""A URDF model's visual shapes, with its joints at zero."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from gazeslam.sim.models import primitives
from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.looks import TRANSPARENCY, WHITE, Look
from gazeslam.sim.models.markup import fault, numbers, place_of, read_xml
from gazeslam.sim.models.meshes.reader import MeshReader
from gazeslam.sim.models.shapes import GREY, Shape, placed, scaling
from gazeslam.slam.base.geometry import Array, rigid, rotation_from_rpy


def read_urdf(path: Path, reader: MeshReader) -> list[Shape]:
    """The model's shapes, in the frame of its root link."""
    robot = read_xml(path, "URDF")
    _warn_of_unread(robot, reader.assets)
    named = {material.get("name"): material for material in robot.iter("material") if len(material)}
    joints = {_link_of(joint, "child"): joint for joint in robot.findall("joint")}
    found = []
    for link in robot.findall("link"):
        base_from_link = np.eye(4)
        name = link.get("name")
        visited = set()
        while name in joints:
            if name in visited:
                raise fault(joints[name], "the joints form a circle")
            visited.add(name)
            base_from_link = _origin(joints[name]) @ base_from_link
            name = _link_of(joints[name], "parent")
        for visual in link.findall("visual"):
            own = _geometry(visual, path, reader)
            if (stated := visual.find("material")) is not None:
                stated = stated if len(stated) else named.get(stated.get("name"), stated)
                look = _look(stated, path, reader.assets)
                own = [
                    shape if shape.is_painted else look.over(shape, reader.assets, place_of(visual))
                    for shape in own
                ]
            found += placed(own, base_from_link @ _origin(visual))
    return found


def _warn_of_unread(robot: Element, assets: Assets) -> None:
    for element in robot.iter():
        if element.tag.startswith("xacro:"):
            assets.unread("xacro, which has to be expanded first,", place_of(element))
    for material in robot.iterfind("gazebo//material"):
        assets.unread("a <material> in <gazebo>", place_of(material))
    for origin in robot.iterfind(".//origin[@quat_xyzw]"):
        assets.unread("an origin's quat_xyzw", place_of(origin))
    for mimic in robot.iterfind("joint/mimic"):
        if numbers(mimic, [0], "offset")[0]:
            assets.unread("the offset of a <mimic> joint", place_of(mimic))


def _link_of(joint: Element, end: str) -> str | None:
    if (link := joint.find(end)) is None:
        raise fault(joint, f"this joint has no <{end}>")
    return link.get("link")


def _origin(element: Element) -> Array:
    position_m, rpy_rad = (numbers(element.find("origin"), (0, 0, 0), key) for key in ("xyz", "rpy"))
    return rigid(rotation_from_rpy(*rpy_rad), position_m)


def _geometry(visual: Element, path: Path, reader: MeshReader) -> list[Shape]:
    if (geometry := visual.find("geometry/*")) is None:
        raise fault(visual, "this visual has no geometry")
    if geometry.tag == "box":
        return [Shape(primitives.box(numbers(geometry, (1, 1, 1), "size")))]
    if geometry.tag in ("sphere", "cylinder", "capsule"):
        radius_m = numbers(geometry, [1], "radius")[0]
        length_m = numbers(geometry, [0], "length")[0]
        return [Shape(primitives.round_shape(geometry.tag, radius_m, length_m))]
    if geometry.tag != "mesh":
        raise fault(geometry, f"<{geometry.tag}> is not a box, a sphere, a cylinder, a capsule or a mesh")
    uri = geometry.get("filename", "")
    file = reader.assets.find(uri, path) or reader.assets.find(uri.replace("package://", ""), path)
    if file is None:
        raise fault(geometry, f"cannot find the mesh {uri}")
    return placed(reader.read(file).shapes, scaling(numbers(geometry, (1, 1, 1), "scale")))


def _look(stated: Element, path: Path, assets: Assets) -> Look:
    texture = stated.find("texture")
    colour = stated.find("color")
    if texture is None and colour is None:
        assets.note(f"cannot find the material {stated.get('name')}")
    if (
        colour is not None
        and len(colour.get("rgba", "").split()) > 3
        and numbers(colour, (1,) * 4, "rgba")[3] < 1
    ):
        assets.unread(TRANSPARENCY, place_of(colour))
    image = None if texture is None else assets.texture(texture.get("filename", ""), path)
    return Look(image, numbers(colour, GREY.tint if image is None else WHITE, "rgba").tolist())
