"""A material as a file describes it, and its conversion to a material of the renderers.

The renderers can only repeat an image beyond its edge. To mirror or clamp it, the image is enlarged and
the mesh's texture coordinates are changed to match.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.shapes import AS_QUAD, Shape, material_of
from gazeslam.sim.scene.mesh import Material, Mesh
from gazeslam.slam.base.geometry import Array

Wrap = Literal["repeat", "mirror", "clamp", "border"]  # what lies beyond an image's edge

WHITE = (1.0, 1.0, 1.0)
# How warnings refer to features that several formats have, and that are not drawn.
TRANSPARENCY = "transparency"
OTHER_MAP = "a map of relief, gloss or light"
_BLACK_LEVEL = 0.05
_UV_SLACK = 1e-3  # exporters' rounding reaches this far past an image's edge
_MARGIN_SHARE = 1 / 16  # of a clamped image, so that filtering does not blend in its opposite edge


@dataclass(frozen=True, eq=False)
class Look:
    """A plain colour, or a tinted image and the way in which it is mapped onto a surface."""

    image: Array | None = None
    tint: Sequence[float] = WHITE
    is_two_sided: bool = False
    image_from_uv: Array = field(default_factory=lambda: np.eye(3))  # (0, 0) is the top left in both
    wraps: tuple[Wrap, Wrap] = ("repeat", "repeat")  # across and down
    border: Sequence[float] = (0.0, 0.0, 0.0)
    _materials: dict[tuple[Wrap, ...], Material] = field(default_factory=dict, init=False)

    @property
    def is_black(self) -> bool:
        """Whether the tint is nearly black. Readers then draw the material's emissive colour or image."""
        return max(self.tint) < _BLACK_LEVEL

    def on(self, mesh: Mesh, assets: Assets, place: str) -> Shape:
        """Paints a mesh with this look. `place` says where the mesh is from, for warnings."""
        if self.image is None:
            return Shape(mesh, self._material((), assets))
        if not mesh.uv.any():
            assets.warn(
                f"{place}: an image lies on faces with no texture coordinates, so it shows as one colour"
            )
        uv = mesh.uv @ self.image_from_uv[:2, :2].T + self.image_from_uv[:2, 2]
        mesh = replace(mesh, uv=uv.astype(np.float32))
        is_beyond = (abs(uv - 0.5) > 0.5 + _UV_SLACK).any(axis=(0, 1))
        wraps = tuple(wrap if is_beyond[axis] else "repeat" for axis, wrap in enumerate(self.wraps))
        for axis, wrap in enumerate(wraps):
            mesh = _on_extended_image(mesh, axis, wrap, self.image.shape[1 - axis])
        return Shape(mesh, self._material(wraps, assets))

    def over(self, shape: Shape, assets: Assets, place: str) -> Shape:
        """A shape with this look in place of its own."""
        return self.on(shape.mesh, assets, place)._replace(placement=shape.placement)

    def _material(self, wraps: tuple[Wrap, ...], assets: Assets) -> Material:
        if wraps not in self._materials:
            image = self.image
            for axis, wrap in enumerate(wraps):
                if image is not None and wrap != "repeat":
                    image = assets.shared(_extended(image, axis, wrap, self.border))
            self._materials[wraps] = material_of(image, self.tint, self.is_two_sided)
        return self._materials[wraps]


def uv_transform(
    scale: Sequence[float] | Array = (1, 1), offset: Sequence[float] | Array = (0, 0), turn_rad: float = 0.0
) -> Array:
    """Scales, then turns from the first axis towards the second, then shifts."""
    cos, sin = math.cos(turn_rad), math.sin(turn_rad)
    return np.array([[cos, -sin, offset[0]], [sin, cos, offset[1]], [0, 0, 1]]) @ np.diag([*scale, 1])


def from_top_left(transform: Array) -> Array:
    """Converts a uv transform whose origin is the image's bottom left to one whose origin is the top left."""
    flip = uv_transform((1, -1), (0, 1))
    return flip @ transform @ flip


def hue_of(colour: Sequence[float]) -> Sequence[float]:
    """The colour at full brightness, to tint an image without dimming it. Black becomes white.

    Exporters write an arbitrary grey, or black, as the colour of a material whose image they show undimmed.
    """
    return WHITE if max(colour) < _BLACK_LEVEL else [value / max(colour) for value in colour]


def _margin_px(side_px: int) -> int:
    return math.ceil(side_px * _MARGIN_SHARE)


def _extended(image: Array, axis: int, wrap: Wrap, border: Sequence[float]) -> Array:
    """The image followed by its mirror image, or else with a margin on both sides. Axis 0 is horizontal."""
    lines = image.swapaxes(0, 1 - axis)
    if wrap == "mirror":
        parts = [lines, lines[::-1]]
    else:
        margins = lines[[0, -1]].repeat(_margin_px(len(lines)), axis=0)
        if wrap == "border":
            margins[:] = np.round(255 * np.clip(border, 0, 1))
        before, after = np.split(margins, 2)
        parts = [before, lines, after]
    return np.ascontiguousarray(np.concatenate(parts).swapaxes(0, 1 - axis))


def _on_extended_image(mesh: Mesh, axis: int, wrap: Wrap, side_px: int) -> Mesh:
    """The mesh with its texture coordinates along one axis fitted to the image that `_extended` makes.

    To clamp, coordinates are clipped at the middle of the margin. Triangles that cross that line are cut
    along it first, since clipping a corner would otherwise stretch the image over the whole triangle.
    """
    if wrap == "repeat":
        return mesh
    values = np.dstack(
        [mesh.uv, mesh.corners_m, mesh.outline, *([] if mesh.colours is None else [mesh.colours])]
    )
    if wrap == "mirror":
        values[..., axis] /= 2
    else:
        margin = _margin_px(side_px) / side_px
        low, high = -margin / 2, 1 + margin / 2
        values = _cut(_cut(values[:, :3], axis, low), axis, high)[:, AS_QUAD]
        values[..., axis] = (values[..., axis].clip(low, high) + margin) / (1 + 2 * margin)
    uv, corners_m, outline, colours = np.split(values, [2, 5, 7], axis=2)
    return Mesh(corners_m, uv, outline, [], None if mesh.colours is None else colours)


def _cut(triangles: Array, column: int, level: float) -> Array:
    """Splits each triangle (n, 3 corners, values) in which the value `column` crosses `level` into three."""
    is_above = triangles[..., column] > level
    crosses = is_above.any(axis=1) & ~is_above.all(axis=1)
    sides = is_above[crosses]
    # The corner that is alone on its side of the level becomes `a`.
    lone = np.where(sides.sum(axis=1) == 1, sides.argmax(axis=1), sides.argmin(axis=1))
    order = (lone[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(triangles[crosses], order[..., None], axis=1).swapaxes(0, 1)
    on_ab, on_ac = (a + (end - a) * (level - a[:, [column]]) / (end - a)[:, [column]] for end in (b, c))
    pieces = [np.stack(piece, axis=1) for piece in ((a, on_ab, on_ac), (on_ab, b, c), (on_ab, c, on_ac))]
    return np.concatenate([triangles[~crosses], *pieces])
