"""The robot's estimator: frames in, beliefs out."""

import math
from collections.abc import Callable

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import to_grey
from gazeslam.base.errors import InputError
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.estimates import Estimate, Finding, Landmarks, Match, NewLandmark
from gazeslam.slam.base.geometry import Array, between, flatten
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.marginals import joint_covariance
from gazeslam.slam.filter.state import BODY, FARTHEST_M
from gazeslam.slam.front_end import CameraFrontEnd
from gazeslam.slam.gaze.view import KnownLandmarks
from gazeslam.slam.loops.verification import LoopCloser
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.saved import SavedMap, export_map, import_map
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.tracking.protocol import Tracker, View

MoverFinder = Callable[[Frame, Array], Array | None]

_LOST_COVARIANCE = np.diag([100.0**2, 100.0**2, math.pi**2 / 3])
_TYPICAL_EXPOSURE_S = 0.01


class Estimator:
    """`find_movers(frame, world_from_camera)` may return a mask under which no landmark is kept or begun."""

    def __init__(
        self,
        camera: Camera,
        odometry: OdometryDatasheet,
        head: HeadDatasheet,
        attention: Attention,
        settings: SlamSettings,
        *,
        tracker: Tracker | None = None,
        loop_closer: LoopCloser | None = None,
        saved_map: SavedMap | None = None,
        find_movers: MoverFinder | None = None,
    ) -> None:
        self._camera, self._find_movers = camera, find_movers
        self._stopwatch = Stopwatch()
        self._ekf = Ekf(np.zeros(3), camera, odometry, head.encoder_sigma_rad)
        self._database = Database()
        self._has_own_frame = saved_map is None
        if saved_map is not None:
            if not np.allclose(saved_map.intrinsics[:2], camera.intrinsics[:2], rtol=0.02):
                raise InputError(
                    f"the map was made with a focal length of {saved_map.intrinsics[0]:.1f} px and this "
                    f"camera has {camera.intrinsics[0]:.1f} px; use the [camera] table that made the map"
                )
            import_map(saved_map, self._ekf, self._database)
        self._front_end = CameraFrontEnd(
            camera, self._ekf, self._database, attention, settings, self._stopwatch, tracker, loop_closer
        )
        if saved_map is not None:
            self.forget_pose()
        self._last_frame: Frame | None = None
        self._travel_m = 0.0

    def step(self, frame: Frame) -> Estimate:
        self._stopwatch.start()
        turned_rad_per_s = self._predict(frame)
        matches: tuple[Match, ...] = ()
        new_landmarks: tuple[NewLandmark, ...] = ()
        if frame.image is not None:
            blur_px = turned_rad_per_s * self._camera.intrinsics[0] * _TYPICAL_EXPOSURE_S
            view = View(frame.image, np.ascontiguousarray(to_grey(frame.image)), blur_px**2 / 12)
            matches, new_landmarks = self._front_end.step(
                view, frame, self._travel_m, lambda: self._movers(frame)
            )
        database, lost = self._database, self._front_end.lost
        covariance = self._ekf.pose_covariance + (
            _LOST_COVARIANCE if lost else self._front_end.map_covariance
        )
        on_trial = database.is_tracked & ~database.is_landmark
        trajectories_uv = database.last_pixel_uv[on_trial]
        self._stopwatch.lap("filter")
        hints = self._front_end.recovery.hints
        candidates = self._front_end.take_candidates()
        return Estimate(
            self._ekf.pose,
            covariance,
            lost,
            matches,
            new_landmarks,
            trajectories_uv,
            hints,
            candidates,
            trajectory_ids=database.id[on_trial],
        )

    @property
    def stage_s(self) -> dict[str, float]:
        return self._stopwatch.stage_s

    @property
    def world_from_camera(self) -> Array:
        return self._ekf.world_from_camera.copy()

    def landmarks(self) -> Landmarks:
        """The map. Parts far from the robot may lag a little until `export_map` is called."""
        rows = self._landmark_rows()
        inverse_distances = np.maximum(self._ekf.landmarks.polar[rows, 2], 1 / FARTHEST_M)
        sigmas_m = np.sqrt(self._database.inverse_distance_variance[rows]) / inverse_distances**2
        return Landmarks(self._database.id[rows], self._ekf.positions_world_m(rows), sigmas_m)

    def known_landmarks(self) -> KnownLandmarks:
        """Those that the camera could recognise from here, were it turned their way."""
        return self._front_end.known_landmarks()

    def joint_covariance(self, ids: Array) -> Array:
        """Of the pose (x, y, yaw) and the world positions of landmarks: (3 + 3n, 3 + 3n)."""
        return joint_covariance(self._ekf, self._database.rows_of(ids))

    def findings(self) -> list[Finding]:
        return []

    def export_map(self) -> SavedMap:
        rows = self._landmark_rows()
        if self._front_end.recovery.lost:
            rows = rows[~self._front_end.recovery.within_reach(rows)]  # nobody knows where the others are
        return export_map(self._ekf, self._database, rows, np.array(self._camera.intrinsics))

    def forget_pose(self) -> None:
        """Be lost until a place in the map is recognised."""
        self._front_end.recovery.lose_track(has_no_pose=True)

    def mark_place(self) -> int:
        """Keep the present pose as a key frame, which moves with the map when a loop closes."""
        place = self._ekf.add_key_frame(BODY)
        if self._front_end.recovery.lost:
            self._front_end.recovery.places_adrift.append(place)
        return place

    def place_poses(self, places: Array | list[int]) -> Array:
        return np.array([flatten(pose) for pose in self._ekf.poses.world_from_frame[places]]).reshape(-1, 3)

    def _predict(self, frame: Frame) -> Array:
        """Follow the odometry. Returns how fast the camera turns, across and down the image."""
        ekf, last = self._ekf, self._last_frame
        self._last_frame = frame
        if last is None:
            if self._has_own_frame:
                ekf.start_at(frame.odometry_pose)
            ekf.predict(np.zeros(3), frame.head)
            return np.zeros(2)
        step = between(last.odometry_pose, frame.odometry_pose)
        self._travel_m += math.hypot(step[0], step[1])
        ekf.predict(step, frame.head)
        self._stopwatch.lap("filter")
        turned_rad = (
            step[2] + frame.head.pan_rad - last.head.pan_rad,
            frame.head.tilt_rad - last.head.tilt_rad,
        )
        return np.array(turned_rad) / max(frame.time_s - last.time_s, _TYPICAL_EXPOSURE_S)

    def _movers(self, frame: Frame) -> Array | None:
        return self._find_movers(frame, self.world_from_camera) if self._find_movers else None

    def _landmark_rows(self) -> Array:
        return (self._database.alive & self._database.is_landmark).nonzero()[0]
