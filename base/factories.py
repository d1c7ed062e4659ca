"""Calls a user's class or function with the arguments that it names."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gazeslam.base.errors import InputError

_PLAIN_TYPES = {kind.__name__: kind for kind in (bool, int, float, Path)}


def named_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters.items()
    return {name: p for name, p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def takes(function: Callable[..., Any], name: str) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return name in named_parameters(function) or any(p.kind is p.VAR_KEYWORD for p in parameters)


def arguments_for(
    factory: Callable[..., Any], offered: Mapping[str, Any], options: Mapping[str, Any], table: str
) -> dict[str, Any]:
    """Those of `offered` that it names and has not bound, and the `options` under `table` that it takes."""
    parameters = named_parameters(factory)
    bound = factory.keywords if isinstance(factory, partial) else {}
    arguments = {name: value for name, value in offered.items() if name in parameters and name not in bound}
    for name, value in options.items():
        if name in parameters:
            arguments[name] = _as_annotated(value, parameters[name].annotation, f"{table}.{name}")
        elif takes(factory, name):
            arguments[name] = value
    return arguments


def _as_annotated(value: Any, annotation: Any, key: str) -> Any:
    kind = _PLAIN_TYPES.get(getattr(annotation, "__name__", str(annotation)))
    try:
        return value if kind is None else TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input should", "it should").split(",")[0]
        raise InputError(f"{key} is {value!r}; {reason}") from None
