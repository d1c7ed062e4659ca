"""Two variants compared seed by seed, with a percentile bootstrap over the seeds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array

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
        return (
            f"{self.scenario}: median {self.metric} is {self.median:.3g} with {self.variant} and "
            f"{self.baseline_median:.3g} with {self.baseline}; ratio {self.ratio}: {self.verdict}"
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
    resamples = min(RESAMPLES, max(10**7 // len(pairs), 1000))
    draws = np.random.default_rng(0).integers(len(pairs), size=(resamples, len(pairs)))
    medians = np.vstack([np.median(pairs, axis=0), np.median(pairs[draws], axis=1)])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = medians[:, 0] / medians[:, 1]
    difference, ratio = (
        _interval(figures, len(pairs)) for figures in (medians[:, 0] - medians[:, 1], ratios)
    )
    median, baseline_median = medians[0].tolist()
    lower_on_seeds = int((pairs[:, 0] < pairs[:, 1]).sum())
    return Comparison(*names, len(pairs), median, baseline_median, difference, ratio, lower_on_seeds)


def _interval(figures: Array, seeds: int) -> Interval:
    """The first figure is the sample's own, and the rest are its resamples."""
    if seeds < MIN_SEEDS:
        return Interval(float(figures[0]), np.nan, np.nan)
    return Interval(float(figures[0]), *np.percentile(figures[1:], (2.5, 97.5), method="nearest").tolist())
