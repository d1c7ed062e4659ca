"""The most likely poses and landmarks of a whole history, by sparse Gauss-Newton.

The unknowns are the filter's own errors (see `slam.filter.models.poses`), cut down to the plane: three a
node, then azimuth and inverse distance for each landmark, then turn scale, drift and crab angle.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.bearings.history import History
from gazeslam.slam.filter.models.measurement import linearise_bearings

PLANAR_AXES = np.array([0, 1, 5])  # of a pose's six errors
# Landmarks lie a few metres off, give or take everything from one metre to the horizon.
PRIOR_INVERSE_DISTANCE, PRIOR_INVERSE_DISTANCE_SIGMA = 0.3, 0.25

_LEAST_INVERSE_DISTANCE = 0.01
_OUTLIER_SIGMAS = 3.0  # the scale of a Cauchy loss
_MAX_ITERATIONS = 6
_MAX_TURN_RAD = 0.15  # of any pose in one iteration
_CONVERGED = 0.01  # metres or radians
_FIXED_SIGMA = 1e-6
_PLACED_SHARE = 0.25  # of an inverse distance
_SIGHTING_AXES = np.array([*PLANAR_AXES, *PLANAR_AXES + 6, 12, 14])


class _Equations(NamedTuple):
    """Rows in sigmas: `slopes` (m, k) times the unknowns in `columns` (m, k) should equal `residuals`."""

    columns: Array
    slopes: Array
    residuals: Array


class Adjustment:
    """Solves on construction, starting from the history's poses and landmarks and from `biases`."""

    def __init__(self, history: History, biases: Array, bias_sigmas: Array) -> None:
        self.poses, self.polars, self.biases = (
            np.array(history.poses),
            np.array(history.polars),
            biases.copy(),
        )
        self._bias_sigmas = np.maximum(bias_sigmas, _FIXED_SIGMA)
        self._mounts, self._anchors = np.array(history.mounts), np.array(history.anchors)
        self._steps = np.array(history.steps).reshape(-1, 3)
        self._whiteners = np.array(history.step_whiteners).reshape(-1, 3, 3)
        self._by_bias = np.array(history.steps_by_bias).reshape(-1, 3, 2)
        nodes, landmarks, self._azimuths_rad, self._sigmas_rad = np.array(history.sightings).T
        self._observers, self._seen = nodes.astype(np.int64), landmarks.astype(np.int64)

        self.pose_unknowns = np.arange(self.poses.size).reshape(-1, 3)
        self.landmark_unknowns = self.poses.size + np.arange(2 * len(self.polars)).reshape(-1, 2)
        self.bias_unknowns = self.poses.size + self.landmark_unknowns.size + np.arange(3)
        for _ in range(_MAX_ITERATIONS):
            if self._improve() < _CONVERGED:
                break

    @property
    def world_from_cameras(self) -> Array:
        bodies = np.tile(np.eye(4), (len(self.poses), 1, 1))
        cos, sin = np.cos(self.poses[:, 2]), np.sin(self.poses[:, 2])
        bodies[:, 0, 0], bodies[:, 0, 1], bodies[:, 1, 0], bodies[:, 1, 1] = cos, -sin, sin, cos
        bodies[:, :2, 3] = self.poses[:, :2]
        return bodies @ self._mounts

    def covariance(self, unknowns: Array) -> Array:
        """The joint covariance of some unknowns, with all the others marginalised out."""
        picks = np.zeros((self._factors.shape[0], len(unknowns)), order="F")
        picks[unknowns, np.arange(len(unknowns))] = 1.0
        return self._factors.solve(picks)[unknowns]

    def is_placed(self, landmark: int) -> bool:
        variance = self.covariance(self.landmark_unknowns[landmark, 1:])[0, 0]
        return bool(variance < (_PLACED_SHARE * self.polars[landmark, 2]) ** 2)

    def would_fit(self, node: int, landmark: int, azimuth_rad: float, sigma_rad: float) -> bool:
        """Whether a sighting that was left out agrees with the solution."""
        rows = self._azimuth_equations(np.array([node]), np.array([landmark]), np.array([azimuth_rad]))
        variance_rad2 = rows.slopes[0] @ self.covariance(rows.columns[0]) @ rows.slopes[0] + sigma_rad**2
        return bool(rows.residuals[0] ** 2 < _OUTLIER_SIGMAS**2 * variance_rad2)

    def _improve(self) -> float:
        """One iteration. Returns the largest change of a pose."""
        parts = (self._odometry_equations(), self._sighting_equations(), self._prior_equations())
        widths = np.concatenate([np.full(len(part.slopes), part.slopes.shape[1]) for part in parts])
        columns, slopes, residuals = (
            np.concatenate([a.ravel() for a in arrays]) for arrays in zip(*parts, strict=True)
        )
        jacobian = sparse.csr_array((slopes, columns, np.concatenate([[0], np.cumsum(widths)])))
        self._factors = splu(
            (jacobian.T @ jacobian).tocsc(), diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        change = self._factors.solve(jacobian.T @ residuals)
        change *= _MAX_TURN_RAD / max(_MAX_TURN_RAD, np.abs(change[self.pose_unknowns[:, 2]]).max())

        shift_x, shift_y, turn_rad = change[self.pose_unknowns].T
        places = self.poses[:, 0] + 1j * self.poses[:, 1]
        moved = np.exp(1j * turn_rad) * places + np.exp(0.5j * turn_rad) * (shift_x + 1j * shift_y)
        self.poses = np.column_stack([moved.real, moved.imag, self.poses[:, 2] + turn_rad])
        self.polars[:, ::2] += change[self.landmark_unknowns]
        self.polars[:, 2] = np.maximum(self.polars[:, 2], _LEAST_INVERSE_DISTANCE)
        self.biases += change[self.bias_unknowns]
        return float(max(np.abs(moved - places).max(), np.abs(turn_rad).max()))

    def _odometry_equations(self) -> _Equations:
        """Each step, in the frame of the node where it ends. Complex numbers are points of the plane."""
        places, headings_rad = self.poses[:, 0] + 1j * self.poses[:, 1], self.poses[:, 2]
        to_end = np.exp(-1j * headings_rad[1:])
        chords = (self._steps[:, 0] + 1j * self._steps[:, 1]) * np.exp(
            1j * (headings_rad[:-1] + self.biases[2])
        )
        misses = (chords - np.diff(places)) * to_end
        residuals = np.column_stack(
            [misses.real, misses.imag, wrap_rad(self._steps[:, 2] - np.diff(headings_rad))]
        )
        residuals += self._by_bias @ self.biases[:2]

        by_end = np.column_stack([to_end, 1j * to_end, 1j * (places[:-1] + chords) * to_end])
        moves = np.column_stack([-by_end, by_end, np.zeros((len(misses), 2)), -1j * chords * to_end])
        slopes = np.stack([moves.real, moves.imag, np.zeros(moves.shape)], axis=1)
        slopes[:, 2, 2], slopes[:, 2, 5], slopes[:, :, 6:8] = -1, 1, -self._by_bias
        biases = np.tile(self.bias_unknowns, (len(misses), 1))
        columns = np.hstack([self.pose_unknowns[:-1], self.pose_unknowns[1:], biases]).repeat(3, axis=0)
        whitened = np.einsum("nij,nj->ni", self._whiteners, residuals)
        return _Equations(columns, (self._whiteners @ slopes).reshape(-1, 9), whitened)

    def _sighting_equations(self) -> _Equations:
        columns, slopes, residuals_rad = self._azimuth_equations(
            self._observers, self._seen, self._azimuths_rad
        )
        sigmas_rad = np.hypot(self._sigmas_rad, residuals_rad / _OUTLIER_SIGMAS)
        return _Equations(columns, slopes / sigmas_rad[:, None], residuals_rad / sigmas_rad)

    def _azimuth_equations(self, nodes: Array, landmarks: Array, azimuths_rad: Array) -> _Equations:
        """In radians, not yet in sigmas."""
        anchors = self._anchors[landmarks]
        expected_rad, jacobians = linearise_bearings(
            self.world_from_cameras, nodes, anchors, self.polars[landmarks]
        )
        columns = np.hstack(
            [self.pose_unknowns[nodes], self.pose_unknowns[anchors], self.landmark_unknowns[landmarks]]
        )
        return _Equations(
            columns, jacobians[:, 0, _SIGHTING_AXES], wrap_rad(azimuths_rad - expected_rad[:, 0])
        )

    def _prior_equations(self) -> _Equations:
        unknowns = np.concatenate([self.pose_unknowns[0], self.landmark_unknowns[:, 1], self.bias_unknowns])
        residuals = np.concatenate([np.zeros(3), PRIOR_INVERSE_DISTANCE - self.polars[:, 2], -self.biases])
        landmark_sigmas = np.full(len(self.polars), PRIOR_INVERSE_DISTANCE_SIGMA)
        sigmas = np.concatenate([np.full(3, _FIXED_SIGMA), landmark_sigmas, self._bias_sigmas])
        return _Equations(unknowns[:, None], 1 / sigmas[:, None], residuals / sigmas)
