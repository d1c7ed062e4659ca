import gazeslam
from gazeslam.cli import options
from gazeslam.cli.output import print_json, print_table


def command(as_json: options.Json = False) -> None:
    """List the scenarios, saliency models and gaze policies."""
    choices = gazeslam.choices()
    if as_json:
        print_json(choices)
        return
    print_table(["scenario", "description"], choices.pop("scenarios").items())
    print()
    print_table(["key", "choices"], [(key, ", ".join(names)) for key, names in choices.items()])
