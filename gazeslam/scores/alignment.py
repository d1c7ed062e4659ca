"""Matching two trajectories in time, aligning them, and their errors, after Sturm et al. (2012)."""

from typing import Literal, NamedTuple

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.trajectory import Trajectory
from gazeslam.slam.base.geometry import Array

AlignmentKind = Literal["none", "se2", "se3", "sim3"]


class Alignment(NamedTuple):
    """`truth = scale * rotation @ estimate + translation_m`, as nearly as can be."""

    rotation: Array
    translation_m: Array
    scale: float = 1.0
    degenerate: bool = False  # the path is straight or motionless, so the rotation is not determined


class Errors(NamedTuple):
    """A value per pose, or per pair of poses."""

    translation_m: Array
    rotation_rad: Array


NO_ALIGNMENT = Alignment(np.eye(3), np.zeros(3))


def rmse(errors: Array) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def nearest_rows(known_times_s: Array, times_s: Array) -> Array:
    """For each time, the first row of sorted `known_times_s` that is nearest to it."""
    after = np.clip(np.searchsorted(known_times_s, times_s), 0, len(known_times_s) - 1)
    before = np.searchsorted(known_times_s, known_times_s[np.clip(after - 1, 0, None)])
    is_before = np.abs(known_times_s[before] - times_s) <= np.abs(known_times_s[after] - times_s)
    return np.where(is_before, before, after)


def match_times(truth_s: Array, estimate_s: Array, max_difference_s: float = 0.01) -> tuple[Array, Array]:
    """Rows of the truth and of the estimate. Each time of the shorter list takes its nearest in the other."""
    swap = len(estimate_s) > len(truth_s)
    long_s, short_s = (estimate_s, truth_s) if swap else (truth_s, estimate_s)
    nearest = nearest_rows(long_s, short_s)
    rows = np.flatnonzero(np.abs(long_s[nearest] - short_s) <= max_difference_s)
    if not len(rows):
        raise InputError(
            f"no timestamps match within {max_difference_s:g} s: the truth runs from {truth_s[0]:.3f} to "
            f"{truth_s[-1]:.3f} s and the estimate from {estimate_s[0]:.3f} to {estimate_s[-1]:.3f} s"
        )
    return (rows, nearest[rows]) if swap else (nearest[rows], rows)


def vertical_axis(trajectory: Trajectory) -> int:
    """2 for z, as usual. 1 for y in a world with a camera's axes, as in KITTI: the path lies across y."""
    spread_x, spread_y, spread_z = trajectory.positions_m.std(axis=0)
    runs_along_z = spread_z > max(3 * spread_y, spread_x / 4, 0.05)  # too steeply for a ramp
    keeps_y, keeps_z = np.abs(trajectory.rotations[:, [1, 2], [1, 2]].mean(axis=0))
    return 1 if keeps_y > 0.8 and (runs_along_z or keeps_z < keeps_y - 0.1) else 2


def align(truth_m: Array, estimate_m: Array, kind: AlignmentKind, vertical: int = 2) -> Alignment:
    """The least-squares fit between matched positions (n, 3), after Umeyama (1991).

    `se2` turns about the axis `vertical`, and shifts across it.
    """
    if kind == "none":
        return NO_ALIGNMENT
    axes = [axis for axis in range(3) if kind != "se2" or axis != vertical]
    truth_mean_m, estimate_mean_m = truth_m[:, axes].mean(axis=0), estimate_m[:, axes].mean(axis=0)
    centred_m = estimate_m[:, axes] - estimate_mean_m
    left, spread, right = np.linalg.svd((truth_m[:, axes] - truth_mean_m).T @ centred_m / len(centred_m))
    signs = np.ones(len(axes))
    signs[-1] = np.sign(np.linalg.det(left @ right))  # never a mirror image
    moves = spread[0] > 1e-12
    rotation, translation_m, block = np.eye(3), np.zeros(3), np.ix_(axes, axes)
    if moves:
        rotation[block] = left * signs @ right
    scale = float(spread @ signs / centred_m.var(axis=0).sum()) if kind == "sim3" and moves else 1.0
    translation_m[axes] = truth_mean_m - scale * rotation[block] @ estimate_mean_m
    return Alignment(rotation, translation_m, scale, bool(not moves or spread[-2] < 1e-9 * spread[0]))


def absolute_errors(truth: Trajectory, estimate: Trajectory, alignment: Alignment = NO_ALIGNMENT) -> Errors:
    """APE between trajectories whose rows match."""
    aligned_m = alignment.scale * estimate.positions_m @ alignment.rotation.T + alignment.translation_m
    return Errors(
        np.linalg.norm(aligned_m - truth.positions_m, axis=1),
        _angles_between_rad(truth.rotations, alignment.rotation @ estimate.rotations),
    )


def relative_errors(truth: Trajectory, estimate: Trajectory, scale: float = 1.0) -> Errors:
    """RPE between trajectories whose rows match, from each pose to the next. `scale` is the alignment's."""
    true_moves_m, true_turns = _motions(truth)
    moves_m, turns = _motions(estimate)
    return Errors(
        np.linalg.norm(scale * moves_m - true_moves_m, axis=1), _angles_between_rad(true_turns, turns)
    )


def _motions(trajectory: Trajectory) -> tuple[Array, Array]:
    rotations = trajectory.rotations
    body_from_world = rotations[:-1].transpose(0, 2, 1)
    moves_m = np.diff(trajectory.positions_m, axis=0)
    return np.einsum("nij,nj->ni", body_from_world, moves_m), body_from_world @ rotations[1:]


def _angles_between_rad(first: Array, second: Array) -> Array:
    # From the chord, which unlike the trace keeps its precision at small angles.
    return 2 * np.arcsin(np.minimum(np.linalg.norm(first - second, axis=(1, 2)) / np.sqrt(8), 1))
