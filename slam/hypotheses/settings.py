"""The priors of the pose hypotheses, and what the evidence is worth. Log-odds are natural."""

from pydantic import Field

from gazeslam.base.settings import Settings


class HypothesisSettings(Settings):
    slip_per_s: float = Field(0.002, ge=0, le=1)
    """How often a wheel begins to slip."""
    slip_duration_s: float = Field(2.5, gt=0)
    knock_per_s: float = Field(0.01, ge=0, le=1)
    knock_sigma_m: float = Field(0.25, gt=0)
    knock_sigma_rad: float = Field(0.25, gt=0)
    carry_log_odds: float = -2.5
    """Of a carry against a knock, when the picture cuts."""
    inlier_log_odds: float = Field(1.2, gt=0)
    """For a pose, by a landmark found from it; and as much against it by one that was being tracked."""
    miss_log_odds: float = Field(0.8, ge=0)
    """Against a pose, by a stored landmark that is not where it should be."""
    look_alike_per_m2_rad: float = Field(1e-4, gt=0)
    """The density of poses from which another place looks like this one."""
    least_inliers: int = Field(5, ge=4)
    """To move the pose. After a knock one fewer will do."""
    inliers_when_lost: int = Field(12, ge=4)
    """To prove a place with no help from the odometry; fewer in a small map."""
    inliers_off_floor: int = Field(2, ge=0)
    """To move the pose far. A floor's pattern repeats all over a building."""
    roughness_rate: float = Field(0.05, ge=0, le=1)
    """How fast the ride's noise follows the residuals. Zero keeps that of a smooth floor."""
    drift_per_tilt: float = Field(0.35, ge=0)
    """The heading's unseen drift on rough ground, as a share of the ground's rocking. It is only reported."""
