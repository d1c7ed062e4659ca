from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli.options import Json, Out, Overwrite
from gazeslam.cli.output import print_json, print_table, progress_bar
from gazeslam.cli.photograph_options import Images


def command(
    target: Annotated[Path, typer.Argument(help="A picture of the target, or a folder of a few.")],
    images: Images,
    box: Annotated[
        tuple[int, int, int, int] | None,
        typer.Option(metavar="LEFT TOP RIGHT BOTTOM", help="Where the target is, if its picture shows more."),
    ] = None,
    looks: Annotated[int, typer.Option(metavar="N", help="The most places to look at closely.")] = 6,
    whole: Annotated[bool, typer.Option("--whole", help="No attention: SIFT everywhere, slowly.")] = False,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Find a pictured target in images, by top-down attention and SIFT. --out draws each search."""
    with progress_bar("searching", "images") as progress:
        result = gazeslam.find(
            target, images, box=box, looks=looks, whole=whole, out=out, overwrite=overwrite, progress=progress
        )
    if as_json:
        print_json(result)
    else:
        rows = [
            [row["image"], "yes" if row["found"] else "no", row["box"], row["likeness"], first["box"]]
            for row in result["images"]
            for first in row["attended"][:1] or [{"box": None}]
        ]
        print_table(["image", "found", "left, top, right, bottom", "likeness", "attended first"], rows)
    if result["failed"]:
        raise gazeslam.InputError(f"{len(result['failed'])} of the images could not be read")
