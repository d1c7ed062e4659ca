"""The triangle at each pixel, in a scene of any shape.

In a dense scene most triangles are hidden or fall between pixel centres.
So clusters are drawn from near to far, and a hidden one is passed over whole.
"""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.render.view import NEAR_M, Lens
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array, invert

_SLACK_PX = 1e-4  # so that rounding opens no crack between neighbours
# What is drawn first keeps a tie, and fronts go first: modellers lay the two sides of a sheet on each other.
_FRONT_FAVOUR, _BACK_FAVOUR = 0.999995, 0.999


class Raster(NamedTuple):
    triangles: Array  # those that show, each as twice its quad's number plus its half
    numbers: Array  # at each pixel, one more than the row in `triangles`; 0 for the background
    nearness: Array  # at each pixel, one over the depth


def rasterise(scene: Scene, lens: Lens, world_from_camera: Array) -> Raster:
    width, height, fx, fy, cx, cy = lens
    projection = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) @ invert(world_from_camera)[:3]
    clusters, boxes = _project_clusters(scene.cluster_bounds, projection, width, height, NEAR_M)
    order = np.argsort(-boxes[:, 4], kind="stable")
    clusters, boxes, eye_m = clusters[order], boxes[order], world_from_camera[:3, 3].copy()
    nearness, numbers = np.zeros((height, width), np.float32), np.zeros((height, width), np.uint32)
    mesh = (scene.corners_m, scene.is_two_sided, scene.cluster_starts)
    triangles, count = np.empty(2 * len(scene.corners_m), np.uint32), 0
    for of_backs in (False, True) if scene.has_backs else (False,):
        count = _draw_clusters(
            *mesh, clusters, boxes, of_backs, projection, eye_m, NEAR_M, nearness, numbers, triangles, count
        )
    return Raster(_keep_shown(triangles[:count], numbers.ravel()), numbers, nearness)


