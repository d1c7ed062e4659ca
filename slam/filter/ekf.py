"""Bearing-only EKF-SLAM with 3-D landmarks that hang from key frames."""

from dataclasses import dataclass

import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import Array, flatten, rotation_from_rpy, wrap_rad
from gazeslam.slam.base.matrices import add_blocks
from gazeslam.slam.filter.compressed.covariance import Covariance
from gazeslam.slam.filter.models.lens import EstimatedLens
from gazeslam.slam.filter.models.measurement import BASELINE, BEARING, INVERSE_DISTANCE, linearise_bearings
from gazeslam.slam.filter.models.motion import BIASES, PLANAR, Ride, aim_camera, predict_motion, step_effects
from gazeslam.slam.filter.models.poses import apply_error
from gazeslam.slam.filter.sightings import Expectations, Sightings
from gazeslam.slam.filter.state import (
    BODY,
    CAMERA,
    LandmarkTable,
    PoseTable,
    apply_corrections,
    positions_world_m,
)

# The local filter settles once it has grown by this many states: sooner costs settling, later costs updates.
_LOCAL_GROWTH_STATES, _GROWTH_PER_LANDMARK, _MOST_GROWTH_STATES = 140, 0.15, 200
_IDENTITY, _ZERO = np.eye(6), np.zeros((6, 6))


# The calibration's errors, in three blocks.
MOUNT, LENS, TIME_OFFSET, SHUTTER = slice(0, 3), slice(3, 7), 7, 8
_AT_REST = np.zeros(4)


@dataclass(slots=True)
class Told:
    """What the filter has been given for the present frame, besides measurements. A smoother keeps it."""

    step: Array
    ride: Ride
    widening: Array | float = 0.0
    aim: tuple[Array, Array, tuple[float, ...], float] | None = None  # mount, rates, variances, time offset


