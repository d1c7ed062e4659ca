"""What the reader of each mesh format is given, and what it returns."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.shapes import Shape

MAX_FILE_BYTES = 500_000_000
MAX_NODES = 500_000
MAX_NODE_DEPTH = 200
LINES_AND_POINTS = "a line or a point"


class Source(NamedTuple):
    """A mesh file to be read. A reader raises `ValueError` for one that is malformed."""

    path: Path
    assets: Assets
    expect_triangles: Callable[[int], None]  # call it before reading them; it raises if they are too many


class MeshFile(NamedTuple):
    """A mesh file's shapes, each with the name by which an SDF `<submesh>` selects it."""

    shapes: list[Shape]  # in metres if the file has a unit, and on the file's own axes
    up: str | None = None  # "x", "y" or "z", if the format has a rule
    has_unit: bool = False


class NodeCount:
    """Stops a walk through a scene graph that has a cycle, or that expands to too many nodes."""

    def __init__(self) -> None:
        self._nodes = 0

    def add(self, depth: int, nodes: int = 1) -> None:
        """Counts nodes that have `depth` ancestors."""
        self._nodes += nodes
        if depth > MAX_NODE_DEPTH:
            raise ValueError(f"a node holds itself, or is nested over {MAX_NODE_DEPTH} deep")
        if self._nodes > MAX_NODES:
            raise ValueError(f"it places over {MAX_NODES:,} nodes, which is the limit")
