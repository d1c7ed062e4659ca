"""Bearing-only EKF-SLAM with 3-D landmarks that hang from key frames."""

import numpy as np

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import Array, flatten, lift, wrap_rad
from gazeslam.slam.base.matrices import add_blocks
from gazeslam.slam.filter.compressed.covariance import Covariance
from gazeslam.slam.filter.models.measurement import BASELINE, BEARING, INVERSE_DISTANCE, linearise_bearings
from gazeslam.slam.filter.models.motion import PLANAR, Terrain, bias_covariance, predict_motion, step_effects
from gazeslam.slam.filter.models.poses import planar_jacobian, turn_about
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


class Ekf:
    """Landmarks and key frames are named by their rows in `landmarks` and `poses`.

    Bearings carry no scale, so the map is in the odometry's own metres, and the odometry's scale error is
    added to the reported covariance instead of being a state.
    """

    def __init__(
        self,
        start_pose: Array,
        camera: Camera,
        odometry: OdometryDatasheet,
        head_sigma_rad: float,
        terrain: Terrain | None = None,
    ) -> None:
        self._camera, self._odometry, self.terrain = camera, odometry, terrain or Terrain()
        self._head_sigma_rad = head_sigma_rad
        self.origin_m = start_pose[:2].copy()  # the point that a scale error leaves in place
        self.poses, self.landmarks = PoseTable(), LandmarkTable()
        self.biases = np.zeros(6)
        self.covariance = Covariance()
        self.bias_blocks = self.covariance.add(bias_covariance(odometry, self.terrain))
        self.add_pose(lift(start_pose))
        self.add_pose(lift(start_pose))
        self._moving_blocks = np.concatenate([self.poses.blocks[BODY], self.bias_blocks])
        self._recent_blocks = self._moving_blocks
        self._settled_states = 0
        self.step_forward_m, self.is_still = 0.0, True

    @property
    def pose(self) -> Array:
        return flatten(self.poses.world_from_frame[BODY])

    @property
    def world_from_body(self) -> Array:
        return self.poses.world_from_frame[BODY]

    @property
    def world_from_camera(self) -> Array:
        return self.poses.world_from_frame[CAMERA]

    @property
    def pose_covariance(self) -> Array:
        """Of (x, y, yaw), in the world frame."""
        position_m = self.poses.world_from_frame[BODY, :3, 3]
        jacobian = planar_jacobian(position_m)
        covariance = self.covariance.project(self.poses.blocks[BODY : BODY + 1], jacobian[None])[0]
        scale_error_m = self._odometry.scale_sigma * (position_m[:2] - self.origin_m)
        covariance[:2, :2] += scale_error_m[:, None] * scale_error_m
        return covariance

    def positions_world_m(self, landmarks: Array) -> Array:
        return positions_world_m(self.poses, self.landmarks, landmarks)

    def start_at(self, pose: Array) -> None:
        """Set the start pose, before the first prediction."""
        self.poses.world_from_frame[BODY], self.origin_m = lift(pose), pose[:2].copy()

    def predict(self, step: Array, head: HeadAngles) -> None:
        """Move by an odometry step (forward_m, left_m, turn_rad), and aim the camera by the head."""
        # The first frame after settling fetches what is being tracked; only growth beyond that counts.
        self._settled_states = self._settled_states or self.covariance.local_states
        frames, blocks = self.poses.world_from_frame, self.poses.blocks
        needed = np.concatenate([self._moving_blocks, blocks[CAMERA]])
        growth = _LOCAL_GROWTH_STATES + int(_GROWTH_PER_LANDMARK * np.count_nonzero(self.landmarks.alive))
        if not self.covariance.make_room(self._settled_states + min(growth, _MOST_GROWTH_STATES), needed):
            self.settle()
        moved = predict_motion(frames[BODY], self.biases, step, self._odometry, self.terrain)
        frames[BODY], self.step_forward_m = moved.world_from_body, float(step[0])
        self.is_still = bool(np.abs(step).sum() < 2e-3)
        self.covariance.transform(self._moving_blocks, self._moving_blocks, moved.jacobian, moved.noise)

        frames[CAMERA] = frames[BODY] @ self._camera.body_from_camera(head)
        pan_and_tilt_axes = np.array([frames[BODY, :3, 2], frames[CAMERA, :3, 0]]).T
        jitter = turn_about(frames[CAMERA]) @ pan_and_tilt_axes * self._head_sigma_rad
        self.covariance.transform(blocks[CAMERA], blocks[BODY], _IDENTITY, jitter @ jitter.T)

    def widen(self, variances: Array) -> None:
        """Add noise to the step just predicted: forward (m2), sideways (m2), turn (rad2)."""
        effects = np.tile(step_effects(self.world_from_body)[:, PLANAR], (2, 1))
        blocks = self.poses.blocks[: CAMERA + 1].ravel()
        self.covariance.transform(blocks, blocks, np.eye(12), effects * variances @ effects.T)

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

    def remove_landmark(self, landmark: int) -> None:
        self.covariance.remove(self.landmarks.block[landmark : landmark + 1])
        self.landmarks.alive[landmark] = False
        self.release(int(self.landmarks.anchor[landmark]))

    def expect(self, landmarks: Array, observers: Array | None = None) -> Expectations:
        """Where landmarks should be seen from the camera, or each from a key frame of its own."""
        if observers is None:
            observers = np.full(len(landmarks), CAMERA)
        anchors = self.landmarks.anchor[landmarks]
        blocks = np.concatenate(
            [self.poses.blocks[observers], self.poses.blocks[anchors], self.landmarks.block[landmarks, None]],
            1,
        )
        self.fetch(blocks.ravel())
        bearings_rad, jacobians = linearise_bearings(
            self.poses.world_from_frame, observers, anchors, self.landmarks.polar[landmarks]
        )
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
            self.covariance.update(sightings.expected.blocks, *_measured(sightings))
            self._correct()

    def settle(self) -> None:
        """Pass all that was learned nearby on to the rest of the map."""
        self.covariance.settle()
        in_use = np.concatenate(
            [self.poses.blocks[self.poses.alive].ravel(), self.landmarks.block[self.landmarks.alive]]
        )
        self._correct()
        self.fetch(
            np.concatenate(
                [self._moving_blocks, self.poses.blocks[CAMERA], np.intersect1d(self._recent_blocks, in_use)]
            )
        )
        self._settled_states = 0

    def add_pose(self, world_from_frame: Array, covariance: Array = _ZERO) -> int:
        """A key frame whose error is independent of everything. The caller holds it until `release`."""
        row = self.poses.add()
        self.poses.world_from_frame[row] = world_from_frame
        self.poses.blocks[row] = self.covariance.add(covariance)
        self.poses.holders[row] = 1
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
