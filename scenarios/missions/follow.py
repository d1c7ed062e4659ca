"""The `[mission]` table of kind `follow`."""

from typing import ClassVar

from pydantic import Field

from gazeslam.attention.motion.settings import ColourName
from gazeslam.scenarios.mission import MissionSettings


class FollowSettings(MissionSettings):
    kind: str = "follow"
    needs_ranges: ClassVar[bool] = True
    colour: ColourName | None = None
    """The robot follows the person whose top has this colour. The default is `movers.leader`."""
    distance_m: float = Field(1.3, ge=0.6, le=4)
    """How near it comes to a person who stands still. It drops back as they walk."""
    time_limit_s: float = Field(900.0, gt=0, le=7200)


SETTINGS = FollowSettings
