"""The fast renderer: one draw call, one texture array, and edges smoothed from their exact positions.

Multisampling is costly on a CPU. Instead each pixel's alpha says how far away its quad's edge is, along x
or y, and `_smooth_edges` mixes the two pixels on either side by the share that each surface covers.
"""

import sys

import cv2
import moderngl
import numpy as np

from attention.base.errors import InputError
from attention.base.jit import compiled
from sim.render.culling import Culler
from sim.render.view import BACKGROUND, TEXTURE_PX, Lens, texels
from sim.scene.scene import Scene
from slam.base.geometry import Array, invert

_VERTEX_SHADER = """
#version 330
uniform mat4 clip_from_world;
in vec3 position;
in vec4 uv_outline;
in vec2 layer_mover;
in vec3 colour;
out vec4 place;
out vec3 light;
flat out vec2 ids;
void main() {
    gl_Position = clip_from_world * vec4(position, 1);
    place = uv_outline;
    light = colour;
    ids = layer_mover;
}
"""

_COLOUR_SHADER = """
#version 330
uniform sampler2DArray textures;
in vec4 place;
in vec3 light;
flat in vec2 ids;
out vec4 pixel;
void main() {
    vec2 per_x = dFdx(place.zw), per_y = dFdy(place.zw);
    bvec2 along_y = greaterThan(abs(per_y), abs(per_x));
    vec2 to_edge_px = (round(place.zw) - place.zw) / (mix(per_x, per_y, along_y) + 1e-9);
    vec2 code = 64 + 63 * to_edge_px + 128 * vec2(along_y);
    vec2 gap = abs(to_edge_px);
    float alpha = min(gap.x, gap.y) < 1 ? (gap.x < gap.y ? code.x : code.y) : 0;
    pixel = vec4(light * texture(textures, vec3(place.xy, ids.x), -0.5).rgb, alpha / 255);
}
"""

_MOVER_SHADER = """
#version 330
flat in vec2 ids;
out vec4 pixel;
void main() { pixel = vec4(ids.y / 255); }
"""


def create_context() -> moderngl.Context:
    """On Linux, EGL needs no display. Elsewhere it does not exist."""
    backend = {"backend": "egl"} if sys.platform == "linux" else {}
    return moderngl.create_context(330, standalone=True, **backend)  # type: ignore[arg-type]


