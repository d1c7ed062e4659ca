"""The poses of an SDF world or model, each of which may be stated relative to another's."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from gazeslam.sim.models.markup import fault, numbers, text_of
from gazeslam.slam.base.geometry import Array, rigid, rotation_from_rpy


def stated_pose(owner: Element) -> Array:
    pose = owner.find("pose")
    if pose is not None and pose.get("rotation_format") == "quat_xyzw":
        values = numbers(pose, (0, 0, 0, 0, 0, 0, 1))
        if not values[3:].any():
            raise fault(pose, "its quaternion is zero")
        return rigid(Rotation.from_quat(values[3:]).as_matrix(), values[:3])
    values = numbers(pose, (0,) * 6)
    in_degrees = pose is not None and pose.get("degrees", "").lower() in ("true", "1")
    return rigid(rotation_from_rpy(*(np.radians(values[3:]) if in_degrees else values[3:])), values[:3])


class Scope:
    """A world or a model, from the file `path`. `placer` holds its pose: itself, or what includes it."""

    def __init__(self, element: Element, path: Path, placer: Element | None = None) -> None:
        self.element, self.path = element, path
        self._placer = placer if placer is not None and placer.find("pose") is not None else element
        self.name = (placer is not None and text_of(placer, "name")) or element.get("name", "")
        self.models: list[Scope] = []
        self._frames = {e.get("name"): e for e in element if e.tag in ("link", "joint", "frame")}

    def pose_of(self, owner: Element, default_frame: str = "", depth: int = 0) -> Array:
        """In this scope's frame."""
        if depth > 100:
            raise fault(owner, "the poses are relative to each other in a circle")
        pose = owner.find("pose")
        frame = ("" if pose is None else pose.get("relative_to")) or default_frame
        return self._frame(frame, owner, depth + 1) @ stated_pose(owner)

    def pose_of_model(self, model: Scope, depth: int = 0) -> Array:
        anchor = text_of(model._placer, "placement_frame") or model.element.get("placement_frame", "")
        return self.pose_of(model._placer, depth=depth) @ np.linalg.inv(
            model._frame(anchor, model._placer, depth)
        )

    def _frame(self, name: str, asker: Element, depth: int) -> Array:
        if name in ("", "world", "__model__"):
            return np.eye(4)
        if (frame := self._frames.get(name)) is not None:
            return self.pose_of(frame, frame.get("attached_to") or text_of(frame, "child"), depth)
        outer, _, inner = name.partition("::")
        for model in self.models:
            if model.name == outer:
                return self.pose_of_model(model, depth) @ model._frame(inner, asker, depth)
        raise fault(asker, f"there is no frame named {name!r}")
