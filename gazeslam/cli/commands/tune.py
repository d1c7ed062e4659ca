from pathlib import Path
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli.options import Json, Out, Overwrite, Set, SettingsFiles
from gazeslam.cli.output import print_json, print_table, progress_bar
from gazeslam.cli.photograph_options import First, Last, ModelName


def command(
    dataset: Annotated[
        Path | None, typer.Argument(help="Eye fixations, as for `gazeslam fixations`.")
    ] = None,
    model: ModelName = None,
    scenario: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Tune for landmarks in this scenario or file instead. Repeatable."),
    ] = None,
    seeds: Annotated[
        str | None, typer.Option(metavar="LIST", help="Of each scenario; 0-3 by default.")
    ] = None,
    objective: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For fixations: nss (default), shuffled-auc, balanced or cc."),
    ] = None,
    hold: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A setting to leave as it is. Repeatable.")
    ] = None,
    first: First = None,
    last: Last = None,
    validation: Annotated[
        float, typer.Option(metavar="SHARE", help="Of the images or drives, kept to check on.")
    ] = 0.2,
    population: Annotated[int, typer.Option(metavar="N", help="Candidates in each generation.")] = 32,
    generations: Annotated[int, typer.Option(metavar="N", help="Rounds of breeding.")] = 30,
    seed: Annotated[int, typer.Option(metavar="N", help="Draws the split and the evolution.")] = 0,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Processes; one per core by default.")] = None,
    out: Out = None,
    overwrite: Overwrite = False,
    settings_files: SettingsFiles = None,
    settings: Set = None,
    as_json: Json = False,
) -> None:
    """Evolve a saliency model's settings against eye fixations, or against the worth of its landmarks."""
    from gazeslam.experiments.plan import parse_seeds
    from gazeslam.overrides import gather_settings

    with progress_bar("evolving", "generations") as progress:
        result = gazeslam.tune(
            dataset,
            model,
            gather_settings(settings_files, settings),
            scenarios=scenario or (),
            seeds=None if seeds is None else parse_seeds(seeds),
            hold=hold or (),
            objective=objective,
            first=first,
            last=last,
            validation=validation,
            population=population,
            generations=generations,
            seed=seed,
            jobs=jobs,
            out=out,
            overwrite=overwrite,
            progress=progress,
        )
    if as_json:
        print_json(result)
        return
    rows = [[part, *result[part].values()] for part in ("training", "validation")]
    print_table([result["objective"], "images", "before", "after"], rows)
    print(f"\nUse the result with --settings {result['out']}; the fitness plot is {result['plot']}")
