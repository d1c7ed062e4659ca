"""Distance from the floor: two views of it, a short way apart, fix that way in units of the camera's height.

Walls and furniture would bias it. On an upright surface each tile gives another distance, so a tile counts
only if the one beyond it gives the same.
"""

from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import add_blocks
from gazeslam.slam.calibration.floor_alignment import find_shifts
from gazeslam.slam.calibration.height import HeightPrior
from gazeslam.slam.calibration.settings import FloorSettings
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.gating import GATE_CHI2, find_consensus
from gazeslam.slam.filter.models.motion import BIASES, CLIMB, FLOOR
from gazeslam.slam.filter.models.poses import apply_error
from gazeslam.slam.filter.state import BODY
from gazeslam.slam.smoothing.history import History

_CELL_HEIGHTS = 0.014
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
_BY_CLIMB, _BY_FLOOR, _BY_LENS = 18 + CLIMB, 18 + FLOOR, 18 + BIASES  # columns of the Jacobian
_SAME_SURFACE_CHI2 = 6.0  # 95%
_MOST_ANISOTROPY = 40.0  # of a tile's variances
# Beside a lone edge, a tile counts if its worst direction is about that of travel, and is this well known.
_LENGTHWISE_SHARE, _COARSEST_CELLS = 0.9, 1.0
_PAIRS_TO_BE_SURE = 10
_LEAST_FLOW_SHARE = 0.15  # of the floor's; what moves less is a reflection, or goes along with the robot


class _FloorView(NamedTuple):
    key_frame: int
    grey: Array
    rate: Array


