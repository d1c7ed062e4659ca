from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli import options
from gazeslam.cli.output import print_run, printing_to_stderr, progress_bar


def command(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A recording, a bag or an MR.CLAM folder.")
    ],
    robot: Annotated[int | None, typer.Option(metavar="N", help="Which robot of an MR.CLAM folder.")] = None,
    frames: options.Frames = None,
    smooth: options.Smooth = False,
    video: options.Video = False,
    show: options.Show = False,
    sightings: options.ExportSightings = False,
    assignments: options.Set = None,
    settings_files: options.SettingsFiles = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Run the same estimator on recorded data."""
    from gazeslam.overrides import gather_settings

    with progress_bar(recording.name, "frames") as progress, printing_to_stderr():
        result = gazeslam.replay(
            recording,
            robot=robot,
            settings=gather_settings(settings_files, assignments),
            frames=frames,
            smooth=smooth,
            out=out or True,
            overwrite=overwrite,
            video=video,
            show=show,
            sightings=sightings,
            progress=progress,
        )
    print_run(result, as_json)
