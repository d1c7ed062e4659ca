"""Results as text: for people, for JSON readers and for spreadsheets."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gazeslam.base.errors import GazeslamError

# Told how many of how many items are done; the total is None while it is unknown.
Progress = Callable[[int, int | None], None]


def format_value(value: Any) -> str:
    """Four significant digits, and a dash for a figure that does not exist."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    return str(value)


def describe_error(error: BaseException) -> str:
    return str(error) if isinstance(error, GazeslamError) else f"{type(error).__name__}: {error}"


def to_json(result: Any) -> str:
    """Strict JSON: NaN and infinity become null, NumPy values plain ones, and paths strings."""
    return json.dumps(_plain(result), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which text stays text: a string that a spreadsheet would run as a formula gets a leading `'`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_defuse, row) for row in [header, *rows])
    return text.getvalue()


def _defuse(cell: Any) -> Any:
    is_formula = (
        isinstance(cell, str) and re.match(r"\s*[-+=@]", cell) and not re.fullmatch(r"-[\d.e-]+", cell)
    )
    return f"'{cell}" if is_formula else cell
