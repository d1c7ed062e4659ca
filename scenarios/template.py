"""The commented scenario that `gazeslam new` writes, derived from the settings' own documentation."""

import json
import textwrap
import typing
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from scenarios.schema import Scenario
from scenarios.validation import tables_in

_HEADER = """\
# A gazeslam scenario. Units are metres, seconds and radians; z is up.
# The walls and the waypoints are all that it needs. Remove a "# " to change a setting from its default.
"""
_OUTER_WALL = [[0, 0], [12, 0], [12, 9], [0, 9], [0, 0]]
_INNER_WALL = [[3, 3], [9, 3], [9, 6], [3, 6], [3, 3]]
_SET = {
    "world.walls": f"[\n    {_OUTER_WALL},\n    {_INNER_WALL},\n]",
    "route.waypoints": "[[1.5, 1.5], [10.5, 1.5], [10.5, 7.5], [1.5, 7.5], [1.5, 1.5]]",
    "route.laps": "2",
}
_WRITTEN_BY_RUNS = ("version", "plugins")


def scenario_template() -> str:
    return _HEADER + "\n" + "\n".join(_table_lines(Scenario, "")) + "\n"


def _table_lines(model: type[BaseModel], prefix: str) -> Iterator[str]:
    fields = {
        name: field for name, field in model.model_fields.items() if prefix + name not in _WRITTEN_BY_RUNS
    }
    tables = [name for name, field in fields.items() if _is_table(field)]
    for name, field in fields.items():
        if name not in tables:
            yield from _comment(field)
            yield _assignment(prefix, name, field)
    for name in tables:
        if not prefix:  # deeper tables hold tuned parameters
            is_optional = fields[name].default is None
            yield f"\n{'# ' * is_optional}[{name}]"
            yield from _comment(fields[name])
            if typing.get_origin(fields[name].annotation) is not dict:
                yield from _table_lines(next(tables_in(fields[name].annotation)), f"{name}.")


def _is_table(field: FieldInfo) -> bool:
    origin = typing.get_origin(field.annotation)
    return origin is dict or (origin is not tuple and any(tables_in(field.annotation)))


def _comment(field: FieldInfo) -> list[str]:
    text = " ".join((field.description or "").split())
    if typing.get_origin(field.annotation) is Literal:
        text += f" One of: {', '.join(typing.get_args(field.annotation))}."
    return textwrap.wrap(text.strip(), 108, initial_indent="## ", subsequent_indent="## ")


def _assignment(prefix: str, name: str, field: FieldInfo) -> str:
    if prefix + name in _SET:
        return f"{name} = {_SET[prefix + name]}"
    default: Any = field.get_default(call_default_factory=True)
    return f"# {name} = {'...' if default is None else json.dumps(default)}"
