"""How odometry moves the robot, and what that does to its error."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import Array, lift
from gazeslam.slam.base.matrices import product
from gazeslam.slam.filter.models.poses import apply_error, turn_about

# A turn smaller than this many sigmas of its own noise says nothing of the turn scale. Taken at face value
# it would bias that scale, since on a straight the reported turn *is* the noise.
REAL_TURN_SIGMAS = 4.0
# The same holds of the sideways scale, unless the robot strafes by this share of its step.
REAL_STRAFE_SHARE = 0.25
WANDER_M = 5.0
# Columns of `step_effects`.
PLANAR, _SHIFTS, _TURNS = slice(0, 3), (0, 1, 3), (4, 5, 2)


# `SCALE` is the odometry's error in the map's metres. `FLOOR` is how far the floor lies below the body's
# origin, in those metres too. `TURN_SCALE` and `SIDEWAYS` are the shares of a reported turn and of a sideways
# step that are not made. The motion is linear in them, so the filter finds large ones as well as small.
TURN_SCALE, DRIFT, CLIMB, CRAB, SCALE, FLOOR, SIDEWAYS = range(7)
BIASES = 9  # the covariance has blocks of three, so the last two places are empty


class Ride(NamedTuple):
    """What planar odometry leaves out. The defaults are a smooth floor; `AdaptiveRide` finds worse."""

    tilt_rad_per_sqrt_m: float = 0.001
    height_m_per_sqrt_m: float = 0.0007
    sideways_m_per_sqrt_m: float = 0.001
    shake_rad: float = 0.0  # of the camera's pitch and roll, anew in each frame
    stamp_jitter_s: float = 0.0
    levelling_distance_m: float = 20.0  # pitch and roll return to zero over this distance
    # How fast the direction of travel wanders from the body's axis, sideways and upward.
    crab_rad_per_sqrt_m: float = 0.0
    climb_per_sqrt_m: float = 0.0

    @property
    def shake_rad_per_s(self) -> float:
        """A shake that is new in each frame goes at some four cycles a second, or more."""
        return self.shake_rad * math.tau * 4


class Prediction(NamedTuple):
    world_from_body: Array
    jacobian: Array  # (15, 15), over the pose's error and the biases
    noise: Array  # (15, 15)


def strafe_m(step: Array) -> float:
    """How far a step leaves the arc that wheels would roll along, to the left."""
    forward_m, left_m, turn_rad = step.tolist()
    return left_m * math.cos(turn_rad / 2) - forward_m * math.sin(turn_rad / 2)


def step_variances(step: Array, odometry: OdometryDatasheet, ride: Ride) -> tuple[float, float, float]:
    """The white noise of an odometry step: forward, sideways, turn."""
    length_m = math.hypot(step[0], step[1])
    strafing_m = strafe_m(step) ** 2 / length_m if length_m else 0.0
    return (
        odometry.distance_noise_m_per_sqrt_m**2 * length_m,
        ride.sideways_m_per_sqrt_m**2 * length_m + odometry.distance_noise_m_per_sqrt_m**2 * strafing_m,
        odometry.heading_noise_rad_per_sqrt_m**2 * length_m
        + odometry.turn_noise_rad_per_sqrt_rad**2 * abs(step[2]),
    )


def predict_motion(
    world_from_body: Array, biases: Array, step: Array, odometry: OdometryDatasheet, ride: Ride
) -> Prediction:
    forward_m, left_m, reported_rad = step.tolist()
    turn_scale, drift_rad_per_m, climb, crab_rad, scale, _, sideways = biases[: SIDEWAYS + 1].tolist()
    travel_m = math.copysign(math.hypot(forward_m, left_m), forward_m)
    undrifted_rad = reported_rad - drift_rad_per_m * travel_m
    turn_rad = undrifted_rad * (1 - turn_scale)
    # The chord of an arc swings by half of any change in its turn.
    swing_rad = (turn_rad - reported_rad) / 2 + crab_rad
    # Complex numbers are points of the plane.
    swing = cmath.rect(1 - scale, swing_rad)
    aside_m = swing * cmath.rect(strafe_m(step), (math.pi + reported_rad) / 2)
    chord_m = swing * complex(forward_m, left_m) - sideways * aside_m
    motion = lift(np.array([chord_m.real, chord_m.imag, turn_rad]))
    motion[2, 3] = climb * travel_m

    forward_m2, sideways_m2, turn_rad2 = step_variances(step, odometry, ride)
    length_m = abs(travel_m)
    height_m2 = ride.height_m_per_sqrt_m**2 * length_m
    tilt_rad2 = ride.tilt_rad_per_sqrt_m**2 * (length_m + 0.2 * abs(turn_rad))
    is_real_turn = undrifted_rad**2 > REAL_TURN_SIGMAS**2 * turn_rad2
    pose, jacobian, noise = _advance(
        world_from_body,
        motion,
        1 - math.exp(-length_m / ride.levelling_distance_m),
        (forward_m2, sideways_m2, height_m2, turn_rad2, tilt_rad2, tilt_rad2),
        (-undrifted_rad * is_real_turn, -travel_m * (1 - turn_scale), travel_m),
    )
    if abs(aside_m) > REAL_STRAFE_SHARE * length_m:
        jacobian[:3, 6 + SIDEWAYS] = world_from_body[:3, :2] @ (-aside_m.real, -aside_m.imag)
    noise[8, 8] = ride.climb_per_sqrt_m**2 * length_m
    noise[9, 9] = ride.crab_rad_per_sqrt_m**2 * length_m
    # What has wandered comes back. A crab angle that the datasheet allows for is there to stay.
    jacobian[8, 8] = math.exp(-length_m / WANDER_M)
    jacobian[9, 9] = 1.0 if odometry.crab_sigma_rad else jacobian[8, 8]
    return Prediction(pose, jacobian, noise)


@compiled
def _advance(
    before: Array, motion: Array, levelling: float, variances: tuple[float, ...], by_biases: tuple[float, ...]
) -> tuple[Array, Array, Array]:
    """The fields of `Prediction`. `by_biases`: the turn by turn scale and by drift, the rise by climb."""
    pose = product(before, motion)
    about, about_before, level = turn_about(pose), turn_about(before), np.zeros(6)
    for i in range(6):
        level[i] = levelling * (about[i, 0] * pose[1, 2] - about[i, 1] * pose[0, 2])
    apply_error(pose, level[:3], level[3:])

    # Columns: a push forward, left and up, a turn about the middle of the step, and two tilts.
    effects = np.zeros((6, 6))
    jacobian = np.eye(6 + BIASES)
    noise = np.zeros((6 + BIASES, 6 + BIASES))
    for axis in range(3):
        for i in range(3):
            effects[i, axis] = pose[i, axis]
        for i in range(6):
            effects[i, 3] += (about[i, axis] + about_before[i, axis]) / 2 * pose[axis, 2]
        jacobian[axis, 9] = before[axis, 1] * motion[0, 3] - before[axis, 0] * motion[1, 3]
        jacobian[axis, 10] = -before[axis, 0] * motion[0, 3] - before[axis, 1] * motion[1, 3]
    for i in range(6):
        for axis in range(2):
            effects[i, 4 + axis] = about[i, axis]
            jacobian[i, 3 + axis] -= levelling * about[i, axis]
            jacobian[i, 6 + axis] = effects[i, 3] * by_biases[axis]
        jacobian[i, 8] = effects[i, 2] * by_biases[2]
    for i in range(6):
        for j in range(6):
            for k in range(6):
                noise[i, j] += effects[i, k] * variances[k] * effects[j, k]
    return pose, jacobian, noise


@compiled
def step_effects(world_from_body: Array) -> Array:
    """The pose errors (6, 6) of moving forward, left, turning left, rising, rolling and pitching."""
    about, effects = turn_about(world_from_body), np.zeros((6, 6))
    for axis in range(3):
        for k in range(3):
            effects[k, _SHIFTS[axis]] = world_from_body[k, axis]
            for i in range(6):
                effects[i, _TURNS[axis]] += about[i, k] * world_from_body[k, axis]
    return effects


@compiled
def aim_camera(
    world_from_body: Array, body_from_camera: Array, rates: Array, variances: tuple[float, ...]
) -> tuple[Array, Array, Array, Array]:
    """The camera's pose, its rate as an error per second, and its error's Jacobian and white noise.

    `rates` are those of `Motion`. The Jacobian (6, 12) is by the body's error, the mount's, and the block
    that holds the time offset in its middle. `variances` are of pan, tilt, shake and the stamp.
    """
    pose = product(world_from_body, body_from_camera)
    about, moves = turn_about(pose), step_effects(world_from_body)
    jacobian, effects, rate = np.zeros((6, 12)), np.zeros((5, 6)), np.zeros(6)
    for i in range(6):
        jacobian[i, i] = 1.0
        for k in range(3):
            effects[1, i] += about[i, k] * pose[k, 0]
            for axis in range(3):
                jacobian[i, 6 + axis] += about[i, k] * world_from_body[k, axis]
        effects[0, i], effects[2, i], effects[3, i] = jacobian[i, 8], moves[i, 4], moves[i, 5]
        rate[i] = rates[0] * moves[i, 0] + rates[1] * moves[i, 2]
        rate[i] += (rates[2] - rates[1]) * effects[0, i] + rates[3] * effects[1, i]
        jacobian[i, 10] = effects[4, i] = rate[i]
    noise = np.zeros((6, 6))
    for k, variance in enumerate((variances[0], variances[1], variances[2], variances[2], variances[3])):
        for i in range(6):
            for j in range(6):
                noise[i, j] += variance * effects[k, i] * effects[k, j]
    return pose, rate, jacobian, noise
