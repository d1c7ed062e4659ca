from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli import options
from gazeslam.cli.output import print_json

_FILES = "Trajectory files"


def command(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="A sweep's folder, run folders, or trajectory files."),
    ],
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The metric to show, or a column of the timeline. Repeatable."),
    ] = None,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="dots, curves, heat, paths or timeline.")
    ] = None,
    ratio: Annotated[
        bool, typer.Option("--ratio", help="Show each variant's ratio to its baseline.")
    ] = False,
    labels: Annotated[
        list[str] | None,
        typer.Option(
            "--label", "--labels", metavar="TEXT", help="A name for each input, or OLD=NEW. Repeatable."
        ),
    ] = None,
    size: Annotated[
        str | None, typer.Option("--size", metavar="SIZE", help="column, page, 8.8cm, or inches as 3.5x2.4.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Whose paths or timelines, of a sweep.")
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The true path.", rich_help_panel=_FILES)
    ] = None,
    align: Annotated[
        str | None, typer.Option(metavar="KIND", help="none, se2, se3 or sim3.", rich_help_panel=_FILES)
    ] = None,
    times: Annotated[
        Path | None, typer.Option(metavar="FILE", help="As for score.", rich_help_panel=_FILES)
    ] = None,
    time_offset: Annotated[
        float | None, typer.Option(metavar="S", help="As for score.", rich_help_panel=_FILES)
    ] = None,
    max_time_difference: Annotated[
        float | None, typer.Option(metavar="S", help="As for score.", rich_help_panel=_FILES)
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Draw a sweep, runs or trajectory files as PNG, PDF or SVG, or tabulate them as .tex or .md."""
    scoring = {
        "align": align,
        "times": times,
        "time_offset_s": time_offset,
        "max_time_difference_s": max_time_difference,
    }
    path = gazeslam.plot(
        runs,
        out,
        overwrite,
        labels=labels or (),
        size=size,
        metric=metric or (),
        kind=kind,
        ratio=ratio,
        seed=seed,
        truth=truth,
        **{name: value for name, value in scoring.items() if value is not None},
    )
    if as_json:
        print_json({"figure": path})
    else:
        print(f"Wrote {path}")
