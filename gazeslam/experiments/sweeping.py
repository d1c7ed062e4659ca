"""Runs scenarios x settings x seeds, keeping each run as it finishes."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gazeslam.base.destinations import (
    begins_with,
    choose_folder,
    contents,
    guarded,
    protect,
    refuse_input,
    require_replaceable,
)
from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text, write_text
from gazeslam.base.text import Progress, to_csv, to_json
from gazeslam.experiments.comparison import FAILED
from gazeslam.experiments.execution import job
from gazeslam.experiments.execution.dispatch import perform_runs
from gazeslam.experiments.plan import Variant, parse_seeds, plan_variants
from gazeslam.experiments.reporting.naming import Naming
from gazeslam.experiments.reporting.tables import TABLE_FORMATS, paper_table
from gazeslam.experiments.result import Group, SweepResult, SweptRun
from gazeslam.overrides import SettingsLike, as_overrides, with_smoothing
from gazeslam.results.folder import FORMAT_VERSION, slug
from gazeslam.running.own_parts import own_metric_names
from gazeslam.running.setup import ScenarioLike
from gazeslam.scenarios.loader import scenario_path
from gazeslam.scores.measurable import metrics_of, require_metric

MAX_JOBS = 512
# Each with the way that it begins.
_SUMMARY_FILES = {
    "results.csv": "scenario,seed,",
    "comparisons.csv": "scenario,",
    "report.html": "<!DOCTYPE html>",
    **{f"summary.{kind}": first_line for kind, first_line in TABLE_FORMATS.items()},
}
_log = logging.getLogger(__name__)


@guarded()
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

    With `out` (True: under `sweeps/`), finished runs are kept and the same call resumes; `overwrite` runs
    them anew. A failed run or a missed budget raises nothing: see the result's `problems`.
    """
    if jobs is not None and not 0 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs is {jobs}; it should lie between 0 and {MAX_JOBS}")
    seed_list = parse_seeds(seeds)
    scenarios = [scenarios] if isinstance(scenarios, ScenarioLike) else scenarios
    overrides = with_smoothing(as_overrides(settings), smooth)
    variants = plan_variants(scenarios, vary or {}, overrides, frames, len(seed_list))
    protect(*(scenario_path(name) for name in scenarios if isinstance(name, str | Path)))
    metrics = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics or ()))
    _check_metrics(variants, metrics)
    planned = {variant.run_name(seed): (variant, seed) for variant in variants for seed in seed_list}
    folder = _open_folder(out, variants, list(planned), metrics, overwrite)

    done = dict(_recall_runs(folder, planned)) if folder else {}
    if reused := len(done):
        _log.warning("%d of %d runs are already finished in %s", reused, len(planned), folder)
    progress = progress or (lambda done, total: None)
    progress(reused, len(planned))
    pending = [planned[name] for name in planned if name not in done]
    try:
        with closing(perform_runs(pending, folder, jobs, scheduler)) as runs:
            for run in runs:
                done[run.variant.run_name(run.seed)] = run
                progress(len(done), len(planned))
    except KeyboardInterrupt:
        if folder:
            _log.warning("Stopped. The finished runs are in %s, and the same command resumes.", folder)
        raise

    groups = [Group(variant, [done[variant.run_name(seed)] for seed in seed_list]) for variant in variants]
    result = SweepResult(groups, metrics, folder, reused)
    if folder:
        _write_summaries(folder, result)
    return result


def _check_metrics(variants: list[Variant], compared: Sequence[str]) -> None:
    given = {name for variant in variants for name in metrics_of(variant.setup.scenario)}
    given |= {FAILED, *(name for variant in variants for name in own_metric_names(variant.setup.plugins))}
    for metric in compared:
        if not metric.startswith("stage_ms."):
            require_metric(metric, given, metric)


def _open_folder(
    out: Path | str | bool, variants: list[Variant], names: list[str], metrics: Sequence[str], overwrite: bool
) -> Path | None:
    """Claim the folder. The tables and the report of a different sweep are moved aside, never lost."""
    if not out:
        return None
    scenarios = " ".join(dict.fromkeys(variant.scenario for variant in variants))
    default = Path("sweeps", slug(scenarios))
    folder = choose_folder(None if out is True else out, default, overwrite, _can_resume)
    marker = folder / "sweep.json"
    is_sweep = marker.exists()
    earlier_runs = _earlier_runs(marker) if is_sweep else set()
    for name, start in _SUMMARY_FILES.items():
        require_replaceable(folder / name, begins_with(start) if is_sweep else lambda path: False)
    for name in names if overwrite else ():
        refuse_input(folder / "runs" / name / "scenario.toml")
    if not overwrite and (folder / "results.csv").exists() and not earlier_runs <= set(names):
        earlier = choose_folder(None, folder / "earlier")
        for path in filter(Path.exists, (folder / name for name in _SUMMARY_FILES)):
            path.replace(earlier / path.name)
        _log.warning("%s held a sweep with other runs; its tables and report are now in %s", folder, earlier)
    for name in names if overwrite else ():  # now, or resuming would mix old runs with new ones
        job.forget(folder / "runs" / name)
    write_text(marker, to_json({"format_version": FORMAT_VERSION, "metrics": metrics, "runs": names}))
    return folder


def _can_resume(folder: Path) -> bool:
    return (folder / "sweep.json").exists() or not contents(folder)


def _earlier_runs(marker: Path) -> set[str]:
    with suppress(ValueError, KeyError, TypeError):
        earlier = json.loads(read_text(marker))
        if earlier["format_version"] == FORMAT_VERSION:
            return set(earlier["runs"])
    raise InputError(
        f"{marker} is not a sweep's list of runs, version {FORMAT_VERSION}; choose another --out"
    )


def _recall_runs(folder: Path, planned: Mapping[str, tuple[Variant, int]]) -> Iterator[tuple[str, SweptRun]]:
    for name, (variant, seed) in planned.items():
        if kept := job.recall(folder / "runs" / name):
            yield name, SweptRun(variant, seed, *kept)


def _write_summaries(folder: Path, result: SweepResult) -> None:
    from gazeslam.experiments.reporting.report import write_sweep_report

    _write_rows(folder / "results.csv", result.rows)
    _write_rows(folder / "comparisons.csv", [comparison.as_row() for comparison in result.comparisons])
    metrics = result.compared_metrics
    samples = [group.sample(metrics) for group in result.groups]
    table = paper_table(samples, metrics, Naming(samples, metrics))
    for kind in TABLE_FORMATS:
        write_text(folder / f"summary.{kind}", table.text(kind))
    write_sweep_report(folder, result)


def _write_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        path.unlink(missing_ok=True)
        return
    header = list(dict.fromkeys(name for row in [max(rows, key=len), *rows] for name in row))
    write_text(path, to_csv(header, ([row.get(name) for name in header] for row in rows)))
