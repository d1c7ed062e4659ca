"""The sensor contract: all that a robot receives, and all that it can ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.geometry import Array


class Bearing(NamedTuple):
    """The direction of a landmark whose identity the sensor reads. Relative to the camera's axis."""

    landmark_id: int
    azimuth_rad: float  # positive to the left
    elevation_rad: float | None  # positive upward; None from a planar sensor
    sigma_rad: float


class Box(NamedTuple):
    """A rectangle of pixels in the main camera's image; `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int


class CloseUp(NamedTuple):
    """The high-resolution camera's view of one box, at the instant of the frame it was asked of."""

    time_s: float
    box: Box
    image_rgb: Array
    camera: Camera  # the pinhole model of this crop; it shares the main camera's pose


@dataclass(frozen=True, slots=True)
class Frame:
    """What the sensors report at one instant, the middle of the exposure."""

    time_s: float
    odometry_pose: Array  # dead reckoning (x_m, y_m, yaw_rad); the first one is the start pose
    image: Array | None = None  # uint8, free of lens distortion: RGB (h, w, 3) or grey (h, w)
    head: HeadAngles = HeadAngles()
    bearings: tuple[Bearing, ...] = ()
    ranges_m: Array | None = None  # inf: nothing within range; NaN: no reading
    close_ups: tuple[CloseUp, ...] = ()  # the answers to the last command
    hidden: Array | None = None  # bool (h, w): pixels that show the robot itself, or lie outside the lens
    # From a recording, which knows them between frames too: (x_m, y_m, yaw_rad, pan_rad, tilt_rad) at a time.
    motion_at: Callable[[float], Array] | None = None
    odometry_is_bridged: bool = False  # the odometry was silent, so its pose here is only interpolated
    raw_image: Array | None = None  # as the lens distorted it, for recorders; None if it did not
    body_from_camera: Array | None = None  # 4x4, only where the mount and `head` cannot say where it is


class Wheels(NamedTuple):
    speed_m_per_s: float = 0.0
    turn_rate_rad_per_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Command:
    """What the robot asks for until the next frame."""

    head: HeadAngles = HeadAngles()  # the target, which the head approaches at its own speed
    wheels: Wheels | None = None  # None leaves the steering to the route follower
    close_ups: tuple[Box, ...] = ()  # of the frame just seen
