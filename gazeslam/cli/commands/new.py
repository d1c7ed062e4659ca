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
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write a commented scenario to edit."""
    path = gazeslam.new_scenario(file, like, overwrite)
    if as_json:
        print_json({"scenario": path})
    else:
        print(f"Wrote {path}. Try it: gazeslam run {shlex.quote(str(path))}")
