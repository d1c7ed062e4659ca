"""Settings of the estimator for identified bearings."""

from pydantic import Field

from gazeslam.base.settings import Settings


class BearingSettings(Settings):
    """The errors of a real log that the odometry's datasheet leaves out. A simulation has none of them."""

    sigma_rad: float = Field(0.015, gt=0, le=0.5)
    """Of a bearing whose log states none."""
    timing_sigma_s: float = Field(0.0, ge=0, le=2)
    """How far off in time a bearing or a change of speed may be."""
    start_sigma_m: float = Field(0.0, ge=0, le=10)
    """Of the start pose. A log may begin in mid-motion, and a measured pose has its own error."""
    start_sigma_rad: float = Field(0.0, ge=0, le=0.5)
    slip_m_per_sqrt_rad: float = Field(0.0, ge=0, le=1)
    """How far the robot slides, in any direction, as it turns."""
    creep_m_per_s: float = Field(0.0, ge=0, le=1)
    """Odometry slower than this may come from a robot that stands still."""
