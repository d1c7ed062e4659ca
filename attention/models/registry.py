"""Saliency models by name."""

from collections.abc import Callable

from attention.base.errors import InputError, suggest
from attention.models.blend import Blend
from attention.models.controls import Corners, RandomPlaces
from attention.models.four_cue import FourCue
from attention.models.protocol import SaliencyModel
from attention.models.spectral import Spectral
from attention.models.statistical import Statistical
from attention.models.vocus import Vocus
from attention.settings import AttentionSettings

SALIENCY_MODELS: dict[str, Callable[[AttentionSettings], SaliencyModel]] = {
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
