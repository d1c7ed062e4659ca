from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli.options import Json, Out, Overwrite
from gazeslam.cli.output import print_json


def command(
    image: Annotated[Path, typer.Argument(help="A picture of the object.")],
    mask: Annotated[Path, typer.Argument(help="Of the same size: the object in white on black.")],
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Learn an object's contour and colours, for `gazeslam motion --target`."""
    path = gazeslam.learn_contour(image, mask, out, overwrite=overwrite)
    if as_json:
        print_json({"out": path})
    else:
        print(path)
