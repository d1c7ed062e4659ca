from typing import Annotated

import typer

import gazeslam
from gazeslam.base.destinations import guarded
from gazeslam.cli.options import Json, Out, Overwrite, Set, SettingsFile
from gazeslam.cli.output import print_json, print_table, progress_bar
from gazeslam.cli.photograph_options import Dataset, First, Last, ModelName


def command(
    dataset: Dataset,
    model: ModelName = None,
    objective: Annotated[
        str, typer.Option(metavar="NAME", help="nss, shuffled-auc, balanced or cc.")
    ] = "nss",
    hold: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A setting to leave as it is. Repeatable.")
    ] = None,
    first: First = None,
    last: Last = None,
    validation: Annotated[
        float, typer.Option(metavar="SHARE", help="Of the images, kept to check on.")
    ] = 0.2,
    population: Annotated[int, typer.Option(metavar="N", help="Candidates in each generation.")] = 32,
    generations: Annotated[int, typer.Option(metavar="N", help="Rounds of breeding.")] = 30,
    seed: Annotated[int, typer.Option(metavar="N", help="Draws the split and the evolution.")] = 0,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Processes; one per core by default.")] = None,
    out: Out = None,
    overwrite: Overwrite = False,
    settings_file: SettingsFile = None,
    settings: Set = None,
    as_json: Json = False,
) -> None:
    """Evolve a saliency model's settings against recorded eye fixations."""
    from gazeslam.overrides import gather_overrides

    with guarded(settings_file), progress_bar("evolving") as progress:
        result = gazeslam.tune(
            dataset,
            model,
            gather_overrides(settings_file, settings),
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
    print_table([objective, "images", "before", "after"], rows)
    print(f"\nUse the result with --settings {result['out']}; the fitness plot is {result['plot']}")
