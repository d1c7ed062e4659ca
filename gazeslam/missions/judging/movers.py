"""What the simulator knows of the movers in the current frame."""

import copy
import math
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.sim.scene.rays import cast_rays
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.sensors import Box

# Rays at a mover, through points spread over an upright rectangle around it: across and up, in metres.
_AIMS_M = np.mgrid[-0.6:0.6:24j, 0.03:1.9:20j].reshape(2, -1).T


class TrueMover(NamedTuple):
    id: int
    is_person: bool
    box: Box  # of what is visible
    visible_share: float  # what the image's edge cuts off is not visible
    distance_m: float
    speed_m_per_s: float


def visible_movers(simulator: Simulator) -> list[TrueMover]:
    crowd = simulator.crowd
    if crowd is None:
        return []
    ids = simulator.mover_ids()
    movers = []
    for mover_id in np.flatnonzero(np.bincount(ids[ids > 0])).tolist():
        left, top, width, height = cv2.boundingRect((ids == mover_id).view(np.uint8))
        movers.append(
            TrueMover(
                mover_id,
                bool(crowd.is_person[mover_id - 1]),
                Box(left, top, left + width, top + height),
                _visible_share(simulator, ids, mover_id, crowd.positions_m[mover_id - 1]),
                math.dist(crowd.positions_m[mover_id - 1], simulator.truth.pose[:2]),
                math.hypot(*crowd.velocities_m_per_s[mover_id - 1]),
            )
        )
    return movers


def _visible_share(simulator: Simulator, ids: np.ndarray, mover_id: int, position_m: np.ndarray) -> float:
    """Of the rays that would hit the mover if it stood alone, the share whose pixel shows it."""
    alone = copy.copy(simulator.scene)
    clusters = np.flatnonzero(alone.mover_ids[alone.cluster_starts[:-1]] == mover_id)
    alone.cluster_starts = alone.cluster_starts[clusters[0] : clusters[-1] + 2]
    alone.cluster_bounds = alone.cluster_bounds[clusters]
    world_from_camera, lens = simulator.truth.world_from_camera, simulator.lens
    eye_m = world_from_camera[:3, 3]
    east, north = position_m - eye_m[:2]
    axes = np.array([[-north, east, 0] / np.hypot(east, north), [0, 0, 1]])
    directions = _AIMS_M @ axes + (east, north, -eye_m[2])
    rays = directions[cast_rays(alone, eye_m, directions)[1] >= 0] @ world_from_camera[:3, :3]
    ahead = rays[rays[:, 2] > 1e-3]
    u, v = np.round(ahead[:, :2] / ahead[:, 2:] * (lens.fx, lens.fy) + (lens.cx, lens.cy)).astype(int).T
    inside = (u >= 0) & (u < lens.width) & (v >= 0) & (v < lens.height)
    return np.count_nonzero(ids[v[inside], u[inside]] == mover_id) / max(len(rays), 1)
