"""How odometry moves the robot, and what that does to its error."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slam.base.datasheets import OdometryDatasheet
from slam.base.geometry import Array, lift
from slam.filter.models.poses import apply_error, turn_about

# A turn smaller than this many sigmas of its own noise says nothing of the turn scale. Taken at face value
# it would bias that scale, since on a straight the reported turn *is* the noise.
_REAL_TURN_SIGMAS = 4.0
# Columns of `step_effects`.
PLANAR, _SHIFTS, _TURNS = slice(0, 3), np.array([0, 1, 3]), np.array([4, 5, 2])


@dataclass(frozen=True, slots=True)
class Terrain:
    """What planar odometry leaves out. The defaults are a smooth floor; `SlipMonitor` finds worse."""

    tilt_rad_per_sqrt_m: float = 0.001
    levelling_distance_m: float = 20.0  # pitch and roll return to zero over this distance
    height_m_per_sqrt_m: float = 0.0007
    sideways_m_per_sqrt_m: float = 0.001
    climb_sigma: float = 0.01  # a camera mounted with a wrong pitch seems to climb steadily
    # How fast the direction of travel wanders from the body's axis, sideways and upward.
    crab_rad_per_sqrt_m: float = 0.0
    climb_per_sqrt_m: float = 0.0


class Prediction(NamedTuple):
    world_from_body: Array
    jacobian: Array  # (12, 12), over the pose's error and the biases
    noise: Array  # (12, 12)


def bias_covariance(odometry: OdometryDatasheet, terrain: Terrain) -> Array:
    """The prior of the biases: turn scale, drift (rad/m), climb and crab (rad), padded to two blocks."""
    sigmas = odometry.turn_scale_sigma, odometry.drift_sigma_rad_per_m, terrain.climb_sigma
    return np.diag([*sigmas, odometry.crab_sigma_rad, 0.0, 0.0]) ** 2


def step_variances(step: Array, odometry: OdometryDatasheet, terrain: Terrain) -> tuple[float, float, float]:
    """The white noise of an odometry step: forward, sideways, turn."""
    length_m = math.hypot(step[0], step[1])
    return (
        odometry.distance_noise_m_per_sqrt_m**2 * length_m,
        terrain.sideways_m_per_sqrt_m**2 * length_m,
        odometry.heading_noise_rad_per_sqrt_m**2 * length_m
        + odometry.turn_noise_rad_per_sqrt_rad**2 * abs(step[2]),
    )


def predict_motion(
    world_from_body: Array, biases: Array, step: Array, odometry: OdometryDatasheet, terrain: Terrain
) -> Prediction:
    forward_m, left_m, reported_rad = step.tolist()
    turn_scale, drift_rad_per_m, climb, crab_rad = biases[:4].tolist()
    travel_m = math.copysign(math.hypot(forward_m, left_m), forward_m)
    turn_rad = (reported_rad - drift_rad_per_m * travel_m) / (1 + turn_scale)
    # The chord of an arc swings by half of any change in its turn.
    swing_rad = (turn_rad - reported_rad) / 2 + crab_rad
    cos, sin = math.cos(swing_rad), math.sin(swing_rad)
    motion = lift(np.array([cos * forward_m - sin * left_m, sin * forward_m + cos * left_m, turn_rad]))
    motion[2, 3] = climb * travel_m
    pose = world_from_body @ motion

    tilt = turn_about(pose[:3, 3])[:, :2]
    levelling = 1 - math.exp(-abs(travel_m) / terrain.levelling_distance_m)
    level = tilt @ (levelling * pose[1, 2], -levelling * pose[0, 2])
    apply_error(pose, level[:3], level[3:])

    # Columns: a push forward, left and up, a turn about the middle of the step, and two tilts.
    effects = np.zeros((6, 6))
    effects[:3, :3] = pose[:3, :3]
    effects[:, 3] = turn_about((pose[:3, 3] + world_from_body[:3, 3]) / 2) @ pose[:3, 2]
    effects[:, 4:] = tilt
    forward_m2, sideways_m2, turn_rad2 = step_variances(step, odometry, terrain)
    height_m2 = terrain.height_m_per_sqrt_m**2 * abs(travel_m)
    tilt_rad2 = terrain.tilt_rad_per_sqrt_m**2 * (abs(travel_m) + 0.2 * abs(turn_rad))
    noise = np.zeros((12, 12))
    noise[8, 8] = terrain.climb_per_sqrt_m**2 * abs(travel_m)
    noise[9, 9] = terrain.crab_rad_per_sqrt_m**2 * abs(travel_m)
    noise[:6, :6] = (
        effects * (forward_m2, sideways_m2, height_m2, turn_rad2, tilt_rad2, tilt_rad2) @ effects.T
    )

    jacobian = np.eye(12)
    jacobian[:6, 3:5] -= levelling * tilt
    if turn_rad**2 > _REAL_TURN_SIGMAS**2 * turn_rad2:
        jacobian[:6, 6] = effects[:, 3] * (-turn_rad / (1 + turn_scale))
    jacobian[:6, 7] = effects[:, 3] * (-travel_m / (1 + turn_scale))
    jacobian[:6, 8] = effects[:, 2] * travel_m
    jacobian[:3, 9] = world_from_body[:3, :2] @ (-motion[1, 3], motion[0, 3])
    return Prediction(pose, jacobian, noise)


def step_effects(world_from_body: Array) -> Array:
    """The pose errors (6, 6) of moving forward, left, turning left, rising, rolling and pitching."""
    axes = world_from_body[:3, :3]
    effects = np.zeros((6, 6))
    effects[:3, _SHIFTS] = axes
    effects[:, _TURNS] = turn_about(world_from_body[:3, 3]) @ axes
    return effects
