"""Two variants compared seed by seed, with a percentile bootstrap over the seeds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array

FAILED = "failed"  # 1 or 0 for a run, so that its summary is a mean, where the others' is a median
RESAMPLES = 10_000
MIN_SEEDS = 5  # with fewer, a bootstrap interval is far too narrow


class Interval(NamedTuple):
    """A figure and its 95% interval. The ends are NaN where there are too few seeds."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        ends = "" if np.isnan(self.low) else f" [{self.low:.3g}, {self.high:.3g}]"
        return "-" if np.isnan(self.value) else f"{self.value:.3g}{ends}"


class Comparison(NamedTuple):
    scenario: str
    metric: str
    variant: str
    baseline: str
    seeds: int  # on which both have the figure
    median: float
    baseline_median: float
    difference: Interval  # of the medians: the variant's minus the baseline's
    ratio: Interval  # of the medians: the variant's over the baseline's
    lower_on_seeds: int

    @property
    def verdict(self) -> str:
        if self.seeds < MIN_SEEDS:
            return "too few seeds"
        if self.difference.high < 0:
            return "lower"
        return "higher" if self.difference.low > 0 else "no clear difference"

    def __str__(self) -> str:
        figure = "the share that failed" if self.metric == FAILED else f"median {self.metric}"
        measure = f"difference {self.difference}" if self.metric == FAILED else f"ratio {self.ratio}"
        return (
            f"{self.scenario}: {figure} is {self.median:.3g} with {self.variant} and "
            f"{self.baseline_median:.3g} with {self.baseline}; {measure}: {self.verdict}"
        )

    def as_row(self) -> dict[str, object]:
        row: dict[str, object] = {}
        for name, value in self._asdict().items():
            if isinstance(value, Interval):
                row |= {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}
            else:
                row[name] = value
        return row | {"verdict": self.verdict}


def compare_seeds(
    names: tuple[str, str, str, str], values: Mapping[int, float], baseline: Mapping[int, float]
) -> Comparison | None:
    """`names` are the first fields of the result; the figures are by seed. None if no seed is shared."""
    pairs = np.array(
        [(values[seed], baseline[seed]) for seed in sorted(values.keys() & baseline.keys())], float
    )
    if not len(pairs):
        return None
    # Each resample draws seeds, so both variants keep meeting the same buildings and the same noise.
    medians = (np.mean if names[1] == FAILED else np.median)(pairs[_draws(len(pairs))], axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = medians[:, 0] / medians[:, 1]
    difference, ratio = (
        _interval(figures, len(pairs)) for figures in (medians[:, 0] - medians[:, 1], ratios)
    )
    median, baseline_median = medians[0].tolist()
    lower_on_seeds = int((pairs[:, 0] < pairs[:, 1]).sum())
    return Comparison(*names, len(pairs), median, baseline_median, difference, ratio, lower_on_seeds)


def summarise_seeds(metric: str, values: Sequence[float]) -> Interval:
    """The median with its bootstrap interval; or the share that failed, with Wilson's."""
    if not (count := len(values)):
        return Interval(np.nan, np.nan, np.nan)
    if metric != FAILED:
        return _interval(np.median(np.array(values, float)[_draws(count)], axis=1), count)
    share, spread = sum(values) / count, 1.96**2 / count
    centre, reach = share + spread / 2, (spread * (share * (1 - share) + spread / 4)) ** 0.5
    return Interval(share, max(centre - reach, 0) / (1 + spread), min((centre + reach) / (1 + spread), 1))


def _draws(seeds: int) -> Array:
    """Rows of places: first the sample itself, then its resamples."""
    resamples = min(RESAMPLES, max(10**7 // seeds, 1000)) if seeds >= MIN_SEEDS else 0
    return np.vstack([np.arange(seeds), np.random.default_rng(0).integers(seeds, size=(resamples, seeds))])


def _interval(figures: Array, seeds: int) -> Interval:
    """The first figure is the sample's own, and the rest are its resamples."""
    if seeds < MIN_SEEDS:
        return Interval(float(figures[0]), np.nan, np.nan)
    return Interval(float(figures[0]), *np.percentile(figures[1:], (2.5, 97.5), method="nearest").tolist())
