"""The `[mission]` table of kind `explore`."""

from typing import ClassVar

from pydantic import Field

from gazeslam.scenarios.mission import MissionSettings


class ExploreSettings(MissionSettings):
    kind: str = "explore"
    needs_ranges: ClassVar[bool] = True
    needs_route: ClassVar[bool] = False
    time_limit_s: float = Field(900.0, gt=0, le=7200)


SETTINGS = ExploreSettings
