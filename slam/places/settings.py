"""The priors of the ties between submaps, and what evidence of a place is worth. Logarithms are natural."""

from pydantic import Field

from gazeslam.base.settings import Settings


class PlaceSettings(Settings):
    """The `[slam.places]` table."""

    view_spacing_m: float = Field(0.5, gt=0)
    """A view is kept each time that the camera has moved this far, or turned by `view_spacing_rad`."""
    view_spacing_rad: float = Field(0.35, gt=0)
    carry_odds: float = Field(0.6, ge=0)
    """That the robot has been put anywhere, when a picture has nothing in common with the last."""
    carry_duration_s: float = Field(2.0, gt=0)
    """Those odds fall by a factor of e in each such time that the wheels drive on blind."""
    unmapped_share: float = Field(0.15, gt=0, le=1)
    """Of carries: those that end where the map has no view."""
    twin_probability: float = Field(5e-4, gt=0, le=1)
    """That a place which is not mapped looks exactly like one that is."""
    lost_probability: float = Field(0.1, gt=0, lt=1)
    """The robot is lost while it is at least this likely to be anywhere."""
    reported_knock_probability: float = Field(0.2, gt=0, le=1)
    """The reported covariance includes all of a knock that is this likely, and a share of a rarer one."""
    log_odds_to_tie: float = 3.0
    """Of a place against all others, for the robot to take it."""
    point_log_odds: float = Field(2.0, gt=0)
    """For a place, by a point that is found there, is alone on its object, and has no twin in the map."""
    miss_log_odds: float = Field(0.3, ge=0)
    """Against a place, by such a point that is missing there."""
    gist_log_odds: float = Field(20.0, ge=0)
    """For a place, per unit by which the likeness of the gists exceeds chance and `gist_margin`."""
    gist_margin: float = Field(0.15, ge=0)
