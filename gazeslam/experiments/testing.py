"""Budgets as regression tests."""

from collections.abc import Iterable, Mapping

from gazeslam.base.errors import InputError
from gazeslam.experiments.result import SweepResult
from gazeslam.experiments.sweeping import sweep
from gazeslam.overrides import SettingsLike, as_overrides, merge_overrides
from gazeslam.running.setup import ScenarioLike, prepare


def assert_budget(
    scenario: ScenarioLike,
    seeds: str | Iterable[int],
    *,
    settings: SettingsLike = None,
    frames: int | None = None,
    jobs: int | None = None,
    **budget: float | Mapping[str, float],
) -> SweepResult:
    """Raise AssertionError, with figures, seeds and commands, if a run fails or a limit is missed.

    Limits are written as in a `[budget]` table, and replace the scenario's: `ate_rmse_m=0.1` is a maximum
    for each run, and `nees_per_dof={"mean_min": 0.5, "mean_max": 2}` binds the seeds together.
    """
    __tracebackhide__ = True
    settings = merge_overrides(as_overrides(settings), {"budget": budget} if budget else {})
    if not prepare(scenario, settings).scenario.budget:
        raise InputError(f"{scenario} has no [budget]; give limits, as in ate_rmse_m=0.1")
    result = sweep(scenario, seeds, settings=settings, frames=frames, jobs=jobs)
    if result.problems:
        raise AssertionError("\n".join(result.problems))
    return result
