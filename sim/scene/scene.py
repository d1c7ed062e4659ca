"""Everything visible, as flat arrays of quads in small spatial clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.scene.mesh import Mesh, join_meshes, quad_normals
from gazeslam.slam.base.geometry import Array

_CLUSTER_M = 1.5


class Part(NamedTuple):
    """A rigid thing that can move. Its mesh is in its own frame."""

    mover_id: int  # 1 to 255, or 0 for a thing that counts as part of the building
    mesh: Mesh


class Scene:
    """The fixed quads come first. Each part follows as a cluster of its own."""

    def __init__(self, shell: Mesh, contents: Mesh, parts: Sequence[Part], occluders: Array) -> None:
        """`shell` is the floor, walls and ceiling; nothing can be seen past the segments `occluders`."""
        mesh = join_meshes([shell, contents, *(part.mesh for part in parts)])
        self.fixed_count = len(shell.materials) + len(contents.materials)
        part_sizes = [len(part.mesh.materials) for part in parts]
        cells = np.floor(mesh.corners_m[: self.fixed_count].mean(axis=1)[:, :2] / _CLUSTER_M).astype(np.int64)
        is_shell = np.arange(len(mesh.materials)) < len(shell.materials)
        keys = np.concatenate([cells @ (2**21, 2), 2**50 + 2 * np.repeat(np.arange(len(parts)), part_sizes)])
        order = np.argsort(keys + is_shell, kind="stable")
        firsts = np.unique((keys + is_shell)[order], return_index=True)[1]

        self.corners_m = mesh.corners_m[order].astype(np.float32)
        self.uv = (mesh.uv - np.floor(mesh.uv.min(axis=1, keepdims=True)))[order].astype(np.float32)
        self.outline = mesh.outline[order].astype(np.float32)
        self.normals = quad_normals(self.corners_m)
        self.materials = list(dict.fromkeys(mesh.materials))
        numbers = {material: number for number, material in enumerate(self.materials)}
        self.material_ids = np.array([numbers[material] for material in mesh.materials])[order]
        self.mover_ids = np.zeros(len(order), np.uint8)
        self.mover_ids[self.fixed_count :] = np.repeat([part.mover_id for part in parts], part_sizes)
        self.parts, self.occluders = parts, occluders
        self.cluster_starts = np.append(firsts, len(order))
        self.is_shell = is_shell[order]
        self.cluster_is_shell = self.is_shell[firsts]
        lows = np.minimum.reduceat(self.corners_m.min(axis=1), firsts)
        highs = np.maximum.reduceat(self.corners_m.max(axis=1), firsts)
        self.cluster_bounds = np.stack([lows, highs], axis=1)  # (clusters, low and high, xyz)
        self.world_from_parts = np.tile(np.eye(4, dtype=np.float32), (len(parts), 1, 1))
        self._part_corners_m = self.corners_m[self.fixed_count :].copy()

    def pose_parts(self, world_from_parts: Array) -> None:
        if len(self.parts) and world_from_parts is not self.world_from_parts:
            self.world_from_parts = world_from_parts
            first = len(self.cluster_bounds) - len(self.parts)
            starts, bounds = self.cluster_starts[first:], self.cluster_bounds[first:]
            _move_parts(self._part_corners_m, world_from_parts, starts, self.corners_m, bounds)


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
