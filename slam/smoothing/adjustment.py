"""The most likely path, map and calibration of a whole history: Gauss-Newton with a Cauchy loss.

A point hangs from the camera that first saw it, so it follows when the path bends. In each linear system it
is cut loose, which keeps that camera out of its later sightings' equations.
"""

from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.filter.ekf import LENS, SHUTTER, TIME_OFFSET
from gazeslam.slam.filter.models.lens import EstimatedLens
from gazeslam.slam.filter.models.measurement import BEARING, linearise_bearings, rays_of
from gazeslam.slam.filter.models.motion import BIASES, CLIMB
from gazeslam.slam.smoothing.cameras import Cameras, place_cameras, with_errors
from gazeslam.slam.smoothing.elimination import FIXED, Elimination, Equations
from gazeslam.slam.smoothing.history import History
from gazeslam.slam.smoothing.odometry import PLANAR_AXES, Preintegrated
from gazeslam.slam.smoothing.settings import SmoothingSettings

# A node's unknowns, and the constants'.
_POSE, _WANDER, _WOBBLE = slice(0, 6), slice(6, 8), slice(8, 13)
_BIASES, _CALIBRATION = slice(0, BIASES), slice(BIASES, None)
_AIM = BIASES + np.array([0, 1, 2, TIME_OFFSET])
_INVERSE_DISTANCES_PER_M = (0.002, 10.0)
# Points lie a few metres off. A bearing without elevation says so little that this has to help.
_TYPICAL_PER_M, _SIGMA_PER_M, _PLANAR_SIGMA_PER_M = 0.3, 2.0, 0.25
_KNOWN_ACROSS_M, _UNKNOWN_SIGMA = 0.01, 10.0
_UNKNOWNS_PER_STRETCH = 90
_SHORTEST_STEP = 0.03
_NO_POINTS = np.zeros(0, np.int64)


class _State(NamedTuple):
    bodies: Array
    extras: Array  # of each node: its unknowns, with zeros for those of its pose
    polars: Array
    constants: Array


class _Linearised(NamedTuple):
    state: _State
    cameras: Cameras
    by_anchor: Array  # (points, 3, 6): how a point that goes with its camera moves, in the camera as it was
    sightings: Equations  # before the loss
    others: list[Equations]


