"""`[mission] kind = "search"`."""

from pydantic import Field

from gazeslam.scenarios.mission import MissionSettings
from gazeslam.slam.search.settings import SearchSettings


class SearchMissionSettings(MissionSettings, SearchSettings):
    kind: str = "search"
    tolerance_m: float = Field(0.3, gt=0)
    """How near to a package's printed face its mark must be."""


SETTINGS = SearchMissionSettings
