"""What looking a given way is expected to tell the filter about the pose.

The pose is carried along the route with the odometry's noise. The landmarks that would then be in view are
sighted one by one, and each takes off the covariance its Kalman update times the chance of finding it: the
expected covariance of a filter whose measurements may fail to arrive.
"""

import cmath
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazeslam.base.jit import compiled
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import Array, rotation_from_rpy

if TYPE_CHECKING:
    from gazeslam.slam.gaze.view import GazeView

ROUTE_STEP_M = 0.25
_MATCH_SIGMA_PX = 0.3
_FADE = 0.2  # of the way from the image's edge to its centre: nearer the edge, a landmark is soon gone
_REGULAR = 1e-10 * np.eye(3)  # the covariance is zero at the start


class Forecast(NamedTuple):
    """Covariances of the pose (x, y, yaw) in the world, at a place on the route ahead."""

    blind: Array  # (3, 3): if nothing is sighted
    sighted: Array  # (..., 3, 3): expected, for each direction of gaze

    @property
    def information_nats(self) -> Array:
        return 0.5 * np.log(np.linalg.det(self.blind) / np.linalg.det(self.sighted))


def forecast(
    view: "GazeView", pans_rad: ArrayLike, tilts_rad: ArrayLike, ahead_m: float, mended: ArrayLike = 0.0
) -> Forecast:
    """Pans are from the body's present heading: the head is taken to hold that direction in the world.

    `mended` (..., 2) is the share of the step's drift, in distance and in heading, that each view takes off
    by other means than the known landmarks.
    """
    pans_rad, tilts_rad = np.broadcast_arrays(np.asarray(pans_rad, float), np.asarray(tilts_rad, float))
    known, camera = view.landmarks, view.camera
    step_m, turned_rad = way_ahead(view.route_ahead_body_m, ahead_m)
    offsets_m = known.offsets_m - (*step_m, 0.0)

    # The filter takes only so many from a frame. An old one is worth more, as it cancels more drift.
    chances = known.chances
    order = np.argsort(-chances * np.log(math.e + known.age_m), kind="stable")
    fx, fy = camera.intrinsics[:2]
    chosen, weights = _choose_in_view(
        offsets_m[order] @ rotation_from_rpy(*camera.mount_rpy_rad),
        chances[order],
        pans_rad.flatten(),
        tilts_rad.flatten(),
        (camera.width / 2 / fx, camera.height / 2 / fy),
        view.sightings_per_frame,
    )
    is_used = np.zeros(len(order) + 1, bool)
    is_used[chosen] = True
    rows = order[is_used[:-1]]

    world_from_body = rotation_from_rpy(0.0, 0.0, view.estimate.pose[2])
    step_world_m = world_from_body[:2, :2] @ step_m
    drifts = _drifts(step_world_m, turned_rad, view.odometry)
    joint = driven(view.joint_covariance(known.ids[rows]), step_world_m, turned_rad, view.odometry)
    lever_m = world_from_body @ camera.mount_xyz_m
    spread, by_pose = _with_bearings(joint, offsets_m[rows] @ world_from_body.T, lever_m)
    for axis in (3, 4):  # the head's encoders err alike for all the landmarks of a frame
        spread[axis::2, axis::2] += view.head_limits.encoder_sigma_rad**2
    slots = (is_used.cumsum() - 1)[chosen]
    shares = np.broadcast_to(np.asarray(mended, float), (*pans_rad.shape, 2)).reshape(-1, 2).copy()
    sighted = _after_sightings(spread, by_pose @ drifts, shares, slots, weights, (_MATCH_SIGMA_PX / fx) ** 2)
    return Forecast(spread[:3, :3].copy(), sighted.reshape(*pans_rad.shape, 3, 3))


def way_ahead(route_body_m: Array, ahead_m: float) -> tuple[Array, float]:
    """Where the body will be after this much of the route, and how much it will have turned on the way."""
    if not len(route_body_m):
        return np.array([ahead_m, 0.0]), 0.0
    place_m, course_m, turned_rad, steps = 0j, 1 + 0j, 0.0, ahead_m / ROUTE_STEP_M
    for index, (x_m, y_m) in enumerate(route_body_m[: math.ceil(steps)].tolist()):
        leg_m = complex(x_m, y_m) - place_m
        place_m += min(steps - index, 1) * leg_m
        if abs(leg_m) > 0.5 * ROUTE_STEP_M:
            turned_rad, course_m = turned_rad + abs(cmath.phase(leg_m / course_m)), leg_m
    return np.array([place_m.real, place_m.imag]), turned_rad


def driven(joint: Array, step_m: Array, turned_rad: float, odometry: OdometryDatasheet) -> Array:
    """The joint covariance after a step in the world, by dead reckoning."""
    joint, lever_m = joint.copy(), np.array([-step_m[1], step_m[0]])
    joint[:2] += lever_m[:, None] * joint[2]
    joint[:, :2] += joint[:, 2:3] * lever_m
    drifts = _drifts(step_m, turned_rad, odometry)
    joint[:3, :3] += drifts @ drifts.T + _REGULAR
    return joint


