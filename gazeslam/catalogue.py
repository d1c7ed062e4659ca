"""What there is to choose from, and a scenario file to start from."""

import os
from pathlib import Path
from typing import Any, get_args

import numpy as np

from gazeslam.attention.settings import MODEL_NAMES
from gazeslam.base.destinations import guarded, keep_ledger, protect, refuse_input, require_replaceable
from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text, write_text
from gazeslam.overrides import builtin_settings_names
from gazeslam.scenarios.loader import building_key, builtin_descriptions, load_scenario, scenario_path
from gazeslam.scenarios.mission import mission_kinds
from gazeslam.scenarios.template import building_template, plan_picture_path, scenario_template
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


@guarded("new")
def new_scenario(
    path: Path | str, like: str | None = None, overwrite: bool = False, building: Path | str | None = None
) -> Path:
    """Write a scenario to edit: a small one with every setting explained, or a copy of a built-in one.

    With `building`, a ROS map or a scene, it has a tour of that, and a PNG of the plan lies beside it.
    """
    path = Path(path)
    path = path if path.suffix else Path(f"{path}.toml")
    if like and building:
        raise InputError("give either --like or --from")
    protect(building or (like and scenario_path(like)))
    _check_free(path, overwrite)
    keep_ledger(path.parent)
    if building:
        _write_for_building(path, Path(building), overwrite)
    else:
        write_text(path, read_text(scenario_path(like)) if like else scenario_template())
    return path


def _check_free(path: Path, overwrite: bool) -> None:
    refuse_input(path)
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; choose another name, or pass --overwrite")


def _write_for_building(path: Path, building: Path, overwrite: bool) -> None:
    from gazeslam.drawing.plan_figure import save_plan_figure  # slow to import, and seldom needed
    from gazeslam.drawing.shapes import Plan
    from gazeslam.sim.planning.plan import plan_building

    if not (key := building_key(building)):
        raise InputError(f"{building}: --from takes a ROS map's YAML file, a Gazebo world or a mesh")
    plan, picture = plan_building(load_scenario(building)), plan_picture_path(path)
    assert plan.layout.site
    protect(*plan.layout.site.files)
    for output in (path, picture):
        _check_free(output, overwrite)
    require_replaceable(picture)
    file, folder = building.resolve(), path.resolve().parent
    is_near = file.is_relative_to(folder.parent) and folder.parent != folder.parent.parent
    name = Path(os.path.relpath(file, folder)) if is_near else file
    save_plan_figure(picture, Plan.of(plan), np.array(plan.layout.tour), building.name)
    write_text(path, building_template(key, name.as_posix(), plan.layout.tour))
