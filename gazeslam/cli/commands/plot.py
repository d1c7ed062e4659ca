from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli import options
from gazeslam.cli.output import print_json


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Draw one run, or several together, as PNG, PDF or SVG."""
    path = gazeslam.plot(runs, out, overwrite)
    if as_json:
        print_json({"figure": path})
    else:
        print(f"Wrote {path}")