def _drifts(step_m: Array, turned_rad: float, odometry: OdometryDatasheet) -> Array:
    """The pose's errors (3, 2) at one sigma of the noise in distance, and of that in heading."""
    (x_m, y_m), distance_m = step_m.tolist(), math.hypot(*step_m)
    along = odometry.distance_noise_m_per_sqrt_m / math.sqrt(distance_m + 1e-12)
    turn_rad = math.sqrt(
        odometry.heading_noise_rad_per_sqrt_m**2 * distance_m
        + odometry.turn_noise_rad_per_sqrt_rad**2 * turned_rad
    )
    # The heading errs half way, on average.
    return np.array([[x_m, -y_m / 2], [y_m, x_m / 2], [0, 1]]) * (along, turn_rad)


@compiled
def _choose_in_view(
    offsets_m: Array, chances: Array, pans_rad: Array, tilts_rad: Array, reach: tuple[float, float], most: int
) -> tuple[Array, Array]:
    """For each direction, the first `most` landmarks in view and their chances. -1 and 0 fill the rest."""
    chosen, weights = np.full((len(pans_rad), most), -1), np.zeros((len(pans_rad), most))
    for look in range(len(pans_rad)):
        cos_pan, sin_pan = math.cos(pans_rad[look]), math.sin(pans_rad[look])
        cos_tilt, sin_tilt = math.cos(tilts_rad[look]), math.sin(tilts_rad[look])
        count = 0
        for row in range(len(offsets_m)):
            x, y, z = offsets_m[row, 0], offsets_m[row, 1], offsets_m[row, 2]
            level, left = cos_pan * x + sin_pan * y, cos_pan * y - sin_pan * x
            depth, up = cos_tilt * level + sin_tilt * z, cos_tilt * z - sin_tilt * level
            margin = depth - max(abs(left) / reach[0], abs(up) / reach[1])
            if margin > 0 and count < most:
                chosen[look, count] = row
                weights[look, count] = chances[row] * min(margin / (_FADE * depth), 1.0)
                count += 1
    return chosen, weights


def _with_bearings(joint: Array, offsets_m: Array, lever_m: Array) -> tuple[Array, Array]:
    """The covariance of the pose and of the landmarks' noiseless angles, and their slopes by the pose."""
    count, (x, y, z) = len(offsets_m), offsets_m.T
    level_m2 = np.maximum(x * x + y * y, 1e-6)
    rise = 1 / (np.sqrt(level_m2) * (level_m2 + z * z))
    by_point = np.zeros((count, 2, 3))
    by_point[:, 0, 0], by_point[:, 0, 1] = -y / level_m2, x / level_m2
    by_point[:, 1, 0], by_point[:, 1, 1], by_point[:, 1, 2] = -x * z * rise, -y * z * rise, level_m2 * rise
    by_pose = -by_point
    by_pose[:, :, 2] = by_point[:, :, :2] @ (lever_m[1], -lever_m[0]) - (1, 0)

    def project(matrix: Array) -> Array:
        width = matrix.shape[1]
        of_points = (by_point @ matrix[3:].reshape(count, 3, width)).reshape(-1, width)
        return np.concatenate([matrix[:3], by_pose.reshape(-1, 3) @ matrix[:3] + of_points])

    return np.ascontiguousarray(project(project(joint).T)), np.vstack([np.eye(3), by_pose.reshape(-1, 3)])


@compiled
def _after_sightings(
    spread: Array, drifts: Array, mended: Array, slots: Array, weights: Array, noise_rad2: float
) -> Array:
    """The pose's expected covariance for each row of landmarks, by scalar updates of a lower triangle."""
    out = np.empty((len(slots), 3, 3))
    states = np.empty(3 + 2 * slots.shape[1], np.int64)
    work, column = np.empty((len(states), len(states))), np.empty(len(states))
    for look in range(len(slots)):
        size = 3
        for place in range(slots.shape[1]):
            if weights[look, place] > 0:
                states[size], states[size + 1] = 3 + 2 * slots[look, place], 4 + 2 * slots[look, place]
                size += 2
        states[0], states[1], states[2] = 0, 1, 2
        for i in range(size):
            for j in range(i + 1):
                work[i, j] = spread[states[i], states[j]]
                for k in range(2):
                    work[i, j] -= mended[look, k] * drifts[states[i], k] * drifts[states[j], k]
        for last in range(size - 1, 3, -2):
            # A landmark's two angles arrive together or not at all, so they are whitened first.
            first, chance = last - 1, weights[look, (last - 3) // 2]
            variance = work[last, last] + noise_rad2
            slope = work[last, first] / variance
            rest = work[first, first] + noise_rad2 - slope * work[last, first]
            for i in range(first):
                column[i] = work[first, i] - slope * work[last, i]
            for i in range(first):
                by_last, by_first = chance * work[last, i] / variance, chance * column[i] / rest
                for j in range(i + 1):
                    work[i, j] -= by_last * work[last, j] + by_first * column[j]
        for i in range(3):
            for j in range(i + 1):
                out[look, i, j] = out[look, j, i] = work[i, j]
    return out
