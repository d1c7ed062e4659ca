"""How the smoother weighs what was seen."""

from pydantic import Field

from gazeslam.base.settings import Settings


class SmoothingSettings(Settings):
    outlier_sigmas: float = Field(3.0, gt=0)
    """The scale of the Cauchy loss on a sighting."""
    most_iterations: int = Field(30, ge=1)
    converged_share: float = Field(0.01, gt=0)
    """Stop once an iteration gains less than this share of a chi-square for each sighting."""
