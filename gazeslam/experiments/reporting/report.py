"""The report of a sweep."""

import statistics
from pathlib import Path
from typing import Any

from gazeslam.experiments.reporting.figure import draw_scenario
from gazeslam.experiments.result import Group, SweepResult
from gazeslam.reports.page import write_page
from gazeslam.results.folder import slug
from gazeslam.results.provenance import versions

_RUN_COLUMNS = (
    "trust",
    "ate_rmse_m",
    "final_error_m",
    "unscored_share",
    "nees_per_dof",
    "landmarks",
    "loop_closures",
    "false_loop_closures",
)
_MAX_DRAWN_VARIANTS = 16


def write_sweep_report(path: Path, result: SweepResult) -> None:
    names = list(dict.fromkeys(group.variant.scenario for group in result.groups))
    write_page(
        path,
        "sweep.html",
        title=", ".join(names),
        result=result,
        failed=sum(bool(run.failure) for run in result.runs),
        cut_short=sum(run.metrics.get("status") == "cut short" for run in result.runs),
        has_budget=any(group.variant.setup.scenario.budget for group in result.groups),
        comparisons=result.comparisons,
        scenarios=[
            _section(name, [g for g in result.groups if g.variant.scenario == name]) for name in names
        ],
        run_columns=_RUN_COLUMNS,
        versions=versions(),
    )


def _section(name: str, groups: list[Group]) -> dict[str, Any]:
    drawn = [group for group in groups if group.finished][:_MAX_DRAWN_VARIANTS]
    svg, pdf = draw_scenario(drawn, ("svg", "pdf")) if drawn else (None, None)
    stages = {stage: None for group in drawn for run in group.finished for stage in run.metrics["stage_ms"]}
    stage_ms = {
        group.variant.label or name: {
            stage: group.summarise(f"stage_ms.{stage}", statistics.fmean) or 0.0 for stage in stages
        }
        for group in drawn
    }
    return {"name": name, "file": slug(name), "groups": groups, "svg": svg, "pdf": pdf, "stage_ms": stage_ms}
