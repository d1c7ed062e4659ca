"""The simple solids of SDF and URDF. Each has the texture coordinates that Gazebo gives it."""

from collections.abc import Sequence

import cv2
import numpy as np
import trimesh

from gazeslam.sim.models.polygons import fill_rings
from gazeslam.sim.models.shapes import GREY, triangle_mesh
from gazeslam.sim.scene.mesh import Mesh, MeshBuilder, join_meshes
from gazeslam.slam.base.geometry import Array

_ROUND_SIDES = 24
# For each side of a box: the direction of its image's right, and of its image's top.
_BOX_SIDES = np.array(
    [
        [(0, 1, 0), (0, 0, 1)],
        [(0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, 0, 1)],
        [(1, 0, 0), (0, 0, 1)],
        [(0, -1, 0), (1, 0, 0)],
        [(0, -1, 0), (-1, 0, 0)],
    ]
)


def box(size_m: Array) -> Mesh:
    """Each side shows the whole image."""
    builder = MeshBuilder()
    for right, up in _BOX_SIDES:
        builder.face(tuple((np.cross(right, up) - right - up) / 2), tuple(right), tuple(up), GREY)
    return _from_quads(builder.finish(), abs(size_m))


def plane(size_m: Array) -> Mesh:
    """Centred, and facing up."""
    builder = MeshBuilder()
    builder.face((-0.5, -0.5, 0), (1, 0, 0), (0, 1, 0), GREY)
    return _from_quads(builder.finish(), np.array([*size_m, 1]))


def prism(rings_m: Sequence[Array], height_m: float) -> Mesh:
    """Extrudes closed outlines (n, 2) upwards. One inside another is a hole, and one inside that is solid."""
    # For each ring, the indices of those that enclose it. An odd count of them makes it a hole.
    enclosing = [[k for k, other in enumerate(rings_m) if _encloses(other, ring_m)] for ring_m in rings_m]
    # Each ring is made to run with the solid on its left, so that its walls face outwards.
    rings_m = [
        ring_m if (_area_m2(ring_m) > 0) == (len(own) % 2 == 0) else ring_m[::-1]
        for ring_m, own in zip(rings_m, enclosing, strict=True)
    ]
    sides = MeshBuilder()
    tops_m = [np.zeros((0, 3, 3))]
    for number, ring_m in enumerate(rings_m):
        for (x0, y0), (x1, y1) in zip(ring_m.tolist(), np.roll(ring_m, -1, axis=0).tolist(), strict=True):
            sides.quad([(x0, y0, 0), (x1, y1, 0), (x1, y1, height_m), (x0, y0, height_m)], GREY)
        if (depth := len(enclosing[number])) % 2 == 0:
            holes = [k for k, own in enumerate(enclosing) if number in own and len(own) == depth + 1]
            outline_m = [np.insert(rings_m[k], 2, height_m, axis=1) for k in (number, *holes)]
            tops_m.append(np.vstack(outline_m)[fill_rings(outline_m)])
    top_m = np.vstack(tops_m)
    lids_m = np.vstack([top_m, top_m[:, ::-1] * (1, 1, 0)])
    return join_meshes([_from_quads(sides.finish(), np.ones(3)), triangle_mesh(lids_m, lids_m[..., :2])])


def round_shape(kind: str, radius_m: float, length_m: float) -> Mesh:
    """A sphere, cylinder, cone or capsule, centred and along z. A capsule's length is without its caps."""
    half_m = 0.0 if kind == "sphere" else length_m / 2
    if kind in ("sphere", "capsule"):
        angles_rad = np.linspace(0, np.pi / 2, _ROUND_SIDES // 4 + 1)
        cap = radius_m * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)]) + (0, half_m)
        profile = np.vstack([cap[::-1] * (1, -1), cap if half_m else cap[1:]])
    else:
        rim = [(radius_m, half_m)] if kind == "cylinder" else []
        profile = np.array([(0, -half_m), (radius_m, -half_m), *rim, (0, half_m)])
    corners_m = np.array(trimesh.creation.revolve(profile, sections=_ROUND_SIDES).triangles)
    middles_m = corners_m.mean(axis=1, keepdims=True)
    heights_m = corners_m[..., 2]
    # A corner's angle is measured from its triangle's middle, so that no triangle wraps round at the seam.
    around, middle = (points[..., 1] - 1j * points[..., 0] for points in (corners_m, middles_m))
    turns = (np.angle(middle) + np.angle(around * middle.conj())) / (2 * np.pi)  # anticlockwise from y
    if kind in ("cylinder", "cone"):  # their image is upside down
        return triangle_mesh(corners_m, np.dstack([-turns, 0.5 - heights_m / (length_m or 1)]))
    straight_m = heights_m.clip(-half_m, half_m)
    latitudes = np.arcsin(((heights_m - straight_m) / radius_m).clip(-1, 1)) / np.pi
    if kind == "sphere":  # its image's poles are on y, and its seam passes through z
        return triangle_mesh(corners_m[..., [0, 2, 1]] * (-1, 1, 1), np.dstack([turns, 0.5 + latitudes]))
    rises = (2 * latitudes + straight_m / (length_m or 1)) / 3  # each cap has a third of the image
    return triangle_mesh(corners_m, np.dstack([turns, 0.5 + rises]))


def _area_m2(ring_m: Array) -> float:
    """Positive if the ring runs anticlockwise."""
    return cv2.contourArea(ring_m.astype(np.float32), oriented=True)


def _encloses(outer_m: Array, inner_m: Array) -> bool:
    outline = outer_m.astype(np.float32)
    is_larger = abs(_area_m2(outer_m)) > abs(_area_m2(inner_m))
    return is_larger and all(cv2.pointPolygonTest(outline, point, False) >= 0 for point in inner_m.tolist())


def _from_quads(mesh: Mesh, size_m: Array) -> Mesh:
    """Each quad as two triangles, scaled by `size_m`."""
    halves = [0, 1, 2, 0, 2, 3]
    uv = mesh.uv[:, halves].reshape(-1, 3, 2) * (1, -1) + (0, 1)
    return triangle_mesh(mesh.corners_m[:, halves].reshape(-1, 3, 3) * size_m, uv)
