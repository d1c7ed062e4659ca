"""Cutting polygons into triangles. Each function returns indices (n, 3) into the polygons' corners."""

from collections.abc import Sequence

import mapbox_earcut
import numpy as np

from gazeslam.slam.base.geometry import Array


def fans(counts: Array) -> Array:
    """Triangle fans over consecutive runs of `counts` corners. A fan's triangles share its first corner."""
    firsts, steps = _runs(counts)
    return np.column_stack([firsts, firsts + steps + 1, firsts + steps + 2])


def strips(counts: Array) -> Array:
    """Triangle strips over consecutive runs of `counts` corners. A strip's triangles all face one way."""
    firsts, steps = _runs(counts)
    is_odd = steps % 2
    return (firsts + steps)[:, None] + np.column_stack([np.zeros_like(steps), 1 + is_odd, 2 - is_odd])


def fill_polygons(corners_m: Array, counts: Array) -> Array:
    """Triangulates polygons, convex or not. `corners_m` (n, 3) lists them in turn, `counts` corners each."""
    triangles = fans(counts)
    if counts.max(initial=0) <= 3:
        return triangles
    # A fan fills its polygon unless one of its triangles faces backwards.
    owners = np.repeat(np.arange(len(counts)), np.maximum(counts - 2, 0))
    area_normals = _area_normals(corners_m, triangles)
    normals = np.column_stack([np.bincount(owners, area_normals[:, axis]) for axis in range(3)])
    concave = np.unique(owners[np.einsum("ij,ij->i", area_normals, normals[owners]) < 0])
    parts = [triangles[~np.isin(owners, concave)]]
    for end, count in zip(counts.cumsum()[concave], counts[concave], strict=True):
        parts.append(end - count + fill_rings([corners_m[end - count : end]]))
    return np.vstack(parts)


def fill_rings(rings_m: Sequence[Array]) -> Array:
    """Triangulates one polygon: its outer ring (n, 3), then its holes. It faces as the outer ring does."""
    corners_m = np.vstack(rings_m).astype(float)
    normal = _area_normals(corners_m, fans(np.array([len(rings_m[0])]))).sum(axis=0)
    flat_m = np.ascontiguousarray(np.delete(corners_m, abs(normal).argmax(), axis=1))
    ends = np.cumsum([len(ring) for ring in rings_m], dtype=np.uint32)
    triangles = mapbox_earcut.triangulate_float64(flat_m, ends).astype(int).reshape(-1, 3)
    is_backwards = _area_normals(corners_m, triangles).sum(axis=0) @ normal < 0
    return triangles[:, ::-1] if is_backwards else triangles


def _runs(counts: Array) -> tuple[Array, Array]:
    """For each triangle: the first corner of its run, and how many of the run's triangles come before it."""
    triangles = np.maximum(counts - 2, 0)
    steps = np.arange(triangles.sum()) - np.repeat(triangles.cumsum() - triangles, triangles)
    return np.repeat(counts.cumsum() - counts, triangles), steps


def _area_normals(corners_m: Array, triangles: Array) -> Array:
    """Each triangle's normal, as long as twice its area."""
    a, b, c = corners_m[triangles.T]
    return np.cross(b - a, c - a)
