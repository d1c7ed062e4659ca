from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli import options
from gazeslam.cli.output import print_run, printing_to_stderr, progress_bar


def command(
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO", help="A built-in name, a TOML file, a ROS map, a Gazebo world or a mesh."
        ),
    ],
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Draws the decoration and the errors.")
    ] = None,
    frames: options.Frames = None,
    smooth: options.Smooth = False,
    saved_map: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="Start from an unknown pose in this map.npz.")
    ] = None,
    record: Annotated[bool, typer.Option("--record", help="Also write a recording, for replay.")] = False,
    bag: Annotated[bool, typer.Option("--bag", help="Also write a ROS 2 bag.")] = False,
    depth: Annotated[bool, typer.Option("--depth", help="Add depth images to --record or --bag.")] = False,
    scan: Annotated[bool, typer.Option("--scan", help="Add range scans to --record or --bag.")] = False,
    video: options.Video = False,
    show: options.Show = False,
    sightings: options.ExportSightings = False,
    assignments: options.Set = None,
    settings_files: options.SettingsFiles = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Run a scenario in the simulator, and score it."""
    from gazeslam.overrides import gather_settings

    with progress_bar(scenario, "frames") as progress, printing_to_stderr():
        result = gazeslam.run(
            scenario,
            seed,
            settings=gather_settings(settings_files, assignments),
            frames=frames,
            smooth=smooth,
            saved_map=saved_map,
            out=out or True,
            overwrite=overwrite,
            record=record,
            bag=bag,
            depth=depth,
            scan=scan,
            video=video,
            show=show,
            sightings=sightings,
            progress=progress,
        )
    print_run(result, as_json)
