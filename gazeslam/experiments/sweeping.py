"""Runs scenarios x settings x seeds, keeping each run as it finishes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from gazeslam.base.destinations import guarded, protect
from gazeslam.base.errors import InputError
from gazeslam.base.text import Progress
from gazeslam.experiments.comparison import FAILED
from gazeslam.experiments.execution.dispatch import perform_runs
from gazeslam.experiments.execution.job import JobOutcome, Trace
from gazeslam.experiments.folder import SweepFolder
from gazeslam.experiments.plan import PlannedRun, Variant, parse_seeds, plan_variants
from gazeslam.experiments.result import Group, SweepResult, SweptRun
from gazeslam.experiments.reuse.inputs import InputsNow
from gazeslam.overrides import SettingsLike, as_overrides, with_smoothing
from gazeslam.results.folder import slug
from gazeslam.running.own_parts import own_metric_names
from gazeslam.running.setup import ScenarioLike
from gazeslam.scenarios.loader import scenario_path
from gazeslam.scores.measurable import metrics_of, require_metric

MAX_JOBS = 512


@guarded("sweep")
def sweep(
    scenarios: ScenarioLike | Sequence[ScenarioLike],
    seeds: str | Iterable[int] = range(20),
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    settings: SettingsLike = None,
    frames: int | None = None,
    smooth: bool = False,
    metrics: Sequence[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: Path | str | bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> SweepResult:
    """Run every combination of `scenarios`, the values in `vary` and `seeds`.

    With `out` (True: under `sweeps/`), finished runs are kept, and a later call reuses those that are
    provably the same; `overwrite` runs them anew. A failed run or a missed budget raises nothing: see the
    result's `problems`.
    """
    if jobs is not None and not 0 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs is {jobs}; it should lie between 0 and {MAX_JOBS}")
    if jobs is not None and scheduler:
        raise InputError("--jobs counts local processes, and --scheduler uses a cluster's; give one of them")
    seed_list = parse_seeds(seeds)
    scenarios = [scenarios] if isinstance(scenarios, ScenarioLike) else scenarios
    overrides = with_smoothing(as_overrides(settings), smooth)
    variants = plan_variants(scenarios, vary or {}, overrides, frames, len(seed_list))
    protect(*(scenario_path(name) for name in scenarios if isinstance(name, str | Path)))
    metrics = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics or ()))
    _check_metrics(variants, metrics)
    planned = [PlannedRun(variant, seed) for variant in variants for seed in seed_list]

    folder = None
    if out:
        default = Path("sweeps", slug(" ".join(dict.fromkeys(variant.scenario for variant in variants))))
        folder = SweepFolder(None if out is True else out, default, overwrite, metrics)
    done, reused = complete_runs(planned, folder, jobs, scheduler, progress or (lambda done, total: None))
    groups = [Group(variant, [done[variant.run_name(seed)] for seed in seed_list]) for variant in variants]
    result = SweepResult(groups, metrics, folder.path if folder else None, reused)
    if folder:
        folder.write_summaries(result)
    return result


def complete_runs(
    planned: Sequence[PlannedRun],
    folder: SweepFolder | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
) -> tuple[dict[str, SweptRun], int]:
    """Each run by its name, and how many of them were reused from the folder."""
    inputs_now = InputsNow()
    done = folder.start(planned, inputs_now) if folder else {}
    reused = len(done)
    try:
        progress(reused, len(planned))
        pending = [run for run in planned if run.name not in done]
        with closing(perform_runs(pending, jobs, scheduler)) as outcomes:
            for run, outcome in outcomes:
                done[run.name] = _accept(run, outcome, folder, inputs_now)
                progress(len(done), len(planned))
    except KeyboardInterrupt as interrupt:
        if folder:
            interrupt.add_note(f"The finished runs are in {folder.path}, and the same command resumes.")
        raise
    return done, reused


def _accept(
    run: PlannedRun, outcome: JobOutcome | str, folder: SweepFolder | None, inputs_now: InputsNow
) -> SweptRun:
    """Keep a run that has ended, unless it failed, or read other files than the rest of the sweep."""
    if isinstance(outcome, str):
        return SweptRun(run.variant, run.seed, error=outcome)
    if file := inputs_now.differing_file(outcome.inputs):
        error = f"{file} was changed during the sweep, or is another file on the worker; run the sweep again"
        return SweptRun(run.variant, run.seed, error=error)
    if folder:
        folder.keep(run, outcome)
    return SweptRun(run.variant, run.seed, outcome.metrics, Trace.of(outcome.paths))


def _check_metrics(variants: list[Variant], compared: Sequence[str]) -> None:
    given = {name for variant in variants for name in metrics_of(variant.setup.scenario)}
    given |= {FAILED, *(name for variant in variants for name in own_metric_names(variant.setup.plugins))}
    for metric in compared:
        if not metric.startswith("stage_ms."):
            require_metric(metric, given, metric)