@compiled
def _project(matrix: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@compiled
def _sides_beyond(u: float, v: float, w: float, width: int, height: int) -> int:
    return (u < -w) + 2 * (u > width * w) + 4 * (v < -w) + 8 * (v > height * w) + 16 * (w < 0)


@compiled
def _project_clusters(
    bounds: Array, projection: Array, width: int, height: int, near_m: float
) -> tuple[Array, Array]:
    """The clusters in view; and of each, its first and last column and row, and its greatest nearness."""
    clusters, boxes, count = np.empty(len(bounds), np.int64), np.empty((len(bounds), 5)), 0
    for cluster in range(len(bounds)):
        box, beyond = bounds[cluster], 31
        left, right, top, bottom, least_m = np.inf, -np.inf, np.inf, -np.inf, np.inf
        for k in range(8):
            u, v, w = _project(projection, box[k & 1, 0], box[k >> 1 & 1, 1], box[k >> 2, 2])
            beyond &= _sides_beyond(u, v, w, width, height)
            left, right, top, bottom = (
                min(left, u / w),
                max(right, u / w),
                min(top, v / w),
                max(bottom, v / w),
            )
            least_m = min(least_m, w)
        if not beyond:
            if least_m < near_m:
                left, right, top, bottom, least_m = 0, width, 0, height, near_m
            clusters[count], boxes[count, 4] = cluster, 1 / least_m
            boxes[count, 0], boxes[count, 1] = max(left, 0), min(right + 0.01, width - 1)
            boxes[count, 2], boxes[count, 3] = max(top, 0), min(bottom + 0.01, height - 1)
            count += 1
    return clusters[:count], boxes[:count]


@compiled
def _is_hidden(left: float, right: float, top: float, bottom: float, nearest: float, nearness: Array) -> bool:
    """Whether every pixel of a box shows something nearer already."""
    for y in range(np.uint32(top), np.uint32(max(bottom + 1, 0))):
        shows = False
        for x in range(np.uint32(left), np.uint32(max(right + 1, 0))):
            shows |= nearness[y, x] < np.float32(nearest)
        if shows:
            return False
    return True


@compiled
def _narrow(first: float, last: float, slope: float, offset: float) -> tuple[float, float]:
    """The part of a row where slope x + offset is not negative."""
    if slope > 0:
        return max(first, -offset / slope - _SLACK_PX), last
    if slope < 0:
        return first, min(last, -offset / slope + _SLACK_PX)
    return first, last if offset >= -1e-9 else -1.0


@compiled
def _draw_triangle(
    corners: Array,
    quad: int,
    half: int,
    projection: Array,
    near_m: float,
    favour: float,
    nearness: Array,
    numbers: Array,
    number: int,
) -> bool:
    """Whether it wins a pixel. Its edges are lines in homogeneous pixels, so that none needs clipping."""
    height, width = nearness.shape
    b, c = 1 + half, 2 + half
    au, av, aw = _project(projection, corners[quad, 0, 0], corners[quad, 0, 1], corners[quad, 0, 2])
    bu, bv, bw = _project(projection, corners[quad, b, 0], corners[quad, b, 1], corners[quad, b, 2])
    cu, cv, cw = _project(projection, corners[quad, c, 0], corners[quad, c, 1], corners[quad, c, 2])
    left, right, top, bottom = 0.0, width - 1.0, 0.0, height - 1.0
    if min(aw, bw, cw) > near_m:
        a_near, b_near, c_near = 1 / aw, 1 / bw, 1 / cw
        ax, ay, bx, by, cx, cy = au * a_near, av * a_near, bu * b_near, bv * b_near, cu * c_near, cv * c_near
        left = max(left, np.ceil(min(ax, min(bx, cx)) - _SLACK_PX))
        right = min(right, np.floor(max(ax, max(bx, cx)) + _SLACK_PX))
        top = max(top, np.ceil(min(ay, min(by, cy)) - _SLACK_PX))
        bottom = min(bottom, np.floor(max(ay, max(by, cy)) + _SLACK_PX))
        nearest = favour * max(a_near, max(b_near, c_near))
        if left > right or top > bottom or _is_hidden(left, right, top, bottom, nearest, nearness):
            return False
    elif (
        _sides_beyond(au, av, aw, width, height)
        & _sides_beyond(bu, bv, bw, width, height)
        & _sides_beyond(cu, cv, cw, width, height)
    ):
        return False
    x0, y0, k0 = bv * cw - bw * cv, bw * cu - bu * cw, bu * cv - bv * cu
    x1, y1, k1 = cv * aw - cw * av, cw * au - cu * aw, cu * av - cv * au
    x2, y2, k2 = av * bw - aw * bv, aw * bu - au * bw, au * bv - av * bu
    scale = 1 / (au * x0 + av * y0 + aw * k0)
    if not abs(scale) < 1e9:
        return False
    wins, per_x, limit = False, np.float32((x0 + x1 + x2) * scale), np.float32(1 / near_m)
    for y in range(int(top), int(bottom) + 1):
        first, last = _narrow(left, right, x0 * scale, (y0 * y + k0) * scale)
        first, last = _narrow(first, last, x1 * scale, (y1 * y + k1) * scale)
        first, last = _narrow(first, last, x2 * scale, (y2 * y + k2) * scale)
        if first <= last:
            column = np.uint32(math.ceil(first))
            start = np.float32(((x0 + x1 + x2) * column + (y0 + y1 + y2) * y + k0 + k1 + k2) * scale)
            for x in range(column, np.uint32(last + 1)):
                own = start + per_x * np.float32(np.int32(x - column))
                is_nearer = (own * np.float32(favour) > nearness[y, x]) & (own < limit)
                nearness[y, x] = own if is_nearer else nearness[y, x]
                numbers[y, x] = np.uint32(number) if is_nearer else numbers[y, x]
                wins |= is_nearer
    return wins


@compiled
def _draw_clusters(
    corners: Array,
    is_two_sided: Array,
    starts: Array,
    clusters: Array,
    boxes: Array,
    of_backs: bool,
    projection: Array,
    eye: Array,
    near_m: float,
    nearness: Array,
    numbers: Array,
    triangles: Array,
    count: int,
) -> int:
    """Adds to `triangles` those that win a pixel, and returns their new count."""
    favour = _BACK_FAVOUR if of_backs else _FRONT_FAVOUR
    for row in range(len(clusters)):
        first = starts[clusters[row]]
        left, right, top, bottom, nearest = boxes[row]
        if (of_backs and not is_two_sided[first]) or _is_hidden(left, right, top, bottom, nearest, nearness):
            continue
        for quad in range(first, starts[clusters[row] + 1]):
            x, y, z = corners[quad, 0, 0], corners[quad, 0, 1], corners[quad, 0, 2]
            for half in range(2):
                b, c = 1 + half, 2 + half
                px, py, pz = corners[quad, b, 0] - x, corners[quad, b, 1] - y, corners[quad, b, 2] - z
                qx, qy, qz = corners[quad, c, 0] - x, corners[quad, c, 1] - y, corners[quad, c, 2] - z
                if px == qx and py == qy and pz == qz:
                    continue
                facing = (py * qz - pz * qy) * (eye[0] - x) + (pz * qx - px * qz) * (eye[1] - y)
                facing += (px * qy - py * qx) * (eye[2] - z)
                if (facing < 0) == of_backs and _draw_triangle(
                    corners, quad, half, projection, near_m, favour, nearness, numbers, count + 1
                ):
                    triangles[count] = 2 * quad + half
                    count += 1
    return count


@compiled
def _keep_shown(triangles: Array, numbers: Array) -> Array:
    """Those that nothing has covered since they were drawn. `numbers` is renumbered to suit."""
    renumbered, shown, count = np.zeros(len(triangles) + 1, np.uint32), np.empty_like(triangles), 0
    for pixel in range(len(numbers)):
        number = numbers[pixel]
        if number and not renumbered[number]:
            shown[count] = triangles[number - 1]
            count += 1
            renumbered[number] = count
        numbers[pixel] = renumbered[number]
    return shown[:count]
