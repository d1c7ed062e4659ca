"""What an estimator reports: its belief at each frame, and its map."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array

# A match to a landmark not seen over this much travel is a loop closure.
LOOP_TRAVEL_M = 5.0


class Match(NamedTuple):
    """A landmark found again in this frame and given to the filter."""

    landmark_id: int
    pixel_uv: tuple[float, float] | None  # None where the sensor gives bearings, not images
    closes_loop: bool = False
    search_covariance_px2: Array | None = None  # 2x2; the search covered three sigmas of it


class NewLandmark(NamedTuple):
    """A trajectory that became a landmark in this frame. Its first view defines which point it is."""

    landmark_id: int
    first_time_s: float
    first_pixel_uv: tuple[float, float] | None


class Hints(NamedTuple):
    """Where a robot that is lost, or in doubt, had best look."""

    mapped_pan_rad: float = 0.0  # the mean pan at which its map was seen
    telling_pan_rad: float | None = None  # where landmarks would prove or refute a place that it suspects
    mapped_tilt_rad: float | None = None  # as `mapped_pan_rad`
    is_in_doubt: bool = False  # it is not lost, but may have been carried, and a known view would tell


CALIBRATION_NAMES = (
    *("time_offset_s", "mount_roll_rad", "mount_pitch_rad", "mount_yaw_rad"),
    *("fx", "fy", "cx", "cy", "k1", "height_m", "odometry_scale"),
    *("odometry_turn_scale", "odometry_sideways_scale"),
)


class Calibration(NamedTuple):
    """What the robot has learned of itself, in the order of `CALIBRATION_NAMES`.

    The time offset is to be added to the frames' times, and k1 is the radial distortion that their images
    still have. The odometry reports `odometry_scale` metres for each true one, `odometry_turn_scale` radians
    for each true one, and `odometry_sideways_scale` times as much for a metre sideways as for one forward.
    The last two may be left out.
    """

    values: Array
    sigmas: Array


class Finding(NamedTuple):
    """Something that the robot noticed about its own run, with no help from the truth."""

    time_s: float | None  # when it began; None if it concerns the whole run
    trust: Literal["good", "doubtful", "failed"]  # the best that the run can be called after it
    text: str  # a sentence that names the likely cause, and the time


@dataclass(frozen=True, slots=True)
class Estimate:
    """What the robot believes at one frame."""

    pose: Array  # (x_m, y_m, yaw_rad) in the world
    covariance: Array  # 3x3, of the pose
    lost: bool = False
    matches: tuple[Match, ...] = ()
    new_landmarks: tuple[NewLandmark, ...] = ()
    trajectory_pixels_uv: Array = field(default_factory=lambda: np.zeros((0, 2)))  # not yet landmarks
    hints: Hints = Hints()
    candidates: tuple[NewLandmark, ...] = ()  # attended in this frame; one that is promoted keeps its id
    calibration: Calibration | None = None
    trajectory_ids: Array = field(default_factory=lambda: np.zeros(0, int))  # of `trajectory_pixels_uv`


@dataclass(frozen=True, slots=True)
class Landmarks:
    """The map as it stands, a row per landmark."""

    ids: Array
    positions_world_m: Array  # (n, 3)
    distance_sigmas_m: Array  # how well each one's distance from its first view is known


class Smoothed(NamedTuple):
    """The run in hindsight."""

    poses: Array  # (x_m, y_m, yaw_rad), a row per frame
    positions_world_m: Array  # a row for each of `Landmarks`
