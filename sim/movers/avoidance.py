"""Each mover's choice of velocity: near the one it wants, and clear of walls, the others and the robot."""

import math

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.sim.movers.floor import CELL_M
from gazeslam.slam.base.geometry import Array

_HEADINGS = 16
_PACES = (0.45, 1.0)
_WALL_HORIZON_S = 0.5
_MOVER_HORIZON_S, _ROBOT_HORIZON_S = 1.2, 2.5
_MOVER_GAP_M, _ROBOT_GAP_M = 0.1, 0.25
_MOVER_COST, _ROBOT_COST, _WALL_COST = 8.0, 25.0, 40.0


@compiled
def choose_velocities(
    bodies: Array, wanted: Array, top_speeds: Array, clearance_m: Array, chosen: Array
) -> None:
    """`bodies` has rows of x, y (on the grid), radius, vx, vy. A row beyond `chosen` is the robot."""
    for me in range(len(chosen)):
        x, y, radius, now_x, now_y = bodies[me]
        heading_rad, least = math.atan2(wanted[me, 1], wanted[me, 0]), np.inf
        for option in range(2 + _HEADINGS * len(_PACES)):
            if option < 2:
                vx, vy = option * wanted[me, 0], option * wanted[me, 1]
            else:
                angle_rad = heading_rad + option // 2 * math.tau / _HEADINGS
                speed = top_speeds[me] * _PACES[option % 2]
                vx, vy = speed * math.cos(angle_rad), speed * math.sin(angle_rad)
            cost = math.hypot(vx - wanted[me, 0], vy - wanted[me, 1]) + 0.5 * math.hypot(
                vx - now_x, vy - now_y
            )
            for time_s in (0.4 * _WALL_HORIZON_S, _WALL_HORIZON_S):
                i = min(max(int((x + time_s * vx) / CELL_M + 0.5), 0), clearance_m.shape[0] - 1)
                j = min(max(int((y + time_s * vy) / CELL_M + 0.5), 0), clearance_m.shape[1] - 1)
                cost += _WALL_COST * max(radius + 0.03 - clearance_m[i, j], 0)
            for other in range(len(bodies)):
                if other == me:
                    continue
                is_robot = other == len(chosen)
                dx, dy = bodies[other, 0] - x, bodies[other, 1] - y
                ux, uy = vx - bodies[other, 3], vy - bodies[other, 4]
                horizon_s = _ROBOT_HORIZON_S if is_robot else _MOVER_HORIZON_S
                nearest_s = min(max((dx * ux + dy * uy) / (ux * ux + uy * uy + 1e-9), 0.2), horizon_s)
                gap_m = math.hypot(dx - nearest_s * ux, dy - nearest_s * uy) - radius - bodies[other, 2]
                intrusion_m = max((_ROBOT_GAP_M if is_robot else _MOVER_GAP_M) - gap_m, 0)
                cost += (_ROBOT_COST if is_robot else _MOVER_COST) * intrusion_m / (0.5 + nearest_s)
            if cost < least:
                least, chosen[me, 0], chosen[me, 1] = cost, vx, vy
