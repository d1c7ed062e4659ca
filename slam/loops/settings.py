"""What it takes to believe that a landmark has been found again."""

from pydantic import Field

from gazeslam.base.settings import Settings


class LoopSettings(Settings):
    least_score: float = Field(0.88, ge=0, le=1)
    """Of the patch of a landmark that is found again."""
    least_lead: float = Field(0.15, ge=0, le=1)
    """Over the next best place: a row of binders must not match its neighbour."""
    look_alike_area_px2: float = Field(2000.0, gt=0)
    """About one wrong place in this area correlates as well as a right one."""
    log_odds: float = 7.0
    """That matches must reach together to close a loop. After a shorter gap, half will do."""
    least_inliers: int = Field(3, ge=1)
    """That must agree to close a loop, unless the expectation leaves no room for another point."""
    pinned_px2: float = Field(6.0, gt=0)
    """The variance of an expectation that leaves no such room."""