class Adjustment:
    """Starts from the filter's belief. A planar history has no heights, tilts or elevations to find.

    `kept` are points whose joint covariance with the last node and the biases will be asked for.
    """

    def __init__(self, history: History, settings: SmoothingSettings, kept: Array = _NO_POINTS) -> None:
        ekf, nodes, points, seen = history.ekf, history.nodes, history.points, history.sightings
        self._history, self._settings, self._anchors, self._kept = history, settings, points["node"], kept
        self._odometry, self._has_elevation = (
            Preintegrated(history, ekf.biases),
            ~np.isnan(seen["value"][:, 1]),
        )
        self.is_planar, self._is_known = not self._has_elevation.any(), points["known_sigma_m"] > 0
        noises_rad2 = seen["noise_rad2"].copy()
        noises_rad2[~self._has_elevation] *= np.eye(2)
        noises_rad2[~self._has_elevation, 1, 1] = 1.0
        self._whiteners = _whiteners(noises_rad2)
        self._whiteners[~self._has_elevation, 1] = 0.0
        self._constant_sigmas = np.concatenate([ekf.bias_sigmas, ekf.calibration_sigmas])
        self._number_unknowns()
        constants = np.concatenate([ekf.biases, ekf.calibration]) * (self._constant_sigmas > 0)
        state = _State(history.guess_path(), np.zeros((len(nodes), 13)), points["polar"].copy(), constants)
        if self._is_known.any():
            cameras = place_cameras(nodes, state.bodies, state.extras[:, _WOBBLE], constants[_CALIBRATION])
            state.polars[self._is_known] = self._known_polars(cameras)
        self._now = self._linearise(state)
        kept_nodes = np.unique(np.append(self._anchors[kept], len(nodes) - 1)) if len(kept) else kept
        wanted = (self._node_columns[kept_nodes, _POSE], self._point_columns[kept], self._constant_columns)
        self._kept_columns = np.setdiff1d(np.concatenate(wanted, axis=None), [FIXED])
        span = _UNKNOWNS_PER_STRETCH // max(int((self._node_columns[-1] != FIXED).sum()), 3)
        parts = [self._now.sightings, *self._now.others]
        self._elimination = Elimination(parts, self._size, span, self._kept_columns)
        self.iterations = 0

    def solve(self, widenings: tuple[float, ...] = ()) -> None:
        """The first iterations widen the loss so many times, lest it reject what only starts far off."""
        for widening in widenings:
            self._improve(widening * self._settings.outlier_sigmas)
        enough = self._settings.converged_share * max(len(self._whiteners), 1)
        for _ in range(self._settings.most_iterations):
            if self._improve(self._settings.outlier_sigmas) < enough:
                break

    @property
    def bodies(self) -> Array:
        return self._now.state.bodies

    @property
    def cameras(self) -> Array:
        return self._now.cameras.world_from_camera

    @property
    def polars(self) -> Array:
        return self._now.state.polars

    @property
    def biases(self) -> Array:
        return self._now.state.constants[_BIASES]

    @property
    def calibration(self) -> Array:
        return self._now.state.constants[_CALIBRATION]

    @property
    def chi2(self) -> Array:
        """Of each sighting."""
        return (self._now.sightings.residuals**2).sum(axis=1)

    def poses(self) -> Array:
        """(x_m, y_m, yaw_rad) at each frame's stamp."""
        return self._odometry.fill_in(self.bodies, self._history.frames["to_stamp"])

    def positions_m(self) -> Array:
        cameras = self.cameras[self._anchors]
        return cameras[:, :3, 3] + rays_of(cameras, self.polars) / self.polars[:, 2:]

    def covariance(self, nodes: Array) -> Array:
        """Of the filter's errors: the poses of `nodes`, then the kept points, then the biases.

        Each node is the last one, or one that a kept point hangs from.
        """
        now, points, poses = self._now, self._kept, 6 * len(nodes)
        anchors, rows = self._anchors[points], poses + np.arange(3 * len(points)).reshape(-1, 3, 1)
        jacobian = np.zeros((poses + rows.size + BIASES, len(self._kept_columns) + 1))

        def at(columns: Array) -> Array:
            return np.where(columns == FIXED, -1, np.searchsorted(self._kept_columns, columns))

        by_body, node_columns = now.cameras.by_body, self._node_columns[:, None, _POSE]
        jacobian[np.arange(poses).reshape(-1, 6, 1), at(node_columns[nodes])] = by_body[nodes]
        jacobian[rows, at(node_columns[anchors])] = -now.by_anchor[points] @ by_body[anchors]
        own = np.concatenate([self._point_columns[points], self._constant_columns[_BIASES]], axis=None)
        jacobian[np.arange(poses, len(jacobian)), at(own)] = 1.0
        return jacobian[:, :-1] @ self._elimination.kept_covariance @ jacobian[:, :-1].T

    def _number_unknowns(self) -> None:
        history = self._history
        of_nodes, of_points = np.ones((len(history.nodes), 13), bool), np.ones((len(self._anchors), 3), bool)
        of_nodes[:, _WANDER] = self._odometry.wanders
        if self.is_planar:
            of_nodes[:], of_nodes[:, PLANAR_AXES], of_points[:, 1] = False, True, False
        if not self._is_known.any():
            of_nodes[0, _POSE] = False
        of_nodes[0, _WANDER] = False
        is_free = np.concatenate([of_nodes, of_points, self._constant_sigmas > 0], axis=None)
        self._size, columns = int(is_free.sum()), np.where(is_free, is_free.cumsum() - 1, FIXED)
        nodes, points, self._constant_columns = np.split(columns, np.cumsum([of_nodes.size, of_points.size]))
        self._node_columns, self._point_columns = nodes.reshape(-1, 13), points.reshape(-1, 3)
        aim = np.tile(self._constant_columns[_AIM], (len(of_nodes), 1))
        self._camera_columns = np.hstack([self._node_columns[:, _POSE], self._node_columns[:, _WOBBLE], aim])
        self._moves_camera = (self._camera_columns != FIXED).any(axis=0)

    def _improve(self, width: float) -> float:
        """One iteration. Returns by how much it lowered the cost."""
        now, self.iterations = self._now, self.iterations + 1
        weights = 1 / np.sqrt(1 + self.chi2 / width**2)[:, None]
        seen = now.sightings
        seen = seen._replace(slopes=seen.slopes * weights[:, None], residuals=seen.residuals * weights)
        change, cost, share = self._elimination.solve([seen, *now.others]), _cost(now, width), 1.0
        while share > _SHORTEST_STEP:
            tried = self._linearise(self._moved(share * change))
            if (gain := cost - _cost(tried, width)) > 0:
                self._now = tried
                return gain / share
            share /= 3
        return 0.0

    def _moved(self, change: Array) -> _State:
        (bodies, extras, polars, constants), cameras, by_anchor, *_ = self._now
        of_nodes = change[self._node_columns]
        bodies = with_errors(bodies, np.einsum("nij,nj->ni", cameras.by_body, of_nodes[:, _POSE]))
        of_nodes[:, _POSE] = 0.0
        errors = np.einsum("nij,nj->ni", cameras.effects, change[self._camera_columns])
        polars = (
            polars + change[self._point_columns] - np.einsum("nij,nj->ni", by_anchor, errors[self._anchors])
        )
        polars[:, 2] = polars[:, 2].clip(*_INVERSE_DISTANCES_PER_M)
        return _State(bodies, extras + of_nodes, polars, constants + change[self._constant_columns])

    def _linearise(self, state: _State) -> _Linearised:
        bodies, extras, polars, constants = state
        cameras = place_cameras(self._history.nodes, bodies, extras[:, _WOBBLE], constants[_CALIBRATION])
        poses, anchors = cameras.world_from_camera, self._anchors.copy()
        by_anchor = linearise_bearings(poses, anchors, anchors, polars, 5)[1][:, :3, 6:12].copy()
        along = -(polars[:, 2:] ** 2) * rays_of(poses[anchors], polars)
        by_anchor[:, 2] = np.hstack([along, np.cross(poses[anchors, :3, 3], along)])

        travelling = self._node_columns[:, : _WANDER.stop]
        biases = np.tile(self._constant_columns[_BIASES], (len(bodies) - 1, 1))
        odometry = Equations(
            np.arange(1, len(bodies)),
            np.hstack([travelling[:-1], travelling[1:], biases]),
            *self._odometry.linearise(bodies, extras[:, _WANDER], constants[_BIASES]),
        )
        others = [odometry, self._point_priors(cameras, polars, by_anchor), *self._priors(state)]
        if len(self._history.floor):
            others.append(self._floor(cameras, state))
        return _Linearised(state, cameras, by_anchor, self._sightings(cameras, state), others)

    def _sightings(self, cameras: Cameras, state: _State) -> Equations:
        seen, calibration = self._history.sightings, state.constants[_CALIBRATION]
        nodes, points, measured_rad = seen["node"].copy(), seen["point"], seen["value"]
        expected_rad, jacobians = linearise_bearings(
            cameras.world_from_camera, nodes, self._anchors[points], state.polars[points], 5
        )
        by_camera, moves = jacobians[:, BEARING, :6], self._moves_camera
        slopes = [by_camera @ cameras.effects[:, :, moves][nodes], jacobians[:, BEARING, 12:]]
        columns = [self._camera_columns[:, moves][nodes], self._point_columns[points]]
        lens = EstimatedLens(self._history.ekf.lens.raw, calibration[LENS])
        if self._history.ekf.has_rolling_shutter or not lens.is_exact:
            by_lens, row_shares = lens.linearise(expected_rad)
            by_lens[:, :, -1] = np.einsum("mij,mj->mi", by_camera, cameras.rates[nodes] * row_shares[:, None])
            expected_rad += by_lens[:, :, -1] * (lens.raw.rolling_shutter_s + calibration[SHUTTER])
            slopes.append(by_lens)
            columns.append(np.tile(self._constant_columns[-6:], (len(nodes), 1)))
        if not lens.is_exact:
            measured_rad = lens.bearings(measured_rad.copy())[0]
        misses_rad = np.nan_to_num(wrap_rad(measured_rad - expected_rad))
        return _whitened(self._whiteners, nodes, columns, slopes, misses_rad)

    def _floor(self, cameras: Cameras, state: _State) -> Equations:
        """Linear in how both cameras have moved from the body since the filter measured it."""
        floor = self._history.floor
        nodes, jacobians = floor["nodes"].astype(np.int64), floor["jacobian"]
        last = nodes[:, 1]
        changes = np.linalg.inv(state.bodies[last])[:, None] @ cameras.world_from_camera[nodes]
        changes = changes @ np.linalg.inv(floor["body_from_cameras"])
        errors = np.concatenate([changes[..., :3, 3], changes[..., [2, 0, 1], [1, 2, 0]]], axis=2)
        constants = state.constants - floor["constants"]
        constants[:, CLIMB] += state.extras[last, _WANDER][:, 1]
        offsets = np.hstack([errors.reshape(-1, 12), constants])
        to_body = np.linalg.inv(cameras.by_body[last])
        first, second = jacobians[:, :, :6], jacobians[:, :, 6:12]
        slopes = [first @ to_body @ cameras.effects[nodes[:, 0]], second @ to_body @ cameras.effects[last]]
        slopes += [-first - second, jacobians[:, :, 12:], jacobians[:, :, 12 + CLIMB, None]]
        columns = [self._camera_columns[nodes].reshape(len(last), -1), self._node_columns[last, _POSE]]
        columns += [np.tile(self._constant_columns, (len(last), 1)), self._node_columns[last, _WANDER][:, 1:]]
        misses_m = floor["residual_m"] - np.einsum("mij,mj->mi", jacobians, offsets)
        return _whitened(_whiteners(floor["noise_m2"]), last, columns, slopes, misses_m)

    def _point_priors(self, cameras: Cameras, polars: Array, by_anchor: Array) -> Equations:
        """A new point is vaguely near its camera. One of a saved map is where that says."""
        is_known, order = self._is_known, np.argsort(self._anchors, kind="stable")
        misses, sigmas = np.zeros(polars.shape), np.full(polars.shape, _UNKNOWN_SIGMA)
        misses[:, 2] = _TYPICAL_PER_M - polars[:, 2]
        sigmas[:, 2] = _PLANAR_SIGMA_PER_M if self.is_planar else _SIGMA_PER_M
        by_camera = -by_anchor * ~is_known[:, None, None] @ cameras.effects[self._anchors]
        if is_known.any():
            known = self._known_polars(cameras)
            misses[is_known], sigmas[is_known] = (
                wrap_rad(known - polars[is_known]),
                _KNOWN_ACROSS_M * known[:, 2:],
            )
            sigmas[is_known, 2] = self._history.points["known_sigma_m"][is_known] * known[:, 2] ** 2
        columns = [self._camera_columns[self._anchors], self._point_columns]
        slopes = [by_camera, np.tile(np.eye(3), (len(polars), 1, 1))]
        equations = _whitened(np.eye(3) / sigmas[:, None], self._anchors, columns, slopes, misses)
        return Equations(*(column[order] for column in equations))

    def _known_polars(self, cameras: Cameras) -> Array:
        poses = cameras.world_from_camera[self._anchors[self._is_known]]
        offsets_m = self._history.points["known_place_m"][self._is_known] - poses[:, :3, 3]
        x, y, z = np.einsum("nji,nj->in", poses[:, :3, :3], offsets_m)
        level = np.hypot(x, z)
        return np.column_stack([np.arctan2(-x, z), np.arctan2(-y, level), 1 / np.hypot(level, y)])

    def _priors(self, state: _State) -> list[Equations]:
        """Of the constants, of a start in a saved map, and of each frame's wobble."""
        count, sigmas = len(state.bodies), np.append(self._constant_sigmas + 1e-12, [_UNKNOWN_SIGMA] * 6)
        columns = np.append(self._constant_columns, self._node_columns[0, _POSE])
        misses = np.append(-state.constants, np.zeros(6)) / sigmas
        wobble = (
            self._node_columns[:, _WOBBLE].copy(),
            np.tile(np.eye(5), (count, 1, 1)),
            -state.extras[:, _WOBBLE],
        )
        first = Equations(np.zeros(1, np.int64), columns[None], np.diag(1 / sigmas)[None], misses[None])
        return [first] if self.is_planar else [first, Equations(np.arange(count), *wobble)]


def _cost(at: _Linearised, width: float) -> float:
    seen = width**2 * np.log1p((at.sightings.residuals**2).sum(axis=1) / width**2).sum()
    return float(seen + sum((part.residuals**2).sum() for part in at.others))


def _whiteners(covariances: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(covariances))


def _whitened(
    whiteners: Array, nodes: Array, columns: list[Array], slopes: list[Array], misses: Array
) -> Equations:
    residuals = np.ascontiguousarray(np.einsum("mij,mj->mi", whiteners, misses))
    return Equations(
        nodes, np.ascontiguousarray(np.hstack(columns)), whiteners @ np.concatenate(slopes, axis=2), residuals
    )