class GlRenderer:
    name = "gl"

    def __init__(self, scene: Scene, context: moderngl.Context) -> None:
        self._scene, self._context, self._culler = scene, context, Culler(scene)
        self.driver = f"{context.info['GL_RENDERER']}, {context.info['GL_VERSION']}"
        context.enable(moderngl.DEPTH_TEST)
        self._textures, layers = self._upload_textures()
        ids = np.column_stack([layers[scene.material_ids], scene.mover_ids])[:, None].repeat(4, axis=1)
        self._positions = context.buffer(scene.corners_m)
        self._surfaces = context.buffer(np.dstack([scene.uv, scene.outline, ids]).astype(np.float32))
        self._colours = context.buffer(reserve=scene.corners_m.nbytes)
        self._indices = context.buffer(reserve=24 * len(scene.corners_m), dynamic=True)
        self._passes: dict[str, moderngl.VertexArray] = {}
        self._target = self._new_target(1, 1)

    def relight(self, corner_colours: Array) -> None:
        with self._context:
            self._colours.write(corner_colours)

    def render(self, lens: Lens, world_from_camera: Array) -> Array:
        pixels = self._draw(_COLOUR_SHADER, lens, world_from_camera, BACKGROUND)
        image = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
        _smooth_edges(pixels, image)
        return image

    def mover_ids(self, lens: Lens, world_from_camera: Array) -> Array:
        return self._draw(_MOVER_SHADER, lens, world_from_camera, (0, 0, 0))[..., 0].copy()

    def close(self) -> None:
        with self._context:
            self._release_target()
            for drawing in self._passes.values():
                drawing.program.release()
                drawing.release()
            for owned in (self._textures, self._positions, self._surfaces, self._colours, self._indices):
                owned.release()
        self._context.release()

    def _upload_textures(self) -> tuple[moderngl.TextureArray, Array]:
        """The texture array, and each material's layer in it."""
        materials = self._scene.materials
        distinct = {id(material.image): material for material in materials}
        if len(distinct) > (limit := self._context.info["GL_MAX_ARRAY_TEXTURE_LAYERS"]):
            raise InputError(f"the world has {len(distinct)} textures; this graphics driver takes {limit}")
        textures = self._context.texture_array((TEXTURE_PX, TEXTURE_PX, len(distinct)), 4)
        for layer, material in enumerate(distinct.values()):
            textures.write(
                cv2.cvtColor(texels(material), cv2.COLOR_RGB2RGBA), (0, 0, layer, TEXTURE_PX, TEXTURE_PX, 1)
            )
        textures.build_mipmaps()
        textures.use()
        layers = {key: layer for layer, key in enumerate(distinct)}
        return textures, np.array([layers[id(material.image)] for material in materials])

    def _new_target(self, width: int, height: int) -> moderngl.Framebuffer:
        size = (width, height)
        return self._context.framebuffer(
            [self._context.renderbuffer(size)], self._context.depth_renderbuffer(size)
        )

    def _release_target(self) -> None:
        for owned in (self._target, *self._target.color_attachments, self._target.depth_attachment):
            owned.release()

    def _pass(self, shader: str) -> moderngl.VertexArray:
        if shader not in self._passes:
            program = self._context.program(vertex_shader=_VERTEX_SHADER, fragment_shader=shader)
            inputs = [
                (self._positions, "3f", "position"),
                (self._surfaces, "4f 2f", "uv_outline", "layer_mover"),
                (self._colours, "3f", "colour"),
            ]
            self._passes[shader] = self._context.vertex_array(
                program, inputs, self._indices, skip_errors=True
            )
        return self._passes[shader]

    def _draw(
        self, shader: str, lens: Lens, world_from_camera: Array, background: tuple[float, ...]
    ) -> Array:
        scene, viewport = self._scene, (0, 0, lens.width, lens.height)
        clip_from_world = lens.clip_from_camera() @ invert(world_from_camera)
        indices = self._culler.visible_indices(clip_from_world, world_from_camera[:3, 3].copy())
        pixels = np.empty((lens.height, lens.width, 4), np.uint8)
        with self._context:
            if self._target.size != (lens.width, lens.height):
                self._release_target()
                self._target = self._new_target(lens.width, lens.height)
                self._target.use()
            if scene.parts:
                self._positions.write(
                    scene.corners_m[scene.fixed_count :], scene.corners_m[: scene.fixed_count].nbytes
                )
            self._target.clear(*background)
            if len(indices):
                drawing = self._pass(shader)
                drawing.program["clip_from_world"].write(clip_from_world.T.astype(np.float32, order="C"))
                self._indices.write(indices)
                drawing.render(vertices=len(indices))
            self._target.read_into(pixels, viewport, components=4)
        return pixels


@compiled
def _smooth_edges(pixels: Array, image: Array) -> None:
    height, width = image.shape[:2]
    for y in range(height):
        for x in range(width):
            code = np.int64(pixels[y, x, 3])
            if code == 0:
                continue
            offset = (code & 127) - 64  # 63 is one pixel
            step = 1 if offset > 0 else -1
            other_x, other_y = (x, y + step) if code & 128 else (x + step, y)
            if offset == 0 or not (0 <= other_x < width and 0 <= other_y < height):
                continue
            gap = abs(offset) / 63
            mixed_x, mixed_y, own = (x, y, gap + 0.5) if gap < 0.5 else (other_x, other_y, gap - 0.5)
            for channel in range(3):
                mixed = own * pixels[y, x, channel] + (1 - own) * pixels[other_y, other_x, channel]
                image[mixed_y, mixed_x, channel] = mixed + 0.5
