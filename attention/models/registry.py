"""Saliency models by name."""

from collections.abc import Callable

from gazeslam.attention.models.blend import Blend
from gazeslam.attention.models.controls import Corners, RandomPlaces
from gazeslam.attention.models.four_cue import FourCue
from gazeslam.attention.models.landmark import Landmark
from gazeslam.attention.models.protocol import SaliencyModel
from gazeslam.attention.models.spectral import Spectral
from gazeslam.attention.models.statistical import Statistical
from gazeslam.attention.models.vocus import Vocus
from gazeslam.attention.settings import AttentionSettings
from gazeslam.base.errors import InputError, suggest

SALIENCY_MODELS: dict[str, Callable[[AttentionSettings], SaliencyModel]] = {
    "landmark": lambda settings: Landmark(settings.landmark),
    "four-cue": lambda settings: FourCue(settings.four_cue),
    "vocus": lambda settings: Vocus(settings.vocus),
    "statistical": lambda settings: Statistical(settings.statistical),
    "spectral": lambda settings: Spectral(settings.spectral),
    "blend": lambda settings: Blend(settings.blend),
    "corners": lambda settings: Corners(),
    "random": lambda settings: RandomPlaces(settings.seed),
}


def make_model(settings: AttentionSettings) -> SaliencyModel:
    if settings.model not in SALIENCY_MODELS:
        raise InputError(f"attention.model is {settings.model!r}; {suggest(settings.model, SALIENCY_MODELS)}")
    return SALIENCY_MODELS[settings.model](settings)
