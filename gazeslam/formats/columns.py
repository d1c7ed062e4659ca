"""Tables of results, whose columns are not known beforehand: a plug-in or a sweep adds its own."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text, write_text
from gazeslam.base.text import to_csv
from gazeslam.formats import cells
from gazeslam.slam.base.geometry import Array

Columns = dict[str, Array]
_DIGITS = 7


def write_columns(path: Path, columns: Columns) -> None:
    """What is unknown is an empty cell. Only a `timestamp` keeps all its digits."""
    listed = [
        ["" if x != x else repr(x) if name == "timestamp" else f"{x:.{_DIGITS}g}" for x in values.tolist()]
        if values.dtype.kind in "fb"
        else values.tolist()
        for name, values in columns.items()
    ]
    write_text(path, to_csv(list(columns), zip(*listed, strict=True)))


def read_columns(path: Path, required: Sequence[str], text_names: Sequence[str]) -> Columns:
    lines, texts = read_cells(path, required)
    return {
        name: np.array(column, object) if name in text_names else parse_numbers(column, path, name, lines)
        for name, column in texts.items()
    }


def read_cells(path: Path, required: Sequence[str]) -> tuple[list[int], dict[str, list[str]]]:
    """The rows' line numbers, and the cells by column; also as a spreadsheet saves them again.

    The header is the first line with all the `required` names.
    """
    lines, header, rows = _find_table(path, required)
    return lines, {
        name: [row[at].removeprefix("'") for row in rows] for at, name in enumerate(header) if name
    }


def parse_numbers(texts: Sequence[str], path: Path, name: str, lines: Sequence[int]) -> Array:
    numbers, decimal_comma = np.full(len(texts), np.nan), cells.uses_decimal_comma(list(texts))
    for row, text in enumerate(texts):
        try:
            numbers[row] = cells.parse_number(text, decimal_comma) if text else np.nan
        except ValueError as error:
            raise InputError(f"{path}, line {lines[row]}: {name} {error}") from None
    return numbers


def _find_table(path: Path, required: Sequence[str]) -> tuple[list[int], list[str], list[list[str]]]:
    text = read_text(path)
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        try:
            header = next((row for row in rows if {*required} <= {cell.lower() for cell in row}), None)
            found = dict((reader.line_num, row) for row in rows if any(row))  # noqa: C402
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from None
        if header is None:
            continue
        if not found:
            raise InputError(f"{path}: the table has no rows")
        if long := [line for line, row in found.items() if any(row[len(header) :])]:
            raise InputError(f"{path}, line {long[0]}: this row has more cells than the header")
        header = [name.lower() if name.lower() in required else name for name in header]
        return list(found), header, [row + [""] * (len(header) - len(row)) for row in found.values()]
    raise InputError(f"{path}: no header with the columns {', '.join(required)}")
