"""Arguments that the commands on photographs share."""

from pathlib import Path
from typing import Annotated

import typer

Images = Annotated[Path, typer.Argument(help="An image, a folder of images, or a video.")]
Dataset = Annotated[
    Path, typer.Argument(help="A folder with images/ and fixations.csv, or MIT1003 or TORONTO as published.")
]
ModelName = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="blend (the default), another that `gazeslam list` names, or your own as file.py:Name.",
    ),
]
First = Annotated[str | None, typer.Option("--first", metavar="IMAGE", help="Start at this image's name.")]
Last = Annotated[str | None, typer.Option("--last", metavar="IMAGE", help="End with this one.")]
