import numpy as np
import pytest

from gazeslam.experiments.comparison import compare_seeds
from gazeslam.experiments.execution.job import Trace
from gazeslam.experiments.reporting.figure import average_nees

NAMES = ("office", "ate_rmse_m", "new", "old")


def compare(values, baseline):
    return compare_seeds(NAMES, dict(enumerate(values)), dict(enumerate(baseline)))


def test_pairing_finds_a_small_gain_among_very_different_seeds():
    baseline = np.random.default_rng(0).lognormal(size=20)
    comparison = compare(0.9 * baseline, baseline)
    assert comparison.ratio == pytest.approx((0.9, 0.9, 0.9))
    assert (comparison.verdict, comparison.lower_on_seeds) == ("lower", 20)
    assert compare(baseline, 0.9 * baseline).verdict == "higher"


def test_equal_methods_are_seldom_told_apart():
    draws = np.random.default_rng(1).lognormal(size=(60, 2, 10))
    assert sum(compare(*pair).verdict != "no clear difference" for pair in draws) <= 6


def test_only_shared_seeds_count_and_a_few_give_no_verdict():
    comparison = compare_seeds(NAMES, {0: 1.0, 1: 2.0, 2: 50.0}, {0: 2.0, 1: 4.0, 3: 0.0})
    assert (comparison.seeds, str(comparison.ratio), comparison.verdict) == (2, "0.5", "too few seeds")


def test_a_consistent_filter_lies_in_the_band_nineteen_times_in_twenty():
    draws = np.random.default_rng(2).chisquare(3, (10, 4000)) / 3
    _, mean, low, high = average_nees([Trace(np.arange(4000.0), None, None, nees) for nees in draws])
    assert np.mean((low < mean) & (mean < high)) == pytest.approx(0.95, abs=0.015)