class FloorOdometer:
    def __init__(
        self, ekf: Ekf, prior: HeightPrior, settings: FloorSettings, history: History | None = None
    ) -> None:
        height_m = prior.height_m
        self._history, self._prior_sigma_m = history, prior.floor_sigma_m
        self._ekf, self._height_m, self._settings = ekf, height_m, settings
        self._cell_m, self._side = _CELL_HEIGHTS * height_m, round(settings.tile_heights / _CELL_HEIGHTS)
        self._corners = self._side * np.indices((2, settings.rows)).reshape(2, -1).T
        self._size = self._side * np.array([2, settings.rows])
        self._hidden: Array | None = None
        self._view: _FloorView | None = None
        self._last_travel_m, self.pairs_taken = -np.inf, 0
        self._depths_m: list[tuple[float, float]] = []  # of the floor by each pair alone, and its variance
        self.measured_height_m: float | None = None  # by the floor and the wheels, if it is beyond belief

    def forget_view(self) -> None:
        if self._view:
            self._ekf.release(self._view.key_frame)
        self._view, self._last_travel_m = None, -np.inf

    def step(self, grey: Array, hidden: Array | None, travel_m: float) -> None:
        ekf, baseline = (
            self._ekf,
            (travel_m - self._last_travel_m) / (self._settings.baseline_heights * self._height_m),
        )
        if self._view and baseline > 1 / 3:  # a shorter pair is better than one whose views have turned apart
            cosine = ekf.poses.world_from_frame[self._view.key_frame, :3, 2] @ ekf.world_from_camera[:3, 2]
            baseline += np.sqrt(2 - 2 * min(float(cosine), 1.0)) / ekf.lens.pinhole.half_fov_rad
        if baseline >= 1:
            view = _FloorView(self._ekf.add_key_frame(), grey, self._ekf.camera_rate)
            self._hidden = hidden
            if self._view:
                self._measure(self._view, view)
            self.forget_view()
            self._view, self._last_travel_m = view, travel_m

    def _measure(self, *views: _FloorView) -> None:
        ekf, rows = self._ekf, [views[0].key_frame, views[1].key_frame, BODY]
        blocks = np.concatenate([*ekf.poses.blocks[rows], ekf.bias_blocks, ekf.calibration_blocks[1:]])[None]
        ekf.fetch(blocks[0])
        cameras = ekf.poses.world_from_frame[rows[:2]]
        if (strip := self._strip(cameras)) is None:
            return
        middle_m, axes = strip
        for camera, view in zip(cameras, views, strict=True):
            error = view.rate * ekf.shutter_s * ekf.lens.linearise(_bearings(camera, middle_m[None]))[1][0]
            apply_error(camera, error[:3], error[3:])
        baseline_m = axes @ (cameras[1, :3, 3] - cameras[0, :3, 3])
        spread_m2 = ekf.covariance.project(blocks, self._jacobians(cameras, middle_m[None], axes))[0]
        gate_cells = min(2 + np.sqrt(GATE_CHI2 * spread_m2.trace()) / self._cell_m, self._side)
        reach = np.full(2, int(gate_cells) + 2)
        if len(self._depths_m) < _PAIRS_TO_BE_SURE or self.measured_height_m:  # the height may be quite wrong
            reach += np.minimum(np.abs(baseline_m) / self._cell_m, 2 * self._side).astype(int)
        pictures = [
            self._from_above(view, camera, middle_m, axes, margin)
            for view, camera, margin in zip(views, cameras, (reach, 0 * reach), strict=True)
        ]
        fits = find_shifts(pictures[0], pictures[1], self._corners, self._side, reach, gate_cells)
        rims = (self._corners[:, None] + self._side * (_CORNERS + 0.5)).reshape(-1, 2)
        is_good = np.isfinite(fits[:, 0, 0])
        for camera in cameras:
            is_good &= self._is_shown(camera, self._places_m(rims, middle_m, axes)).reshape(-1, 4).all(axis=1)
        residuals_m, noises_m2 = -self._cell_m * fits[:, 0], self._cell_m**2 * fits[:, 1:3]
        noises_m2[is_good], is_good[is_good] = self._without_edges(noises_m2[is_good], baseline_m)
        noises_m2 += (self._settings.sigma_heights * self._height_m) ** 2 * np.eye(2)
        is_good[:-1] &= is_good[1:]
        is_good[self._settings.rows - 1 :: self._settings.rows] = False
        near = is_good.nonzero()[0]
        steps_m = residuals_m[near] - residuals_m[near + 1]
        chi2 = (
            steps_m * np.linalg.solve(noises_m2[near] + noises_m2[near + 1], steps_m[..., None])[..., 0]
        ).sum(axis=1)
        if len(near := near[chi2 < _SAME_SURFACE_CHI2]) > 1:
            jacobians = self._jacobians(cameras, self._places_m(fits[near, 3], middle_m, axes), axes)
            range_m = float(np.linalg.norm(middle_m - cameras[1, :3, 3]))
            self._take(
                blocks.repeat(len(near), axis=0),
                jacobians,
                residuals_m[near],
                noises_m2[near],
                range_m,
                rows[:2],
            )

    def _without_edges(self, noises_m2: Array, baseline_m: Array) -> tuple[Array, Array]:
        """The tiles' noises with no credit for a lone edge, and which of the tiles still measure distance.

        Such an edge may run along a skirting board or a table, at one height from tile to tile. But planks
        that run along the way have them too, and their butt joints show the distance.
        """
        least_m2, most_m2 = np.linalg.eigvalsh(noises_m2).T
        has_edge = most_m2 > _MOST_ANISOTROPY * least_m2
        along_m2 = noises_m2 @ baseline_m @ baseline_m / (baseline_m @ baseline_m + 1e-12)
        is_lengthwise = (along_m2 > _LENGTHWISE_SHARE * most_m2) & (
            most_m2 < (_COARSEST_CELLS * self._cell_m) ** 2
        )
        noises_m2 = np.where(has_edge[:, None, None], most_m2[:, None, None] * np.eye(2), noises_m2)
        return noises_m2, ~has_edge | is_lengthwise

    def _take(
        self,
        blocks: Array,
        jacobians: Array,
        residuals_m: Array,
        noises_m2: Array,
        range_m: float,
        key_frames: list[int],
    ) -> None:
        ekf, by_floor = self._ekf, jacobians[:, :, _BY_FLOOR]
        # The ground ahead is as uneven as that which the robot has felt, and a camera that shakes is pitched
        # otherwise when its rolling shutter comes to the floor. All the tiles share these errors.
        ride = ekf.ride
        pitch_rad = ride.shake_rad_per_s * ekf.shutter_s / 2
        uneven_m2 = range_m * (ride.height_m_per_sqrt_m**2 + (ride.tilt_rad_per_sqrt_m * range_m) ** 2 / 3)
        shared_m2 = uneven_m2 * by_floor[:, :, None] * by_floor[:, None] + np.diag(
            [0, 2 * (pitch_rad * range_m**2 / self._height_m) ** 2]
        )
        noises_m2 = noises_m2 + len(blocks) * shared_m2
        spread_m2 = add_blocks(ekf.covariance.project_jointly(blocks, jacobians), noises_m2)
        weights = np.linalg.solve(spread_m2, by_floor.ravel())
        variance_m2 = 1 / (weights @ by_floor.ravel())
        known_m = self._height_m + ekf.biases[FLOOR]
        flow_share = 1 - variance_m2 * weights @ residuals_m.ravel() / known_m
        if flow_share < _LEAST_FLOW_SHARE:
            return
        depth_m = known_m / flow_share - self._height_m
        self._depths_m.append((depth_m, abs(variance_m2 - ekf.covariance.variances(ekf.bias_blocks)[FLOOR])))
        self._judge_height()
        agree = find_consensus(residuals_m, spread_m2).agree
        is_credible = (depth_m - ekf.biases[FLOOR]) ** 2 < 9 * variance_m2
        if self.measured_height_m is None and is_credible and agree.sum() > 1:
            if self._history:
                self._history.add_floor(key_frames, jacobians[agree], residuals_m[agree], noises_m2[agree])
            ekf.measure(blocks[agree], jacobians[agree], residuals_m[agree], noises_m2[agree])
            self.pairs_taken += 1

    def _judge_height(self) -> None:
        depths_m, variances_m2 = np.transpose(self._depths_m[-20 * _PAIRS_TO_BE_SURE :])
        median_m = np.median(depths_m)
        scatter_m2 = max(np.median(variances_m2), 2.2 * np.median((depths_m - median_m) ** 2))
        variance_m2 = self._prior_sigma_m**2 + np.pi / 2 * scatter_m2 / len(depths_m)
        is_beyond_belief = len(depths_m) >= _PAIRS_TO_BE_SURE / 2 and median_m**2 > GATE_CHI2 * variance_m2
        self.measured_height_m = self._height_m + median_m if is_beyond_belief else None

    def _floor_normal(self) -> Array:
        body = self._ekf.world_from_body
        return body[:3, 2] - self._ekf.biases[CLIMB] * body[:3, 0]

    def _strip(self, cameras: Array) -> tuple[Array, Array] | None:
        """The middle and the axes (across, along) of the nearest floor that both views show."""
        ekf, up = self._ekf, self._floor_normal()
        start_m, along = (
            cameras[:, :3, 3].mean(axis=0),
            cameras[:, :3, 2].sum(axis=0) - cameras[:, :3, 1].sum(axis=0),
        )
        start_m -= ((start_m - ekf.world_from_body[:3, 3]) @ up + ekf.biases[FLOOR]) * up
        along -= along @ up * up
        along /= np.linalg.norm(along) + 1e-12
        axes = np.array([np.cross(along, up), along])
        # Farther off, a row of pixels covers too much floor.
        farthest = np.sqrt(ekf.lens.intrinsics[1] * self._settings.coarsest_row_heights)
        edges_m = start_m + self._height_m * np.arange(0, farthest, 0.05)[:, None] * along
        sides_m = (edges_m[:, None] + self._side * self._cell_m * np.outer((-1, 1), axes[0])).reshape(-1, 3)
        is_shown = self._is_shown(cameras[0], sides_m) & self._is_shown(cameras[1], sides_m)
        is_shown = is_shown[::2] & is_shown[1::2]
        return (
            (edges_m[is_shown.argmax()] + (self._size[1] / 2 + 2) * self._cell_m * along, axes)
            if is_shown.any()
            else None
        )

    def _places_m(self, cells: Array, middle_m: Array, axes: Array) -> Array:
        return middle_m + (cells - (self._size - 1) / 2) * self._cell_m @ axes

    def _pixels(self, camera: Array, points_m: Array) -> Array:
        local_m = (points_m - camera[:3, 3]) @ camera[:3, :3]
        local_m[:, 2] = np.maximum(local_m[:, 2], 1e-3)
        return self._ekf.lens.pinhole.project(local_m)

    def _is_shown(self, camera: Array, points_m: Array) -> Array:
        pixels_uv, hidden = self._pixels(camera, points_m), self._hidden
        is_shown = ((pixels_uv > 2) & (pixels_uv < self._ekf.lens.intrinsics[4:] - 3)).all(axis=1)
        if hidden is not None:
            u, v = pixels_uv[is_shown].astype(int).T
            is_shown[is_shown] = ~hidden[v + 2, u]
        return is_shown

    def _from_above(
        self, view: _FloorView, camera: Array, middle_m: Array, axes: Array, margin: Array
    ) -> Array:
        cells = (self._size - 1) / 2 + _CORNERS * self._size / 2
        pixels_uv = self._ekf.lens.pixels(self._pixels(camera, self._places_m(cells, middle_m, axes)))
        homography = cv2.getPerspectiveTransform(
            (cells + margin).astype(np.float32), pixels_uv.astype(np.float32)
        )
        grey = view.grey.astype(np.float32)
        if (pixels_per_cell := np.linalg.norm(pixels_uv[1] - pixels_uv[0]) / self._side) > 2:
            grey = cv2.blur(grey, (2 * int(pixels_per_cell / 2) + 1, 1))
        flags, size = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, (self._size + 2 * margin).tolist()
        return cv2.warpPerspective(grey, homography, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def _jacobians(self, cameras: Array, points_m: Array, axes: Array) -> Array:
        """Of where the first view's rays to points meet the floor, less where the second's do.

        The columns are the errors of both cameras and of the body, the biases, and the lens.
        """
        body, up, jacobians = (
            self._ekf.world_from_body,
            self._floor_normal(),
            np.zeros((len(points_m), 2, _BY_LENS + 6)),
        )
        carried = np.zeros((len(points_m), 3, 6))  # a point, by a pose's error
        carried[:, :, :3], carried[:, :, 3:] = np.eye(3), (points_m @ _CROSS).reshape(-1, 3, 3)
        for index, (camera, sign) in enumerate(zip(cameras, (1, -1), strict=True)):
            rays_m = points_m - camera[:3, 3]
            slides = sign * rays_m @ axes.T / (rays_m @ up)[:, None]  # per metre that the floor rises
            by_shift = sign * axes - slides[:, :, None] * up
            jacobians[:, :, 6 * index : 6 * index + 6] = by_shift @ carried
            jacobians[:, :, 12:18] += slides[:, :, None] * (up @ carried)[:, None]
            jacobians[:, :, _BY_FLOOR] -= slides
            jacobians[:, :, _BY_CLIMB] += slides * ((points_m - body[:3, 3]) @ body[:3, 0])[:, None]
            if not self._ekf.lens.is_exact:
                left = np.cross(rays_m, camera[:3, 1])
                by_bearing = np.stack(
                    [left, np.cross(rays_m, left) / np.linalg.norm(left, axis=1, keepdims=True)], 2
                )
                jacobians[:, :, _BY_LENS:] -= (
                    by_shift @ by_bearing @ self._ekf.lens.linearise(_bearings(camera, points_m))[0]
                )
        return jacobians


_CROSS = (
    np.cross(np.eye(3)[None], np.eye(3)[:, None]).swapaxes(1, 2).reshape(3, 9)
)  # p -> the matrix of x cross p


def _bearings(camera: Array, points_m: Array) -> Array:
    x, y, z = ((points_m - camera[:3, 3]) @ camera[:3, :3]).T
    return np.column_stack([np.arctan2(-x, z), np.arctan2(-y, np.hypot(x, z))])
