"""Exact rays against the visible geometry."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array

_GROUP = 32


def cast_rays(
    scene: Scene, origin_m: Array, directions: Array, clusters: Array | None = None
) -> tuple[Array, Array]:
    """For each ray, the multiple of its direction at which it meets a drawn side (else inf) and that quad."""
    reach = np.full(len(directions), np.inf)
    quads = np.full(len(directions), -1)
    origin_m, directions = np.array(origin_m, float), np.ascontiguousarray(directions, float)
    clusters = np.arange(len(scene.cluster_bounds)) if clusters is None else clusters
    _cast(
        scene.corners_m,
        scene.is_two_sided,
        scene.cluster_starts,
        scene.cluster_bounds,
        clusters,
        origin_m,
        directions,
        reach,
        quads,
    )
    return reach, quads


@compiled
def _group_bounds(bounds: Array, clusters: Array) -> Array:
    """Clusters that follow each other lie near each other, so a ray can pass by a group of them at once."""
    groups = np.empty((len(clusters) // _GROUP + 1, 2, 3), np.float32)
    for row in range(len(clusters)):
        group = row // _GROUP
        for axis in range(3):
            low, high = bounds[clusters[row], 0, axis], bounds[clusters[row], 1, axis]
            if row % _GROUP:
                low, high = min(low, groups[group, 0, axis]), max(high, groups[group, 1, axis])
            groups[group, 0, axis], groups[group, 1, axis] = low, high
    return groups


@compiled
def _misses(bounds: Array, box: int, origin: Array, rates: tuple[float, float, float], reach: float) -> bool:
    enter, leave = 0.0, reach
    for axis in range(3):
        low = (bounds[box, 0, axis] - 1e-4 - origin[axis]) * rates[axis]
        high = (bounds[box, 1, axis] + 1e-4 - origin[axis]) * rates[axis]
        enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
    return enter > leave


@compiled
def _cast(
    corners: Array,
    is_two_sided: Array,
    starts: Array,
    bounds: Array,
    clusters: Array,
    origin: Array,
    directions: Array,
    reach: Array,
    quads: Array,
) -> None:
    ox, oy, oz = origin[0], origin[1], origin[2]
    groups = _group_bounds(bounds, clusters)
    for ray in range(len(directions)):
        dx, dy, dz = directions[ray, 0], directions[ray, 1], directions[ray, 2]
        rates, row = (1 / (dx + 1e-15), 1 / (dy + 1e-15), 1 / (dz + 1e-15)), 0
        while row < len(clusters):
            if row % _GROUP == 0 and _misses(groups, row // _GROUP, origin, rates, reach[ray]):
                row += _GROUP
                continue
            cluster, row = clusters[row], row + 1
            if _misses(bounds, cluster, origin, rates, reach[ray]):
                continue
            for quad in range(starts[cluster], starts[cluster + 1]):
                # Inside a convex quad, the ray passes every edge on the same side. The sum of the
                # edges' cross products is the quad's normal.
                nx = ny = nz = 0.0
                may_be_front, may_be_back = True, is_two_sided[quad]
                ax, ay, az = corners[quad, 3, 0] - ox, corners[quad, 3, 1] - oy, corners[quad, 3, 2] - oz
                for k in range(4):
                    bx, by, bz = corners[quad, k, 0] - ox, corners[quad, k, 1] - oy, corners[quad, k, 2] - oz
                    cx, cy, cz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
                    side = cx * dx + cy * dy + cz * dz
                    may_be_front, may_be_back = may_be_front and side <= 1e-10, may_be_back and side >= -1e-10
                    if not (may_be_front or may_be_back):
                        break
                    nx, ny, nz, ax, ay, az = nx + cx, ny + cy, nz + cz, bx, by, bz
                else:
                    facing = nx * dx + ny * dy + nz * dz
                    distance = (nx * ax + ny * ay + nz * az) / facing
                    if abs(facing) > 1e-9 and 0 < distance < reach[ray]:
                        reach[ray], quads[ray] = distance, quad
