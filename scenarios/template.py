"""The commented scenario that `gazeslam new` writes, derived from the settings' own documentation."""

import json
import textwrap
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gazeslam.scenarios.schema import Scenario
from gazeslam.scenarios.validation import is_table, tables_in
from gazeslam.sim.fields import Point

_HEADER = """\
# A gazeslam scenario. Units are metres, seconds and radians; z is up.
# The building and the waypoints are all that it needs. Remove a "# " to change a setting from its default.
"""
_OUTER_WALL = [[0, 0], [12, 0], [12, 9], [0, 9], [0, 0]]
_INNER_WALL = [[3, 3], [9, 3], [9, 6], [3, 6], [3, 3]]
_SET = {
    "world.walls": f"[\n    {_OUTER_WALL},\n    {_INNER_WALL},\n]",
    "route.waypoints": "[[1.5, 1.5], [10.5, 1.5], [10.5, 7.5], [1.5, 7.5], [1.5, 1.5]]",
    "route.laps": "2",
}
_LEFT_OUT = ("version", "plugins", "budget")


def scenario_template() -> str:
    return _template(_SET)


def building_template(key: str, file: str, waypoints: Sequence[Point]) -> str:
    """For the user's own building. `key` is `map` or `scene`."""
    rows = "".join(f"    {list(point)},  # {index}\n" for index, point in enumerate(waypoints))
    name = tomli_w.dumps({key: file}).partition(" = ")[2].strip()
    return _template({f"world.{key}": name, "route.waypoints": f"[\n{rows}]"})


def plan_picture_path(scenario: Path) -> Path:
    """Not its bare stem, which a map's own image often has."""
    return scenario.with_name(f"{scenario.stem}-plan.png")


def _template(given: dict[str, str]) -> str:
    lines = [_HEADER, *_key_lines(Scenario, "", given)]
    for name, field in Scenario.model_fields.items():
        if is_table(field.annotation):
            lines += ["", f"# [{name}]" if field.default is None else f"[{name}]", *_comment(field)]
            lines += _key_lines(next(tables_in(field.annotation)), f"{name}.", given)
    return "\n".join([*lines, "", "[budget]", *_comment(Scenario.model_fields["budget"]), ""])


def _key_lines(model: type[BaseModel], prefix: str, given: dict[str, str]) -> Iterator[str]:
    """Tables within tables hold tuned parameters, and are left out."""
    for name, field in model.model_fields.items():
        if not is_table(field.annotation) and prefix + name not in _LEFT_OUT:
            yield from _comment(field)
            yield _assignment(prefix, name, field, given)


def _comment(field: FieldInfo) -> list[str]:
    text = " ".join((field.description or "").split())
    if typing.get_origin(field.annotation) is Literal:
        text += f" One of: {', '.join(typing.get_args(field.annotation))}."
    return textwrap.wrap(text.strip(), 108, initial_indent="## ", subsequent_indent="## ")


def _assignment(prefix: str, name: str, field: FieldInfo, given: dict[str, str]) -> str:
    if prefix + name in given:
        return f"{name} = {given[prefix + name]}"
    default: Any = field.get_default(call_default_factory=True)
    return f"# {name} = {'...' if default is None else json.dumps(default)}"
