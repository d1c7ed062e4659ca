"""SLAM from odometry and identified bearings: a real robot's log, or the simulator's ideal sightings."""

import math

import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.estimates import Estimate, Finding, Landmarks, Smoothed
from gazeslam.slam.base.geometry import Array, between, lift
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.bearings.findings import bearing_findings
from gazeslam.slam.bearings.front_end import BearingFrontEnd, BearingOutcome
from gazeslam.slam.bearings.log_noise import LogNoise
from gazeslam.slam.bearings.settings import BearingSettings
from gazeslam.slam.calibration.scale import Scale
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.marginals import joint_covariance
from gazeslam.slam.filter.state import FARTHEST_M
from gazeslam.slam.gaze.view import KnownLandmarks
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.smoothing.hindsight import smooth

_GAZE_REACH_M = 6.0


class BearingEstimator:
    """The camera estimator's filter and mapper behind another front end. Landmarks keep the sensor's ids."""

    def __init__(
        self,
        camera: Camera,
        odometry: OdometryDatasheet,
        head: HeadDatasheet,
        settings: SlamSettings,
        bearings: BearingSettings | None = None,
    ) -> None:
        self._camera = Camera(mount_xyz_m=camera.mount_xyz_m, mount_rpy_rad=camera.mount_rpy_rad)
        # With no state for the mount's yaw, its error shows as a crab angle.
        crab_sigma_rad = math.hypot(odometry.crab_sigma_rad, camera.mount_error_sigma_rad)
        odometry = odometry.model_copy(update={"crab_sigma_rad": crab_sigma_rad})
        self._ekf = Ekf(self._camera, odometry, head.encoder_sigma_rad)
        self._settings, self._scale = settings, Scale(self._ekf, self._camera, odometry)
        self._scale.trusts_floor = False
        self._noise, self._stopwatch, self._journal = (
            LogNoise(bearings or BearingSettings()),
            Stopwatch(),
            Journal(),
        )
        self._front_end = BearingFrontEnd(self._ekf, settings, self._noise)
        self._points, self._mapper = self._front_end.points, self._front_end.mapper
        self._last_frame: Frame | None = None

    @property
    def stage_s(self) -> dict[str, float]:
        return self._stopwatch.stage_s

    def step(self, frame: Frame) -> Estimate:
        self._stopwatch.start()
        front_end, hindsight = self._front_end, self._front_end.hindsight
        self._predict(frame)
        hindsight.is_active &= all(bearing.elevation_rad is None for bearing in frame.bearings)
        outcome = front_end.step(frame) if frame.bearings else BearingOutcome()
        if not outcome.matches:
            front_end.modes.go_blind()
        elif front_end.modes.is_slipping or front_end.modes.is_jolted:
            self._journal.note("slip" if front_end.modes.is_slipping else "knock")
        is_node = hindsight.history.end_frame(is_node=self._journal.frames == 1)
        self._stopwatch.lap("filter")
        if is_node and hindsight.is_active:
            hindsight.step(outcome.is_in_doubt)
            self._stopwatch.lap("relinearising")
        pose, covariance = self._scale.pose_and_covariance()
        pose += self._scale.zero_world_m
        return Estimate(pose, covariance, False, outcome.matches, outcome.new_landmarks)

    def landmarks(self) -> Landmarks:
        """All that were read. One seen without parallax has a guessed distance, and a large sigma."""
        rows = self._points.rows
        inverse_distances = np.maximum(self._ekf.landmarks.polar[rows, 2], 1 / FARTHEST_M)
        sigmas_m = np.sqrt(self._points.inverse_distance_variance[rows]) / inverse_distances**2
        positions_m = self._scale.to_true_m(self._ekf.positions_world_m(rows))
        return Landmarks(self._points.id[rows], positions_m, sigmas_m)

    def known_landmarks(self) -> KnownLandmarks:
        """Those nearby, for gaze. An identity is read from any side, so no viewpoint is novel."""
        ekf, points = self._ekf, self._points
        rows = (points.alive & points.is_landmark).nonzero()[0]
        offsets_m = (ekf.positions_world_m(rows) - ekf.world_from_camera[:3, 3]) @ ekf.world_from_body[:3, :3]
        is_near = np.linalg.norm(offsets_m, axis=1) < _GAZE_REACH_M
        rows = rows[is_near]
        return KnownLandmarks(
            offsets_m[is_near],
            points.is_tracked[rows] & bool(self._last_frame and self._last_frame.bearings),
            self._mapper.gaps_m(rows),
            points.sightings[rows],
            points.misses[rows],
            np.zeros(len(rows)),
            self._mapper.travel_m - points.born_at_travel_m[rows],
            points.id[rows],
        )

    def joint_covariance(self, ids: Array) -> Array:
        return joint_covariance(self._ekf, self._points.rows_of(ids))

    def findings(self) -> list[Finding]:
        counts, slipping_share = self._front_end.counts, self._journal.share("slip")
        unmapped = len(self._front_end.ids) - len(self._points.rows)
        return [*bearing_findings(counts, unmapped, slipping_share, self._ekf), *self._journal.findings()]

    def smoothed(self) -> Smoothed:
        landmarks, history = self.landmarks(), self._front_end.hindsight.history
        return smooth(history, self._points, self._scale, self._settings.smoothing, landmarks)

    def export_map(self) -> None:
        """There are no patches to save, but the far parts of the map are brought up to date."""
        self._ekf.settle()

    def _predict(self, frame: Frame) -> None:
        ekf, last, self._last_frame = self._ekf, self._last_frame, frame
        self._journal.begin_frame(frame.time_s)
        if last is None:
            self._scale.start_at(frame.odometry_pose[:2])
            ekf.world_from_body[:] = lift(frame.odometry_pose - self._scale.zero_world_m)
        else:
            step, duration_s = between(last.odometry_pose, frame.odometry_pose), frame.time_s - last.time_s
            self._mapper.advance(math.hypot(step[0], step[1]))
            ekf.move(self._front_end.modes.expect(step, duration_s))
            if (variances := self._noise.step_variances(step, duration_s)).any():
                ekf.widen(variances)
        if frame.bearings or last is None:
            ekf.aim(self._camera.body_from_camera(frame.head))
