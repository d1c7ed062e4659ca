"""The `[mission]` table of kind `teach-repeat`."""

from typing import ClassVar

from pydantic import Field

from gazeslam.scenarios.mission import MissionSettings
from gazeslam.sim.events import LightChange


class TeachRepeatSettings(MissionSettings):
    kind: str = "teach-repeat"
    needs_ranges: ClassVar[bool] = True
    offset_m: float = Field(0.3, ge=0, le=5)
    """The second pass starts this far from the first, in a direction that the seed draws."""
    offset_rad: float = Field(0.3, ge=0, le=3.1416)
    """And turned this far to one side."""
    light: LightChange = LightChange(level=0.6, colour=(1.0, 0.85, 0.65), lamps_off=0.3)
    """The light of the second pass."""


SETTINGS = TeachRepeatSettings
