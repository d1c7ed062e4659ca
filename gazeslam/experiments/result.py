"""A sweep, as the Python API returns it."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gazeslam.base.errors import InputError, suggest
from gazeslam.base.text import format_value
from gazeslam.experiments.comparison import FAILED, Comparison, Interval, compare_seeds
from gazeslam.experiments.execution.job import Trace
from gazeslam.experiments.plan import Variant
from gazeslam.experiments.samples import COMPARED_PREFIX, Sample, baselines
from gazeslam.results.miss import Miss
from gazeslam.scores.budget import (
    excused_metrics,
    is_too_often_lost,
    is_too_often_wrong,
    run_misses,
    summary_misses,
)


@dataclass(frozen=True)
class SweptRun:
    variant: Variant
    seed: int
    metrics: dict[str, Any] = field(default_factory=dict)  # empty if it failed
    trace: Trace | None = None
    error: str = ""

    @property
    def misses(self) -> list[Miss]:
        return [] if self.error else run_misses(self.variant.setup.scenario.budget, self.metrics)

    @property
    def failure(self) -> str:
        """Why it counts as failed: an error, being confidently wrong, its verdict, or lost time. Or empty."""
        if self.error:
            return self.error
        if self.is_too_often_wrong:
            seconds, worst_m = (
                format_value(self.metrics[name]) for name in ("confidently_wrong_s", "ate_max_m")
            )
            return f"confidently wrong for {seconds} s, and up to {worst_m} m off"
        if self.metrics.get("trust") == "failed":
            return self.metrics["findings"][0]
        return f"lost in {self.metrics['lost_share']:.0%} of its frames" if self._is_too_often_lost else ""

    @property
    def is_confidently_wrong(self) -> bool:
        """In any frame: far off, and sure of itself."""
        return bool(self.metrics.get("confidently_wrong_frames"))

    @property
    def is_too_often_wrong(self) -> bool:
        return is_too_often_wrong(self.variant.setup.scenario.budget, self.metrics)

    def compared_figure(self, metric: str) -> Any:
        """A run gains nothing by being lost too often: its errors are then taken over all of its frames."""
        figure = self.figures.get(metric)
        overall = self.metrics.get("errors_with_lost_frames", {}).get(metric)
        return max(overall, figure or 0) if self._is_too_often_lost and overall is not None else figure

    @property
    def _is_too_often_lost(self) -> bool:
        return is_too_often_lost(self.variant.setup.scenario.budget, self.metrics)

    @property
    def status(self) -> str:
        return "failed" if self.failure else "missed budget" if self.misses else "ok"

    @property
    def command(self) -> str:
        return self.variant.setup.with_seed(self.seed).command

    @cached_property
    def figures(self) -> dict[str, Any]:
        """The metrics with the stage times spread out, and without the other tables and lists."""
        stages = {f"stage_ms.{stage}": ms for stage, ms in self.metrics.get("stage_ms", {}).items()}
        flat = {name: value for name, value in self.metrics.items() if not isinstance(value, dict | list)}
        code = self.metrics.get("versions", {}).get("code")
        return {FAILED: int(bool(self.failure))} | flat | stages | {"code": code}

    def as_row(self) -> dict[str, Any]:
        head = {"scenario": self.variant.scenario, "seed": self.seed, **self.variant.values}
        tail = {"error": self.failure, "run": self.variant.run_name(self.seed)}
        figures = {name: value for name, value in self.figures.items() if name not in _OWN}
        for name in self.metrics.get("errors_with_lost_frames", ()):
            if (compared := self.compared_figure(name)) != figures.get(name):
                figures[COMPARED_PREFIX + name] = compared
        return head | {"status": self.status} | figures | tail


_USUAL_METRICS = ("ate_rmse_m", "final_error_m")
_OWN = ("scenario", "seed", "status", "format_version")


@dataclass(frozen=True)
class Group:
    """The seeds of one variant."""

    variant: Variant
    runs: Sequence[SweptRun]

    @property
    def finished(self) -> list[SweptRun]:
        return [run for run in self.runs if not run.error]

    def values(self, metric: str) -> dict[int, float]:
        """By seed, for the runs that have the figure."""
        found = {run.seed: run.compared_figure(metric) for run in self.runs}
        return {seed: value for seed, value in found.items() if isinstance(value, int | float)}

    def summarise(self, metric: str, summary: Callable[[list[float]], Any] = statistics.median) -> Any:
        values = list(self.values(metric).values())
        return summary(values) if values else None

    @property
    def misses(self) -> list[Miss]:
        finished = [run.metrics for run in self.finished]
        return summary_misses(self.variant.setup.scenario.budget, finished) if finished else []

    def sample(self, metrics: Sequence[str]) -> Sample:
        figures = {metric: self.values(metric) for metric in (FAILED, *metrics)}
        return Sample(self.variant.scenario, self.variant.values, figures)

    def as_row(self, metrics: Sequence[str] = ()) -> dict[str, Any]:
        """With these metrics' medians and intervals, or else with the usual figures."""
        row = {
            "scenario": self.variant.scenario,
            **self.variant.values,
            "runs": len(self.runs),
            "failed": sum(bool(run.failure) for run in self.runs),
            "confidently_wrong": sum(run.is_confidently_wrong for run in self.runs),
        }
        for metric in metrics:
            name = "failed_share" if metric == FAILED else f"median_{metric}"
            interval = self.sample([metric]).summary(metric)
            row |= dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
        return row if metrics else row | self._usual_figures()

    def _usual_figures(self) -> dict[str, Any]:
        smoothed_m = self.summarise("smoothed_ate_rmse_m")
        return {
            "median_ate_m": self.summarise("ate_rmse_m"),
            **({"smoothed_ate_m": smoothed_m} if self.variant.setup.scenario.slam.smooth else {}),
            "worst_ate_m": self.summarise("ate_rmse_m", max),
            "worst_unscored": self.summarise("unscored_share", max),
            "odometry_ate_m": self.summarise("odometry_ate_rmse_m"),
            "mean_nees": self.summarise("nees_per_dof", statistics.fmean),
            "loop_recall": self.summarise("loop_recall", statistics.fmean),
            "false_closures": self.summarise("false_loop_closures", sum),
            "loop_ms": self.summarise("loop_ms"),
        }


