"""Settings of attention and of each saliency model."""

from pydantic import Field

from attention.base.settings import Settings

MODEL_NAMES = ("four-cue", "corners", "random")


class FourCueSettings(Settings):
    intensity_weight: float = Field(1.0, ge=0, le=4)
    red_green_weight: float = Field(1.0, ge=0, le=4)
    yellow_blue_weight: float = Field(1.0, ge=0, le=4)
    corner_weight: float = Field(3.0, ge=0, le=4)


class AttentionSettings(Settings):
    model: str = "four-cue"
    """The saliency model that chooses regions; `gazeslam list` names them."""
    region_spacing: float = Field(0.075, gt=0, le=0.5)
    """Least distance between regions, as a share of the image's mean side (21 px at 320x240)."""
    seed: int = Field(0, ge=0)
    """Seeds the `random` model."""
    four_cue: FourCueSettings = FourCueSettings()
