"""PyBullet's own renderer. It is slow, unfiltered and lit more simply."""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gazeslam.sim.bullet import connect
from gazeslam.sim.render.view import FAR_M, NEAR_M, TEXTURE_PX, Lens, fine_side_px, texels
from gazeslam.sim.scene.mesh import Material
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array, invert

_GL_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0, 1.0])
_ROWS_DOWN = np.diag([1.0, -1.0, 1.0, 1.0])
_TRIANGLES = np.array([0, 1, 2, 0, 2, 3])
_SOFTEN_PX = (1.5, 2.5)  # stretched and tiled images; with no mipmaps, sharp ones would sparkle
_QUADS_PER_BODY = 2000
_TILE_PX = 6
_LIGHT = {
    "lightDirection": (0.45, 0.3, 0.85),
    "lightAmbientCoeff": 0.85,
    "lightDiffuseCoeff": 0.3,
    "lightSpecularCoeff": 0.0,
}


class TinyRenderer:
    """A body for each material of the building and of each part. Its baked light is one mean colour."""

    name = "pybullet"
    driver = "TinyRenderer"

    def __init__(self, scene: Scene, bullet: Any = None) -> None:
        self._scene, self._bullet = scene, bullet or connect()
        self._bodies: list[tuple[int, int, Array]] = []  # id, part (-1 for none), quads
        self._posed: Array | None = None
        self._textures: dict[int, int] = {}
        self._painted: dict[int, Array | float] = {}
        self._fine_px = min(fine_side_px(scene.materials), 2048)
        part_sizes = [len(part.mesh.materials) for part in scene.parts]
        parts = np.repeat(np.arange(-1, len(part_sizes)), [scene.fixed_count, *part_sizes])
        corners_m = np.concatenate(
            [scene.corners_m[: scene.fixed_count], *(p.mesh.corners_m for p in scene.parts)]
        )
        groups = parts * len(scene.materials) + scene.material_ids
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            for quads in np.array_split(members, len(members) // _QUADS_PER_BODY + 1):
                body, painted = self._add_body(corners_m[quads], quads)
                self._painted[body] = np.maximum(painted, 1e-6)
                self._bodies.append((body, parts[quads[0]], quads))

    def relight(self, corner_colours: Array) -> None:
        for body, _, quads in self._bodies:
            colour = np.minimum(corner_colours[quads].mean(axis=(0, 1)) / self._painted[body], 1)
            self._bullet.changeVisualShape(body, -1, rgbaColor=(*colour.tolist(), 1))

    def render(self, lens: Lens, world_from_camera: Array) -> Array:
        return self._render_with_depths(lens, world_from_camera)[0]

    def render_warped(
        self, lens: Lens, world_from_camera: Array, near_places: Array, aim: Callable[[Array], Array]
    ) -> Array:
        image, depths = self._render_with_depths(lens, world_from_camera)
        depths = cv2.remap(depths, *near_places, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        places = aim(np.float32(1 / NEAR_M) - depths * np.float32(1 / NEAR_M - 1 / FAR_M))
        return cv2.remap(image, *places, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    def _render_with_depths(self, lens: Lens, world_from_camera: Array) -> tuple[Array, Array]:
        pixels, depths = self._photograph(lens, world_from_camera, self._bullet.ER_NO_SEGMENTATION_MASK)[2:4]
        image = np.asarray(pixels, np.uint8).reshape(lens.height, lens.width, 4)
        return cv2.cvtColor(image, cv2.COLOR_RGBA2RGB), np.asarray(depths, np.float32).reshape(
            image.shape[:2]
        )

    def mover_ids(self, lens: Lens, world_from_camera: Array) -> Array:
        movers = np.zeros(self._bodies[-1][0] + 2, np.uint8)  # the background's -1 finds the last
        for body, _, quads in self._bodies:
            movers[body] = self._scene.mover_ids[quads[0]]
        return movers[np.reshape(self._photograph(lens, world_from_camera, 0)[4], (lens.height, lens.width))]

    def close(self) -> None:
        self._bullet.disconnect()

    def _load_texture(self, image: Array) -> int:
        """PyBullet takes textures only from files, and knows them by name."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "texture.bmp")
            cv2.imencode(".bmp", image[..., ::-1])[1].tofile(path)
            return self._bullet.loadTexture(str(path))

    def _softened(self, material: Material) -> Array:
        image = texels(material, self._fine_px if material.is_fine else TEXTURE_PX)
        return cv2.GaussianBlur(image, (0, 0), _SOFTEN_PX[bool(material.tile_m)])

    def _add_body(self, corners_m: Array, quads: Array) -> tuple[int, Array | float]:
        """Its id, and the colours of its corners that its texture holds already."""
        bullet, scene = self._bullet, self._scene
        material, uv, painted = scene.materials[scene.material_ids[quads[0]]], scene.uv[quads], 1.0
        if material.image is None and scene.colours is not None and (scene.colours[quads] < 1).any():
            image, uv = _paint_corners(scene.colours[quads])
            texture, painted = self._load_texture(image), scene.colours[quads].mean(axis=(0, 1))
        else:
            if id(material.image) not in self._textures:
                self._textures[id(material.image)] = self._load_texture(self._softened(material))
            texture = self._textures[id(material.image)]
        upward = np.dstack([uv[..., 0], np.ceil(uv[..., 1].max(axis=1, keepdims=True)) - uv[..., 1]])
        triangles = (4 * np.arange(len(quads))[:, None] + _TRIANGLES).reshape(-1, 2, 3)
        is_quad = (corners_m[:, 2] != corners_m[:, 3]).any(axis=1)
        triangles = triangles[np.column_stack([np.ones_like(is_quad), is_quad])]
        normals = scene.normals[quads]
        if material.is_two_sided:
            triangles, normals = np.vstack([triangles, triangles[:, ::-1]]), abs(normals)
        shape = bullet.createVisualShape(
            bullet.GEOM_MESH,
            vertices=corners_m.reshape(-1, 3).tolist(),
            indices=triangles.ravel().tolist(),
            uvs=upward.reshape(-1, 2).tolist(),
            normals=normals.repeat(4, axis=0).tolist(),
        )
        body = bullet.createMultiBody(0, -1, shape)
        bullet.changeVisualShape(body, -1, textureUniqueId=texture)
        return body, painted

    def _move_parts(self) -> None:
        from scipy.spatial.transform import Rotation

        self._posed = poses = self._scene.world_from_parts
        turns = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
        for body, part, _ in self._bodies:
            if part >= 0:
                self._bullet.resetBasePositionAndOrientation(
                    body, poses[part, :3, 3].tolist(), turns[part].tolist()
                )

    def _photograph(self, lens: Lens, world_from_camera: Array, flags: int) -> tuple[Any, ...]:
        if self._scene.parts and self._posed is not self._scene.world_from_parts:
            self._move_parts()
        # It samples each pixel at its bottom left corner rather than at its centre.
        shifted = lens._replace(cx=lens.cx - 0.5, cy=lens.cy + 0.5)
        projection = _ROWS_DOWN @ shifted.clip_from_camera() @ _GL_FROM_OPTICAL
        view = _GL_FROM_OPTICAL @ invert(world_from_camera)
        matrices = (view.T.ravel().tolist(), projection.T.ravel().tolist())
        return self._bullet.getCameraImage(lens.width, lens.height, *matrices, flags=flags, **_LIGHT)


def _paint_corners(colours: Array) -> tuple[Array, Array]:
    """It draws no vertex colours, so each quad gets a tile of an image: that image, and the quads' uv."""
    steps = np.linspace(0, 1, _TILE_PX)
    across, down = np.meshgrid(steps, steps)
    first, third = 1 - np.maximum(across, down), np.minimum(across, down)
    weights = np.dstack([first, across - third, third, down - third])
    columns = math.ceil(math.sqrt(len(colours)))
    tiles = np.zeros((columns**2, _TILE_PX, _TILE_PX, 3), np.uint8)
    tiles[: len(colours)] = 255 * np.einsum("yxk,nkc->nyxc", weights, colours) + 0.5
    image = tiles.reshape(columns, columns, _TILE_PX, _TILE_PX, 3).swapaxes(1, 2)
    places = np.column_stack(np.divmod(np.arange(len(colours)), columns)[::-1])
    inside = 0.5 + (_TILE_PX - 1) * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    return image.reshape(columns * _TILE_PX, -1, 3), (places[:, None] + inside / _TILE_PX) / columns
