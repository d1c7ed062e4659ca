"""Changes to settings, by dotted key: from a settings file, and from `--set`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gazeslam.base.errors import InputError
from gazeslam.base.text import to_json
from gazeslam.plugins import names_plugin
from gazeslam.scenarios.validation import parse_assignments, parse_value, read_toml


def read_settings(path: Path | str) -> dict[str, Any]:
    """A TOML file of some of a scenario's tables, such as `tune` writes, as a `settings` argument."""
    overrides = dict(_flatten(read_toml(Path(path))))
    for key, value in overrides.items():
        if names_plugin(key, value):
            raise InputError(
                f"{path}: a settings file never runs code; name the plug-in: --set {key}={value}"
            )
    return overrides


def gather_overrides(settings_file: Path | None, assignments: Iterable[str] | None) -> dict[str, Any]:
    """`--set` wins over `--settings`."""
    return (read_settings(settings_file) if settings_file else {}) | parse_assignments(assignments or ())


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
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
