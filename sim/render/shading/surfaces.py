"""Trilinear texturing and light, a stretch of a row at a time.

Each step is a plain loop over a few rows of one small scratch array, so that it compiles to vector
instructions. Only the reading of texels cannot. The casts keep a vector's lanes 32 bits wide.
"""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.render.shading.casts import f32, i32, u32, u64
from gazeslam.sim.render.shading.runs import Changes, find_changes
from gazeslam.sim.render.shading.triangles import (
    BLUE,
    GREEN,
    LEAST_LIGHT,
    MOST_LIGHT,
    NEARNESS,
    RED,
    TEXTURE_START,
    TEXTURE_U,
    TEXTURE_V,
    TOP_LEVEL,
    table_row,
)
from gazeslam.sim.render.view import FAR_M
from gazeslam.slam.base.geometry import Array

_STRETCH, _LANES = 320, 16
_PITCH = _STRETCH + _LANES
# Where each row of the scratch arrays starts.
_X, _Y, _X_STEP, _Y_STEP, _U, _V, _LEVEL, _START, _RED, _GREEN, _BLUE, _END = (_PITCH * k for k in range(12))
_SHARPER_LEVELS = 0.5  # keeps oblique surfaces from blurring more than they must
_LOG_OFFSET = 126.95  # a float's bits, over 2^23, are nearly this plus its logarithm
_TWO_BYTES = 0x00FF00FF


@compiled
def shade(
    numbers: Array,
    places: Array,
    planes: Array,
    labels: Array,
    texels: Array,
    changes: Changes,
    pixels: Array,
) -> None:
    """Fills `pixels` with packed RGBA. Each shows its triangle's colour at its place.

    `places` are (x and y, pixels), or have no pixels if those show their own centres.
    """
    height, width = numbers.shape
    work, reads, fetched = np.empty(_END, f32), np.empty(8 * _PITCH, u32), np.empty(8 * _PITCH, u32)
    for i in range(_END):
        work[i] = 1
    for y in range(height):
        for left in range(0, width, _STRETCH):
            count, here = u32(min(_STRETCH, width - left)), u64(y * width + left)
            if places.shape[1]:
                neighbour = u64(y * width + left + (-width if y else width * (height > 1)))
                for i in range(count):
                    work[_X + i], work[_Y + i] = places[0, here + u64(i)], places[1, here + u64(i)]
                    work[_Y_STEP + i] = work[_Y + i] - places[1, neighbour + u64(i)]
                work[_X + count] = work[_X + count - 1] + 1
                for i in range(count):
                    work[_X_STEP + i] = work[_X + 1 + i] - work[_X + i]
            else:
                for i in range(count):
                    work[_X + i], work[_Y + i] = i32(left + i), y
            ends, first = find_changes(numbers, y, left, 0, count - 1, changes), 0
            for run in range(ends + 1):
                end = changes[2][run] + 1 if run < ends else count
                _interpolate(planes, labels, numbers[y, left + first], first, end, work)
                first = end
            for level in range(2):
                _address(work, count, level, reads)
            for i in range(count):
                for pair in range(4):
                    texel, slot = u64(reads[pair * _PITCH + i]), 2 * (pair * _PITCH + i)
                    fetched[slot], fetched[slot + 1] = texels[texel], texels[texel + u64(1)]
            for i in range(count):
                pixels[here + u64(i)] = _filter(fetched, reads, work, i)


