from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli.options import Json
from gazeslam.cli.output import print_json, print_table


def command(
    truth: Annotated[Path, typer.Argument(help="The true trajectory: a TUM, KITTI or EuRoC file.")],
    estimate: Annotated[Path, typer.Argument(help="The trajectory to score, in any of those formats.")],
    align: Annotated[
        str, typer.Option(metavar="none|se2|se3|sim3", help="Fit it to the truth first.")
    ] = "none",
    max_time_difference: Annotated[float, typer.Option(metavar="S", help="Between matched poses.")] = 0.01,
    time_offset: Annotated[float, typer.Option(metavar="S", help="Added to the estimate's times.")] = 0.0,
    times: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The times of a KITTI file's rows.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score a trajectory file against the truth: APE, RPE and coverage."""
    scores = gazeslam.score(
        truth,
        estimate,
        align,
        max_time_difference_s=max_time_difference,
        time_offset_s=time_offset,
        times=times,
    )
    if as_json:
        print_json(scores)
    else:
        shown = [
            (name, f"{value:.6f}" if isinstance(value, float) else value) for name, value in scores.items()
        ]
        print_table(["score", "value"], shown)
