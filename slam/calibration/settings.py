"""Where and how the floor is measured."""

from pydantic import Field

from gazeslam.base.settings import Settings


class FloorSettings(Settings):
    """Lengths are in units of the camera's height."""

    enabled: bool = True
    """Measure distance and the wheels' scale on the floor, if the camera's height is known to a tenth."""
    baseline_heights: float = Field(0.45, gt=0, le=2)
    """Between two views."""
    tile_heights: float = Field(0.36, ge=0.1, le=2)
    """The side of a tile. Two columns of them run from the nearest floor in view."""
    rows: int = Field(3, ge=2, le=10)
    """Of tiles."""
    coarsest_row_heights: float = Field(0.03, gt=0, le=1)
    """The most that a row of pixels may cover of the nearest floor in view."""
    sigma_heights: float = Field(0.001, gt=0, le=0.1)
    """The least error of a measured distance."""
