"""From a TOML file and `KEY=VALUE` overrides to checked settings, or to a message that says what to fix."""

import copy
import itertools
import re
import tomllib
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, to_jsonable_python

from gazeslam.base.errors import InputError, suggest
from gazeslam.base.files import read_text
from gazeslam.scenarios.mission import MissionSettings, mission_settings_class

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[int | str]

MAX_FILE_BYTES = 2_000_000
MAX_FAULTS_SHOWN = 5

_EXPECTED = {
    "tuple_type": "a list in square brackets",
    "model_type": "a table",
    "model_attributes_type": "a table",
    "float_parsing": "a number, with a point for decimals and no unit",
    "float_type": "a number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "bool_parsing": "true or false",
    "path_type": "a path in quotes",
}


def read_toml(path: Path) -> dict[str, Any]:
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a settings file may have at most {MAX_FILE_BYTES:,} bytes")
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}{_quote_line(text, str(error))}") from None
    except RecursionError:
        raise InputError(f"{path}: not valid TOML: its brackets are nested too deeply") from None


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that names need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Overrides from texts such as `camera.width=640`."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip()):
            raise InputError(f"{assignment!r} is not KEY=VALUE; write for example gaze.policy=fixed")
        overrides.pop(key.strip(), None)  # they apply in the order given
        overrides[key.strip()] = parse_value(value)
    return overrides


def _dotted(key: str) -> str:
    """`camera.mount_xyz_m[2]` as `camera.mount_xyz_m.2`."""
    return re.sub(r"\[(\d+)\]", r".\1", key)


def validate(
    model: type[Model],
    data: Mapping[str, Any],
    source: Path | str,
    overrides: Mapping[str, Any] | None = None,
) -> Model:
    """Check `data`, changed by dotted `overrides`. Messages name `source`; paths are relative to it."""
    overrides = overrides or {}
    merged = copy.deepcopy(dict(data))
    for key, value in overrides.items():
        _assign(model, merged, key, copy.deepcopy(value))
    context = {
        "folder": source.parent if isinstance(source, Path) else Path(),
        "typed_paths": {Path(value) for value in overrides.values() if isinstance(value, str | Path)},
    }
    try:
        return model.model_validate(merged, context=context)
    except ValidationError as error:
        faults = _root_causes(error.errors())
        lines = dict.fromkeys(_explain(model, fault, merged) for fault in faults[:MAX_FAULTS_SHOWN])
        raise InputError("\n".join(f"{_blame(line, source, overrides)}: {line}" for line in lines)) from None


def tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """The settings classes that a field may hold."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from tables_in(argument)


def is_table(annotation: Any) -> bool:
    """Whether a field holds one table with fixed keys."""
    return typing.get_origin(annotation) not in (tuple, dict) and any(tables_in(annotation))


def wrong_name(key: str, name: object, choices: Iterable[str]) -> str:
    if isinstance(name, str) and ":" in name:
        return f"{key} is {_brief(name)}, but a file never runs code; name the plug-in with --set {key}=..."
    return f"{key} is {_brief(name)}; choose one of: {', '.join(choices)}"


def _blame(fault: str, source: Path | str, overrides: Iterable[str]) -> str:
    key = re.split(r"[ :\[]", fault)[0]
    names = map(_dotted, overrides)
    is_overridden = any(f"{name}.".startswith(f"{key}.") or key.startswith(f"{name}.") for name in names)
    return f"{source}, as overridden" if is_overridden else str(source)


def _quote_line(text: str, message: str) -> str:
    if not (place := re.search(r"at line (\d+)", message)):
        return ""
    line = text.split("\n")[int(place[1]) - 1][:200]
    if re.search("[\xa0\u2018\u2019\u201c\u201d\u2212]", line):
        return f"\n    {line}\nThis line has a no-break space, or typographic quotes or dashes; retype them."
    return f"\n    {line}"


def _assign(model: type[BaseModel], data: dict[str, Any], key: str, value: Any) -> None:
    """A number in the key picks an item of a list, counting from 0."""
    names = _dotted(key).split(".")
    holder: Any = data
    location: list[int | str] = []
    for name, following in itertools.pairwise(names):
        location.append(place := _place_in(holder, name, key))
        if isinstance(holder, dict) and holder.get(place) is None:
            holder[place] = _default_list(model, location, data, key) if following.isdecimal() else {}
        if names[:-1] == ["budget", name] and isinstance(holder[place], int | float):
            holder[place] = {"max": holder[place]}  # which a bare number stands for
        if isinstance(holder[place], tuple):
            holder[place] = list(holder[place])
        holder = holder[place]
        if not isinstance(holder, dict | list):
            raise InputError(
                f"cannot set {key}: {name} is not a {'list' if following.isdecimal() else 'table'}"
            )
    holder[_place_in(holder, names[-1], key)] = value


def _place_in(holder: dict[str, Any] | list[Any], name: str, key: str) -> int | str:
    if isinstance(holder, dict):
        return name
    if not (name.isdecimal() and int(name) < len(holder)):
        items = f"its items are numbered 0 to {len(holder) - 1}" if holder else "it is empty"
        raise InputError(f"cannot set {key}: that list has no item {name}; {items}")
    return int(name)


def _default_list(model: type[BaseModel], location: Location, data: Mapping[str, Any], key: str) -> Any:
    """What a list holds when no file states it. A key that is no setting is left for the model to refuse."""
    name = str(location[-1])
    _, tables = _follow(model, (*location[:-1], 0), data)
    fields = [table.model_fields[name] for table in tables if name in table.model_fields]
    if not fields:
        return {}
    default = None if fields[0].is_required() else fields[0].get_default(call_default_factory=True)
    if default is None:
        raise InputError(f"cannot set {key}: {name} has no value yet; give the whole of it")
    return to_jsonable_python(default)


def _root_causes(faults: list[ErrorDetails]) -> list[ErrorDetails]:
    """Pydantic also calls a list too short when its items were refused."""
    parents = {fault["loc"][:end] for fault in faults for end in range(len(fault["loc"]))}
    return [fault for fault in faults if fault["type"] != "too_short" or fault["loc"] not in parents]


def _follow(
    model: type[BaseModel], location: Location, data: Mapping[str, Any]
) -> tuple[str, list[type[BaseModel]]]:
    """The key as the user writes it, and the classes of the table that it names."""
    key, tables, has_free_keys = "", [model], False
    for part in location:
        if isinstance(part, int):
            key += f"[{part}]"
        elif chosen := [table for table in tables if len(tables) > 1 and part in _kinds(table)]:
            tables = chosen
        elif has_free_keys:
            key, has_free_keys = f"{key}.{part}", False
        else:
            key += f".{part}"
            types = [table.model_fields[part].annotation for table in tables if part in table.model_fields]
            tables = [table for annotation in types for table in tables_in(annotation)]
            has_free_keys = dict in map(typing.get_origin, types)
            if tables == [MissionSettings] and len(location) > 1:
                tables = [mission_settings_class(data[part].get("kind", "route"))]
    return key.removeprefix("."), tables


def _kinds(table: type[BaseModel]) -> tuple[str, ...]:
    return typing.get_args(table.model_fields["kind"].annotation) if "kind" in table.model_fields else ()


def _explain(model: type[BaseModel], fault: ErrorDetails, data: Mapping[str, Any]) -> str:
    kind, location, context = fault["type"], fault["loc"], fault.get("ctx", {})
    key, tables = _follow(model, location, data)
    found = f"{key} is {_brief(fault['input'])}"
    if kind == "extra_forbidden":
        return f"{key} is not a setting; {_right_key(model, location, data)}"
    if kind == "missing" and isinstance(location[-1], int):
        return f"{_follow(model, location[:-1], data)[0]} is {_brief(fault['input'])}; it needs more numbers"
    if kind == "missing":
        return f"{key} is missing"
    if kind in ("union_tag_invalid", "union_tag_not_found"):
        kinds = [name for table in tables for name in _kinds(table)]
        state = repr(context["tag"]) if "tag" in context else "missing"
        return f"{key}.kind is {state}; {suggest(context.get('tag', ''), kinds)}"
    if kind == "literal_error":
        return wrong_name(key, fault["input"], re.findall("'(.*?)'", context["expected"]))
    if kind == "tuple_type" and isinstance(fault["input"], dict):
        if tables:
            return f"{key} is a list of tables; head each with double brackets, as in [[{key}]]"
        return f"{key} is a list, not a table; give it in square brackets, or set its first item as {key}.0"
    if kind == "value_error":
        return f"{key}: {context['error']}" if key else str(context["error"])
    if kind == "too_long":
        return f"{found}; it may have at most {context['max_length']} items"
    if kind == "too_short":
        return f"{found}; it needs at least {context['min_length']} items"
    if kind in _EXPECTED:
        return f"{found}; it should be {_EXPECTED[kind]}"
    return f"{found}; {fault['msg'].replace('Input should', 'it should')}"


def _right_key(model: type[BaseModel], location: Location, data: Mapping[str, Any]) -> str:
    """The fix for an unknown key: a key that is spelt alike, or the table where it belongs."""
    word = str(location[-1])
    if word in model.model_fields:
        return "it belongs at the top of the file, before any [table]"
    homes = {path for path, table in _tables_below(model) if word in table.model_fields}
    if len(homes) == 1:  # a word that several tables use, such as `kind`, says nothing of which was meant
        return f"it belongs in [{homes.pop()}]"
    _, tables = _follow(model, (*location[:-1], 0), data)
    return suggest(word, {name for table in tables for name in table.model_fields})


def _tables_below(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, type[BaseModel]]]:
    """Each with the name that heads it in a file."""
    for name, field in model.model_fields.items():
        for table in tables_in(field.annotation):
            yield prefix + name if is_table(field.annotation) else f"[{prefix}{name}]", table
            yield from _tables_below(table, f"{prefix}{name}.")


def _brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
