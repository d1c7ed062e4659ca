from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli.options import Json, Out, Overwrite, Set
from gazeslam.cli.output import print_summary, progress_bar
from gazeslam.cli.strict_command import StrictCommand

group = typer.Typer(help="Learn a route from frames, and locate later frames on it.")

Frames = Annotated[Path, typer.Argument(help="A folder of frames, taken in natural order, or a video.")]
Odometry = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A trajectory file with a pose for each frame.")
]


@group.command(cls=StrictCommand)
def learn(
    frames: Frames,
    out: Out = None,
    odometry: Odometry = None,
    settings: Set = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Learn a route's key frames and landmarks, and save them in a route file."""
    from gazeslam.scenarios.validation import parse_assignments

    overrides = parse_assignments(settings or ())
    with progress_bar("learning", "frames") as progress:
        summary = gazeslam.learn_route(
            frames, out, odometry=odometry, settings=overrides, overwrite=overwrite, progress=progress
        )
    print_summary(summary, as_json)


@group.command(cls=StrictCommand)
def locate(
    route: Annotated[Path, typer.Argument(help="A file written by `route learn`.")],
    frames: Frames,
    out: Out = None,
    odometry: Odometry = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write each frame's place on the route as CSV, and draw the belief over time."""
    with progress_bar("locating", "frames") as progress:
        found = gazeslam.locate_on_route(
            route, frames, out or True, odometry=odometry, overwrite=overwrite, progress=progress
        )
    summary = {
        "locations": found.files[0],
        "belief": found.files[1],
        "frames": len(found.rows),
        "frames_located": sum(row.confidence >= 0.5 for row in found.rows),
        "frames_off_route": int((found.off_route > 0.5).sum()),
    }
    print_summary(summary, as_json)
