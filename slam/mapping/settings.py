"""The thresholds of the mapper."""

from pydantic import Field

from gazeslam.base.settings import Settings


class BeliefSettings(Settings):
    """The log-odds that a landmark is a true, fixed point, and what they decide."""

    initial: float = -4.0
    most: float = 6.0
    per_sighting: float = Field(0.5, ge=0)
    """Gained by a sighting with no residual bias, and nothing by one with `bias_sigmas`."""
    bias_sigmas: float = Field(0.7, gt=0)
    """Of the running mean of its whitened residuals. At half of this a sighting has half its weight."""
    per_outlier: float = Field(2.0, ge=0)
    """Lost when it is found, but not where the others say that it is."""
    per_miss: float = Field(0.15, ge=0)
    non_planar: float = Field(4.0, ge=0)
    """Lost by a patch that does not warp as one plane, or looks like the crossing of two edges."""
    to_store: float = -2.5
    to_close: float = 2.2
    """To close a loop from where it was seen before."""
    to_close_per_rad: float = Field(3.0, ge=0)
    """More, for each radian by which the viewpoint is new."""


class MapSettings(Settings):
    trial_frames: tuple[int, int] = (3, 8)
    """The least and the most for which a track is triangulated before it becomes a landmark."""
    trial_parallax_rad: float = Field(0.044, gt=0)
    """Ends the trial early."""
    trial_chi2: float = Field(5.0, gt=0)
    """Of a track's distance from its epipolar line."""
    distance_error: float = Field(0.08, gt=0)
    """The sigma of a stored landmark's distance, as a share of it, at most."""
    landmarks_in_view: int = Field(5, ge=0)
    """No landmark is added where so many old ones that can close a loop are in view."""
