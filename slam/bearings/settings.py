"""Settings of the front end for identified bearings."""

from pydantic import Field

from attention.base.settings import Settings


class BearingSettings(Settings):
    sigma_rad: float = Field(0.02, gt=0, le=0.5)
    """Of a bearing whose log states none."""
