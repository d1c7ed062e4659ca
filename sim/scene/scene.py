"""Everything visible, as flat arrays of quads in small spatial clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.scene.mesh import Mesh, join_meshes, least_corner, quad_normals
from gazeslam.slam.base.geometry import Array

_CLUSTER_M = 1.5
_CLUSTER_QUADS = 96


class Part(NamedTuple):
    """A rigid thing that can move. Its mesh is in its own frame."""

    mover_id: int  # 1 to 255, or 0 for a thing that counts as part of the building
    mesh: Mesh


class Scene:
    """The fixed quads come first. Each part follows as a cluster of its own."""

    def __init__(self, shell: Mesh, contents: Mesh, parts: Sequence[Part], occluders: Array | None) -> None:
        """`shell` is the floor, walls and ceiling. Nothing can be seen past a segment of `occluders` from
        its right side. They are None where the building is not known to be one of walls."""
        mesh = join_meshes([shell, contents, *(part.mesh for part in parts)])
        self.fixed_count = len(shell.materials) + len(contents.materials)
        part_sizes = [len(part.mesh.materials) for part in parts]
        self.materials = list(dict.fromkeys(mesh.materials))
        numbers = {material: number for number, material in enumerate(self.materials)}
        material_ids = np.array([numbers[material] for material in mesh.materials])
        is_two_sided = np.array([material.is_two_sided for material in self.materials])[material_ids]
        is_shell = np.arange(len(mesh.materials)) < len(shell.materials)
        fixed = slice(self.fixed_count)
        order, firsts = _cluster(mesh.corners_m[fixed], (is_shell + 2 * is_two_sided)[fixed])
        order = np.append(order, np.arange(self.fixed_count, len(is_shell)))
        firsts = np.append(firsts, np.cumsum([self.fixed_count, *part_sizes])[:-1])

        self.corners_m = mesh.corners_m[order].astype(np.float32, copy=False)
        self.uv = (mesh.uv - np.floor(least_corner(mesh.uv))[:, None])[order].astype(np.float32, copy=False)
        self.outline = mesh.outline[order].astype(np.float32, copy=False)
        self.colours = None if mesh.colours is None else mesh.colours[order]
        self.normals = quad_normals(self.corners_m)
        self.material_ids, self.is_two_sided = material_ids[order], is_two_sided[order]
        self.has_backs = bool(is_two_sided.any())
        self.mover_ids = np.zeros(len(order), np.uint8)
        self.mover_ids[self.fixed_count :] = np.repeat([part.mover_id for part in parts], part_sizes)
        self.parts, self.occluders = parts, occluders
        self.cluster_starts = np.append(firsts, len(order))
        self.is_shell = is_shell[order]
        lows = np.minimum.reduceat(least_corner(self.corners_m), firsts)
        highs = np.maximum.reduceat(-least_corner(-self.corners_m), firsts)
        self.cluster_bounds = np.stack([lows, highs], axis=1)  # (clusters, low and high, xyz)
        self.world_from_parts = np.tile(np.eye(4, dtype=np.float32), (len(parts), 1, 1))
        self._part_corners_m = self.corners_m[self.fixed_count :].copy()

    def pose_parts(self, world_from_parts: Array) -> None:
        if len(self.parts) and world_from_parts is not self.world_from_parts:
            self.world_from_parts = world_from_parts
            first = len(self.cluster_bounds) - len(self.parts)
            starts, bounds = self.cluster_starts[first:], self.cluster_bounds[first:]
            _move_parts(self._part_corners_m, world_from_parts, starts, self.corners_m, bounds)


def _cluster(corners_m: Array, kinds: Array) -> tuple[Array, Array]:
    """An order of the quads, and where in it each cluster starts. A cluster's quads are of one kind."""
    low_m, high_m = least_corner(corners_m), -least_corner(-corners_m)
    centres_m = (low_m + high_m) / 2
    is_large = (high_m - low_m).max(axis=1) > 2 * _CLUSTER_M
    keys = np.floor(centres_m[:, :2] / _CLUSTER_M).astype(np.int64) @ (2**24, 8) + kinds + 4 * is_large
    order = np.argsort(keys, kind="stable")
    is_first = np.append(True, np.diff(keys[order]) != 0)
    if (
        np.diff(np.flatnonzero(np.append(is_first, True))).max() > 8 * _CLUSTER_QUADS
    ):  # else not worth compiling
        _halve_crowded(centres_m, order, is_first)
    return order, np.flatnonzero(is_first)


@compiled
def _halve_crowded(centres: Array, order: Array, is_first: Array) -> None:
    """Cuts each cluster of too many quads across its longest side, again and again."""
    first = 0
    while first < len(order):
        end = first + 1
        while end < len(order) and not is_first[end]:
            end += 1
        if end - first <= _CLUSTER_QUADS:
            first = end
            continue
        longest, axis, middle = -1.0, 0, 0.0
        for k in range(3):
            low, high = np.inf, -np.inf
            for row in range(first, end):
                low, high = min(low, centres[order[row], k]), max(high, centres[order[row], k])
            if high - low > longest:
                longest, axis, middle = high - low, k, (low + high) / 2
        cut = first
        for row in range(first, end):
            if centres[order[row], axis] < middle:
                order[row], order[cut] = order[cut], order[row]
                cut += 1
        is_first[cut if first < cut < end else (first + end) // 2] = True


@compiled
def _move_parts(own: Array, poses: Array, starts: Array, corners: Array, bounds: Array) -> None:
    for part in range(len(poses)):
        for axis in range(3):
            x, y, z, shift = poses[part, axis]
            low, high = np.inf, -np.inf
            for quad in range(starts[part], starts[part + 1]):
                row = quad - starts[0]
                for k in range(4):
                    value = x * own[row, k, 0] + y * own[row, k, 1] + z * own[row, k, 2] + shift
                    corners[quad, k, axis] = value
                    low, high = min(low, value), max(high, value)
            bounds[part, 0, axis], bounds[part, 1, axis] = low, high
