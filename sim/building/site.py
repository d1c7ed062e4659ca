"""A building that the user brought."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.building.grid import Grid
from gazeslam.sim.building.outline import Border, edges_of
from gazeslam.sim.fields import MAX_COORDINATE_M
from gazeslam.sim.scene.mesh import Mesh
from gazeslam.slam.base.geometry import Array

MAX_SITE_M2 = 40_000
MAX_EDGES = 50_000
LEAST_ROOM_M2 = 1.0


@dataclass(frozen=True, eq=False)
class Site:
    files: list[Path]  # all that were read; the first is the one that the user named
    walls: list[Border]  # round all that the robot can run into, but for the `blocks`
    blocks: list[Border] = field(default_factory=list)  # a map's small, low things; each is convex
    mesh: Mesh | None = None  # a scene's looks; a map has none
    specks_m: Array = field(default_factory=lambda: np.zeros((0, 2)))  # a map's cells that were taken as free

    def __post_init__(self) -> None:
        if not self.walls:
            raise InputError(
                f"{self.files[0]}: it has no free floor as large as {LEAST_ROOM_M2:g} square metre"
            )
        if len(self.edges) > MAX_EDGES:
            raise InputError(
                f"{self.files[0]}: its plan has {len(self.edges):,} edges; the limit is {MAX_EDGES:,}"
            )

    @cached_property
    def edges(self) -> Array:
        return edges_of(self.walls + self.blocks)

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.edges.min(axis=(0, 1)) - 0.5, self.edges.max(axis=(0, 1)) + 0.5)

    @cached_property
    def floor(self) -> Array:
        """A layer of `grid`: true where the floor is free."""
        return self.grid.inside([border.points_m for border in self.walls + self.blocks])


def check_extent(path: Path, low_m: Array, high_m: Array, advice: str) -> None:
    width_m, depth_m = high_m - low_m
    if width_m * depth_m > MAX_SITE_M2:
        raise InputError(
            f"{path}: it spans {width_m:,.0f} x {depth_m:,.0f} m; the limit is {MAX_SITE_M2:,} square metres."
            f" {advice}"
        )
    if (farthest_m := np.abs([low_m, high_m]).max()) > MAX_COORDINATE_M:
        raise InputError(
            f"{path}: it reaches {farthest_m:,.0f} m from its origin; the limit is {MAX_COORDINATE_M:,.0f} m"
        )
