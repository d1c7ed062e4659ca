"""The one reader of users' text tables, however an editor or a spreadsheet saved them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text
from gazeslam.formats import cells, headers
from gazeslam.formats.headers import Column, ColumnPlace
from gazeslam.formats.series import MAX_DISORDER_S, disorder_s
from gazeslam.slam.base.geometry import Array

MAX_TABLE_BYTES = 256 * 2**20
LEAST_STEP_NS = 1e5  # times that are usually this far apart are not seconds
_SPREADSHEET_ERRORS = ("#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?")  # cells, not comments
_log = logging.getLogger(__name__)

# `rostopic echo -p` gives the time of receipt first, and the sensor's own stamp later.
TIME = Column("timestamp_s", ("field.header.stamp_ns", "time", "t", "stamp", "timestamps"))


@dataclass(frozen=True)
class TextTable:
    """Finite numbers in SI units, or strings, by column name."""

    path: Path
    columns: dict[str, Array]
    lines: Array  # each row's line number
    has_header: bool
    separator: str | None

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(self.lines)

    def stack(self, *names: str) -> Array:
        return np.column_stack([self.columns[name] for name in names])

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")

    def require(self, holds: Array, message: str) -> None:
        """Refuse the first row for which `holds` is false."""
        if not holds.all():
            raise self.error(int(np.argmin(holds)), message)

    def require_header(self, example: str) -> None:
        """For columns that their number does not identify."""
        if not self.has_header:
            raise self.error(0, f"these columns could mean several things; add a header such as {example}")

    def times_s(self) -> Array:
        """The `TIME` column, which may repeat a value but never runs backwards."""
        times_s = self._seconds()
        self._refuse_backwards(times_s, 0.0)
        return times_s

    def in_time_order(self) -> "TextTable":
        """A logger may write a row a little late. One that is far out of place is refused."""
        times_s = self._seconds()
        errors_s = disorder_s(times_s)
        if not errors_s.any():
            return self
        if errors_s.max() > MAX_DISORDER_S:
            self._refuse_backwards(times_s, min(MAX_DISORDER_S, -np.diff(times_s).min() / 2))
        _log.warning("%s: rows put in order of time: %d", self.path, np.count_nonzero(errors_s))
        rows = np.argsort(times_s, kind="stable")
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

    def _seconds(self) -> Array:
        times = self[TIME.name]
        return times / 1e9 if times[0] > 1e17 else times  # only Unix time in nanoseconds reads so much

    def _refuse_backwards(self, times_s: Array, least_s: float) -> None:
        for row in np.flatnonzero(np.diff(times_s) < -least_s).tolist():
            raise self.error(row + 1, f"time runs backwards, from {times_s[row]} to {times_s[row + 1]} s")


class _Rows(NamedTuple):
    texts: list[str]
    lines: list[int]


def read_table(path: Path, *layouts: Sequence[Column], named: Sequence[Sequence[Column]] = ()) -> TextTable:
    """Read the first of `layouts` that fits: by name under a header, else by the number of columns.

    Cells are separated by white space, commas, semicolons or tabs. `#` comments, empty rows and
    titles above the table are skipped. The layouts in `named` go first, but only a header identifies them.
    """
    if path.is_file() and path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: the file is larger than the limit of {MAX_TABLE_BYTES >> 20} MB")
    lines = read_text(path).split("\n")
    header = headers.find_header(lines, (*named, *layouts))
    rows = _data_rows(lines, header[0] + 1 if header else 0)
    titles = _take_titles(rows, header is not None)
    if not rows.texts:
        raise InputError(f"{path}: no rows of data; expected {_describe(layouts)}")
    separator = cells.find_separator(rows.texts[0])
    if header:
        index, places, width = header
        if not lines[index].lstrip().startswith("#"):
            separator = next((mark for mark in ";," if mark in lines[index]), separator)
        elif separator is None:  # in a comment, a remark may follow the names
            width = max(1 + max(place.position for place in places), min(width, len(rows.texts[0].split())))
        if titles.texts:
            places = headers.with_units(places, titles.texts[0])
    else:
        places = _by_position(path, rows, titles, separator, layouts)
        width = len(places)
    table = TextTable(path, {}, np.array(rows.lines), header is not None, separator)
    table.columns.update(_read_plain(table, rows, places, width) or _read_cells(table, rows, places, width))
    for place in places:
        if not place.column.text:
            table.columns[place.column.name] = table[place.column.name] / headers.per_si_unit(path, place)
    return table


def _describe(layouts: Sequence[Sequence[Column]]) -> str:
    names = (" ".join(f"[{c.name}]" if c.optional else c.name for c in layout) for layout in layouts)
    return "the columns " + ", or ".join(names)


def _data_rows(lines: list[str], start: int) -> _Rows:
    numbers = [
        number
        for number, line in enumerate(lines[start:], start + 1)
        if (text := line.lstrip(' \t\xa0,;"'))
        and (text[0] not in "#`" or text.startswith(_SPREADSHEET_ERRORS))
    ]
    return _Rows([lines[number - 1].partition(" # ")[0] for number in numbers], numbers)


def _take_titles(rows: _Rows, under_header: bool) -> _Rows:
    """Remove what stands above the data: titles, or under a header a row of units."""
    first_lines = rows.texts[: headers.SEARCH_LINES]
    if under_header:
        count = sum(map(headers.is_row_of_units, first_lines[:1]))
    else:  # if nothing looks like data, the first line is refused for what it is
        count = next((index for index, text in enumerate(first_lines) if cells.looks_like_data(text)), 0)
    titles = _Rows(rows.texts[:count], rows.lines[:count])
    del rows.texts[:count], rows.lines[:count]
    return titles


def _by_position(
    path: Path, rows: _Rows, titles: _Rows, separator: str | None, layouts: Sequence[Sequence[Column]]
) -> list[ColumnPlace]:
    width = len(cells.split(rows.texts[0], separator))
    for text, line in zip(reversed(titles.texts), reversed(titles.lines), strict=True):
        names = cells.split_header(text)
        if len(names) >= width:
            missing = min((headers.missing(names, layout) for layout in layouts), key=len)
            raise InputError(
                f"{path}, line {line}: this header needs one column named {' and one '.join(missing)}; "
                f"it has {', '.join(names)}"
            )
    for layout in layouts:
        least = sum(not column.optional for column in layout)
        if least <= width <= len(layout) or (width > len(layout) and layout[-1].text and not separator):
            return [ColumnPlace(column, position) for position, column in enumerate(layout[:width])]
    raise InputError(
        f"{path}, line {rows.lines[0]}: found {width} values in {rows.texts[0][:120]!r}; "
        f"expected {_describe(layouts)}"
    )


def _read_plain(
    table: TextTable, rows: _Rows, places: list[ColumnPlace], width: int
) -> dict[str, Array] | None:
    """The quick way, for a table of nothing but plain finite numbers."""
    if any(place.column.text for place in places):
        return None
    try:
        numbers = np.loadtxt(rows.texts, delimiter=table.separator, comments=None, ndmin=2)
    except ValueError:
        return None
    if numbers.shape[1] != width or not np.isfinite(numbers).all():
        return None
    return {place.column.name: numbers[:, place.position] for place in places}


def _read_cells(table: TextTable, rows: _Rows, places: list[ColumnPlace], width: int) -> dict[str, Array]:
    grid = [_split_row(table, row, text, places, width) for row, text in enumerate(rows.texts)]
    numeric = [row[place.position] for place in places if not place.column.text for row in grid]
    decimal_comma = cells.uses_decimal_comma(numeric)
    return {
        place.column.name: _read_column(
            table, place.column, [row[place.position] for row in grid], decimal_comma
        )
        for place in places
    }


def _split_row(table: TextTable, row: int, text: str, places: list[ColumnPlace], width: int) -> list[str]:
    found = cells.split(text, table.separator)
    if table.separator is None and len(found) != width:
        if "\t" in text:  # tabs with empty cells, or with spaces in a name
            found = cells.split(text, "\t")
        elif len(found) > width and any(p.column.text and p.position == width - 1 for p in places):
            found = text.strip().split(None, width - 1)
    needed = 1 + max(place.position for place in places if not place.column.optional)
    # Without separators to count, a short row does not say which of its values is missing.
    if len(found) > width or len(found) < (needed if table.separator or "\t" in text else width):
        raise table.error(row, f"found {len(found)} values in {text[:120]!r}; expected {width}")
    return found + [""] * (width - len(found))


def _read_column(table: TextTable, column: Column, texts: list[str], decimal_comma: bool) -> Array:
    if column.text:
        if not column.optional:
            table.require(np.array([bool(text) for text in texts]), f"{column.name} is empty")
        return np.array(texts, dtype=object)
    numbers = np.full(len(texts), np.nan)
    for row, text in enumerate(texts):
        if text or not column.optional:
            try:
                numbers[row] = cells.parse_number(text, decimal_comma)
            except ValueError as error:
                raise table.error(row, f"{column.name} {error}") from None
            if not (np.isfinite(numbers[row]) or (column.optional and np.isnan(numbers[row]))):
                raise table.error(row, f"{column.name} is {text!r}, not a finite number")
    return numbers
