"""Changes to settings, by dotted key: from a settings file, and from `--set`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gazeslam.base.destinations import protect
from gazeslam.base.errors import InputError, suggest
from gazeslam.base.text import to_json
from gazeslam.plugins import names_plugin
from gazeslam.scenarios.loader import BUILTIN_FOLDER
from gazeslam.scenarios.validation import parse_assignments, parse_value, read_toml

_OneSet = Mapping[str, Any] | Path | str  # dotted keys, or what `read_settings` takes
SettingsLike = _OneSet | Sequence[_OneSet] | None  # several apply in order
_BUILTIN_SETTINGS = BUILTIN_FOLDER / "settings"


def read_settings(path: Path | str) -> dict[str, Any]:
    """A built-in set by name, or a TOML file of some of a scenario's tables, by dotted key."""
    overrides = dict(_flatten(read_toml(_settings_file(path))))
    for key, value in overrides.items():
        if names_plugin(key, value):
            raise InputError(
                f"{path}: a settings file never runs code; name the plug-in: --set {key}={value}"
            )
    return overrides


def as_overrides(settings: SettingsLike) -> dict[str, Any]:
    """Dotted keys, in the order in which they apply. The files that were read become the command's inputs."""
    if isinstance(settings, Path | str):
        protect(_settings_file(settings))
        return read_settings(settings)
    if isinstance(settings, Sequence):
        return merge_overrides(*map(as_overrides, settings))
    return dict(settings or {})


def merge_overrides(*sets: Mapping[str, Any]) -> dict[str, Any]:
    """As if each were applied in turn."""
    merged: dict[str, Any] = {}
    for overrides in sets:
        for key, value in overrides.items():
            if isinstance(value, Mapping):  # a whole table replaces all that was set in it
                merged = {name: old for name, old in merged.items() if not name.startswith(f"{key}.")}
            merged.pop(key, None)  # so that it comes after a table that holds it
            merged[key] = value
    return merged


def builtin_settings_names() -> list[str]:
    return sorted(path.stem for path in _BUILTIN_SETTINGS.glob("*.toml"))


def _settings_file(name_or_path: Path | str) -> Path:
    path, names = Path(name_or_path), builtin_settings_names()
    if path.is_file() or path.suffix:
        return path
    if str(path) not in names:
        raise InputError(
            f"{path} is neither a file nor a built-in set of settings; {suggest(str(path), names)}"
        )
    return _BUILTIN_SETTINGS / f"{path}.toml"


def gather_settings(files: Iterable[Path | str] | None, assignments: Iterable[str] | None) -> list[_OneSet]:
    """A command line's `--settings` in their order, and then its `--set` in theirs."""
    return [*(files or ()), *(parse_assignments([text]) for text in assignments or ())]


def format_assignment(key: str, value: Any) -> str:
    """The `KEY=VALUE` that `--set` reads back as this value."""
    return f"{key}={format_setting(value)}"


def format_setting(value: Any) -> str:
    is_bare = isinstance(value, Path) or (isinstance(value, str) and parse_value(value) == value)
    return str(value) if is_bare else _inline_toml(value)


def _inline_toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{name}={_inline_toml(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_inline_toml, value)) + "]"
    return to_json(value)


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        # An empty table of fixed keys changes nothing. One of the user's own keys is emptied, as by `--set`.
        is_emptied = value == {} and (name == "options" or f"{prefix}{name}".partition(".")[0] == "budget")
        if isinstance(value, dict) and not is_emptied:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def with_smoothing(overrides: Mapping[str, Any], smooth: bool) -> Mapping[str, Any]:
    return {**overrides, "slam.smooth": True} if smooth else overrides
