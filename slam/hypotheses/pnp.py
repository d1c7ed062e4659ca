"""PnP in the plane: a level camera's pose from rays to known points, some of them wrongly matched."""

from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.filter.gating import find_consensus

_MAX_PAIRS = 600
_NEIGHBOURS_M = 6.0
# Stored points are less sure in height than in direction, as the map may be slightly tilted.
_SIGMAS_RAD = np.array([0.005, 0.01])


class PoseFit(NamedTuple):
    pose: Array  # of a frame with the body's axes and the camera's centre
    covariance: Array
    inliers: Array


def solve_pnp(points_m: Array, rays: Array, gate_sigmas: float, most: int = 1) -> list[PoseFit]:
    """The best supported distinct poses, best first.

    `points_m` (n, 3) are x, y in the world and the height above the camera; `rays` are in the body's axes.
    """
    bearings_rad = _bearings(rays)
    poses = _solve_pairs(points_m, rays / np.hypot(rays[:, :1], rays[:, 1:2]))
    support = (_errors(poses, points_m, bearings_rad) ** 2).sum(axis=2) < (2 * gate_sigmas) ** 2
    results: list[PoseFit] = []
    while len(poses) and len(results) < most:
        best = int(support.sum(axis=1).argmax())
        if support[best].sum() < 3:
            break
        results.append(_refine(poses[best], support[best], points_m, bearings_rad, gate_sigmas))
        support &= ~(support[best] | results[-1].inliers)
    return results


def improve(pose: Array, covariance: Array, points_m: Array, rays: Array, gate_sigmas: float) -> PoseFit:
    """A pose that is roughly known, corrected by the rays that agree with it. One ray is enough."""
    errors, jacobians = _linearise(pose, points_m, _bearings(rays))
    jacobian = jacobians.reshape(-1, 3)
    spread = jacobian @ covariance @ jacobian.T + np.eye(len(jacobian))
    inliers = find_consensus(errors, spread, gate_sigmas**2).agree
    jacobian = jacobians[inliers].reshape(-1, 3)
    covariance = np.linalg.inv(jacobian.T @ jacobian + np.linalg.inv(covariance))
    return PoseFit(pose + covariance @ jacobian.T @ errors[inliers].ravel(), covariance, inliers)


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


def _refine(pose: Array, inliers: Array, points_m: Array, bearings_rad: Array, gate_sigmas: float) -> PoseFit:
    for _ in range(4):
        errors, jacobians = _linearise(pose, points_m[inliers], bearings_rad[inliers])
        jacobian = jacobians.reshape(-1, 3)
        covariance = np.linalg.inv(jacobian.T @ jacobian + np.eye(3))
        pose = pose + covariance @ jacobian.T @ errors.ravel()
        inliers = (_errors(pose[None], points_m, bearings_rad)[0] ** 2).sum(axis=1) < gate_sigmas**2
    return PoseFit(pose, covariance, inliers)
