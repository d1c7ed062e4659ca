"""The robot's estimator: frames in, beliefs out."""

import math
from collections.abc import Callable

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.images import to_grey
from gazeslam.base.errors import InputError
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.estimates import Estimate, Finding, Landmarks, Smoothed
from gazeslam.slam.base.geometry import Array, compose, flatten, invert, lift
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.calibration.clock import Clock, Motion
from gazeslam.slam.calibration.floor import FloorOdometer
from gazeslam.slam.calibration.scale import Scale, shifted_map
from gazeslam.slam.filter.ekf import TIME_OFFSET, Ekf
from gazeslam.slam.filter.marginals import joint_covariance
from gazeslam.slam.filter.state import BODY, FARTHEST_M
from gazeslam.slam.front_end import CameraFrontEnd, Outcome
from gazeslam.slam.gaze.view import KnownLandmarks
from gazeslam.slam.health.images import ImageCheck
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.health.optics.check import OpticsCheck
from gazeslam.slam.health.verdict import calibration_findings
from gazeslam.slam.health.wheels import WheelCheck
from gazeslam.slam.loops.verification import LoopCloser
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.mapping.saved import SavedMap
from gazeslam.slam.places.saving import export_map, import_map
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.smoothing.hindsight import smooth
from gazeslam.slam.tracking.observer import MAX_NOVELTY
from gazeslam.slam.tracking.protocol import Tracker, View

