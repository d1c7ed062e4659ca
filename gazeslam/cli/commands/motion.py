from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli.options import Json, Out, Overwrite, Set, Video
from gazeslam.cli.output import print_summary, progress_bar


def command(
    frames: Annotated[Path, typer.Argument(help="A video, or a folder of frames in natural order.")],
    method: Annotated[str | None, typer.Option(metavar="residual|paper", help="Default: residual.")] = None,
    target: Annotated[
        str | None, typer.Option(metavar="person|FILE", help="Only this shape; see `gazeslam contour`.")
    ] = None,
    colour: Annotated[
        str | None, typer.Option("--colour", "--color", metavar="NAME", help="Only movers in this colour.")
    ] = None,
    truth: Annotated[Path | None, typer.Option(metavar="FOLDER", help="True masks to score against.")] = None,
    video: Video = False,
    out: Out = None,
    overwrite: Overwrite = False,
    settings: Set = None,
    as_json: Json = False,
) -> None:
    """Find moving objects from a moving camera: a mask for each frame, and tracks."""
    from gazeslam.scenarios.validation import parse_assignments

    options = {"method": method, "target": target, "colour": colour}
    chosen = {key: value for key, value in options.items() if value is not None}
    chosen |= parse_assignments(settings or ())
    with progress_bar("motion", "frames") as progress:
        summary = gazeslam.detect_motion(
            frames, out, chosen, truth=truth, video=video, overwrite=overwrite, progress=progress
        )
    print_summary(summary, as_json)
