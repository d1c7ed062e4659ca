"""The mapper for a sensor that reads identities: every landmark is found again, so all are kept."""

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.measurement import rays_of
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.settings import SlamSettings

_MOST_PER_FRAME = 30
# A landmark is first used when its inverse distance is known to this share, or this well if it is far off.
_RIPE_SHARE, _RIPE_PER_M = 0.15, 0.03
_INVERSE_DISTANCES_PER_M = (0.01, 10.0)
# A camera's noise is stated generously and a log's is not, so its residuals are larger.
_BIAS_SIGMAS = 4.0


class IdentityMapper(Mapper):
    def __init__(self, ekf: Ekf, points: Points, settings: SlamSettings) -> None:
        belief = settings.belief.model_copy(update={"bias_sigmas": _BIAS_SIGMAS})
        settings = settings.model_copy(update={"belief": belief, "smooth": True})
        super().__init__(ekf, points, settings, settings.landmarks_per_frame or _MOST_PER_FRAME)
        self.rows_by_id: dict[int, int] = {}

    def advance(self, step_m: float, lost: bool = False) -> None:
        self.travel_m += step_m

    def begin(self, ids: Array, bearings_rad: Array, covariances_rad2: Array, time_s: float) -> Array:
        rows = super().begin(ids, bearings_rad, covariances_rad2, time_s)
        self.rows_by_id.update(zip(ids.tolist(), rows.tolist(), strict=True))
        self._points.is_stored[rows] = True
        self._points.inverse_distance_variance[rows] = self._points.triangulated_variance[rows]
        self._prune()
        return rows

    def triangulate(self, rows: Array, bearings_rad: Array, noises_rad2: Array) -> tuple[Array, Array]:
        """Two views may lie far apart, so the fit starts where their rays cross."""
        camera, landmarks = self._ekf.world_from_camera, self._ekf.landmarks
        self._ekf.expect(rows)  # brings their means up to date
        anchors = self._ekf.poses.world_from_frame[landmarks.anchor[rows]]
        first, now = (
            rays_of(anchors, landmarks.polar[rows]),
            rays_of(camera[None], np.nan_to_num(bearings_rad)),
        )
        offsets_m = camera[:3, 3] - anchors[:, :3, 3]
        across_m = offsets_m - now * (now * offsets_m).sum(axis=1, keepdims=True)
        crossing_per_m = (first * across_m).sum(axis=1) / ((across_m**2).sum(axis=1) + 1e-12)
        has_crossed = (crossing_per_m > 0) & (
            np.linalg.norm(across_m, axis=1) * landmarks.polar[rows, 2] > 0.05
        )
        landmarks.polar[rows[has_crossed], 2] = crossing_per_m[has_crossed].clip(*_INVERSE_DISTANCES_PER_M)
        return super().triangulate(rows, bearings_rad, noises_rad2)

    def forget(self, rows: Array) -> None:
        for id_ in self._points.id[rows].tolist():
            del self.rows_by_id[id_]
        super().forget(rows)

    def _is_ripe(self, rows: Array, chi2: Array, parallax_rad: Array) -> Array:
        enough = np.maximum(_RIPE_SHARE * self._ekf.landmarks.polar[rows, 2], _RIPE_PER_M)
        return self._points.triangulated_variance[rows] < enough**2
