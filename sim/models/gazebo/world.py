"""All that can be seen in an SDF world or model, with its includes, where Gazebo would put it."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.models.gazebo.frames import Scope, stated_pose
from gazeslam.sim.models.gazebo.visuals import GROUND, Visuals
from gazeslam.sim.models.markup import fault, numbers, read_xml, text_of
from gazeslam.sim.models.meshes import MeshReader
from gazeslam.sim.models.shapes import Shape, check_count, placed, plane, scaling
from gazeslam.slam.base.geometry import Array

SDF_SUFFIXES = (".world", ".sdf", ".model")
MAX_MODELS = 50_000
_MAX_NESTING = 20
# Nearly every world includes these two, and neither needs its file.
_SUN, _GROUND = re.compile(r"/sun/?$", re.I), re.compile(r"/ground(_| |%20)plane/?$", re.I)


def read_sdf(path: Path, reader: MeshReader) -> list[Shape]:
    return _SdfReader(reader).read(path)


class _SdfReader:
    def __init__(self, reader: MeshReader) -> None:
        self._reader, self._assets, self._visuals = reader, reader.assets, Visuals(reader)
        self._roots: dict[Path, Element] = {}
        self._shapes: list[Shape] = []
        self._models = self._triangles = 0

    def read(self, path: Path) -> list[Shape]:
        root = self._root(path)
        if root.tag not in ("sdf", "gazebo"):
            raise InputError(f"{path}: not an SDF file; it begins with <{root.tag}>, not <sdf>")
        world = next(root.iterfind("world"), root)
        self._gather(self._expand(Scope(world, path), 0), np.eye(4), world.find("state"))
        return self._shapes

    def _root(self, path: Path) -> Element:
        if path not in self._roots:
            self._roots[path] = read_xml(path, "SDF file")
            self._assets.files[path] = None
        return self._roots[path]

    def _expand(self, scope: Scope, depth: int) -> Scope:
        self._models += 1
        if depth > _MAX_NESTING:
            raise fault(scope.element, "this model includes itself")
        if self._models > MAX_MODELS:
            raise InputError(f"{self._assets.source}: it has over {MAX_MODELS:,} models, which is the limit")
        for child in scope.element:
            if child.tag in ("actor", "population"):
                self._assets.note(f"the <{child.tag}> {child.get('name')} cannot be simulated")
            inner = self._included(child, scope.path) if child.tag == "include" else None
            if inner := Scope(child, scope.path) if child.tag == "model" else inner:
                scope.models.append(self._expand(inner, depth + 1))
        return scope

    def _included(self, include: Element, beside: Path) -> Scope | None:
        uri = text_of(include, "uri")
        found = self._assets.find(uri, beside) if uri else None
        path = self._model_file(found) if found and found.is_dir() else found
        if path is None or not path.is_file():
            if _GROUND.search(uri):
                self._shapes.append(Shape(plane(np.ones(2)), placement=stated_pose(include), name=GROUND))
            elif not _SUN.search(uri):
                self._assets.miss(uri, beside)
            return None
        model = self._root(path).find("model")
        if model is None and self._root(path).find("light") is None:
            self._assets.note(f"{path} holds no SDF model")
        return None if model is None else Scope(model, path, include)

    def _model_file(self, folder: Path) -> Path:
        """The one for the newest version of SDF."""
        config = folder / "model.config"
        listed = self._root(config).findall("sdf") if config.is_file() else []
        listed.sort(key=lambda entry: [int(part) for part in re.findall(r"\d+", entry.get("version", ""))])
        files = [folder / (entry.text or "").strip() for entry in reversed(listed)]
        return next((file for file in files if file.is_file()), folder / "model.sdf")

    def _gather(self, scope: Scope, world_from_scope: Array, state: Element | None) -> None:
        """A world saved from Gazebo has a `<state>`, whose poses are in the world's frame and come first."""
        saved = {(e.tag, e.get("name")): e for e in (() if state is None else state)}
        scale = scaling(numbers(None if state is None else state.find("scale"), (1, 1, 1)))
        for link in scope.element.iterfind("link"):
            link_pose = scope.pose_of(link)
            world_from_link = _saved_pose(saved.get(("link", link.get("name"))), world_from_scope @ link_pose)
            for visual in link.iterfind("visual"):
                pose = np.linalg.inv(link_pose) @ scope.pose_of(visual, link.get("name", ""))
                self._add(placed(self._visuals.shapes(visual, scope.path), world_from_link @ scale @ pose))
        for model in scope.models:
            own = saved.get(("model", model.name))
            self._gather(model, _saved_pose(own, world_from_scope @ scope.pose_of_model(model)), own)

    def _add(self, shapes: list[Shape]) -> None:
        self._shapes += shapes
        self._triangles += sum(len(shape.mesh.corners_m) for shape in shapes)
        check_count(self._assets.source, self._triangles, self._reader.max_triangles)


def _saved_pose(saved: Element | None, otherwise: Array) -> Array:
    return otherwise if saved is None or saved.find("pose") is None else stated_pose(saved)
