"""Checks metrics against a `[budget]` table."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gazeslam.results.miss import Miss
from gazeslam.scenarios.budget import Limits

_SUMMARIES = {"median": statistics.median, "mean": statistics.fmean}
MAX_LOST_SHARE = 0.05
LOST_METRICS = ("lost_share", "lost_frames")
_WRONG_METRICS = ("confidently_wrong_frames", "confidently_wrong_s")
# These leave out the frames in which the robot says that it is lost.
_OF_SCORED_FRAMES = (
    *("ate_rmse_m", "rescaled_ate_rmse_m", "ate_max_m", "final_error_m", "heading_rmse_rad", "rpe_rmse_m"),
    *("rpe_heading_rmse_rad", "nees_per_dof", "smoothed_ate_rmse_m", *_WRONG_METRICS),
)


def run_misses(budget: Mapping[str, Limits], metrics: Mapping[str, Any]) -> list[Miss]:
    """The limits on single runs that this one misses. A figure that is absent misses its limit."""
    misses = [
        miss
        for metric, limits in budget.items()
        for miss in _misses(metric, metrics.get(metric), limits.min, limits.max)
    ]
    limits_errors = any(budget.get(metric, Limits()) != Limits() for metric in _OF_SCORED_FRAMES)
    if limits_errors and _stated_lost_share(budget, 1) is None and is_too_often_lost(budget, metrics):
        misses.append(Miss("lost_share", metrics["lost_share"], "max", MAX_LOST_SHARE))
    return _that_count(misses, [metrics])


def allowed_lost_share(budget: Mapping[str, Limits], frames: int) -> float:
    stated = _stated_lost_share(budget, frames)
    return MAX_LOST_SHARE if stated is None else stated


def is_too_often_lost(budget: Mapping[str, Limits], metrics: Mapping[str, Any]) -> bool:
    """Then its errors say too little of the run. What a mission or a saved map staged does not count."""
    share = metrics.get("lost_share", 0) - metrics.get("staged_lost_share", 0)
    return share > allowed_lost_share(budget, metrics.get("frames", 1)) + 1e-12


def is_too_often_wrong(budget: Mapping[str, Limits], metrics: Mapping[str, Any]) -> bool:
    """Confidently wrong in any frame, or else for longer than a limit that the budget states for that."""
    stated = {name: budget[name].max for name in _WRONG_METRICS if name in budget}
    limits = {name: most for name, most in stated.items() if most is not None} or {_WRONG_METRICS[0]: 0}
    return any((metrics.get(name) or 0) > most for name, most in limits.items())


def _stated_lost_share(budget: Mapping[str, Limits], frames: int) -> float | None:
    """A limit of its own is how a scenario says that it stages a loss."""
    for metric, whole in zip(LOST_METRICS, (1, max(frames, 1)), strict=True):
        if (most := budget.get(metric, Limits()).max) is not None:
            return most / whole
    return None


def summary_misses(budget: Mapping[str, Limits], runs: Sequence[Mapping[str, Any]]) -> list[Miss]:
    """The limits on means and medians that these runs miss together."""
    misses: list[Miss] = []
    for metric, limits in budget.items():
        values: list[Any] = [metrics.get(metric) for metrics in runs]
        for name, summarise in _SUMMARIES.items():
            value = None if None in values or not values else float(summarise(values))  # type: ignore[operator]
            bounds = getattr(limits, f"{name}_min"), getattr(limits, f"{name}_max")
            misses += (miss._replace(summary=name) for miss in _misses(metric, value, *bounds))
    return _that_count(misses, runs)


def excused_metrics(budget: Mapping[str, Limits], misses_by_run: Sequence[Sequence[Miss]]) -> set[str]:
    """The metrics whose limits these runs miss no more often than their allowance lets them."""
    excused: set[str] = set()
    for allowance in {limits.allowance for limits in budget.values() if limits.allowance}:
        metrics = {metric for metric, limits in budget.items() if limits.allowance == allowance}
        missing = sum(any(miss.metric in metrics for miss in misses) for misses in misses_by_run)
        if missing <= allowance * len(misses_by_run) + 1e-9:
            excused |= metrics
    return excused


def _that_count(misses: list[Miss], runs: Sequence[Mapping[str, Any]]) -> list[Miss]:
    """A run that `--frames` cut short has had no time to reach a minimum, or to give every figure."""
    if any(metrics.get("status") == "cut short" for metrics in runs):
        return [miss for miss in misses if miss.bound == "max" and miss.value is not None]
    return misses


def _misses(metric: str, value: float | None, least: float | None, most: float | None) -> Iterator[Miss]:
    if least is not None and (value is None or not value >= least):
        yield Miss(metric, value, "min", least)
    if most is not None and (value is None or not value <= most):
        yield Miss(metric, value, "max", most)
