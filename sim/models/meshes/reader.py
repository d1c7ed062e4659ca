"""Mesh files of any format, within a limit on their triangles."""

from collections.abc import Callable
from pathlib import Path

from gazeslam.base.errors import InputError
from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.meshes.collada.scene import read_collada
from gazeslam.sim.models.meshes.gltf.scene import read_gltf
from gazeslam.sim.models.meshes.obj import read_obj
from gazeslam.sim.models.meshes.scans import read_ply, read_stl
from gazeslam.sim.models.meshes.source import MAX_FILE_BYTES, MeshFile, Source
from gazeslam.sim.models.shapes import check_count

_READERS: dict[str, Callable[[Source], MeshFile]] = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".obj": read_obj,
    ".ply": read_ply,
    ".dae": read_collada,
    ".stl": read_stl,
}
MESH_SUFFIXES = tuple(_READERS)


class MeshReader:
    """Reads each mesh file once, and counts the triangles of all of them against one limit."""

    def __init__(self, assets: Assets, max_triangles: int) -> None:
        self.assets = assets
        self.max_triangles = max_triangles
        self._files: dict[Path, MeshFile] = {}
        self._triangle_count = 0

    def read(self, path: Path) -> MeshFile:
        """The shapes of a mesh file. A malformed file raises an `InputError` that names it."""
        if path not in self._files:
            self._files[path] = self._parse(path)
            if not self._files[path].shapes and path != self.assets.source:
                self.assets.note(f"{path} has no triangles that can be read")
        return self._files[path]

    def _parse(self, path: Path) -> MeshFile:
        if path.suffix.lower() not in _READERS:
            raise InputError(f"{path}: a mesh must be a glTF, OBJ, PLY, COLLADA or STL file")
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{path}: a mesh may have at most {MAX_FILE_BYTES:,} bytes")
            return _READERS[path.suffix.lower()](Source(path, self.assets, self._expect_triangles))
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"{path}: not a readable mesh: {error} is missing or unknown") from None
        except Exception as error:  # a damaged file fails in many ways
            raise InputError(f"{path}: not a readable mesh: {error}") from None

    def _expect_triangles(self, count: int) -> None:
        self._triangle_count += max(count, 0)
        check_count(self.assets.source, self._triangle_count, self.max_triangles)