MoverFinder = Callable[[Frame, Array], Array | None]
_EXACT = (
    "focal_error_sigma",
    "centre_error_sigma_px",
    "distortion_error_sigma",
    "mount_error_sigma_rad",
    "time_offset_sigma_s",
    "rolling_shutter_sigma_s",
)
_REPORT_PERIOD_FRAMES = 8  # of a calibration in which only the floor has a say
_STILL = 2e-3  # metres and radians in a frame
_STILL_RAD_PER_S = 0.1  # of the camera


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
        if not settings.calibrate:
            camera = camera.model_copy(update=dict.fromkeys(_EXACT, 0.0))
        self._find_movers, self._stopwatch, self._journal = find_movers, Stopwatch(), Journal()
        self._ekf = ekf = Ekf(camera, odometry, head.encoder_sigma_rad, saved_map is not None)
        self._camera, self._database = ekf.lens.pinhole, Database()
        self._mapper = Mapper(ekf, self._database, settings, settings.sightings_per_frame(self._camera))
        self._clock, self._scale = Clock(not camera.time_offset_sigma_s), Scale(ekf, camera, odometry)
        self._wheels, self._images = WheelCheck(ekf, odometry, self._journal), ImageCheck(self._journal)
        self._optics = OpticsCheck(self._camera, self._journal)
        height_m = camera.mount_xyz_m[2]
        knows_height = camera.height_error_sigma_m < height_m / 10
        self._floor = (
            FloorOdometer(ekf, self._scale.height_prior, settings.floor, self._mapper.history)
            if settings.floor.enabled and knows_height
            else None
        )
        self._has_own_frame = saved_map is None
        if saved_map is not None:
            if not np.allclose(saved_map.intrinsics[:2], self._camera.intrinsics[:2], rtol=0.02):
                raise InputError(
                    f"the map was made with a focal length of {saved_map.intrinsics[0]:.1f} px and this "
                    f"camera has {self._camera.intrinsics[0]:.1f} px; use the map's own [camera] table"
                )
            self._scale.start_at(saved_map.origin_m)
            saved_map = shifted_map(saved_map, -self._scale.zero_world_m)
        parts = attention, settings, self._stopwatch, self._journal, tracker, loop_closer
        self._front_end = CameraFrontEnd(ekf, self._database, self._mapper, *parts)
        self._places, self._priors = self._front_end.places, self._scale.calibration()
        self._calibration = self._priors
        self._outcome, self._odometry_pose = Outcome(), np.zeros(3)
        self._smoothing = settings.smoothing
        if saved_map is not None:
            import_map(saved_map, ekf, self._database, self._mapper.belief, self._places.memory)
            self._front_end.seeder.next_id += int(np.append(saved_map.id, saved_map.point_id).max(initial=0))
            self.forget_pose()

    def step(self, frame: Frame) -> Estimate:
        self._stopwatch.start()
        motion = self._predict(frame)
        self._stopwatch.lap("filter")
        self._outcome = outcome = self._look(frame, motion)
        if self._mapper.history:  # across a gap, the wheels' own steps add up to the right way
            self._mapper.history.end_frame(motion.to_stamp, self._wheels.bridging_step)
        return self._report(motion, outcome)

    @property
    def stage_s(self) -> dict[str, float]:
        return self._stopwatch.stage_s

    @property
    def floor_pairs(self) -> int | None:
        return self._floor.pairs_taken if self._floor else None

    @property
    def world_from_camera(self) -> Array:
        pose = self._ekf.world_from_camera.copy()
        pose[:3, 3] = self._scale.to_true_m(pose[:3, 3])
        return pose

    def landmarks(self) -> Landmarks:
        """The map. Parts far from the robot may lag a little until `export_map` is called."""
        rows = self._landmark_rows()
        inverse_distances = np.maximum(self._ekf.landmarks.polar[rows, 2], 1 / FARTHEST_M)
        sigmas_m = np.sqrt(self._database.inverse_distance_variance[rows]) / inverse_distances**2
        return Landmarks(
            self._database.id[rows], self._scale.to_true_m(self._ekf.positions_world_m(rows)), sigmas_m
        )

    def known_landmarks(self) -> KnownLandmarks:
        """Those that the camera could recognise from here, were it turned their way."""
        database, ekf, observer = self._database, self._ekf, self._front_end.observer
        rows = observer.nearby()
        rows = rows[database.is_landmark[rows]]
        novelty, _ = observer.novelty(ekf.world_from_camera, rows)
        usable = (novelty <= MAX_NOVELTY) & self._places.within_reach(rows)
        usable &= self._front_end.matcher.is_trusted(rows, novelty)
        rows = rows[usable]
        return KnownLandmarks(
            (ekf.positions_world_m(rows) - ekf.world_from_camera[:3, 3]) @ ekf.world_from_body[:3, :3],
            database.is_tracked[rows],
            self._mapper.gaps_m(rows),
            database.sightings[rows],
            database.misses[rows],
            novelty[usable],
            self._mapper.travel_m - database.born_at_travel_m[rows],
            database.id[rows],
        )

    def joint_covariance(self, ids: Array) -> Array:
        """Of the pose (x, y, yaw) and the world positions of landmarks: (3 + 3n, 3 + 3n)."""
        return joint_covariance(self._ekf, self._database.rows_of(ids))

    def findings(self) -> list[Finding]:
        of_optics = self._optics.findings()
        if any(finding.trust == "failed" for finding in of_optics):  # all else follows from a wrong mount
            return of_optics
        return [
            *of_optics,
            *self._front_end.tally.findings(self._journal),
            *self._journal.findings(),
            *self._places.atlas.findings(),
            *calibration_findings(self._priors, self._scale, self._ekf),
        ]

    def smoothed(self) -> Smoothed | None:
        history = self._mapper.history
        if history is None:
            return None
        return smooth(history, self._database, self._scale, self._smoothing, self.landmarks())

    def export_map(self) -> SavedMap:
        rows = self._landmark_rows()
        saved = export_map(
            self._ekf, self._database, self._places, rows, self._scale.origin_m, self._scale.factor
        )
        return shifted_map(saved, self._scale.zero_world_m)

    def forget_pose(self) -> None:
        """Be lost until a place in the map is recognised."""
        self._places.forget_pose()

    def mark_place(self) -> int:
        """Keep the present pose as a key frame, which moves with the map when a loop closes."""
        return self._ekf.add_key_frame(BODY)

    def place_poses(self, places: Array | list[int]) -> Array:
        poses = np.array([flatten(pose) for pose in self._ekf.poses.world_from_frame[places]]).reshape(-1, 3)
        poses[:, :2] = self._scale.to_true_m(poses[:, :2])
        return poses

    def _predict(self, frame: Frame) -> Motion:
        ekf, modes = self._ekf, self._front_end.modes
        if self._has_own_frame and not self._journal.frames:
            self._scale.start_at(frame.odometry_pose[:2])
            ekf.world_from_body[:] = lift(frame.odometry_pose - self._scale.zero_world_m)
        self._journal.begin_frame(frame.time_s)
        motion = self._clock.tick(frame, ekf.calibration[TIME_OFFSET], self._calibration.sigmas[0])
        motion, variances = self._wheels.clean(frame, motion, len(self._outcome.matches) > 2)
        ekf.move(motion.step if variances is not None else modes.expect(motion.step, motion.duration_s))
        body_from_camera = self._camera.body_from_camera(motion.head)
        if frame.body_from_camera is not None:
            body_from_camera = (
                body_from_camera @ invert(self._camera.body_from_camera(frame.head)) @ frame.body_from_camera
            )
        ekf.aim(body_from_camera, motion.rates, motion.jitter_rad2)
        if variances is not None:
            ekf.widen(variances)
            modes.skip()
        step_m = math.hypot(*motion.step[:2].tolist())
        self._mapper.advance(step_m, self._places.doubts.lost)
        self._front_end.shared_error.advance(step_m)
        return motion

    def _look(self, frame: Frame, motion: Motion) -> Outcome:
        if frame.image is None:
            return Outcome()
        front_end, grey = self._front_end, np.ascontiguousarray(to_grey(frame.image))
        is_moving = np.abs(frame.odometry_pose - self._odometry_pose).sum() > _STILL
        self._odometry_pose = frame.odometry_pose
        front_end.tally.moving += bool(is_moving)
        turn_rad_per_s = math.hypot(*motion.rates[2:].tolist())
        has_moved = is_moving or turn_rad_per_s > _STILL_RAD_PER_S
        if not self._images.is_usable(grey, has_moved, turn_rad_per_s * motion.duration_s):
            front_end.skip(motion, self._images.cover, not is_moving)
            return Outcome()
        frame, grey, has_found_pattern = self._optics.clean(frame, grey)
        assert frame.image is not None
        if has_found_pattern:  # the points in hand are that pattern, or have it in their patches
            self._mapper.forget_tracked()
        front_end.observer.hide(frame.hidden)
        view = View(frame.image, grey, self._blur_px(motion) ** 2 / 12)
        outcome = front_end.step(view, motion, self._images.is_overexposed, lambda: self._movers(frame))
        front_end.tally.matched += bool(is_moving) and bool(outcome.matches)
        if front_end.modes.is_slipping or front_end.modes.is_jolted:
            self._journal.note("slip" if front_end.modes.is_slipping else "knock")
        if self._floor:
            if outcome.has_jumped or self._places.doubts.lost:
                self._floor.forget_view()
            self._floor.step(grey, frame.hidden, self._mapper.travel_m)
            self._scale.refuting_height_m = self._floor.measured_height_m
            self._stopwatch.lap("floor")
        return outcome

    def _blur_px(self, motion: Motion) -> Array:
        """How far the picture slides during the exposure: by turning, and by passing the landmarks."""
        ekf, database = self._ekf, self._database
        inverse_distances = ekf.landmarks.polar[(database.is_tracked & database.is_landmark).nonzero()[0], 2]
        rightward_m_per_s = motion.rates[0] * (ekf.world_from_body[:3, 0] @ ekf.world_from_camera[:3, 0])
        passing = rightward_m_per_s * inverse_distances.sum() / max(len(inverse_distances), 1)
        rates = motion.rates[2] - passing, motion.rates[3]
        return np.array(rates) * (ekf.lens.intrinsics[0] * self._camera.exposure_s)

    def _report(self, motion: Motion, outcome: Outcome) -> Estimate:
        database, places = self._database, self._places
        pose, covariance = self._scale.pose_and_covariance()
        covariance += places.doubts.covariance()
        on_trial = database.is_tracked & ~database.is_landmark
        if self._ekf.calibration_sigmas.any() or self._journal.frames % _REPORT_PERIOD_FRAMES == 0:
            self._calibration = self._scale.calibration()
        estimate = Estimate(
            compose(pose, motion.to_stamp) + self._scale.zero_world_m,
            covariance,
            places.doubts.lost,
            outcome.matches,
            outcome.new_landmarks,
            database.last_pixel_uv[on_trial],
            places.hints,
            outcome.candidates,
            self._calibration,
            trajectory_ids=database.id[on_trial],
        )
        self._stopwatch.lap("filter")
        return estimate

    def _movers(self, frame: Frame) -> Array | None:
        return self._find_movers(frame, self.world_from_camera) if self._find_movers else None

    def _landmark_rows(self) -> Array:
        return (self._database.alive & self._database.is_landmark).nonzero()[0]
