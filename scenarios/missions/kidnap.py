"""The `[mission]` table of kind `kidnap`."""

from pydantic import Field

from gazeslam.scenarios.mission import MissionSettings


class KidnapSettings(MissionSettings):
    kind: str = "kidnap"
    after_share: float = Field(0.55, gt=0, lt=1)
    """Of the route's length. The robot is then carried back to a place that the seed draws from that part."""
    offset_m: float = Field(0.2, ge=0, le=5)
    """It is put down this far from the route."""
    offset_rad: float = Field(0.3, ge=0, le=3.1416)
    """And turned this far to one side."""
    follow_up_s: float = Field(20.0, gt=0, le=7200)
    """The run ends this long afterwards, or with the route."""


SETTINGS = KidnapSettings
