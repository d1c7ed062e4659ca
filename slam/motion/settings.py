"""The priors of the motion modes, and how the process noise adapts."""

from pydantic import Field

from gazeslam.base.settings import Settings


class MotionSettings(Settings):
    """The `[slam.motion]` table."""

    slip_per_s: float = Field(0.003, ge=0, le=1)
    """How often a wheel begins to slip."""
    slip_duration_s: float = Field(2.5, gt=0)
    knock_per_s: float = Field(0.01, ge=0, le=1)
    """How often the robot is moved a little without its wheels."""
    knock_sigma_m: float = Field(0.25, gt=0)
    knock_sigma_rad: float = Field(0.25, gt=0)
    roughness_rate: float = Field(0.05, ge=0, le=1)
    """How fast the process noise follows the residuals. Zero keeps that of a smooth floor."""
    drift_per_tilt: float = Field(0.35, ge=0)
    """The heading's unseen drift on rough ground, as a share of the ground's rocking."""
