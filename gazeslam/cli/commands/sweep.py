import sys
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli import options
from gazeslam.cli.output import print_json, print_table, printing_to_stderr, progress_bar

_PROBLEMS_SHOWN = 10


def command(
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="Built-in names or TOML files.")
    ],
    seeds: Annotated[str, typer.Option(metavar="LIST", help="Such as 0-19 or 1,4,7-9.")] = "0-19",
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Try each value; the first is the baseline. Repeatable."),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Summarise, compare and draw this, not the ATE. Repeatable."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Worker processes. Default: one per core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use a Dask cluster's workers.")
    ] = None,
    frames: options.Frames = None,
    smooth: options.Smooth = False,
    assignments: options.Set = None,
    settings_files: options.SettingsFiles = None,
    out: options.Out = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Run even the finished runs anew.")] = False,
    as_json: options.Json = False,
) -> None:
    """Run scenarios x settings x seeds, and compare the variants.

    Finished runs are kept, and the same command resumes.
    """
    from gazeslam.experiments.plan import parse_variations
    from gazeslam.overrides import gather_settings

    with progress_bar("runs", "runs", log_lines=True) as progress, printing_to_stderr():
        result = gazeslam.sweep(
            scenarios,
            seeds,
            vary=parse_variations(vary or ()),
            settings=gather_settings(settings_files, assignments),
            frames=frames,
            smooth=smooth,
            metrics=metric,
            jobs=jobs,
            scheduler=scheduler,
            out=out or True,
            overwrite=overwrite,
            progress=progress,
        )
    problems, summary = result.problems, result.summary
    if as_json:
        comparisons = [comparison.as_row() for comparison in result.comparisons]
        tables = {"summary": summary, "comparisons": comparisons, "problems": problems, "runs": result.rows}
        print_json({"headline": result.headline, "folder": result.folder, "reused": result.reused, **tables})
    else:
        if result.headline:
            print(result.headline, end="\n\n")
        brief = result.brief_summary
        print_table(list(brief[0]), [list(row.values()) for row in brief])
        print(
            "",
            *result.comparisons,
            f"Wrote results.csv, report.html and the tables in {result.folder}",
            sep="\n",
        )
    if problems:
        more = [f"... and {len(problems) - _PROBLEMS_SHOWN} more"] if problems[_PROBLEMS_SHOWN:] else []
        print(*problems[:_PROBLEMS_SHOWN], *more, sep="\n", file=sys.stderr)
        raise typer.Exit(1)
