"""Exact rays against the visible geometry."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array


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
    for ray in range(len(directions)):
        dx, dy, dz = directions[ray, 0], directions[ray, 1], directions[ray, 2]
        rates = (1 / (dx + 1e-15), 1 / (dy + 1e-15), 1 / (dz + 1e-15))
        for cluster in clusters:
            enter, leave = 0.0, reach[ray]
            for axis in range(3):
                rate = rates[axis]
                low = (bounds[cluster, 0, axis] - 1e-4 - origin[axis]) * rate
                high = (bounds[cluster, 1, axis] + 1e-4 - origin[axis]) * rate
                enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
            if enter > leave:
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
