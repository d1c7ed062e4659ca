"""All that can be seen in an SDF world or model, with its includes, where Gazebo would put it."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.models.gazebo.frames import Scope, stated_pose, upgrade_poses, version_of
from gazeslam.sim.models.gazebo.ground import Plane, find_ground
from gazeslam.sim.models.gazebo.schema import name_unread
from gazeslam.sim.models.gazebo.visuals import Visuals, geometry_of
from gazeslam.sim.models.markup import fault, numbers, place_of, read_xml, text_of
from gazeslam.sim.models.meshes.reader import MeshReader
from gazeslam.sim.models.shapes import Shape, check_count, placed, scaling
from gazeslam.slam.base.geometry import Array

SDF_SUFFIXES = (".world", ".sdf", ".model")
MAX_MODELS = 50_000
_MAX_NESTING = 20
# Nearly every world includes these two, and neither needs its file.
_SUN = re.compile(r"/sun/?$", re.I)
_GROUND = re.compile(r"/ground(_| |%20)plane/?$", re.I)
_PLANE = "<geometry><plane><size>100 100</size></plane></geometry>"
_GROUND_MODEL = fromstring(
    f"<model name='ground_plane'><link name='link'><collision>{_PLANE}</collision><visual>{_PLANE}</visual>"
    "</link></model>"
)


def read_sdf(path: Path, reader: MeshReader) -> tuple[list[Shape], Shape | None]:
    """The shapes, and apart from them the plane that a world stands on."""
    return _SdfReader(reader).read(path)


class _SdfReader:
    """Expands the includes, and then places every visual."""

    def __init__(self, reader: MeshReader) -> None:
        self._reader = reader
        self._assets = reader.assets
        self._visuals = Visuals(reader)
        self._roots: dict[Path, Element] = {}
        self._model_files: dict[Path, Path] = {}
        self._shapes: list[Shape] = []
        self._planes: list[Plane] = []
        self._model_count = 0
        self._triangle_count = 0

    def read(self, path: Path) -> tuple[list[Shape], Shape | None]:
        root = self._root(path)
        if root.tag != "sdf":
            raise InputError(f"{path}: not an SDF file; it begins with <{root.tag}>, not <sdf>")
        world = next(root.iterfind("world"), root)
        if world is not root and (stray := root.find("model")) is not None:
            self._assets.unread("a <model> beside the <world>", place_of(stray))
        scope = self._expand(Scope(world, path, self._assets), 0)
        state = world.find("state")
        if state is not None:
            self._insert_and_delete(scope, state)
        self._place_visuals(scope, np.eye(4), state)
        ground = None if world is root else find_ground(self._planes, self._shapes)
        return [shape for shape in self._shapes if shape is not ground], ground

    def _root(self, path: Path) -> Element:
        if path not in self._roots:
            root = read_xml(path, "SDF file")
            self._roots[path] = root
            self._assets.files[path] = None
            if root.tag in ("sdf", "gazebo"):  # the root was <gazebo> before SDF 1.3
                root.tag = "sdf"
                upgrade_poses(root, self._assets)
                name_unread(root, self._assets)
        return self._roots[path]

    def _expand(self, scope: Scope, depth: int) -> Scope:
        self._model_count += 1
        if depth > _MAX_NESTING:
            raise fault(scope.element, "this model includes itself")
        if self._model_count > MAX_MODELS:
            raise InputError(f"{self._assets.source}: it has over {MAX_MODELS:,} models, which is the limit")
        for child in scope.element:
            if child.tag == "model":
                scope.models.append(self._expand(Scope(child, scope.path, self._assets), depth + 1))
            elif child.tag == "include" and (inner := self._included(child, scope.path)):
                scope.models.append(self._expand(inner, depth + 1))
        return scope

    def _insert_and_delete(self, world: Scope, state: Element) -> None:
        """A saved state lists the models that came and went while Gazebo ran."""
        known = {model.name for model in world.models}
        for model in state.iterfind("insertions/model"):
            if model.get("name") not in known:
                name_unread(model, self._assets)
                world.models.append(self._expand(Scope(model, world.path, self._assets), 1))
        deleted = {text_of(name, ".") for name in state.iterfind("deletions/name")}
        world.models = [model for model in world.models if model.name not in deleted]

    def _included(self, include: Element, beside: Path) -> Scope | None:
        if not (uri := text_of(include, "uri")):
            self._assets.unread("an <include> with no <uri>", place_of(include))
            return None
        found = self._assets.find(uri, beside)
        path = self._model_file(found) if found and found.is_dir() else found
        if path is None or not path.is_file():
            if _GROUND.search(uri):
                return Scope(_GROUND_MODEL, beside, self._assets, include)
            if not _SUN.search(uri):
                self._assets.miss(uri, beside)
            return None
        model = self._root(path).find("model")
        if model is None and self._root(path).find("light") is None:
            self._assets.note(f"{path} holds no SDF model")
        return None if model is None else Scope(model, path, self._assets, include)

    def _model_file(self, folder: Path) -> Path:
        """The SDF file of a model's folder, for the newest version of SDF. With none, the folder itself."""
        if folder not in self._model_files:
            listed = sorted(self._listed_files(folder), key=version_of, reverse=True)
            names = [text_of(entry, ".") for entry in listed]
            files = (self._assets.find(name, folder / "model.sdf") for name in (*names, "model.sdf") if name)
            self._model_files[folder] = next(filter(None, files), folder)
        return self._model_files[folder]

    def _listed_files(self, folder: Path) -> list[Element]:
        """The `<sdf>` entries of `model.config`. A broken one only warns, as `model.sdf` may still do."""
        config = self._assets.find("model.config", folder / "model.sdf")
        try:
            return read_xml(config, "model.config").findall("sdf") if config else []
        except InputError as error:
            self._assets.note(str(error))
            return []

    def _place_visuals(self, scope: Scope, world_from_scope: Array, state: Element | None) -> None:
        """Adds the shapes of a scope and of the models within it, in the world's frame.

        A world saved from Gazebo has a `<state>`. Its poses are in the world's frame, and override others.
        """
        saved = {(e.tag.removesuffix("_state"), e.get("name")): e for e in (() if state is None else state)}
        scale = scaling(numbers(None if state is None else state.find("scale"), (1, 1, 1)))
        for link in scope.element.iterfind("link"):
            world_from_link = _saved_pose(
                saved.get(("link", link.get("name"))), world_from_scope @ scope.pose_of(link)
            )
            for visual in link.iterfind("visual"):
                world_from_visual = world_from_link @ scale @ scope.pose_of_visual(visual, link)
                self._add(placed(self._visuals.shapes(visual, scope.path), world_from_visual), visual, link)
        for model in scope.models:
            world_from_model = world_from_scope @ scope.pose_of_model(model)
            if model.is_merged:  # its parts are saved as this scope's own
                self._place_visuals(model, world_from_model, state)
            else:
                own = saved.get(("model", model.name))
                self._place_visuals(model, _saved_pose(own, world_from_model), own)

    def _add(self, shapes: list[Shape], visual: Element, link: Element) -> None:
        self._shapes += shapes
        if (geometry := geometry_of(visual)) is not None and geometry.tag == "plane":
            self._planes += [
                Plane(shape, link.find("collision/geometry/plane") is not None) for shape in shapes
            ]
        self._triangle_count += sum(len(shape.mesh.corners_m) for shape in shapes)
        check_count(self._assets.source, self._triangle_count, self._reader.max_triangles)


def _saved_pose(saved: Element | None, otherwise: Array) -> Array:
    return otherwise if saved is None or saved.find("pose") is None else stated_pose(saved)
