"""An ideal front end: bearings to points on the furnishings, never mistaken for one another."""

import numpy as np

from gazeslam.sim.render.view import Lens
from gazeslam.sim.scene.rays import cast_rays
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Bearing

SIGMA_RAD = 0.001
_POINTS_PER_M2 = 3.0
_RANGE_M = (0.3, 12.0)
_LEAST_COSINE = 0.15  # a surface seen more nearly edge-on shows nothing
_SPACING_RAD = 0.08
_REFRESH_M = 1.0


class IdealSightings:
    """A point is followed while it is visible. Vacancies go first to points that were seen before."""

    def __init__(self, scene: Scene, lens: Lens, count: int, random: np.random.Generator) -> None:
        self._scene, self._lens, self._count, self._random = scene, lens, count, random
        quads = np.flatnonzero(~scene.is_shell[: scene.fixed_count])
        a, b, c, d = scene.corners_m[quads].astype(float).transpose(1, 0, 2)
        areas_m2 = np.linalg.norm(np.cross(c - a, d - b), axis=1) / 2
        rows = random.permutation(np.repeat(np.arange(len(quads)), random.poisson(_POINTS_PER_M2 * areas_m2)))
        across, up = random.uniform(0.05, 0.95, (2, len(rows), 1))
        self.points_m = (a[rows] + across * (b - a)[rows]) * (1 - up) + (
            d[rows] + across * (c - d)[rows]
        ) * up
        self._normals = scene.normals[quads[rows]]
        self._ranks = len(rows) + np.arange(len(rows))  # those seen come first, oldest foremost
        self._seen_count = 0
        self._followed = self._near_ids = self._near_clusters = np.zeros(0, int)
        self._refreshed_at_m = np.full(3, np.inf)

    def sight(self, world_from_camera: Array) -> tuple[Bearing, ...]:
        if np.linalg.norm(world_from_camera[:3, 3] - self._refreshed_at_m) > _REFRESH_M:
            self._gather_near(world_from_camera[:3, 3])
        ids, directions = self._visible(self._followed, world_from_camera)
        if len(ids) < self._count:
            ids, directions = self._fill_vacancies(ids, directions, world_from_camera)
        self._followed = ids
        x, y, z = directions.T
        angles_rad = np.column_stack([np.arctan2(-x, z), np.arcsin(-y)])
        noisy_rad = self._random.normal(angles_rad, SIGMA_RAD).tolist()
        return tuple(
            Bearing(point, azimuth, elevation, SIGMA_RAD)
            for point, (azimuth, elevation) in zip(ids.tolist(), noisy_rad, strict=True)
        )

    def _gather_near(self, eye_m: Array) -> None:
        reach_m, (lows, highs) = _RANGE_M[1] + _REFRESH_M, self._scene.cluster_bounds.transpose(1, 0, 2)
        self._near_ids = np.flatnonzero(np.linalg.norm(self.points_m - eye_m, axis=1) < reach_m)
        gaps_m = np.linalg.norm(np.clip(eye_m, lows, highs) - eye_m, axis=1)
        gaps_m[len(gaps_m) - len(self._scene.parts) :] = 0
        self._near_clusters = np.argsort(gaps_m, kind="stable")[: np.count_nonzero(gaps_m < reach_m)]
        self._refreshed_at_m = eye_m

    def _visible(self, ids: Array, world_from_camera: Array) -> tuple[Array, Array]:
        """Those of `ids` that are in view, and their unit directions in the camera's frame."""
        lens, eye_m = self._lens, world_from_camera[:3, 3]
        offsets_m = self.points_m[ids] - eye_m
        distances_m = np.linalg.norm(offsets_m, axis=1)
        directions = offsets_m @ world_from_camera[:3, :3] / distances_m[:, None]
        pixels = directions[:, :2] / np.maximum(directions[:, 2:], 1e-9) * (lens.fx, lens.fy) + (
            lens.cx,
            lens.cy,
        )
        rows = np.flatnonzero(
            ((pixels > 0) & (pixels < (lens.width - 1, lens.height - 1))).all(axis=1)
            & (distances_m > _RANGE_M[0])
            & (distances_m < _RANGE_M[1])
            & ((offsets_m * self._normals[ids]).sum(axis=1) < -_LEAST_COSINE * distances_m)
        )
        rows = rows[cast_rays(self._scene, eye_m, offsets_m[rows], self._near_clusters)[0] > 0.9999]
        return ids[rows], directions[rows]

    def _fill_vacancies(self, ids: Array, directions: Array, world_from_camera: Array) -> tuple[Array, Array]:
        candidates, bearings = self._visible(self._near_ids, world_from_camera)
        is_apart = (bearings @ directions.T < np.cos(_SPACING_RAD)).all(axis=1)
        chosen: list[int] = []
        while is_apart.any() and len(ids) + len(chosen) < self._count:
            rows = np.flatnonzero(is_apart)
            chosen.append(row := rows[self._ranks[candidates[rows]].argmin()])
            is_apart &= bearings @ bearings[row] < np.cos(_SPACING_RAD)
            if self._ranks[candidates[row]] >= len(self._ranks):
                self._ranks[candidates[row]] = self._seen_count
                self._seen_count += 1
        return np.concatenate([ids, candidates[chosen]]), np.concatenate([directions, bearings[chosen]])
