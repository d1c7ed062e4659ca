import gazeslam
from gazeslam.cli.options import Json, Out, Overwrite, Set, SettingsFiles
from gazeslam.cli.output import print_json, print_table, progress_bar
from gazeslam.cli.photograph_options import Dataset, First, Last, ModelName

_TITLES = {"auc_judd": "AUC-Judd", "shuffled_auc": "sAUC", "nss": "NSS", "cc": "CC", "sim": "SIM", "kl": "KL"}


def command(
    dataset: Dataset,
    model: ModelName = None,
    first: First = None,
    last: Last = None,
    out: Out = None,
    overwrite: Overwrite = False,
    settings_files: SettingsFiles = None,
    settings: Set = None,
    as_json: Json = False,
) -> None:
    """Score a saliency model against recorded eye fixations. --out saves each image's scores."""
    from gazeslam.overrides import gather_settings

    overrides = gather_settings(settings_files, settings)
    with progress_bar("scoring", "images") as progress:
        result = gazeslam.score_fixations(
            dataset, model, overrides, first=first, last=last, out=out, overwrite=overwrite, progress=progress
        )
    if as_json:
        print_json(result)
        return
    rows = [
        (result["model"], result),
        ("  standard error", result["standard_error"]),
        ("centre only", result["centre"]),
    ]
    print_table(
        [f"{result['images']} images", *_TITLES.values()],
        [[name, *(None if row[key] is None else f"{row[key]:.3f}" for key in _TITLES)] for name, row in rows],
    )
