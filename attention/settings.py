"""Settings of attention and of each saliency model. `gazeslam tune` searches between each field's bounds."""

from typing import Annotated

from pydantic import Field

from gazeslam.base.settings import Options, Settings

MODEL_NAMES = ("landmark", "four-cue", "vocus", "statistical", "spectral", "blend", "corners", "random")

Weight = Annotated[float, Field(ge=0, le=4)]
Power = Annotated[float, Field(ge=-1.5, le=1.5, description="The power to which this cue is raised.")]
Exponent = Annotated[float, Field(ge=0.3, le=4, description="Sharpens the map before it is blurred.")]
Blur = Annotated[float, Field(ge=0, le=0.1, description="Sigma, as a share of the image's mean side.")]
CentreWeight = Annotated[float, Field(ge=0, le=1, description="0 for no centre bias.")]
CentreSigma = Annotated[float, Field(ge=0.1, le=0.6, description="As a share of the width and the height.")]


class FixationSettings(Settings):
    """How a map becomes a prediction of human gaze. None of these four affects the choice of regions."""

    fixation_exponent: Exponent = 1.0
    fixation_blur: Blur = 0.0
    centre_weight: CentreWeight = 0.0
    centre_sigma: CentreSigma = 0.25


class LandmarkSettings(FixationSettings):
    strength: Power = 0.0
    roundness: Power = 0.0
    isolation: Power = 0.0
    rarity: Power = 0.0
    uprightness: Power = 0.0
    brightness: Power = 0.0
    looks: Power = 1.0
    fixation_blur: Blur = 0.03


class FourCueSettings(FixationSettings):
    intensity_weight: Weight = 1.0
    red_green_weight: Weight = 1.0
    yellow_blue_weight: Weight = 1.0
    corner_weight: Weight = 1.5
    fixation_exponent: Exponent = 1.24
    fixation_blur: Blur = 0.027
    centre_weight: CentreWeight = 0.7
    centre_sigma: CentreSigma = 0.239


class VocusSettings(FixationSettings):
    intensity_weight: Weight = 0.6
    orientation_weight: Weight = 2.437
    colour_weight: Weight = 1.781
    fixation_exponent: Exponent = 0.976
    fixation_blur: Blur = 0.024
    centre_weight: CentreWeight = 0.7
    centre_sigma: CentreSigma = 0.221


class StatisticalSettings(FixationSettings):
    centre_reach_cells: int = Field(0, ge=0, le=4)
    """How far the centre window reaches beyond its middle cell. A cell is 4 px at 320x240."""
    near_surround_cells: int = Field(1, ge=1, le=8)
    """How much farther the first surround window reaches."""
    far_surround_cells: int = Field(26, ge=4, le=40)
    """And the second."""
    saturation_midpoint: float = Field(0.551, ge=0, le=1)
    """The saturation at which chroma and luminance count alike."""
    saturation_slope: float = Field(2.0, ge=0, le=20)
    chroma_gain: float = Field(4.67, ge=0.5, le=8)
    """Of chroma against luminance, in the global map."""
    local_exponent: float = Field(4.175, ge=0.5, le=5)
    global_exponent: float = Field(0.5, ge=0.2, le=5)
    fixation_exponent: Exponent = 1.159
    fixation_blur: Blur = 0.025
    centre_weight: CentreWeight = 0.7
    centre_sigma: CentreSigma = 0.23


class SpectralSettings(FixationSettings):
    chroma_weight: Weight = 0.386
    noise_amplitude: float = Field(1.283, ge=0.1, le=4)
    """In grey levels. Weaker frequencies are not raised to the level of the rest."""
    fixation_exponent: Exponent = 0.777
    fixation_blur: Blur = 0.033
    centre_weight: CentreWeight = 0.7
    centre_sigma: CentreSigma = 0.246


class BlendSettings(FixationSettings):
    enclosure: Power = 0.448
    dark_enclosure: Power = 0.339
    skin_enclosure: Power = 0.411
    colour_rarity: Power = 1.274
    colour_contrast: Power = 0.17
    intensity_contrast: Power = 0.109
    fine_corners: Power = 0.352
    nearby_corners: Power = 1.49
    coarse_corners: Power = 0.633
    surrounding_corners: Power = -0.947
    edges: Power = -1.192
    straightness: Power = -0.355
    grain: Power = -0.527
    highlights: Power = 0.363
    context: Power = 1.0
    fixation_exponent: Exponent = 1.236
    fixation_blur: Blur = 0.026
    centre_weight: CentreWeight = 0.813
    centre_sigma: CentreSigma = 0.205


class AttentionSettings(Settings):
    model: str = "landmark"
    """The saliency model that chooses regions; `gazeslam list` names them."""
    region_spacing: float = Field(0.075, gt=0, le=0.5)
    """Least distance between regions, as a share of the image's mean side (21 px at 320x240)."""
    seed: int = Field(0, ge=0)
    """Seeds the `random` model."""
    options: Options = Field(default_factory=dict)
    """Arguments for a model of your own, by name."""
    landmark: LandmarkSettings = LandmarkSettings()
    four_cue: FourCueSettings = FourCueSettings()
    vocus: VocusSettings = VocusSettings()
    statistical: StatisticalSettings = StatisticalSettings()
    spectral: SpectralSettings = SpectralSettings()
    blend: BlendSettings = BlendSettings()

    @property
    def model_table(self) -> str:
        """The name of the chosen model's own table. The controls have none."""
        return self.model.replace("-", "_")

    @property
    def model_settings(self) -> FixationSettings:
        return getattr(self, self.model_table, FixationSettings())
