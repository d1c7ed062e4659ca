"""What there is to choose from, and a scenario file to start from."""

from pathlib import Path
from typing import Any, get_args

from gazeslam.attention.settings import MODEL_NAMES
from gazeslam.base.destinations import guarded, protect, refuse_input
from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text, write_text
from gazeslam.overrides import builtin_settings_names
from gazeslam.scenarios.loader import builtin_descriptions, scenario_path
from gazeslam.scenarios.mission import mission_kinds
from gazeslam.scenarios.template import scenario_template
from gazeslam.slam.settings import GazeSettings, SlamSettings


def choices() -> dict[str, Any]:
    """The built-in scenarios with their descriptions, and the names that each of the main keys takes."""
    return {
        "scenarios": builtin_descriptions(),
        "--settings": builtin_settings_names(),
        "attention.model": list(MODEL_NAMES),
        "gaze.policy": list(get_args(GazeSettings.model_fields["policy"].annotation)),
        "slam.tracker": list(get_args(SlamSettings.model_fields["tracker"].annotation)),
        "mission.kind": mission_kinds(),
    }


@guarded()
def new_scenario(path: Path | str, like: str | None = None, overwrite: bool = False) -> Path:
    """Write a scenario to edit: a small one with every setting explained, or a copy of a built-in one."""
    path = Path(path)
    path = path if path.suffix else Path(f"{path}.toml")
    protect(like and scenario_path(like))
    refuse_input(path)
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; choose another name, or pass --overwrite")
    write_text(path, read_text(scenario_path(like)) if like else scenario_template())
    return path
