"""What the makers promise of the robot's parts. The simulator draws errors from these figures."""

from pydantic import Field

from gazeslam.base.settings import Settings

ORDINARY_TIME_OFFSET_SIGMA_S = 0.05  # of a camera whose delay nobody has measured


class OdometryDatasheet(Settings):
    """Over a step of s metres and t radians, odometry reports a translation times its scale, and a turn
    of `t (1 + turn_scale) + drift s`, each with its white noise. s is negative in reverse."""

    scale: float = Field(1.0, ge=0.1, le=10)
    """The metres that it is known to report for each true one. The estimator gets its steps corrected."""
    scale_sigma: float = Field(0.005, ge=0, le=0.5)
    """Drawn once per run."""
    turn_scale_sigma: float = Field(0.02, ge=0, le=0.5)
    """Drawn once per run."""
    sideways_scale_sigma: float = Field(0.0, ge=0, le=0.5)
    """How far the robot allows the scale of sideways steps to differ from that of forward ones."""
    drift_sigma_rad_per_m: float = Field(0.01, ge=0, le=1)
    """Drawn once per run."""
    crab_sigma_rad: float = Field(0.0, ge=0, le=0.5)
    """Drawn once per run: the angle between the direction of travel and the camera's idea of ahead."""
    distance_noise_m_per_sqrt_m: float = Field(0.01, ge=0, le=1)
    heading_noise_rad_per_sqrt_m: float = Field(0.005, ge=0, le=1)
    turn_noise_rad_per_sqrt_rad: float = Field(0.01, ge=0, le=1)


class HeadDatasheet(Settings):
    max_speed_rad_per_s: float = Field(1.5, gt=0, le=20)
    pan_limit_rad: float = Field(2.9, ge=0, le=3.1416)
    """To either side."""
    tilt_limit_rad: float = Field(0.6, ge=0, le=1.4)
    """Up and down."""
    encoder_sigma_rad: float = Field(0.001, ge=0, le=0.1)


class RangeRingDatasheet(Settings):
    """Evenly spaced range sensors at the body's origin. The first looks ahead; the rest go anticlockwise."""

    beams: int = Field(36, ge=4, le=720)
    max_range_m: float = Field(4.0, gt=0, le=50)
    noise_sigma_m: float = Field(0.03, ge=0, le=1)
    dropout_probability: float = Field(0.02, ge=0, lt=1)
    height_m: float | None = Field(None, ge=0.02, le=3)
    """Makes them thin, level beams at this height, as a lidar's. If not, each is as tall as the robot."""


class DriveDatasheet(Settings):
    radius_m: float = Field(0.2, ge=0.1, le=0.6)
    """Of the round base."""
    speed_m_per_s: float = Field(0.5, gt=0, le=3)
    turn_rate_rad_per_s: float = Field(0.8, gt=0, le=3)
    acceleration_m_per_s2: float = Field(0.8, gt=0, le=5)