@dataclass(frozen=True)
class SweepResult:
    groups: Sequence[Group]
    chosen_metrics: Sequence[str] = ()
    folder: Path | None = None
    reused: int = 0
    """How many runs were found finished in the folder."""

    @property
    def compared_metrics(self) -> Sequence[str]:
        is_smoothed = all(group.variant.setup.scenario.slam.smooth for group in self.groups)
        return self.chosen_metrics or (*_USUAL_METRICS, *["smoothed_ate_rmse_m"] * is_smoothed)

    @property
    def runs(self) -> list[SweptRun]:
        return [run for group in self.groups for run in group.runs]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """What `results.csv` holds; `pandas.DataFrame(result.rows)` makes a table of it."""
        return [run.as_row() for run in self.runs]

    @property
    def summary(self) -> list[dict[str, Any]]:
        """A row per scenario and variant."""
        return [group.as_row(self.chosen_metrics) for group in self.groups]

    @property
    def brief_summary(self) -> list[dict[str, Any]]:
        """The same for people, with each figure and its interval in one cell."""
        rows = self.summary
        for row in rows:
            for name in [name for name in row if f"{name}_low" in row and f"{name}_high" in row]:
                row[name] = str(Interval(row[name], row.pop(f"{name}_low"), row.pop(f"{name}_high")))
        return rows

    @property
    def problems(self) -> list[str]:
        """Each failed run and each missed limit, with the command that repeats it. Empty if all is well.

        The runs that were confidently wrong come first.
        """
        problems = [problem for group in self.groups for problem in _problems(group)]
        return [problem.text for problem in sorted(problems, key=lambda each: -each.confidently_wrong_s)]

    @property
    def headline(self) -> str:
        """How many runs were confidently wrong, and how many failed. Empty if none did either."""
        runs = self.runs
        wrong = sum(run.is_confidently_wrong for run in runs)
        tolerated = wrong - sum(run.is_too_often_wrong for run in runs)
        failed = sum(bool(run.failure) for run in runs)
        if not wrong:
            return f"{failed} of {len(runs)} runs failed." if failed else ""
        within = f", {tolerated} of them within the budget's limit on that" if tolerated else ""
        verb = "was" if wrong == 1 else "were"
        return f"{wrong} of {len(runs)} runs {verb} confidently wrong{within}. In all, {failed} failed."

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [comparison for metric in self.compared_metrics for comparison in self.compare(metric)]

    def compare(self, metric: str = "ate_rmse_m") -> list[Comparison]:
        """Each variant against the one that differs from it only by having a key's first value."""
        known = {name for run in self.runs if not run.error for name in run.figures}
        if metric not in known and any(group.finished for group in self.groups):
            raise InputError(f"{metric} is not a metric; {suggest(metric, known)}")
        comparisons = []
        for group, baseline in self._pairs():
            names = group.variant.scenario, metric, group.variant.label, baseline.variant.label
            comparisons.append(compare_seeds(names, group.values(metric), baseline.values(metric)))
        return [comparison for comparison in comparisons if comparison]

    def _pairs(self) -> Iterator[tuple[Group, Group]]:
        variants = [group.variant for group in self.groups]
        for place, baseline in baselines(variants, list(variants[0].values)):
            yield self.groups[place], self.groups[baseline]


class _Problem(NamedTuple):
    text: str
    confidently_wrong_s: float = 0.0


def _problems(group: Group) -> Iterator[_Problem]:
    title = group.variant.title
    excused = excused_metrics(group.variant.setup.scenario.budget, [run.misses for run in group.runs])
    for run in group.runs:
        misses = [str(miss) for miss in run.misses if miss.metric not in excused]
        is_excused = len(misses) < len(run.misses)  # the allowance is for runs that go wrong
        if faults := [f"failed: {run.failure}", *misses] if run.failure and not is_excused else misses:
            text = f"{title}, seed {run.seed}: {'; '.join(faults)}\n    {run.command}"
            yield _Problem(text, run.metrics.get("confidently_wrong_s") or 0.0)
    for miss in group.misses:
        values = group.values(miss.metric)
        figures = ", ".join(f"{seed}: {format_value(value)}" for seed, value in values.items())
        pick = min if miss.bound == "min" else max
        worst = pick(group.finished, key=lambda run: values.get(run.seed, 0))
        yield _Problem(f"{title}: {miss}\n    by seed: {figures}\n    the worst: {worst.command}")
