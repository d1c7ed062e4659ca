from pydantic import TypeAdapter

from gazeslam.scenarios.budget import Budget, Limits
from gazeslam.scores.budget import excused_metrics, run_misses, summary_misses

BUDGET = TypeAdapter(Budget).validate_python(
    {"ate": {"max": 0.2, "median_max": 0.1}, "nees": {"mean_min": 0.5}, "closures": {"min": 1}, "false": 0}
)
GOOD = {"ate": 0.1, "nees": 1.0, "closures": 1, "false": 0}


def test_a_limit_may_be_reached():
    assert run_misses(BUDGET, GOOD) == summary_misses(BUDGET, [GOOD]) == []


def test_each_miss_gives_its_figure_and_its_limit():
    assert list(map(str, run_misses(BUDGET, {"ate": 0.3, "closures": 0, "false": None}))) == [
        "ate is 0.3; the budget is at most 0.2",
        "closures is 0; the budget is at least 1",
        "false could not be measured; the budget is at most 0",
    ]


def test_nan_misses():
    assert run_misses(BUDGET, GOOD | {"ate": float("nan")})


def test_medians_and_means_bind_only_the_seeds_together():
    runs = [GOOD | {"ate": ate, "nees": 0.25} for ate in (0.01, 0.15, 0.16)]
    assert not any(run_misses(BUDGET, run) for run in runs)
    assert list(map(str, summary_misses(BUDGET, runs))) == [
        "median ate is 0.15; the budget is at most 0.1",
        "mean nees is 0.25; the budget is at least 0.5",
    ]


def test_a_run_cut_short_is_held_to_its_maxima_alone():
    misses = run_misses(BUDGET, {"status": "cut short", "ate": 0.3, "closures": 0})
    assert [miss.metric for miss in misses] == ["ate"]


def test_limits_with_one_allowance_share_it():
    budget = {"a": Limits(max=1, allowance=0.01), "b": Limits(max=1, allowance=0.01), "c": Limits(max=1)}

    def excused(*bad):
        runs = [
            dict.fromkeys("abc", 0) | dict.fromkeys(names, 2) for names in (*bad, *[""] * (300 - len(bad)))
        ]
        return excused_metrics(budget, [run_misses(budget, metrics) for metrics in runs])

    assert excused("a", "ab", "b", "c") == {"a", "b"}
    assert excused("a", "a", "b", "b") == set()
