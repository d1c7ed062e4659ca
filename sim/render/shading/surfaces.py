"""Trilinear texturing and light, a stretch of a row at a time.

Each step is a plain loop over a few rows of one small scratch array, so that it compiles to vector
instructions. Only the reading of texels cannot. Integers are cast at every step to keep them 32 bits wide.
"""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32

from gazeslam.base.jit import compiled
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
)
from gazeslam.sim.render.view import FAR_M
from gazeslam.slam.base.geometry import Array

_STRETCH, _LANES = 320, 16
_PITCH = _STRETCH + _LANES
# Where each row of the scratch arrays starts.
_X, _Y, _X_STEP, _Y_STEP, _U, _V, _LEVEL, _START, _RED, _GREEN, _BLUE, _END = (_PITCH * k for k in range(12))
_SHARPER_LEVELS = 0.5  # keeps oblique surfaces from blurring more than they must
_TWO_BYTES = u32(0x00FF00FF)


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
    """Fills `pixels` with packed RGBA. Each shows its triangle's colour at its place (2, height, width)."""
    height, width = pixels.shape
    work, reads = np.empty(_END, f32), np.empty(8 * _PITCH, u32)
    fetched, lasts = np.empty(8 * _PITCH, u32), changes[2]
    for i in range(_END):
        work[i] = 0
    for y in range(height):
        for left in range(0, width, _STRETCH):
            count = u32(min(_STRETCH, width - left))
            _load_places(places, y, left, count, work)
            row, first = numbers[y, left:], u32(0)
            ends = find_changes(row, row[1:], count - 1, changes)
            lasts[ends] = count - 1
            for run in range(np.int64(ends) + 1):
                _interpolate(planes, labels, row[first], first, u32(lasts[run] + 1), work)
                first = u32(lasts[run] + 1)
            _address(work, count, reads)
            for i in range(count):
                for pair in range(4):
                    texel = np.uint64(reads[pair * _PITCH + i])
                    slot = 2 * (pair * _PITCH + i)
                    fetched[slot], fetched[slot + 1] = texels[texel], texels[texel + np.uint64(1)]
            _filter(fetched, reads, work, count, pixels[y, left:])


@compiled
def _load_places(places: Array, y: int, left: int, count: int, work: Array) -> None:
    xs, ys = places[0, y, left:], places[1, y, left:]
    other_ys = places[1, y - 1 if y else min(1, places.shape[1] - 1), left:]
    for i in range(count):
        work[_X + i], work[_Y + i], work[_Y_STEP + i] = xs[i], ys[i], ys[i] - other_ys[i]
    work[_X + count] = xs[max(count - 2, 0)]
    for i in range(count):
        work[_X_STEP + i] = work[_X + 1 + i] - work[_X + i]


@compiled
def _interpolate(planes: Array, labels: Array, number: int, first: int, end: int, work: Array) -> None:
    """One triangle's run of pixels, in whole vectors. The next run overwrites what is too much."""
    p = planes[number]
    nx, ny, n0 = p[NEARNESS, 0], p[NEARNESS, 1], p[NEARNESS, 2]
    ux, uy, u0, vx, vy, v0 = (
        p[TEXTURE_U, 0],
        p[TEXTURE_U, 1],
        p[TEXTURE_U, 2],
        p[TEXTURE_V, 0],
        p[TEXTURE_V, 1],
        p[TEXTURE_V, 2],
    )
    red, green, blue = _channel(p, RED), _channel(p, GREEN), _channel(p, BLUE)
    start, top_level = u32(labels[number, TEXTURE_START]).view(f32), f32(labels[number, TOP_LEVEL])
    for vector in range(first, end, _LANES):
        for lane in range(_LANES):
            i = u32(vector) + u32(lane)
            x, y = work[u32(_X) + i], work[u32(_Y) + i]
            depth = f32(1) / max(nx * x + ny * y + n0, f32(0.5 / FAR_M))
            u, v = (ux * x + uy * y + u0) * depth, (vx * x + vy * y + v0) * depth
            x_step, y_step = work[u32(_X_STEP) + i] * depth, work[u32(_Y_STEP) + i] * depth
            across2 = ((ux - u * nx) ** 2 + (vx - v * nx) ** 2) * x_step * x_step
            down2 = ((uy - u * ny) ** 2 + (vy - v * ny) ** 2) * y_step * y_step
            # A float's bits are nearly its logarithm.
            level = f32(f32(max(across2, down2)).view(i32)) * f32(-0.5 / 2**23) + f32(
                126.95 / 2 + _SHARPER_LEVELS
            )
            work[u32(_LEVEL) + i], work[u32(_START) + i] = min(max(level, f32(0)), top_level), start
            work[u32(_U) + i], work[u32(_V) + i] = u - np.floor(u), v - np.floor(v)
            work[u32(_RED) + i] = _light(red, x, y, depth)
            work[u32(_GREEN) + i] = _light(green, x, y, depth)
            work[u32(_BLUE) + i] = _light(blue, x, y, depth)


