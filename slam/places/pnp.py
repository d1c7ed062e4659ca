"""PnP in the plane: a level camera's pose from rays to known points, some of them wrongly matched."""

from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.base.matrices import add_blocks
from gazeslam.slam.filter.gating import find_consensus

_MAX_PAIRS = 600
_NEIGHBOURS_M = 6.0
_SIGMAS_RAD = np.array([0.006, 0.008])  # of a ray's azimuth and elevation
# The camera's pitch and roll against the map, which shake and a slightly tilted map leave uncertain.
_TILT_SIGMA_RAD = 0.01
_RANSAC_GATE_CHI2, _GATE_CHI2 = 40.0, 9.2
_ITERATIONS = 3
_LOOSE_COVARIANCE = np.diag([0.5, 0.5, 0.3]) ** 2


class Rays(NamedTuple):
    """From a camera to known points, a row each."""

    points_m: Array  # x and y in the world, and the height above the camera
    point_errors_m: Array  # one sigma of each point's place, in the direction in which it is least sure
    directions: Array  # as seen, in the body's axes

    def take(self, index: Array) -> "Rays":
        return Rays._make([column[index] for column in self])


class PoseFit(NamedTuple):
    pose: Array  # of a frame with the body's axes and the camera's centre
    covariance: Array
    inliers: Array


def solve_pnp(rays: Rays, most: int = 1) -> list[PoseFit]:
    """The best supported distinct poses, best first, by RANSAC over pairs of rays."""
    directions = rays.directions
    poses = _solve_pairs(rays.points_m, directions / np.hypot(directions[:, :1], directions[:, 1:2]))
    support = (_errors(poses, rays.points_m, _bearings(directions)) ** 2).sum(axis=2) < _RANSAC_GATE_CHI2
    results: list[PoseFit] = []
    while len(poses) and len(results) < most:
        best = int(support.sum(axis=1).argmax())
        if support[best].sum() < 3:
            break
        fit = fit_pose(poses[best], _LOOSE_COVARIANCE, rays.take(support[best]))
        inliers = support[best].copy()
        inliers[inliers] = fit.inliers
        results.append(fit._replace(inliers=inliers))
        support &= ~support[best]
    return results


def fit_pose(prior_pose: Array, prior_covariance: Array, rays: Rays) -> PoseFit:
    """A pose that is roughly known, corrected by the rays that agree with each other. One ray is enough."""
    pose, covariance, inliers = prior_pose, prior_covariance, np.zeros(len(rays.points_m), bool)
    bearings_rad = _bearings(rays.directions)
    for _ in range(_ITERATIONS if len(inliers) else 0):  # an iterated Kalman update
        errors, jacobians = _linearise(pose, rays.points_m, bearings_rad)
        errors = errors + jacobians @ (pose - prior_pose)
        jacobian = jacobians.reshape(-1, 3)
        spread = jacobian @ prior_covariance @ jacobian.T + _noise(pose, rays, bearings_rad)
        inliers = find_consensus(errors, spread, _GATE_CHI2).agree
        used = inliers.repeat(2)
        gain = np.linalg.solve(spread[used][:, used], jacobian[used] @ prior_covariance).T
        pose = prior_pose + gain @ errors[inliers].ravel()
        covariance = prior_covariance - gain @ jacobian[used] @ prior_covariance
    return PoseFit(pose, covariance, inliers)


def _noise(pose: Array, rays: Rays, bearings_rad: Array) -> Array:
    """The joint covariance of the rays' errors, in sigmas squared."""
    share = 0.01
    near, far = (
        _errors(pose[None], rays.points_m + each * rays.point_errors_m, bearings_rad)[0]
        for each in (0, share)
    )
    by_distance = (far - near) / share
    (azimuths_rad, elevations_rad), count = bearings_rad.T, len(bearings_rad)
    by_tilts = np.empty((count, 2, 2))
    by_tilts[:, 1] = np.column_stack([np.sin(azimuths_rad), -np.cos(azimuths_rad)])
    by_tilts[:, 0] = -np.tan(elevations_rad)[:, None] * np.column_stack(
        [np.cos(azimuths_rad), np.sin(azimuths_rad)]
    )
    by_tilts = (by_tilts * _TILT_SIGMA_RAD / _SIGMAS_RAD[:, None]).reshape(-1, 2)
    return add_blocks(by_tilts @ by_tilts.T, np.eye(2) + by_distance[:, :, None] * by_distance[:, None])


def _bearings(rays: Array) -> Array:
    level = np.hypot(rays[:, 0], rays[:, 1])
    return np.stack([np.arctan2(rays[:, 1], rays[:, 0]), np.arctan2(rays[:, 2], level)], axis=1)


def _solve_pairs(points_m: Array, rays: Array) -> Array:
    """A pose from each pair. Each ray gives two equations that are linear in (cos, sin, shift x, shift y)."""
    first, second = np.triu_indices(len(rays), 1)
    gaps_m = np.linalg.norm(points_m[first] - points_m[second], axis=1)
    usable = ((gaps_m > 0.15) & (gaps_m < _NEIGHBOURS_M)).nonzero()[0]
    usable = usable[:: len(usable) // _MAX_PAIRS + 1]
    pairs = np.stack([first[usable], second[usable]], axis=1)
    (x, y, height), (forward, left, up) = points_m.T, rays.T
    across = np.stack([x * left - y * forward, -y * left - x * forward, left, -forward], axis=1)
    along = up[:, None] * np.stack([x * forward + y * left, x * left - y * forward, forward, left], axis=1)
    equations = np.concatenate([across[pairs], along[pairs]], axis=1) + 1e-9 * np.eye(4)
    targets = np.concatenate([np.zeros(pairs.shape), height[pairs]], axis=1)
    cos, sin, shift_x, shift_y = np.linalg.solve(equations, targets[:, :, None])[:, :, 0].T
    norm = cos**2 + sin**2 + 1e-12
    centre_m = -(cos * shift_x + sin * shift_y) / norm, -(cos * shift_y - sin * shift_x) / norm
    return np.stack([*centre_m, np.arctan2(-sin, cos)], axis=1)


def _errors(poses: Array, points_m: Array, bearings_rad: Array) -> Array:
    """Seen minus expected, in sigmas, (poses, points, 2)."""
    east, north = points_m[:, 0] - poses[:, :1], points_m[:, 1] - poses[:, 1:2]
    azimuths = np.arctan2(north, east) - poses[:, 2:]
    elevations = np.arctan2(points_m[:, 2], np.hypot(east, north))
    return wrap_rad(bearings_rad - np.stack([azimuths, elevations], axis=2)) / _SIGMAS_RAD


def _linearise(pose: Array, points_m: Array, bearings_rad: Array) -> tuple[Array, Array]:
    """The errors (points, 2), and the expected bearings' derivatives (points, 2, 3) by the pose."""
    step = 1e-5
    errors = _errors(pose + np.eye(4, 3, -1) * step, points_m, bearings_rad)
    return errors[0], (errors[0] - errors[1:]).transpose(1, 2, 0) / step
