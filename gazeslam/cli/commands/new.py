import shlex
from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli import options
from gazeslam.cli.output import print_json


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The TOML file to write.")],
    like: Annotated[str | None, typer.Option(metavar="SCENARIO", help="Copy this built-in scenario.")] = None,
    building: Annotated[
        Path | None,
        typer.Option("--from", metavar="BUILDING", help="Tour this ROS map, Gazebo world or mesh."),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write a commented scenario to edit."""
    from gazeslam.scenarios.template import plan_picture_path

    path = gazeslam.new_scenario(file, like, overwrite, building)
    written = {"scenario": path} | ({"plan": plan_picture_path(path)} if building else {})
    if as_json:
        print_json(written)
    else:
        print(
            f"Wrote {' and '.join(map(str, written.values()))}. Try it: gazeslam run {shlex.quote(str(path))}"
        )