@compiled
def _channel(p: Array, row: int) -> tuple[float, ...]:
    return p[row, 0], p[row, 1], p[row, 2], p[LEAST_LIGHT, row - RED], p[MOST_LIGHT, row - RED]


@compiled
def _light(channel: tuple[float, ...], x: float, y: float, depth: float) -> float:
    a, b, c, least, most = channel
    return min(max((a * x + b * y + c) * depth, least), most)


@compiled
def _address(work: Array, count: int, reads: Array) -> None:
    """For the finer and the coarser level: where two pairs of texels lie, and the shares between them."""
    for i in range(count):
        fine = u32(i32(np.ceil(work[_LEVEL + i])))
        coarse = u32(max(i32(fine), i32(1)) - 1)
        start = f32(work[_START + i]).view(u32)
        u, v = u32(i32(work[_U + i] * f32(2**24))), u32(i32(work[_V + i] * f32(2**24)))
        reads[i], reads[_PITCH + i], reads[4 * _PITCH + i] = _footprint(start, fine, u, v)
        reads[2 * _PITCH + i], reads[3 * _PITCH + i], reads[5 * _PITCH + i] = _footprint(start, coarse, u, v)
        reads[6 * _PITCH + i] = i32((f32(i32(fine)) - work[_LEVEL + i]) * f32(256))


@compiled
def _footprint(start: int, level: int, u: int, v: int) -> tuple[int, int, int]:
    """`u` and `v` are in 2^-24 of the image. The shares, across and down, are a byte each."""
    level = u32(level & u32(15))
    side = u32(u32(1) << level)
    last, shift = u32(side - u32(1)), u32(u32(u32(16) - level) & u32(31))
    x, y = u32(u32(u >> shift) - u32(128)), u32(u32(v >> shift) - u32(128))
    column, row = u32(u32(x >> u32(8)) & last), u32(u32(y >> u32(8)) & last)
    smaller = u32(u32(u32(side << level) - u32(1)) & u32(0x55555555)) + last + last + level
    upper = u32(start + smaller + u32(row << level) + row + column)
    return upper, u32(upper + side + u32(1)), u32(u32(x & u32(255)) | u32(u32(y & u32(255)) << u32(8)))


@compiled
def _filter(fetched: Array, reads: Array, work: Array, count: int, pixels: Array) -> None:
    for i in range(count):
        fine = _bilinear(fetched, 2 * i, reads[4 * _PITCH + i])
        coarse = _bilinear(fetched, 4 * _PITCH + 2 * i, reads[5 * _PITCH + i])
        red_blue, green = _mix(fine, coarse, reads[6 * _PITCH + i])
        red, blue = u32(red_blue & u32(255)), u32(red_blue >> u32(16))
        lit = _lit(red, work[_RED + i]) | u32(_lit(u32(green & u32(255)), work[_GREEN + i]) << u32(8))
        pixels[i] = lit | u32(_lit(blue, work[_BLUE + i]) << u32(16))


@compiled
def _bilinear(fetched: Array, upper: int, shares: int) -> tuple[int, int]:
    across, down = u32(shares & u32(255)), u32(shares >> u32(8))
    above, lower = _mix(_split(fetched[upper]), _split(fetched[upper + 1]), across), upper + 2 * _PITCH
    return _mix(above, _mix(_split(fetched[lower]), _split(fetched[lower + 1]), across), down)


@compiled
def _split(texel: int) -> tuple[int, int]:
    """Red with blue, and green with alpha, a byte apart so that two channels are mixed at once."""
    return u32(texel & _TWO_BYTES), u32(u32(texel >> u32(8)) & _TWO_BYTES)


@compiled
def _mix(first: tuple[int, int], second: tuple[int, int], share: int) -> tuple[int, int]:
    """`share` is of 256."""
    one = u32(u32(first[0] << u32(8)) + u32(second[0] - first[0]) * share + u32(0x00800080))
    other = u32(u32(first[1] << u32(8)) + u32(second[1] - first[1]) * share + u32(0x00800080))
    return u32(u32(one >> u32(8)) & _TWO_BYTES), u32(u32(other >> u32(8)) & _TWO_BYTES)


@compiled
def _lit(value: int, light: float) -> int:
    return u32(min(i32(f32(i32(value)) * light + f32(0.5)), i32(255)))
