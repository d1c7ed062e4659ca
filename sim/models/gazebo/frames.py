"""The poses of an SDF world or model, each of which may be stated relative to another's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.markup import fault, is_true, numbers, place_of, text_of
from gazeslam.slam.base.geometry import Array, rigid, rotation_from_rpy

_MAX_CHAIN = 100  # of poses that are relative to each other


def stated_pose(owner: Element) -> Array:
    """The numbers of an element's `<pose>`, whatever frame they are in."""
    pose = owner.find("pose")
    if pose is None:
        return np.eye(4)
    if (form := pose.get("rotation_format", "euler_rpy")) == "quat_xyzw":
        values = numbers(pose, (0, 0, 0, 0, 0, 0, 1))
        if not values[3:].any():
            raise fault(pose, "its quaternion is zero")
        return rigid(Rotation.from_quat(values[3:]).as_matrix(), values[:3])
    if form != "euler_rpy":
        raise fault(pose, f"rotation_format is {form!r}; choose one of: euler_rpy, quat_xyzw")
    values = numbers(pose, (0,) * 6)
    rpy_rad = np.radians(values[3:]) if is_true(pose.get("degrees")) else values[3:]
    return rigid(rotation_from_rpy(*rpy_rad), values[:3])


def version_of(element: Element) -> list[int]:
    """An element's SDF version, as numbers that can be compared: [1, 7] for "1.7"."""
    return [int(part) for part in re.findall(r"\d+", element.get("version", ""))]


def upgrade_poses(root: Element, assets: Assets) -> None:
    """Copies each pose's `frame` to `relative_to`, its name since SDF 1.7. In newer files, warns of it."""
    for pose in root.iterfind(".//pose[@frame]"):
        if version_of(root) < [1, 7] and not pose.get("relative_to"):
            pose.set("relative_to", pose.attrib["frame"])
        elif pose.attrib.pop("frame"):
            assets.unread("a pose's frame, which is relative_to from SDF 1.7 on,", place_of(pose))


class Scope:
    """A world or a model, within which the names of frames are looked up and poses are worked out.

    `path` is its file, and `include` is the `<include>` that brought it in, if any did.
    """

    def __init__(self, element: Element, path: Path, assets: Assets, include: Element | None = None) -> None:
        self.element = element
        self.path = path
        self.name = (include is not None and text_of(include, "name")) or element.get("name", "")
        self.is_merged = include is not None and is_true(include.get("merge"))
        self.models: list[Scope] = []
        self._assets = assets
        self._pose_owner = include if include is not None and include.find("pose") is not None else element
        self._parts = {(part.tag, part.get("name")): part for part in reversed(element)}

    def pose_of(self, owner: Element, depth: int = 0) -> Array:
        """The pose of a link, a joint, a frame, a model or an include, in this scope's frame."""
        base = self._relative_to_pose(owner, depth)
        if base is None:
            name = owner.get("attached_to") or (text_of(owner, "child") if owner.tag == "joint" else "")
            base = self._pose_of_frame(name, owner, depth + 1)
        return base @ stated_pose(owner)

    def pose_of_visual(self, visual: Element, link: Element) -> Array:
        """The pose of a visual in its link's frame."""
        base = self._relative_to_pose(visual, 0)
        return (
            stated_pose(visual)
            if base is None
            else np.linalg.inv(self.pose_of(link)) @ base @ stated_pose(visual)
        )

    def pose_of_model(self, model: Scope, depth: int = 0) -> Array:
        """The pose of one of this scope's `models`, in this scope's frame."""
        anchor = text_of(model._pose_owner, "placement_frame") or model.element.get("placement_frame", "")
        model_from_anchor = model._pose_of_frame(anchor, model._pose_owner, depth + 1)
        return self.pose_of(model._pose_owner, depth + 1) @ np.linalg.inv(model_from_anchor)

    def _relative_to_pose(self, owner: Element, depth: int) -> Array | None:
        """The pose of the frame that an element's pose is `relative_to`. None means its default frame."""
        if depth > _MAX_CHAIN:
            raise fault(owner, "the poses are relative to each other in a circle")
        pose = owner.find("pose")
        if pose is None or not (name := pose.get("relative_to")):
            return None
        # Gazebo ignored `frame` until version 11, so old files hold names that lead nowhere.
        if "frame" in pose.attrib and (name == owner.get("name") or not self._has_frame(name)):
            self._assets.note(f"{place_of(pose)}: there is no other frame named {name!r}")
            return None
        return self._pose_of_frame(name, pose, depth + 1)

    def _has_frame(self, name: str) -> bool:
        return self._is_own_name(name) or next(self._matches(name), None) is not None

    def _is_own_name(self, name: str) -> bool:
        return name in ("", "__model__") or (name == "world" and self.element.tag != "model")

    def _pose_of_frame(self, name: str, asker: Element, depth: int) -> Array:
        if self._is_own_name(name):
            return np.eye(4)
        for match in self._matches(name):
            if isinstance(match, Element):
                return self.pose_of(match, depth + 1)
            model, inner_name = match
            return self.pose_of_model(model, depth) @ model._pose_of_frame(inner_name, asker, depth)
        if name == "world":
            self._assets.unread("a pose within a model that is relative to the world", place_of(asker))
            return np.eye(4)
        raise fault(asker, f"there is no frame named {name!r}")

    def _matches(self, name: str) -> Iterator[Element | tuple[Scope, str]]:
        """What a name may mean: a link, frame or joint here, or a nested model and the name within that.

        Up to SDF 1.6 a joint may share its name with a link, and then the name means the link.
        """
        for tag in ("link", "frame"):
            if (tag, name) in self._parts:
                yield self._parts[tag, name]
        for model in self.models:
            if not model.is_merged:
                if f"{name}::".startswith(f"{model.name}::"):
                    yield model, name[len(model.name) + 2 :]
            elif name == f"_merged__{model.name}__model__":
                yield model, ""
            elif model._has_frame(name):
                yield model, name
        if ("joint", name) in self._parts:
            yield self._parts["joint", name]
