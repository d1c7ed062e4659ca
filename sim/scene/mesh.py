"""Meshes of flat quads, and a builder for them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gazeslam.slam.base.geometry import Array

Vector = tuple[float, float, float]
Colour = tuple[float, float, float]
Crop = tuple[float, float, float, float]  # left, top, right, bottom, as shares of an image
Ring = tuple[float, float, float]  # its height, and its half-sizes along x and y

_WHOLE: Crop = (0.0, 0.0, 1.0, 1.0)
_LID: Crop = (0.3, 0.05, 0.3, 0.05)  # one point near the image's top
_OUTLINE = (0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0)
_NO_OUTLINE = (0.5,) * 8


@dataclass(frozen=True, eq=False)
class Material:
    image: Array | None = None  # RGB uint8 of any size; None is plain
    tint: Colour = (1.0, 1.0, 1.0)  # multiplies the image
    tile_m: float | None = None  # the image repeats at this width; None stretches it over each face
    glows: bool = False  # gives its own light
    shades: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)  # darken a quad's corners, for shadows
    is_fine: bool = False  # its image keeps its own resolution, as far as memory allows
    is_two_sided: bool = False


@dataclass(frozen=True)
class Mesh:
    """Quads whose corners run anticlockwise as seen from the front. A triangle repeats its last corner."""

    corners_m: Array  # (n, 4, 3)
    uv: Array  # (n, 4, 2); (0, 0) is an image's top left
    outline: Array  # (n, 4, 2); reaches 0 or 1 on the edges that are to be drawn smooth
    materials: list[Material]  # one for each quad
    colours: Array | None = None  # (n, 4, 3) from 0 to 1; they multiply the material's


class MeshBuilder:
    """Collects shapes, which are given in the frame last set by `place`."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, ...]] = []
        self._materials: list[Material] = []
        self._frame = (0.0, 0.0, 0.0)

    def place(self, x_m: float = 0.0, y_m: float = 0.0, yaw_rad: float = 0.0) -> None:
        self._frame = (x_m, y_m, yaw_rad)

    def quad(
        self,
        corners: Sequence[Vector],
        material: Material,
        crop: Crop = _WHOLE,
        outline: tuple[float, ...] = _OUTLINE,
    ) -> None:
        """Corners: bottom left, bottom right, top right, top left."""
        a, b, c, d = corners
        left, top, right, bottom = crop
        uv = (left, bottom, right, bottom, right, top, left, top)
        self._rows.append((*a, *b, *c, *d, *uv, *outline, *self._frame))
        self._materials.append(material)

    def face(
        self,
        origin: Vector,
        across: Vector,
        up: Vector,
        material: Material,
        crop: Crop | None = None,
        cell_m: float = math.inf,
        outlined: bool = True,
    ) -> None:
        """A rectangle from its bottom left corner, cut into cells so that light can vary over it."""
        width_m, height_m = math.hypot(*across), math.hypot(*up)
        (x, y, z), (ax, ay, az), (ux, uy, uz) = origin, across, up
        if crop is None and material.tile_m:
            left = (x * ax + y * ay + z * az) / width_m / material.tile_m
            bottom = -(x * ux + y * uy + z * uz) / height_m / material.tile_m
            crop = (left, bottom - height_m / material.tile_m, left + width_m / material.tile_m, bottom)
        left, top, right, bottom = crop or _WHOLE
        columns, rows = max(math.ceil(width_m / cell_m), 1), max(math.ceil(height_m / cell_m), 1)
        for column in range(columns):
            for row in range(rows):
                s0, s1, t0, t1 = column / columns, (column + 1) / columns, row / rows, (row + 1) / rows
                shares = ((s0, t0), (s1, t0), (s1, t1), (s0, t1))
                corners = [(x + s * ax + t * ux, y + s * ay + t * uy, z + s * az + t * uz) for s, t in shares]
                wide, high = right - left, top - bottom
                part = (left + s0 * wide, bottom + t1 * high, left + s1 * wide, bottom + t0 * high)
                self.quad(
                    corners, material, part, (s0, t0, s1, t0, s1, t1, s0, t1) if outlined else _NO_OUTLINE
                )

    def floor_patch(self, corners_m: Array, height_m: float, material: Material) -> None:
        """A level quad (4, 2) whose tiled image lines up with that of a floor `face`."""
        corners = [value for x, y in corners_m.tolist() for value in (x, y, height_m)]
        uv = (corners_m * (1, -1) / (material.tile_m or 1)).ravel().tolist()
        self._rows.append((*corners, *uv, *_NO_OUTLINE, *self._frame))
        self._materials.append(material)

    def panel(
        self, centre: Vector, width_m: float, height_m: float, material: Material, crop: Crop | None = None
    ) -> None:
        """An upright rectangle that faces +x."""
        x, y, z = centre
        self.face((x, y - width_m / 2, z - height_m / 2), (0, width_m, 0), (0, 0, height_m), material, crop)

    def box(
        self,
        centre: Vector,
        size: Vector,
        material: Material,
        front: Material | None = None,
        front_crop: Crop | None = None,
    ) -> None:
        """`front` is the side that faces +x."""
        dx, dy, dz = size
        x, y, z = centre[0] - dx / 2, centre[1] - dy / 2, centre[2] - dz / 2
        self.face((x + dx, y, z), (0, dy, 0), (0, 0, dz), front or material, front_crop)
        self.face((x, y + dy, z), (0, -dy, 0), (0, 0, dz), material)
        self.face((x + dx, y + dy, z), (-dx, 0, 0), (0, 0, dz), material)
        self.face((x, y, z), (dx, 0, 0), (0, 0, dz), material)
        self.face((x, y, z + dz), (dx, 0, 0), (0, dy, 0), material)
        self.face((x, y + dy, z), (dx, 0, 0), (0, -dy, 0), material)

    def cylinder(
        self,
        base: Vector,
        radius_m: float,
        height_m: float,
        material: Material,
        top_radius_m: float | None = None,
        sides: int = 8,
    ) -> None:
        top_m = radius_m if top_radius_m is None else top_radius_m
        self.tube([(0.0, radius_m, radius_m), (height_m, top_m, top_m)], material, sides, base)

    def tube(
        self, rings: Sequence[Ring], material: Material, sides: int = 8, base: Vector = (0.0, 0.0, 0.0)
    ) -> None:
        """Through level ellipses, with a lid. The image wraps round it once, from +x. `sides` is even."""
        x, y, z = base
        circle = [(math.cos(k * math.tau / sides), math.sin(k * math.tau / sides)) for k in range(sides + 1)]
        loops = [
            [(x + deep * cos, y + wide * sin, z + up) for cos, sin in circle] for up, deep, wide in rings
        ]
        bottom_m, top_m = z + rings[0][0], z + rings[-1][0]
        for low, high in pairwise(loops):
            upper, lower = ((top_m - loop[0][2]) / (top_m - bottom_m) for loop in (high, low))
            for k in range(sides):
                crop = (k / sides, upper, (k + 1) / sides, lower)
                self.quad((low[k], low[k + 1], high[k + 1], high[k]), material, crop)
        lid = loops[-1]
        for k in range(sides // 2 - 1):
            self.quad((lid[k], lid[k + 1], lid[sides - 2 - k], lid[sides - 1 - k]), material, _LID)

    def finish(self) -> Mesh:
        rows = np.array(self._rows, float).reshape(-1, 31)
        x, y, z = rows[:, :12].reshape(-1, 4, 3).transpose(2, 0, 1)
        east, north, yaw = rows[:, 28:, None].transpose(1, 0, 2)
        cos, sin = np.cos(yaw), np.sin(yaw)
        corners = np.stack([east + cos * x - sin * y, north + sin * x + cos * y, z], axis=-1)
        return Mesh(
            corners, rows[:, 12:20].reshape(-1, 4, 2), rows[:, 20:28].reshape(-1, 4, 2), self._materials
        )


def join_meshes(meshes: Sequence[Mesh]) -> Mesh:
    colours = None
    if any(mesh.colours is not None for mesh in meshes):
        colours = np.concatenate(
            [np.ones(m.corners_m.shape, np.float32) if m.colours is None else m.colours for m in meshes]
        )
    return Mesh(
        np.concatenate([mesh.corners_m for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
        np.concatenate([mesh.outline for mesh in meshes]),
        [material for mesh in meshes for material in mesh.materials],
        colours,
    )


def move_mesh(mesh: Mesh, new_from_old: Array) -> Mesh:
    """A mesh of triangles under any affine map. Fronts stay fronts in a mirror."""
    linear, shift = new_from_old[:3, :3].astype(np.float32), new_from_old[:3, 3].astype(np.float32)
    corners_m = (mesh.corners_m.reshape(-1, 3) @ linear.T + shift).reshape(-1, 4, 3)
    if np.linalg.det(linear) >= 0:
        return replace(mesh, corners_m=corners_m)
    order = [1, 0, 2, 3]
    colours = None if mesh.colours is None else mesh.colours[:, order]
    return Mesh(corners_m[:, order], mesh.uv[:, order], mesh.outline[:, order], mesh.materials, colours)


def least_corner(values: Array) -> Array:
    """The minimum over each quad's corners, several times sooner than by `min(axis=1)`."""
    return np.minimum(np.minimum(values[:, 0], values[:, 1]), np.minimum(values[:, 2], values[:, 3]))


def quad_normals(corners_m: Array) -> Array:
    normals = np.cross(corners_m[:, 2] - corners_m[:, 0], corners_m[:, 3] - corners_m[:, 1])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
