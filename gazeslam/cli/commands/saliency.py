from typing import Annotated

import typer

import gazeslam
from gazeslam.cli.options import Json, Out, Overwrite, Set, SettingsFiles
from gazeslam.cli.output import print_json, progress_bar
from gazeslam.cli.photograph_options import Images, ModelName


def command(
    images: Images,
    model: ModelName = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="The map that SLAM uses: no blur, no centre bias.")
    ] = False,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also draw the map and five regions over each image.")
    ] = False,
    out: Out = None,
    overwrite: Overwrite = False,
    settings_files: SettingsFiles = None,
    settings: Set = None,
    as_json: Json = False,
) -> None:
    """Write a saliency map for each image: where people would look."""
    from gazeslam.overrides import gather_settings

    with progress_bar("saliency", "images") as progress:
        result = gazeslam.write_saliency_maps(
            images,
            model,
            gather_settings(settings_files, settings),
            out=out,
            overwrite=overwrite,
            raw=raw,
            overlay=overlay,
            progress=progress,
        )
    if as_json:
        print_json(result)
    else:
        print(f"{len(result['maps'])} written to {result['out']}, by the {result['model']} model")
    if result["failed"]:
        raise gazeslam.InputError(f"{len(result['failed'])} of the images could not be read")
