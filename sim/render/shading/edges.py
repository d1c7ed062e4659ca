"""Smooth outlines. Neighbours that show different quads are mixed by where the edge passes between them."""

from gazeslam.base.jit import compiled
from gazeslam.sim.render.shading.casts import f32, u32
from gazeslam.sim.render.shading.runs import Changes, find_changes
from gazeslam.sim.render.shading.surfaces import mix_two
from gazeslam.sim.render.shading.triangles import ACROSS, IS_OUTLINED, NEARNESS, QUAD, UP, table_row
from gazeslam.slam.base.geometry import Array

# In steps from a quad's last pixel. In a warped picture a pixel's triangle is that of the nearest rendered
# one, so its edge may lie a little before it, or a little past the next.
_NEAREST_EDGE, _FARTHEST_EDGE = f32(-0.5), f32(1.5)


@compiled
def smooth_edges(
    numbers: Array, places: Array, planes: Array, labels: Array, changes: Changes, pixels: Array
) -> None:
    """Along the rows first, then down the columns. The arguments are those of `shade`."""
    height, width = numbers.shape
    for down in range(2):
        for row in range(height - down):
            for i in range(find_changes(numbers, row, 0, down, width - 1 + down, changes)):
                column = changes[2][i]
                a, b = numbers[u32(row), column], numbers[u32(row + down), u32(column + 1 - down)]
                if labels[a, QUAD] == labels[b, QUAD] or not labels[a, IS_OUTLINED] | labels[b, IS_OUTLINED]:
                    continue
                own, other = u32(row * width + column), u32((row + down) * width + column + 1 - down)
                x, y, dx, dy = f32(column), f32(row), f32(1 - down), f32(down)
                if places.shape[1]:
                    x, y = places[0, own], places[1, own]
                    dx, dy = places[0, other] - x, places[1, other] - y
                by_a, a_nearness = _reach(planes, labels, a, x, y, dx, dy, down)
                by_b, b_nearness = _reach(planes, labels, b, x + dx, y + dy, -dx, -dy, down)
                if min(by_a, by_b) < _FARTHEST_EDGE:
                    # If both quads end here, the edge is the nearer one's.
                    is_of_a = (by_b >= _FARTHEST_EDGE) | (by_a < _FARTHEST_EDGE) & (a_nearness > b_nearness)
                    reach = by_a if is_of_a else f32(1) - by_b
                    share = u32(int((1 + (reach >= 0.5) - 0.5 - reach) * 256 + 0.5))
                    first, second = pixels[own], pixels[other]
                    green = mix_two(u32(first >> 8), u32(second >> 8), share)
                    pixels[other if reach >= 0.5 else own] = mix_two(first, second, share) | green << 8


@compiled
def _reach(
    planes: Array, labels: Array, number: int, x: float, y: float, dx: float, dy: float, down: int
) -> tuple[float, float]:
    """After how many steps the quad ends, at an edge that they cross squarely enough; and its nearness."""
    reach, (nx, ny, n0) = _FARTHEST_EDGE, table_row(planes, number, NEARNESS)
    if labels[number, IS_OUTLINED]:
        for row in range(ACROSS, UP + 1):
            a, b, c = table_row(planes, number, row)
            for _ in range(2):  # the edges at which this coordinate is 0, and 1
                change = a * dx + b * dy
                steps = -(a * x + b * y + c) / change
                reach = steps if (change < 0) & ((abs(b) > abs(a)) == (down > 0)) & (steps < reach) else reach
                a, b, c = nx - a, ny - b, n0 - c
    return max(reach, _NEAREST_EDGE), nx * (x + dx * f32(0.5)) + ny * (y + dy * f32(0.5)) + n0
