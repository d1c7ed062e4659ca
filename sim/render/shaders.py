"""The GL renderer's shaders, and the pass over their output that smooths edges.

Multisampling is costly on a CPU. Instead each pixel's alpha says how far away its quad's edge is, along x
or y, and `smooth_edges` mixes the two pixels on either side by the share that each surface covers.
"""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

VERTEX = """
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

_SURFACE = """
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
    pixel = vec4(light * TEXEL.rgb, alpha / 255);
}
"""

# The bias keeps oblique surfaces from blurring more than they must.
DETAILED = _SURFACE.replace("TEXEL", "texture(textures, vec3(place.xy, ids.x), -0.5)")
FAINT = _SURFACE.replace("TEXEL", "texture(textures, vec3(place.xy, ids.x))")
FINE = DETAILED + "// Its own program, which reads the other array.\n"

MOVERS = """
#version 330
flat in vec2 ids;
out vec4 pixel;
void main() { pixel = vec4(ids.y / 255); }
"""


@compiled
def smooth_edges(pixels: Array, image: Array) -> None:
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
