"""Saliency models by name."""

from collections.abc import Callable

from attention.base.errors import InputError, suggest
from attention.models.controls import Corners, RandomPlaces
from attention.models.four_cue import FourCue
from attention.models.protocol import SaliencyModel
from attention.settings import AttentionSettings

SALIENCY_MODELS: dict[str, Callable[[AttentionSettings], SaliencyModel]] = {
    "four-cue": lambda settings: FourCue(settings.four_cue),
    "corners": lambda settings: Corners(),
    "random": lambda settings: RandomPlaces(settings.seed),
}


def make_model(settings: AttentionSettings) -> SaliencyModel:
    if settings.model not in SALIENCY_MODELS:
        raise InputError(f"attention.model is {settings.model!r}; {suggest(settings.model, SALIENCY_MODELS)}")
    return SALIENCY_MODELS[settings.model](settings)
