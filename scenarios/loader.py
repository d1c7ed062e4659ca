"""Scenarios by name or from a file, and back to text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel

from gazeslam.base.errors import InputError, suggest
from gazeslam.scenarios.schema import Scenario
from gazeslam.scenarios.validation import read_toml, validate

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
_MAP_SUFFIXES = (".yaml", ".yml", ".pgm")
_SCENE_SUFFIXES = (".world", ".sdf", ".urdf", ".glb", ".gltf", ".obj", ".ply", ".dae", ".stl")


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.toml"))


def builtin_descriptions() -> dict[str, str]:
    return {name: read_toml(scenario_path(name)).get("description", "") for name in builtin_names()}


def scenario_path(name_or_path: str | Path) -> Path:
    """The file of a built-in name, or else the path as given."""
    if isinstance(name_or_path, str) and name_or_path in builtin_names():
        return BUILTIN_FOLDER / f"{name_or_path}.toml"
    path = Path(name_or_path)
    if not path.exists() and not path.suffix:
        fix = suggest(str(name_or_path), builtin_names())
        raise InputError(f"{name_or_path} is neither a file nor a built-in scenario; {fix}")
    if (path / "scenario.toml").is_file():
        return path / "scenario.toml"  # a run folder
    return path


def building_key(path: Path) -> str | None:
    """The key of `[world]` that takes this file, if it is a building."""
    suffix = path.suffix.lower()
    return "map" if suffix in _MAP_SUFFIXES else "scene" if suffix in _SCENE_SUFFIXES else None


def load_scenario(name_or_path: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """A scenario or a bare building, checked. `overrides` has dotted keys: `{"gaze.policy": "fixed"}`."""
    path = scenario_path(name_or_path)
    if key := building_key(path):
        if not path.is_file():
            raise InputError(f"{path}: there is no such file")
        return validate(Scenario, {"name": path.stem, "world": {key: str(path.absolute())}}, path, overrides)
    source = path.name if path.parent == BUILTIN_FOLDER else path
    return validate(Scenario, {"name": path.stem} | read_toml(path), source, overrides)


def with_overrides(scenario: Scenario, overrides: Mapping[str, Any]) -> Scenario:
    return validate(Scenario, scenario.model_dump(mode="json", exclude_none=True), scenario.name, overrides)


def dump_toml(settings: BaseModel) -> str:
    """Every setting, defaults included, as TOML that loads to an equal value."""
    return tomli_w.dumps(settings.model_dump(mode="json", exclude_none=True))
