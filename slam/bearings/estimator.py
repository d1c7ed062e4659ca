"""SLAM from odometry and identified bearings: a real robot's log, or the simulator's ideal sightings."""

import logging
import math

import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.estimates import Estimate, Landmarks, NewLandmark
from gazeslam.slam.base.geometry import between, lift
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.bearings.front_end import NOTHING, BearingFrontEnd
from gazeslam.slam.bearings.log_noise import LogNoise
from gazeslam.slam.bearings.relinearising import Relineariser
from gazeslam.slam.bearings.settings import BearingSettings
from gazeslam.slam.bearings.tracks import Track
from gazeslam.slam.calibration.scale import Scale
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import Ride, step_variances
from gazeslam.slam.filter.state import FARTHEST_M
from gazeslam.slam.gaze.view import KnownLandmarks
from gazeslam.slam.settings import SlamSettings

_GAZE_REACH_M = 6.0
_ABSURD_TURN_SCALE, _ABSURD_REFUSED_SHARE, _ENOUGH_HEARD = 0.5, 0.3, 200
_log = logging.getLogger(__name__)


class BearingEstimator:
    """The camera estimator's filter behind another front end. Landmarks keep the sensor's identities."""

    def __init__(
        self,
        camera: Camera,
        odometry: OdometryDatasheet,
        head: HeadDatasheet,
        settings: SlamSettings,
        bearings: BearingSettings | None = None,
    ) -> None:
        self._camera, self._odometry, self._terrain = camera, odometry, Ride()
        self._stopwatch = Stopwatch()
        exact = Camera(mount_xyz_m=camera.mount_xyz_m, mount_rpy_rad=camera.mount_rpy_rad)
        self._ekf = Ekf(exact, odometry, head.encoder_sigma_rad)
        self._scale = Scale(self._ekf, exact, odometry)
        self._scale.trusts_floor = False
        self._noise = LogNoise(bearings or BearingSettings())
        self._front_end = BearingFrontEnd(
            self._ekf, settings, settings.sightings_per_frame(camera), self._noise
        )
        self._relineariser: Relineariser | None = None
        self._last_frame: Frame | None = None
        self._origin_m = np.zeros(3)  # a log may be in map coordinates, too large for the filter's levers
        self._travel_m = 0.0
        self._in_view: list[Track] = []
        self._has_warned = False

    @property
    def stage_s(self) -> dict[str, float]:
        return self._stopwatch.stage_s

    def step(self, frame: Frame) -> Estimate:
        self._stopwatch.start()
        self._predict(frame)
        predicted_pose = self._ekf.pose
        seen, matches, in_doubt = self._front_end.step(frame, self._travel_m) if frame.bearings else NOTHING
        self._in_view = seen.tracks
        self._stopwatch.lap("filter")

        # With elevations every sighting has a spare angle to steer by, and the filter does well alone.
        if self._relineariser and (self._relineariser.is_full or not np.isnan(seen.bearings_rad[:, 1]).all()):
            self._relineariser = None
        if self._relineariser:
            mount = self._camera.body_from_camera(frame.head)
            self._relineariser.step(frame.time_s, predicted_pose, mount, seen, in_doubt)
            self._stopwatch.lap("relinearising")
        else:
            for track in seen.tracks:
                track.is_doubted |= track.is_insistent  # only hindsight could put the pose right instead

        self._warn_of_contradiction()
        begun = (track for track in seen.tracks if track.first_time_s == frame.time_s)
        new_landmarks = tuple(NewLandmark(track.landmark_id, frame.time_s, None) for track in begun)
        return Estimate(
            self._ekf.pose + self._origin_m,
            self._scale.pose_and_covariance()[1],
            False,
            matches,
            new_landmarks,
        )

    def landmarks(self) -> Landmarks:
        tracks = self._placed_tracks()
        rows = np.array([track.row for track in tracks], np.int64)
        variances = self._ekf.expect(rows).inverse_distance_variances if tracks else np.zeros(0)
        sigmas_m = np.sqrt(variances) / np.maximum(self._ekf.landmarks.polar[rows, 2], 1 / FARTHEST_M) ** 2
        ids = np.array([track.landmark_id for track in tracks], np.int64)
        return Landmarks(ids, self._ekf.positions_world_m(rows) + self._origin_m, sigmas_m)

    def known_landmarks(self) -> KnownLandmarks:
        """Those nearby, for gaze. An identity is read from any side, so no viewpoint is novel."""
        tracks = self._placed_tracks()
        points_m = self._ekf.positions_world_m(np.array([track.row for track in tracks], np.int64))
        offsets_m = (points_m - self._ekf.world_from_camera[:3, 3]) @ self._ekf.world_from_body[:3, :3]
        is_near = np.linalg.norm(offsets_m, axis=1) < _GAZE_REACH_M
        near, in_view = [tracks[index] for index in np.flatnonzero(is_near)], set(self._in_view)
        unseen_m = np.array([self._travel_m - track.last_travel_m for track in near])
        return KnownLandmarks(
            offsets_m[is_near],
            np.array([track in in_view for track in near], bool),
            unseen_m,
            np.array([track.readings for track in near], int),
            np.zeros(len(near), int),
            np.zeros(len(near)),
            unseen_m,
        )

    def _warn_of_contradiction(self) -> None:
        """Bearings of the wrong sign are refused, or else fit a mirrored world with mirrored turns."""
        heard, refused = max(self._front_end.heard, _ENOUGH_HEARD), self._front_end.refused
        is_absurd = abs(self._ekf.biases[0]) > _ABSURD_TURN_SCALE or refused > _ABSURD_REFUSED_SHARE * heard
        if is_absurd and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "the bearings contradict the odometry, so the estimate is not to be trusted; check that "
                "angles are in radians and positive to the left, and check the mount and the sigmas"
            )

    def _placed_tracks(self) -> list[Track]:
        return [track for track in self._front_end.tracks.by_id.values() if track.has_distance]

    def _predict(self, frame: Frame) -> None:
        last, self._last_frame = self._last_frame, frame
        if last is None:
            self._origin_m[:2] = frame.odometry_pose[:2]
            self._ekf.world_from_body[:] = lift(frame.odometry_pose - self._origin_m)
            self._ekf.aim(self._camera.body_from_camera(frame.head))
            mount = self._camera.body_from_camera(frame.head)
            self._relineariser = Relineariser(self._ekf, self._odometry, mount, frame.time_s)
            return
        step = between(last.odometry_pose, frame.odometry_pose)
        self._travel_m += math.hypot(step[0], step[1])
        self._ekf.move(self._front_end.steps.expect(step, frame.time_s - last.time_s))
        self._ekf.aim(self._camera.body_from_camera(frame.head))
        variances = self._noise.step_variances(step, frame.time_s - last.time_s)
        if variances.any():
            self._ekf.widen(variances)
        if self._relineariser:
            self._relineariser.history.move(
                step, variances + step_variances(step, self._odometry, self._terrain)
            )
