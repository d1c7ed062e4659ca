"""YAML as plain text, lists and tables. Tags, such as Python's, are ignored and run nothing."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text
from gazeslam.formats import cells
from gazeslam.slam.base.geometry import Array

MAX_YAML_BYTES = 2_000_000
_MOST_ITEMS = 64


def read_yaml(path: Path) -> Any:
    """The first document that is not empty."""
    return parse_yaml(read_pasted_text(path), path)


def read_pasted_text(path: Path) -> str:
    """A small file's text, without what copying from a page adds: code fences, no-break spaces and tabs."""
    if path.is_file() and path.stat().st_size > MAX_YAML_BYTES:
        raise InputError(f"{path}: a file of this kind may have at most {MAX_YAML_BYTES:,} bytes")
    return re.sub(r"(?m)^```.*", "", read_text(path)).replace("\xa0", " ").expandtabs(8)


def parse_yaml(text: str, path: Path) -> Any:
    """The first document that is not empty. `path` names the text in an error."""
    try:
        return next(filter(None, yaml.load_all(text, yaml.BaseLoader)), None)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None


def read_numbers(place: str, value: Any, count: int | None = None) -> Array:
    """The flat values of a number, a list, a list of rows or a matrix with `data`."""
    value = value.get("data") if isinstance(value, dict) else value
    items = value.strip("()").replace(", ", " ").split() if isinstance(value, str) else value
    if not isinstance(items, list) or len(items) > _MOST_ITEMS:
        raise InputError(f"{place} is not a short list of numbers")
    items = [cell for item in items for cell in (item if isinstance(item, list) else [item])]
    try:
        numbers = np.array(
            [cells.parse_number(cell if isinstance(cell, str) else "[", False) for cell in items]
        )
    except ValueError as error:
        raise InputError(f"{place} has a value that {error}") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{place} holds NaN or infinity")
    if count not in (None, len(numbers)):
        raise InputError(f"{place} has {len(numbers)} values; expected {count}")
    return numbers
