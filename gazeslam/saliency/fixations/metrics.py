"""The scores of the MIT/Tuebingen saliency benchmark, as pysaliency defines them."""

import numpy as np

_EPSILON = 2.2204e-16


def nss(values: np.ndarray, at_fixations: np.ndarray) -> float:
    """Normalised scanpath saliency: the mean z-score at the fixations."""
    spread = float(values.std())
    return float(at_fixations.mean() - values.mean()) / spread if spread else 0.0


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive outranks a negative, ties counting half."""
    negatives = np.sort(negatives)
    ranks = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(ranks.mean()) / (2 * len(negatives))


def auc_judd(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> float:
    """Area under the ROC curve with a threshold at each fixation; unfixated pixels are the negatives.

    The benchmark breaks ties with random jitter. Here tied fixations take their expected places instead.
    """
    unfixated = np.ones(values.shape, bool)
    unfixated[rows, columns] = False
    negatives, positives = np.sort(values[unfixated]), np.sort(values[rows, columns])
    below, tied = _below_and_tied(negatives, positives)
    earlier, equal = _below_and_tied(positives, positives)
    passed = below + tied * (np.arange(len(positives)) - earlier + 1) / (equal + 1)
    false_rates = np.concatenate([[0], 1 - passed[::-1] / max(len(negatives), 1), [1]])
    hit_rates = np.append(np.arange(len(positives) + 1) / len(positives), 1)
    return float(np.trapezoid(hit_rates, false_rates))


def _below_and_tied(ordered: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below = np.searchsorted(ordered, queries, "left")
    return below, np.searchsorted(ordered, queries, "right") - below


def cc(values: np.ndarray, density: np.ndarray) -> float:
    """Pearson's correlation; 0 for a flat map."""
    first, second = (values - values.mean()).ravel(), (density - density.mean()).ravel()
    scale = float(np.linalg.norm(first) * np.linalg.norm(second))
    return float(first @ second) / scale if scale else 0.0


def sim(values: np.ndarray, density: np.ndarray) -> float:
    """The overlap of the two maps as distributions."""
    return float(np.minimum(_distribution(values), _distribution(density)).sum())


def kl(values: np.ndarray, density: np.ndarray) -> float:
    """Kullback-Leibler divergence of the map from the fixations' density, in nats. Lower is better."""
    truth = _distribution(density)
    return float((truth * np.log(_EPSILON + truth / (_distribution(values) + _EPSILON))).sum())


def _distribution(values: np.ndarray) -> np.ndarray:
    total = values.sum(dtype=float)
    return values.astype(float) / total if total else np.full(values.shape, 1 / values.size)