@compiled
def _interpolate(planes: Array, labels: Array, number: int, first: int, end: int, work: Array) -> None:
    """One triangle's run of pixels, in whole vectors. The next run overwrites what is too much."""
    nx, ny, n0 = table_row(planes, number, NEARNESS)
    (ux, uy, u0), (vx, vy, v0) = table_row(planes, number, TEXTURE_U), table_row(planes, number, TEXTURE_V)
    red, green, blue = (
        table_row(planes, number, RED),
        table_row(planes, number, GREEN),
        table_row(planes, number, BLUE),
    )
    least, most = table_row(planes, number, LEAST_LIGHT), table_row(planes, number, MOST_LIGHT)
    start, top_level = u32(labels[number, TEXTURE_START]).view(f32), f32(labels[number, TOP_LEVEL])
    for vector in range(first, end, _LANES):
        for lane in range(_LANES):
            i = (vector & 0xFFFF) + lane  # so it is known not to count from the end
            x, y = work[_X + i], work[_Y + i]
            depth = f32(1) / max(nx * x + ny * y + n0, f32(0.5 / FAR_M))
            u, v = (ux * x + uy * y + u0) * depth, (vx * x + vy * y + v0) * depth
            x_step, y_step = work[_X_STEP + i] * depth, work[_Y_STEP + i] * depth
            a, b, c, d = ux - u * nx, vx - v * nx, uy - u * ny, vy - v * ny
            footprint2 = f32(max((a * a + b * b) * x_step * x_step, (c * c + d * d) * y_step * y_step))
            level = f32(footprint2.view(i32)) * f32(-0.5 / 2**23) + f32(_LOG_OFFSET / 2 + _SHARPER_LEVELS)
            work[_LEVEL + i], work[_START + i] = min(max(level, f32(0)), top_level), start
            work[_U + i], work[_V + i] = u - np.floor(u), v - np.floor(v)
            work[_RED + i] = min(max((red[0] * x + red[1] * y + red[2]) * depth, least[0]), most[0])
            work[_GREEN + i] = min(max((green[0] * x + green[1] * y + green[2]) * depth, least[1]), most[1])
            work[_BLUE + i] = min(max((blue[0] * x + blue[1] * y + blue[2]) * depth, least[2]), most[2])


@compiled
def _address(work: Array, count: int, coarser: int, reads: Array) -> None:
    """For the finer level or the coarser: where two pairs of texels lie, and the shares across and down."""
    coarser &= 1  # an index that is known not to be negative needs no check
    for i in range(count):
        exact = work[_LEVEL + i]
        level = u32(i32(np.floor(exact) if coarser else np.ceil(exact)) & 15)
        side, shift = u32(u32(1) << level), u32(16 - level)
        x = u32(u32(u32(i32(work[_U + i] * f32(2**24))) >> shift) - 128)  # in 256ths of a texel
        y = u32(u32(u32(i32(work[_V + i] * f32(2**24))) >> shift) - 128)
        column, row = (x >> 8) & (side - 1), u32((y >> 8) & (side - 1))
        smaller_levels = ((u32(side << level) - 1) & 0x55555555) + 2 * (side - 1) + level
        upper = smaller_levels + f32(work[_START + i]).view(u32) + u32(row << level) + row + column
        reads[2 * coarser * _PITCH + i], reads[(2 * coarser + 1) * _PITCH + i] = upper, upper + side + 1
        reads[(4 + 2 * coarser) * _PITCH + i], reads[(5 + 2 * coarser) * _PITCH + i] = x & 255, y & 255


@compiled
def _filter(fetched: Array, reads: Array, work: Array, i: int) -> int:
    red_blue = green = u32(0)
    finer = u32(i32((work[_LEVEL + i] - np.floor(work[_LEVEL + i])) * f32(256)))
    for level in range(2):
        across, down = reads[(4 + 2 * level) * _PITCH + i], reads[(5 + 2 * level) * _PITCH + i]
        upper, lower = 4 * level * _PITCH + 2 * i, (4 * level + 2) * _PITCH + 2 * i
        a, b, c, d = fetched[upper], fetched[upper + 1], fetched[lower], fetched[lower + 1]
        own_red_blue = mix_two(mix_two(a, b, across), mix_two(c, d, across), down)
        own_green = mix_two(
            mix_two(u32(a >> 8), u32(b >> 8), across), mix_two(u32(c >> 8), u32(d >> 8), across), down
        )
        red_blue = mix_two(own_red_blue, red_blue, finer) if level else own_red_blue
        green = mix_two(own_green, green, finer) if level else own_green
    lit_red = i32(min(f32(i32(red_blue & 255)) * work[_RED + i], f32(255)) + f32(0.5))
    lit_green = i32(min(f32(i32(green & 255)) * work[_GREEN + i], f32(255)) + f32(0.5))
    lit_blue = i32(min(f32(i32(red_blue >> 16)) * work[_BLUE + i], f32(255)) + f32(0.5))
    return u32(lit_red | lit_green << 8 | lit_blue << 16)


@compiled
def mix_two(first: int, second: int, share: int) -> int:
    """Mixes the first and the third bytes of two packed colours at once. `share` is the second's, of 256."""
    start, end = first & _TWO_BYTES, second & _TWO_BYTES
    return u32(u32((start << 8) + (end - start) * share + 0x00800080) >> 8 & _TWO_BYTES)
