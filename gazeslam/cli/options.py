"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path | None, typer.Option("--out", metavar="PATH", help="Where the results go.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results at that place.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, by its dotted key. Repeatable."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else on stdout.")]
SettingsFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--settings",
        metavar="FILE",
        help="A TOML file of settings, or realistic. Repeatable: they apply in order, and --set last.",
    ),
]
Frames = Annotated[int | None, typer.Option("--frames", metavar="N", min=1, help="Stop after N frames.")]
Smooth = Annotated[
    bool, typer.Option("--smooth", help="Also adjust the whole path in hindsight, and score it.")
]
Video = Annotated[bool, typer.Option("--video", help="Also write video.mp4.")]
Show = Annotated[bool, typer.Option("--show", help="Draw the run live in a window.")]
ExportSightings = Annotated[
    bool, typer.Option("--sightings", help="Also write sightings.csv: every view of a landmark, labelled.")
]
