"""PyBullet's own renderer. It needs no system library, but is slow, unfiltered and lit more simply."""

import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gazeslam.sim.bullet import connect
from gazeslam.sim.render.view import Lens, texels
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array, invert

_GL_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0, 1.0])
_ROWS_DOWN = np.diag([1.0, -1.0, 1.0, 1.0])
_TRIANGLES = np.array([0, 1, 2, 0, 2, 3])
_SOFTEN_PX = (1.5, 2.5)  # stretched and tiled images; with no mipmaps, sharp ones would sparkle
_QUADS_PER_BODY = 2000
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
        textures = self._load_textures()
        part_sizes = [len(part.mesh.materials) for part in scene.parts]
        parts = np.repeat(np.arange(-1, len(part_sizes)), [scene.fixed_count, *part_sizes])
        corners_m = np.concatenate(
            [scene.corners_m[: scene.fixed_count], *(p.mesh.corners_m for p in scene.parts)]
        )
        groups = parts * len(scene.materials) + scene.material_ids
        for group in np.unique(groups):
            members = np.flatnonzero(groups == group)
            for quads in np.array_split(members, len(members) // _QUADS_PER_BODY + 1):
                body = self._add_body(corners_m[quads], quads)
                image = scene.materials[scene.material_ids[quads[0]]].image
                self._bullet.changeVisualShape(body, -1, textureUniqueId=textures[id(image)])
                self._bodies.append((body, parts[quads[0]], quads))

    def relight(self, corner_colours: Array) -> None:
        for body, _, quads in self._bodies:
            colour = np.minimum(corner_colours[quads].mean(axis=(0, 1)), 1)
            self._bullet.changeVisualShape(body, -1, rgbaColor=(*colour.tolist(), 1))

    def render(self, lens: Lens, world_from_camera: Array) -> Array:
        return self.render_depths(lens, world_from_camera)[0]

    def render_depths(self, lens: Lens, world_from_camera: Array) -> tuple[Array, Array]:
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

    def _load_textures(self) -> dict[int, int]:
        """PyBullet takes textures only from files."""
        textures: dict[int, int] = {}
        with tempfile.TemporaryDirectory() as folder:
            for material in self._scene.materials:
                if id(material.image) not in textures:
                    path = Path(folder, f"{len(textures)}.bmp")
                    image = cv2.GaussianBlur(texels(material), (0, 0), _SOFTEN_PX[bool(material.tile_m)])
                    cv2.imencode(".bmp", image[..., ::-1])[1].tofile(path)
                    textures[id(material.image)] = self._bullet.loadTexture(str(path))
        return textures

    def _add_body(self, corners_m: Array, quads: Array) -> int:
        bullet, uv = self._bullet, self._scene.uv[quads]
        upward = np.dstack([uv[..., 0], np.ceil(uv[..., 1].max(axis=1, keepdims=True)) - uv[..., 1]])
        shape = bullet.createVisualShape(
            bullet.GEOM_MESH,
            vertices=corners_m.reshape(-1, 3).tolist(),
            indices=(4 * np.arange(len(quads))[:, None] + _TRIANGLES).ravel().tolist(),
            uvs=upward.reshape(-1, 2).tolist(),
            normals=self._scene.normals[quads].repeat(4, axis=0).tolist(),
        )
        return bullet.createMultiBody(0, -1, shape)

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
