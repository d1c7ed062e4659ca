"""How well a model predicts recorded fixations, beside a baseline that knows only the centre."""

from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.fixation import centre_gaussian
from gazeslam.attention.maps.pyramid import blur, resize, size_of
from gazeslam.base.destinations import guarded, protect
from gazeslam.base.files import write_text
from gazeslam.base.text import Progress, to_csv
from gazeslam.overrides import SettingsLike
from gazeslam.saliency.batch import output_file
from gazeslam.saliency.choice import Model, choose_attention
from gazeslam.saliency.fixations import metrics
from gazeslam.saliency.fixations.datasets import Stimulus, read_dataset
from gazeslam.saliency.maps import predict

SCORES = ("auc_judd", "shuffled_auc", "nss", "cc", "sim", "kl")
_DENSITY_SIGMA = 24 / sqrt(800 * 600)  # of the mean side; about one degree in OSIE
_SHUFFLED_NEGATIVES = 5000
_CENTRE_SIGMA = 0.25


@guarded("fixations")
def score_fixations(
    dataset: Path | str,
    model: Model = None,
    settings: SettingsLike = None,
    *,
    first: str | None = None,
    last: str | None = None,
    out: Path | str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Means over the images from `first` to `last`, their standard errors, and the `centre` baseline's means.

    A score that needs fixation points is None for a data set of density maps alone. `out` names a
    CSV file, or a folder for scores.csv, that gets each image's scores.
    """
    attention = choose_attention(model, settings)
    protect(dataset)
    table = None if out is None else output_file(out, Path("scores.csv"), overwrite)
    stimuli = read_dataset(Path(dataset), first, last)
    summary, ours = score_stimuli(attention, stimuli, progress)
    if table:
        rows = ([stimulus.name, *map(row.get, SCORES)] for stimulus, row in zip(stimuli, ours, strict=True))
        write_text(table, to_csv(["image", *SCORES], rows))
    return summary


def score_stimuli(
    attention: Attention, stimuli: Sequence[Stimulus], progress: Progress | None = None
) -> tuple[dict[str, Any], list[dict[str, float]]]:
    """What `score_fixations` returns, and each image's scores."""
    ours, centre = [], []
    for stimulus, negatives in zip(stimuli, shuffled_negatives(stimuli, _SHUFFLED_NEGATIVES), strict=True):
        density = density_of(stimulus)
        values = resize(predict(attention, stimulus.image), size_of(density))
        ours.append(_score(values, stimulus.fixations, negatives, density))
        centre.append(
            _score(centre_gaussian(density.shape, _CENTRE_SIGMA), stimulus.fixations, negatives, density)
        )
        if progress:
            progress(len(ours), len(stimuli))
    columns, centre_columns = _columns(ours), _columns(centre)
    summary = {
        "model": attention.settings.model,
        "images": len(stimuli),
        **_means(columns),
        "standard_error": {
            name: float(np.std(column, ddof=1)) / sqrt(len(column)) if len(column) > 1 else None
            for name, column in columns.items()
        },
        "centre": _means(centre_columns),
    }
    return summary, ours


def shuffled_negatives(stimuli: Sequence[Stimulus], count: int) -> list[np.ndarray | None]:
    """For each image, fixations drawn from the other images. They share its centre bias only."""
    own = [np.empty((0, 2)) if each.fixations is None else each.fixations for each in stimuli]
    pool = np.concatenate(own).astype(np.float32).clip(0, 1 - 1e-6)
    generator = np.random.default_rng(0)
    negatives: list[np.ndarray | None] = []
    start = 0
    for fixations in own:
        others = len(pool) - len(fixations)
        drawn = generator.choice(others, min(count, others), replace=False)
        negatives.append(pool[drawn + len(fixations) * (drawn >= start)] if others else None)
        start += len(fixations)
    return negatives


def density_of(stimulus: Stimulus) -> np.ndarray:
    if stimulus.density is not None:
        return stimulus.density
    assert stimulus.fixations is not None
    counts = np.zeros(stimulus.image.shape[:2], np.float32)
    np.add.at(counts, _pixels(stimulus.fixations, counts), 1)
    return blur(counts, _DENSITY_SIGMA * sqrt(counts.size))


def _pixels(shares: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = (shares * size_of(values)).astype(int).T
    return rows, columns


def _score(
    values: np.ndarray, fixations: np.ndarray | None, negatives: np.ndarray | None, density: np.ndarray
) -> dict[str, float]:
    scores = {
        "cc": metrics.cc(values, density),
        "sim": metrics.sim(values, density),
        "kl": metrics.kl(values, density),
    }
    if fixations is not None:
        fixated = _pixels(fixations, values)
        scores["auc_judd"] = metrics.auc_judd(values, *fixated)
        scores["nss"] = metrics.nss(values, values[fixated])
        if negatives is not None:
            scores["shuffled_auc"] = metrics.auc(values[fixated], values[_pixels(negatives, values)])
    return scores


def _columns(rows: list[dict[str, float]]) -> dict[str, list[float]]:
    return {name: [row[name] for row in rows if name in row] for name in SCORES}


def _means(columns: dict[str, list[float]]) -> dict[str, float | None]:
    return {name: float(np.mean(column)) if column else None for name, column in columns.items()}