class Ekf:
    """Landmarks and key frames are named by their rows in `landmarks` and `poses`.

    Bearings carry no scale, so a filter that held the wheels' scale would only imagine that it learned it.
    The map is in the odometry's own metres instead, and `calibration.scale` turns it into true ones.
    """

    def __init__(
        self, camera: Camera, odometry: OdometryDatasheet, head_sigma_rad: float, in_saved_map: bool = False
    ) -> None:
        self.odometry, self._head_variance_rad2, self.ride = odometry, head_sigma_rad**2, Ride()
        self.told = Told(np.zeros(3), self.ride)
        self.poses, self.landmarks, self.covariance = PoseTable(), LandmarkTable(), Covariance()
        self.biases, self.calibration = np.zeros(BIASES), np.zeros(9)
        self.lens = EstimatedLens(camera, self.calibration[LENS])
        height_sigma_m = max(camera.height_error_sigma_m, camera.height_guess_sigma_m)
        floor_sigma_m = np.hypot(height_sigma_m, camera.mount_xyz_m[2] * odometry.scale_sigma)
        self.bias_sigmas = np.array(
            [
                *(odometry.turn_scale_sigma, odometry.drift_sigma_rad_per_m, 0.0),
                *(odometry.crab_sigma_rad, odometry.scale_sigma * in_saved_map, floor_sigma_m),
                *(odometry.sideways_scale_sigma, 0.0, 0.0),
            ]
        )
        sigmas = [
            *[camera.mount_error_sigma_rad] * 3,
            *self.lens.sigmas,
            camera.time_offset_sigma_s,
            camera.rolling_shutter_sigma_s,
        ]
        self.calibration_sigmas = np.array(sigmas)
        self.bias_blocks = self.covariance.add(np.diag(self.bias_sigmas**2))
        self.calibration_blocks = self.covariance.add(np.diag(self.calibration_sigmas**2))
        for _ in BODY, CAMERA:
            self.add_pose(np.eye(4))
        blocks = self.poses.blocks
        self._moving_blocks = np.concatenate([blocks[BODY], self.bias_blocks])
        self._aiming_blocks = np.concatenate([blocks[BODY], self.calibration_blocks[::2]])
        self._resident_blocks = np.concatenate([self._moving_blocks, blocks[CAMERA], self.calibration_blocks])
        self._recent_blocks = self._moving_blocks
        self._settled_states = 0
        self.camera_rate = np.zeros(6)  # the change of its pose per second, as an error
        self.has_rolling_shutter = bool(camera.rolling_shutter_s or camera.rolling_shutter_sigma_s)

    @property
    def shutter_s(self) -> float:
        return self.lens.raw.rolling_shutter_s + float(self.calibration[SHUTTER])

    @property
    def pose(self) -> Array:
        return flatten(self.poses.world_from_frame[BODY])

    @property
    def world_from_body(self) -> Array:
        return self.poses.world_from_frame[BODY]

    @property
    def world_from_camera(self) -> Array:
        return self.poses.world_from_frame[CAMERA]

    def positions_world_m(self, landmarks: Array) -> Array:
        return positions_world_m(self.poses, self.landmarks, landmarks)

    def move(self, step: Array) -> None:
        """Follow an odometry step (forward_m, left_m, turn_rad). `aim` comes next."""
        # The first frame after settling fetches what is being tracked; only growth beyond that counts.
        self._settled_states = self._settled_states or self.covariance.local_states
        growth = _LOCAL_GROWTH_STATES + int(_GROWTH_PER_LANDMARK * np.count_nonzero(self.landmarks.alive))
        limit = self._settled_states + min(growth, _MOST_GROWTH_STATES)
        if not self.covariance.make_room(limit, self._resident_blocks):
            self.settle()
        frames = self.poses.world_from_frame
        moved = predict_motion(frames[BODY], self.biases, step, self.odometry, self.ride)
        self.told = Told(step, self.ride)
        frames[BODY] = moved.world_from_body
        self.biases *= moved.jacobian.diagonal()[6:]
        self.covariance.transform(self._moving_blocks, self._moving_blocks, moved.jacobian, moved.noise)

    def aim(
        self, body_from_camera: Array, rates: Array = _AT_REST, jitter_rad2: tuple[float, float] = (0.0, 0.0)
    ) -> None:
        """Place the camera as stated, less the mount's error. `jitter_rad2` adds to the head's noise."""
        stated = body_from_camera
        if self.calibration_sigmas[0]:
            body_from_camera = body_from_camera.copy()
            body_from_camera[:3, :3] = (
                rotation_from_rpy(*self.calibration[MOUNT].tolist()) @ body_from_camera[:3, :3]
            )
        frames, head_rad2, ride = self.poses.world_from_frame, self._head_variance_rad2, self.ride
        variances = (
            head_rad2 + jitter_rad2[0],
            head_rad2 + jitter_rad2[1],
            ride.shake_rad**2,
            ride.stamp_jitter_s**2,
        )
        self.told.aim = stated, rates, variances, self.calibration[TIME_OFFSET]
        frames[CAMERA], self.camera_rate, jacobian, noise = aim_camera(
            frames[BODY], body_from_camera, rates, variances
        )
        self.covariance.transform(self.poses.blocks[CAMERA], self._aiming_blocks, jacobian, noise)

    def shift(self, step: Array) -> None:
        """Add to the step just predicted. The covariance stays as it is."""
        self.told.step = self.told.step + step
        error = step_effects(self.world_from_body)[:, PLANAR] @ step
        for row in BODY, CAMERA:
            apply_error(self.poses.world_from_frame[row], error[:3], error[3:])

    def widen(self, variances: Array) -> None:
        """Add noise to the step just predicted: forward (m2), sideways (m2), turn (rad2)."""
        self.told.widening = self.told.widening + variances
        effects = np.tile(step_effects(self.world_from_body)[:, PLANAR], (2, 1))
        blocks = self.poses.blocks[: CAMERA + 1].ravel()
        self.covariance.transform(blocks, blocks, np.eye(12), effects * variances @ effects.T)

    def restart_bias(self, index: int, value: float, sigma: float) -> None:
        """Forget what was learned of one of the `biases`, and start from a new prior."""
        is_restarted = np.arange(BIASES) == index
        self.biases[index] = value
        kept, noise = np.diag(1.0 - is_restarted), np.diag(sigma**2 * is_restarted)
        self.covariance.transform(self.bias_blocks, self.bias_blocks, kept, noise)

    def add_key_frame(self, source: int = CAMERA) -> int:
        """Keep the present pose of the camera or the body. The caller holds it until `release`."""
        key_frame = self.add_pose(self.poses.world_from_frame[source])
        self.covariance.transform(self.poses.blocks[key_frame], self.poses.blocks[source], _IDENTITY, _ZERO)
        return key_frame

    def release(self, key_frame: int) -> None:
        self.poses.holders[key_frame] -= 1
        if not self.poses.holders[key_frame]:
            self.covariance.remove(self.poses.blocks[key_frame])
            self.poses.alive[key_frame] = False

    def add_landmark(self, key_frame: int, polar: Array, covariance: Array) -> int:
        """A landmark at (azimuth_rad, elevation_rad, inverse_distance_per_m) from a key frame."""
        landmark = self.landmarks.add()
        self.landmarks.anchor[landmark] = key_frame
        self.landmarks.polar[landmark] = polar
        self.landmarks.block[landmark] = self.covariance.add(covariance)[0]
        self.poses.holders[key_frame] += 1
        return landmark

    def tie_to_lens(self, landmarks: Array) -> None:
        """New landmarks' directions were measured through the lens, each at the time of its own row."""
        if self.lens.is_exact and not self.has_rolling_shutter:
            return
        expected, polar = self.expect(landmarks), self.landmarks.polar
        polar[landmarks, :2] += polar[landmarks, :2] - expected.bearings_rad
        if not self.lens.is_exact:
            jacobian = np.eye(3, 9, 6)
            for blocks, jacobians in zip(expected.blocks, expected.jacobians, strict=True):
                jacobian[:2, :6] = -jacobians[:, 12:18]
                self.covariance.transform(blocks[-1:], blocks[-3:], jacobian, _ZERO)

    def remove_landmark(self, landmark: int) -> None:
        self.covariance.remove(self.landmarks.block[landmark : landmark + 1])
        self.landmarks.alive[landmark] = False
        self.release(int(self.landmarks.anchor[landmark]))

    def expect(self, landmarks: Array) -> Expectations:
        """Where landmarks should be seen from the camera."""
        observers, anchors = np.full(len(landmarks), CAMERA), self.landmarks.anchor[landmarks]
        columns = [
            self.poses.blocks[observers],
            self.poses.blocks[anchors],
            self.landmarks.block[landmarks, None],
        ]
        if not self.lens.is_exact:
            columns.insert(2, self.calibration_blocks[None, 1:].repeat(len(landmarks), axis=0))
        blocks = np.concatenate(columns, 1)
        self.fetch(blocks.ravel())
        bearings_rad, jacobians = linearise_bearings(
            self.poses.world_from_frame, observers, anchors, self.landmarks.polar[landmarks], blocks.shape[1]
        )
        if self.has_rolling_shutter or not self.lens.is_exact:
            by_lens, row_shares = self.lens.linearise(bearings_rad)
            by_lens[:, :, -1] = jacobians[:, BEARING, :6] @ self.camera_rate * row_shares[:, None]
            bearings_rad += by_lens[:, :, -1] * self.shutter_s
            if not self.lens.is_exact:
                jacobians[:, BEARING, 12:18] = by_lens
        spread = self.covariance.project(blocks, jacobians)
        return Expectations(
            landmarks,
            bearings_rad,
            spread[:, BEARING, BEARING].copy(),
            spread[:, INVERSE_DISTANCE, INVERSE_DISTANCE],
            spread[:, BASELINE, BASELINE],
            blocks,
            jacobians[:, BEARING].copy(),
        )

    def by_step(self, expected: Expectations) -> Array:
        """The derivatives (m, 2, 6) of bearings by an error of the last step, along `step_effects`."""
        return expected.jacobians[:, :, :6] @ step_effects(self.world_from_body)

    def innovation(self, sightings: Sightings) -> tuple[Array, Array]:
        """The residuals (m, 2) of sightings and their joint covariance (2m, 2m), noise included."""
        jacobians, residuals, noises = _measured(sightings)
        joint = self.covariance.project_jointly(sightings.expected.blocks, jacobians)
        return residuals, add_blocks(joint, noises)

    def update(self, sightings: Sightings) -> None:
        """Take in sightings, which the caller has gated."""
        if len(sightings.bearings_rad):
            self._recent_blocks = sightings.expected.blocks.ravel()
            self.measure(sightings.expected.blocks, *_measured(sightings))

    def measure(self, blocks: Array, jacobians: Array, residuals: Array, noises: Array) -> None:
        """Take in any linear measurement; see `Covariance.update`."""
        self.covariance.update(blocks, jacobians, residuals, noises)
        self._correct()

    def settle(self) -> None:
        """Pass all that was learned nearby on to the rest of the map."""
        self.covariance.settle()
        in_use = np.concatenate(
            [self.poses.blocks[self.poses.alive].ravel(), self.landmarks.block[self.landmarks.alive]]
        )
        self._correct()
        self.fetch(np.concatenate([self._resident_blocks, np.intersect1d(self._recent_blocks, in_use)]))
        self._settled_states = 0

    def add_pose(self, world_from_frame: Array, covariance: Array = _ZERO) -> int:
        """A key frame whose error is independent of everything. The caller holds it until `release`."""
        row = self.poses.add()
        self.poses.world_from_frame[row] = world_from_frame
        self.poses.blocks[row] = self.covariance.add(covariance)
        self.poses.holders[row], self.poses.serial[row] = 1, self.poses.made
        self.poses.made += 1
        return row

    def fetch(self, blocks: Array) -> None:
        """Make covariance blocks local, and bring their means up to date."""
        if not self.covariance.are_local(blocks):
            self.covariance.fetch(blocks)
            self._correct()

    def _correct(self) -> None:
        corrections = self.covariance.take_corrections()
        apply_corrections(self.poses, self.landmarks, corrections)
        self.biases += corrections[self.bias_blocks].ravel()
        self.calibration += corrections[self.calibration_blocks].ravel()


def _measured(sightings: Sightings) -> tuple[Array, Array, Array]:
    """Jacobians, residuals and noises, with unmeasured elevations made to say nothing."""
    jacobians, noises = sightings.expected.jacobians, sightings.noises_rad2
    residuals = wrap_rad(sightings.bearings_rad - sightings.expected.bearings_rad)
    planar = np.isnan(residuals[:, 1])
    if planar.any():
        jacobians, noises = jacobians.copy(), noises.copy()
        jacobians[planar, 1] = residuals[planar, 1] = noises[planar, 0, 1] = noises[planar, 1, 0] = 0.0
        noises[planar, 1, 1] = 1.0
    return jacobians, residuals, noises
