"""The report of a sweep."""

import statistics
from contextlib import suppress
from pathlib import Path
from typing import Any

from gazeslam.base.errors import InputError
from gazeslam.drawing.style import figure_bytes, new_figure
from gazeslam.drawing.timeline_figure import TimelineFigure
from gazeslam.experiments.reporting.figure import draw_scenario
from gazeslam.experiments.reporting.metric_figure import MAX_PANELS, MetricFigure
from gazeslam.experiments.reporting.naming import Naming
from gazeslam.experiments.result import Group, SweepResult
from gazeslam.reports.page import write_page
from gazeslam.results.folder import slug
from gazeslam.results.provenance import versions
from gazeslam.results.timeline import read_timeline

_RUN_COLUMNS = (
    "trust",
    "confidently_wrong_s",
    "ate_rmse_m",
    "final_error_m",
    "unscored_share",
    "nees_per_dof",
    "landmarks",
    "loop_closures",
    "false_loop_closures",
)
_MAX_DRAWN_VARIANTS, _MAX_OVERVIEW_VARIANTS, _MAX_TIMELINES = 16, 400, 6


def write_sweep_report(folder: Path, result: SweepResult) -> None:
    names = list(dict.fromkeys(group.variant.scenario for group in result.groups))
    samples = [group.sample(()) for group in result.groups]
    short = dict(
        zip((g.variant.label for g in result.groups), map(Naming(samples, ()).variant, samples), strict=True)
    )
    write_page(
        folder / "report.html",
        "sweep.html",
        title=", ".join(names),
        result=result,
        cut_short=sum(run.metrics.get("status") == "cut short" for run in result.runs),
        has_budget=any(group.variant.setup.scenario.budget for group in result.groups),
        comparisons=result.comparisons,
        scenarios=[
            _section(
                folder,
                name,
                [g for g in result.groups if g.variant.scenario == name],
                result.compared_metrics[0],
            )
            for name in names
        ],
        short=short,
        overview=_overview(result),
        run_columns=list(dict.fromkeys([*result.chosen_metrics, *_RUN_COLUMNS])),
        versions=versions(),
    )


def _overview(result: SweepResult) -> bytes | None:
    metrics = result.chosen_metrics or result.compared_metrics[:1]
    samples = [group.sample(metrics) for group in result.groups]
    drawing = MetricFigure(samples, metrics, Naming(samples, metrics))
    if not 1 < len(samples) <= _MAX_OVERVIEW_VARIANTS or len(drawing.panels) > MAX_PANELS:
        return None
    width_in = 11.5 if drawing.panels[1:] else 7.6
    with new_figure(width_in, drawing.height_in(width_in), layout="constrained") as figure:
        drawing.draw(figure)
        return figure_bytes(figure, "svg")


def _first_timelines(folder: Path, groups: list[Group]) -> bytes | None:
    """Of the first seed."""
    runs = [group.runs[0] for group in groups[:_MAX_TIMELINES] if not group.runs[0].error]
    timelines = {}
    for run in runs:
        with suppress(InputError):  # the report is still worth having
            timelines[run.variant.label] = read_timeline(folder / "runs" / run.variant.run_name(run.seed))
    return TimelineFigure(timelines).png() if timelines else None


def _section(folder: Path, name: str, groups: list[Group], metric: str) -> dict[str, Any]:
    drawn = [group for group in groups if group.finished][:_MAX_DRAWN_VARIANTS]
    svg, pdf = draw_scenario(drawn, metric, ("svg", "pdf")) if drawn else (None, None)
    stages = {stage: None for group in drawn for run in group.finished for stage in run.metrics["stage_ms"]}
    stage_ms = {
        group.variant.label or name: {
            stage: group.summarise(f"stage_ms.{stage}", statistics.fmean) or 0.0 for stage in stages
        }
        for group in drawn
    }
    pictures = {"svg": svg, "pdf": pdf, "timelines": _first_timelines(folder, groups)}
    return {"name": name, "file": slug(name), "groups": groups, "stage_ms": stage_ms, **pictures}
