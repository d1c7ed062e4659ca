"""How well a model predicts fixations, on images whose features are computed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gazeslam.attention.fixation import fixation_map
from gazeslam.attention.maps.pyramid import resize, size_of
from gazeslam.attention.models.protocol import TunableModel, values_of
from gazeslam.attention.settings import AttentionSettings
from gazeslam.saliency.fixations import metrics
from gazeslam.saliency.fixations.datasets import Stimulus
from gazeslam.saliency.fixations.scoring import density_of, shuffled_negatives

_NEGATIVES = 600


@dataclass(frozen=True, slots=True)
class FixatedPicture:
    """One image, ready to be scored at the model's own size. Points are (1, n, 2) cells of its map."""

    features: np.ndarray
    fixations: np.ndarray | None
    negatives: np.ndarray | None
    density: np.ndarray


def prepare(model: TunableModel, stimuli: Sequence[Stimulus]) -> list[FixatedPicture]:
    examples = []
    for stimulus, negatives in zip(stimuli, shuffled_negatives(stimuli, _NEGATIVES), strict=True):
        features = model.features(stimulus.image)
        size = size_of(values_of(model.combine(features)))
        fixations, negatives = (
            None if shares is None else (shares[None] * size - 0.5).astype(np.float32)
            for shares in (stimulus.fixations, negatives)
        )
        examples.append(FixatedPicture(features, fixations, negatives, resize(density_of(stimulus), size)))
    return examples


def _at(values: np.ndarray, points: np.ndarray | None) -> np.ndarray:
    return cv2.remap(values, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


def _nss(values: np.ndarray, example: FixatedPicture) -> float:
    return metrics.nss(values, _at(values, example.fixations))


def _shuffled_auc(values: np.ndarray, example: FixatedPicture) -> float:
    return metrics.auc(_at(values, example.fixations), _at(values, example.negatives))


OBJECTIVES: dict[str, Callable[[np.ndarray, FixatedPicture], float]] = {
    "nss": _nss,
    "shuffled-auc": _shuffled_auc,
    # NSS rewards a centre bias and shuffled AUC punishes it. The factor makes their ranges alike.
    "balanced": lambda values, example: _nss(values, example) + 10 * (_shuffled_auc(values, example) - 0.5),
    "cc": lambda values, example: metrics.cc(values, example.density),
}


def mean_score(
    objective: str, model: TunableModel, settings: AttentionSettings, examples: Sequence[FixatedPicture]
) -> float:
    score, table = OBJECTIVES[objective], settings.model_settings
    return sum(
        score(fixation_map(values_of(model.combine(example.features)), table), example)
        for example in examples
    ) / len(examples)
