"""Which parts of an SDF file are understood, so that a warning can name every other part."""

import re
from xml.etree.ElementTree import Element

from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.looks import OTHER_MAP
from gazeslam.sim.models.markup import numbers, place_of, text_of

_MAPS = "albedo_map roughness metalness glossiness"
_OTHER_MAPS = "normal roughness metalness specular glossiness environment ambient_occlusion emissive light"
# For each element: the children that are read, then those that change no shape, place or picture.
_CHILDREN = {
    "sdf": ("world model include", "light"),
    "world": (
        "model include frame joint state scene",
        "light plugin physics gravity gui audio wind atmosphere magnetic_field spherical_coordinates",
    ),
    "scene": ("", "ambient background shadows grid origin_visual"),
    "model": (
        "pose link joint frame model include",
        "static self_collide allow_auto_disable enable_wind plugin gripper",
    ),
    "include": ("uri name pose placement_frame", "static plugin"),
    "link": (
        "pose visual",
        "collision inertial sensor light frame battery audio_sink audio_source gravity enable_wind"
        " self_collide kinematic must_be_base_link velocity_decay",
    ),
    "visual": ("pose geometry material transparency visibility_flags", "cast_shadows laser_retro meta frame"),
    "geometry": ("box sphere cylinder capsule cone ellipsoid plane polyline mesh empty", ""),
    "box": ("size", ""),
    "sphere": ("radius", ""),
    "cylinder": ("radius length", ""),
    "capsule": ("radius length", ""),
    "cone": ("radius length", ""),
    "ellipsoid": ("radii", ""),
    "plane": ("normal size", ""),
    "polyline": ("point height", ""),
    "mesh": ("uri scale submesh", "convex_decomposition"),
    "submesh": ("name center", ""),
    "material": (
        "script pbr shader ambient diffuse emissive double_sided",
        "lighting specular shininess render_order",
    ),
    "script": ("uri name", ""),
    "shader": ("", ""),
    "pbr": ("metal specular", ""),
    "metal": (_MAPS, ""),
    "specular": (_MAPS, ""),
}
_ONLY_ONCE = ("world", "state", "pose", "geometry", "material", "size", "scale", "submesh")
_POSE_ATTRIBUTES = ("relative_to", "frame", "degrees", "rotation_format")


def name_unread(element: Element, assets: Assets) -> None:
    """Warns of everything within an element that is not read, and that may change what is drawn."""
    read, harmless = (names.split() for names in _CHILDREN[element.tag])
    seen = set()
    for child in element:
        if child.tag in _ONLY_ONCE and child.tag in seen:
            assets.unread(f"a second <{child.tag}> in <{element.tag}>", place_of(child))
        elif child.tag in read:
            _warn_of_unread_details(child, assets)
        elif child.tag.removesuffix("_map") in _OTHER_MAPS.split() and child.tag.endswith("_map"):
            if text_of(child, ".") not in ("", "__default__"):
                assets.unread(OTHER_MAP, place_of(child))
        elif child.tag not in harmless and not _is_private(child.tag):
            assets.unread(f"<{child.tag}> in <{element.tag}>", place_of(child))
        seen.add(child.tag)


def _warn_of_unread_details(element: Element, assets: Assets) -> None:
    """For an element that is read, warns of those of its attributes, values and children that are not."""
    place = place_of(element)
    if element.tag == "pose":
        for key in element.attrib:
            if key not in _POSE_ATTRIBUTES and re.fullmatch(r"\w+", key):
                assets.unread(f"a pose's attribute {key}", place)
        if len(text_of(element, ".").split()) > (7 if element.get("rotation_format") == "quat_xyzw" else 6):
            assets.unread("a surplus number in a pose", place)
    elif element.tag == "joint":
        if any(numbers(start, [0])[0] for start in element.iterfind("*/initial_position")):
            assets.unread("a joint's <initial_position>", place)
    elif element.tag in _CHILDREN:
        name_unread(element, assets)
    if element.tag in _CHILDREN["geometry"][0].split():  # as in URDF, and in SDF before 1.2
        for key in element.attrib.keys() & {"size", "radius", "length", "normal", "filename", "scale"}:
            assets.unread(f"the attribute {key} of <{element.tag}>", place)


def _is_private(tag: str) -> bool:
    """SDF lets a program keep its own data under a prefix. Only `experimental:` edits models."""
    return ":" in tag and not tag.startswith("experimental:")
