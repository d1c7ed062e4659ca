"""The functions that a run compiles, with their arguments' types, the slowest first.

`scripts/signatures.py` writes the list. An entry that is missing or out of date costs only time.
"""

import json
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from numba import types

PATH = Path(__file__).with_suffix(".jsonl")


@cache
def expected_calls() -> list[dict[str, Any]]:
    return [*map(json.loads, PATH.read_text().splitlines())]


def describe_call(function: Any, arguments: Any) -> dict[str, Any]:
    return {"function": f"{function.__module__}:{function.__name__}", "types": [*map(_describe, arguments)]}


def resolve_call(call: dict[str, Any]) -> tuple[Any, tuple[Any, ...]]:
    return resolve_name(call["function"]), tuple(map(_resolve, call["types"]))


def _describe(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout}{'' if kind.mutable else ' readonly'}"
    if issubclass(type(kind), types.BaseNamedTuple):
        name = f"{kind.instance_class.__module__}:{kind.instance_class.__name__}"
        return {"class": name, "fields": [*map(_describe, kind)]}
    return [*map(_describe, kind)] if issubclass(type(kind), types.BaseTuple) else str(kind)


def _resolve(description: Any) -> Any:
    if isinstance(description, dict):
        fields = [*map(_resolve, description["fields"])]
        return types.BaseTuple.from_types(fields, resolve_name(description["class"]))
    if isinstance(description, list):
        return types.BaseTuple.from_types([*map(_resolve, description)])
    name, *shape = description.split()
    scalar = types.boolean if name == "bool" else getattr(types, name)
    return types.Array(scalar, int(shape[0]), shape[1], readonly="readonly" in shape) if shape else scalar
