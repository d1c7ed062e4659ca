"""The fast renderer: four draw calls over two texture arrays, with the light baked into the corners."""

import sys
from collections import defaultdict
from itertools import pairwise

import cv2
import moderngl
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.render import shaders
from gazeslam.sim.render.culling import BATCHES, Culler
from gazeslam.sim.render.occlusion import DepthCuller
from gazeslam.sim.render.view import BACKGROUND, TEXTURE_PX, Lens, fine_side_px, texels
from gazeslam.sim.scene.mesh import Colour
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array, invert

# Filtering is most of a CPU's work. Paint and plaster vary by less than the camera's noise and need none.
_FAINT_SIGMA_GREY = 2.5


def create_context() -> moderngl.Context:
    """On Linux, EGL needs no display. Elsewhere it does not exist."""
    backend = {"backend": "egl"} if sys.platform == "linux" else {}
    return moderngl.create_context(330, standalone=True, **backend)  # type: ignore[arg-type]


class GlRenderer:
    name = "gl"

    def __init__(self, scene: Scene, context: moderngl.Context) -> None:
        self._scene, self._context = scene, context
        self.driver = f"{context.info['GL_RENDERER']}, {context.info['GL_VERSION']}"
        context.enable(moderngl.DEPTH_TEST)
        layers, is_faint = np.zeros(len(scene.materials), np.float32), np.zeros(len(scene.materials), bool)
        self._textures, self._fine = (self._upload_textures(fine, layers, is_faint) for fine in (False, True))
        for unit, textures in enumerate((self._textures, self._textures, self._fine)):
            textures.use(unit)
        self._unfiltered = context.sampler(filter=(moderngl.NEAREST_MIPMAP_NEAREST, moderngl.NEAREST))
        self._unfiltered.use(1)
        is_fine = np.array([material.is_fine for material in scene.materials])[scene.material_ids]
        batches = np.select([is_fine, is_faint[scene.material_ids]], [3, 1], 2 * scene.is_shell)
        self._culler = (DepthCuller if scene.occluders is None else Culler)(scene, batches)
        ids = np.column_stack([layers[scene.material_ids], scene.mover_ids])[:, None].repeat(4, axis=1)
        self._positions = context.buffer(scene.corners_m)
        self._surfaces = context.buffer(
            np.dstack([scene.uv, scene.outline, ids]).astype(np.float32, copy=False)
        )
        self._colours = context.buffer(reserve=scene.corners_m.nbytes)
        self._indices = context.buffer(reserve=24 * len(scene.corners_m), dynamic=True)
        self._drawings: dict[str, moderngl.VertexArray] = {}
        self._target = self._new_target(1, 1)

    def relight(self, corner_colours: Array) -> None:
        with self._context:
            self._colours.write(corner_colours)

    def render(self, lens: Lens, world_from_camera: Array) -> Array:
        pixels = self._draw(
            (shaders.DETAILED, shaders.FAINT, shaders.DETAILED, shaders.FINE),
            lens,
            world_from_camera,
            BACKGROUND,
        )
        image = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
        shaders.smooth_edges(pixels, image)
        return image

    def render_depths(self, lens: Lens, world_from_camera: Array) -> tuple[Array, Array]:
        image, depths = self.render(lens, world_from_camera), np.empty((lens.height, lens.width), np.float32)
        with self._context:
            self._target.read_into(depths, components=1, attachment=-1, dtype="f4")
        return image, depths

    def mover_ids(self, lens: Lens, world_from_camera: Array) -> Array:
        return self._draw((shaders.MOVERS,) * BATCHES, lens, world_from_camera, (0, 0, 0))[..., 0].copy()

    def close(self) -> None:
        with self._context:
            self._release_target()
            for drawing in self._drawings.values():
                drawing.program.release()
                drawing.release()
            for owned in (self._textures, self._unfiltered, self._positions, self._surfaces, self._colours):
                owned.release()
            self._indices.release()
            self._fine.release()
        self._context.release()

    def _upload_textures(self, is_fine: bool, layers: Array, is_faint: Array) -> moderngl.TextureArray:
        """The array of the fine images or of the others. Notes each material's layer, and if it is faint."""
        materials, rows = self._scene.materials, defaultdict(list)
        for row, material in enumerate(materials):
            if material.is_fine == is_fine:
                rows[id(material.image)].append(row)
        if len(rows) > (limit := self._context.info["GL_MAX_ARRAY_TEXTURE_LAYERS"]):
            raise InputError(f"the world has {len(rows)} textures; this graphics driver takes {limit}")
        side_px = fine_side_px(materials) if is_fine else TEXTURE_PX
        textures = self._context.texture_array((side_px, side_px, max(len(rows), 1)), 4)
        for layer, users in enumerate(rows.values()):
            image = cv2.cvtColor(texels(materials[users[0]], side_px), cv2.COLOR_RGB2RGBA)
            textures.write(image, (0, 0, layer, side_px, side_px, 1))
            layers[users], is_faint[users] = layer, cv2.meanStdDev(image)[1].max() < _FAINT_SIGMA_GREY
        textures.build_mipmaps()
        return textures

    def _new_target(self, width: int, height: int) -> moderngl.Framebuffer:
        context, size = self._context, (width, height)
        return context.framebuffer([context.renderbuffer(size)], context.depth_renderbuffer(size))

    def _release_target(self) -> None:
        for owned in (self._target, *self._target.color_attachments, self._target.depth_attachment):
            owned.release()

    def _drawing(self, shader: str) -> moderngl.VertexArray:
        if shader not in self._drawings:
            program = self._context.program(vertex_shader=shaders.VERTEX, fragment_shader=shader)
            if unit := {shaders.FAINT: 1, shaders.FINE: 2}.get(shader):
                program["textures"] = unit
            inputs = [
                (self._positions, "3f", "position"),
                (self._surfaces, "4f 2f", "uv_outline", "layer_mover"),
                (self._colours, "3f", "colour"),
            ]
            self._drawings[shader] = self._context.vertex_array(
                program, inputs, self._indices, skip_errors=True
            )
        return self._drawings[shader]

    def _draw(
        self,
        batch_shaders: tuple[str, ...],
        lens: Lens,
        world_from_camera: Array,
        background: Colour,
    ) -> Array:
        """A shader each for detailed things, faint surfaces the detailed shell, and fine images."""
        scene = self._scene
        clip_from_world = lens.clip_from_camera() @ invert(world_from_camera)
        indices, starts = self._culler.visible_indices(
            clip_from_world, world_from_camera[:3, 3].copy(), (lens.width, lens.height)
        )
        matrix = clip_from_world.T.astype(np.float32, order="C")
        pixels = np.empty((lens.height, lens.width, 4), np.uint8)
        with self._context:
            if self._target.size != (lens.width, lens.height):
                self._release_target()
                self._target = self._new_target(lens.width, lens.height)
                self._target.use()
            if scene.parts:
                fixed, moving = np.split(scene.corners_m, [scene.fixed_count])
                self._positions.write(moving, fixed.nbytes)
            self._indices.write(indices)
            self._target.clear(color=(*background, 0.0))
            for shader, (first, end) in zip(batch_shaders, pairwise(starts.tolist()), strict=True):
                if first == end:
                    continue
                drawing = self._drawing(shader)
                drawing.program["clip_from_world"].write(matrix)  # type: ignore[union-attr]
                drawing.render(vertices=end - first, first=first)
            self._target.read_into(pixels, components=4)
        return pixels
