"""Finding columns in a table's header, by name, alias and unit."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from gazeslam.base.errors import InputError
from gazeslam.formats import cells

SEARCH_LINES = 50


class Column(NamedTuple):
    """A column to read. A unit at the end of its name, as in `pan_rad`, lets a file state another one."""

    name: str
    aliases: tuple[str, ...] = ()  # one that ends in a unit has that unit, unless the file states another
    text: bool = False
    optional: bool = False  # may be absent; its empty cells read as NaN or ""


class ColumnPlace(NamedTuple):
    column: Column
    position: int
    unit: str | None = None


def _locate(titles: list[str], layout: Sequence[Column]) -> list[ColumnPlace]:
    found = [cells.name_and_unit(title) for title in titles]
    names = [name for name, _ in found]
    places = []
    for column in layout:
        for wanted in (column.name, *column.aliases):
            name, usual_unit = cells.name_and_unit(wanted)
            if names.count(name) == 1:
                places.append(
                    ColumnPlace(column, names.index(name), found[names.index(name)][1] or usual_unit)
                )
                break
    return places


def missing(titles: list[str], layout: Sequence[Column]) -> list[str]:
    present = {place.column for place in _locate(titles, layout)}
    return [column.name for column in layout if column not in present and not column.optional]


def find_header(
    lines: list[str], layouts: Sequence[Sequence[Column]]
) -> tuple[int, list[ColumnPlace], int] | None:
    """The index of the line that names a layout's columns, their places, and the table's width."""
    data_lines = 0
    for index, line in enumerate(lines[:SEARCH_LINES]):
        # Names of several words stand two spaces apart or more.
        for titles, layout in product((cells.split_header(line, 2), cells.split_header(line)), layouts):
            if not missing(titles, layout):
                places = _locate(titles, layout)
                # A comment may be a sentence that mentions the columns, so it must begin with one.
                if not line.lstrip().startswith("#") or min(place.position for place in places) == 0:
                    return index, places, len(titles)
        data_lines += not line.lstrip().startswith("#") and cells.looks_like_data(line)
        if data_lines > 1:
            break
    return None


def is_row_of_units(line: str) -> bool:
    found = cells.split_header(line)
    return any(_bare(cell) in (*cells.UNITS, "-") for cell in found) and not any(map(cells.is_number, found))


def _bare(unit: str) -> str:
    return unit.strip("[]() ").lower().replace("°", "deg")


def with_units(places: list[ColumnPlace], line: str) -> list[ColumnPlace]:
    units = dict(enumerate(map(_bare, cells.split_header(line))))
    return [place._replace(unit=units.get(place.position, "").strip("-") or place.unit) for place in places]


def per_si_unit(path: Path, place: ColumnPlace) -> float:
    own_unit = cells.name_and_unit(place.column.name)[1]
    if own_unit is None or place.unit in (None, own_unit):
        return 1.0
    dimension, own_count = cells.UNITS[own_unit]
    if place.unit not in cells.UNITS or cells.UNITS[place.unit][0] != dimension:
        known = ", ".join(unit for unit, (kind, _) in cells.UNITS.items() if kind == dimension)
        raise InputError(f"{path}: the unit of {place.column.name} is {place.unit!r}; use one of: {known}")
    return cells.UNITS[place.unit][1] / own_count
