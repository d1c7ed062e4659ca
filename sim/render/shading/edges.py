"""Smooth outlines. Neighbours that show different quads are mixed by where the edge passes between them."""

from numpy import float32 as f32
from numpy import uint32 as u32

from gazeslam.base.jit import compiled
from gazeslam.sim.render.shading.runs import Changes, find_changes
from gazeslam.sim.render.shading.triangles import ACROSS, IS_OUTLINED, NEARNESS, QUAD, UP
from gazeslam.slam.base.geometry import Array

# In steps from a quad's last pixel. In a warped picture a pixel's triangle is that of the nearest rendered
# one, so its edge may lie a little before it, or a little past the next.
_NEAREST_EDGE, _FARTHEST_EDGE = f32(-0.5), f32(1.5)


@compiled
def smooth_edges(
    numbers: Array, places: Array, planes: Array, labels: Array, changes: Changes, pixels: Array
) -> None:
    """Along the rows first, then down the columns. `places` are (2, n), and the packed `pixels` (n,)."""
    (height, width), flat = numbers.shape, numbers.ravel()
    for down in range(2):
        step = width if down else 1
        for first in range(0, (height - down) * width, width):
            for i in range(find_changes(flat[first:], flat[first + step :], width - 1 + down, changes)):
                own, other = u32(first + changes[2][i]), u32(first + changes[2][i] + step)
                a, b = flat[own], flat[other]
                if labels[a, QUAD] == labels[b, QUAD] or not labels[a, IS_OUTLINED] | labels[b, IS_OUTLINED]:
                    continue
                x, y = places[0, own], places[1, own]
                dx, dy = places[0, other] - x, places[1, other] - y
                by_a = _reach(planes, a, x, y, dx, dy, down) if labels[a, IS_OUTLINED] else _FARTHEST_EDGE
                x, y = x + dx, y + dy
                by_b = _reach(planes, b, x, y, -dx, -dy, down) if labels[b, IS_OUTLINED] else _FARTHEST_EDGE
                if min(by_a, by_b) >= _FARTHEST_EDGE:
                    continue
                x, y, lead = x - dx * f32(0.5), y - dy * f32(0.5), f32(0)
                for k, factor in enumerate((x, y, f32(1))):
                    lead += (planes[a, NEARNESS, k] - planes[b, NEARNESS, k]) * factor
                # If both quads end here, the edge is the nearer one's.
                is_of_a = by_b >= _FARTHEST_EDGE or (by_a < _FARTHEST_EDGE and lead > 0)
                reach = by_a if is_of_a else f32(1) - by_b
                mixed, share = (own, reach + f32(0.5)) if reach < 0.5 else (other, reach - f32(0.5))
                pixels[mixed] = _mix(pixels[own], pixels[other], int(share * f32(256) + f32(0.5)))


@compiled
def _reach(planes: Array, number: int, x: float, y: float, dx: float, dy: float, down: int) -> float:
    """After how many steps (dx, dy) the quad ends, at an edge that they cross rather than run along."""
    reach = _FARTHEST_EDGE
    for row in range(ACROSS, UP + 1):
        for side in range(2):  # the edges at which this coordinate is 0, and 1
            a = planes[number, row, 0] - f32(side) * planes[number, NEARNESS, 0]
            b = planes[number, row, 1] - f32(side) * planes[number, NEARNESS, 1]
            c = planes[number, row, 2] - f32(side) * planes[number, NEARNESS, 2]
            change = a * dx + b * dy
            is_way_out = (change * f32(2 * side - 1) > 0) & ((abs(b) > abs(a)) == (down > 0))
            steps = -(a * x + b * y + c) / change
            reach = steps if is_way_out & (steps < reach) else reach
    return max(reach, _NEAREST_EDGE)


@compiled
def _mix(first: int, second: int, share: int) -> int:
    """Of packed colours. `share` is the first one's, of 256."""
    red_blue = (first & 0xFF00FF) * share + (second & 0xFF00FF) * (256 - share) + 0x800080
    green = (first & 0xFF00) * share + (second & 0xFF00) * (256 - share) + 0x8000
    return (red_blue & 0xFF00FF00 | green & 0xFF0000) >> 8
