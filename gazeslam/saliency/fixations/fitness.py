"""A model's settings as genes, and their fitness on images whose features are computed once."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from gazeslam.attention.fixation import fixation_map
from gazeslam.attention.maps.pyramid import resize, size_of
from gazeslam.attention.models.protocol import TunableModel, values_of
from gazeslam.attention.models.registry import make_model
from gazeslam.attention.settings import AttentionSettings, FixationSettings
from gazeslam.saliency.fixations import metrics
from gazeslam.saliency.fixations.datasets import Stimulus
from gazeslam.saliency.fixations.scoring import density_of, shuffled_negatives

_NEGATIVES = 600


class Genome:
    """Maps a model's free settings to and from the unit cube, by the bounds of each field."""

    def __init__(self, start: FixationSettings, held: Collection[str]) -> None:
        self._start = start
        properties = start.model_json_schema()["properties"]
        self.names = [name for name in properties if name not in held]
        self._lowest = np.array([properties[name]["minimum"] for name in self.names], float)
        self._span = np.array([properties[name]["maximum"] for name in self.names], float) - self._lowest

    def start_genes(self) -> np.ndarray:
        return ([getattr(self._start, name) for name in self.names] - self._lowest) / self._span

    def decode(self, genes: np.ndarray) -> FixationSettings:
        """Rounded, so that the file that is written holds exactly what was scored."""
        values = (self._lowest + genes * self._span).tolist()
        return self._start.model_copy(
            update={
                name: round(value, None if isinstance(getattr(self._start, name), int) else 3)
                for name, value in zip(self.names, values, strict=True)
            }
        )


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


@dataclass(frozen=True)
class Fitness:
    attention: AttentionSettings
    examples: Sequence[FixatedPicture]
    objective: str

    def __call__(self, candidate: FixationSettings) -> float:
        model: Any = make_model(self.attention.model_copy(update={self.attention.model_table: candidate}))
        score = OBJECTIVES[self.objective]
        return sum(
            score(fixation_map(values_of(model.combine(example.features)), candidate), example)
            for example in self.examples
        ) / len(self.examples)
