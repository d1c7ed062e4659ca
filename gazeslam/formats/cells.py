"""The cells of a text table: separators, numbers, and column names with their units."""

import csv
import math
import re
from functools import lru_cache

_NUMBER = re.compile(r"[+\-\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|[+-]?(nan|inf)", re.IGNORECASE)

# Each unit's dimension, and how many of it make one SI unit.
UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), ("s", 1.0)),
    "ms": ("s", 1e3),
    "us": ("s", 1e6),
    "µs": ("s", 1e6),
    "ns": ("s", 1e9),
    **dict.fromkeys(("m", "metres", "meters"), ("m", 1.0)),
    "cm": ("m", 1e2),
    "mm": ("m", 1e3),
    **dict.fromkeys(("rad", "radians"), ("rad", 1.0)),
    **dict.fromkeys(("deg", "degrees"), ("rad", 180 / math.pi)),
    **dict.fromkeys(("m/s", "mps"), ("m/s", 1.0)),
    "cm/s": ("m/s", 1e2),
    "mm/s": ("m/s", 1e3),
    "km/h": ("m/s", 3.6),
    "rad/s": ("rad/s", 1.0),
    "deg/s": ("rad/s", 180 / math.pi),
    **dict.fromkeys(("px", "pixels"), ("px", 1.0)),
}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def split(line: str, separator: str | None) -> list[str]:
    """The stripped cells of a line, less empty ones at its end. `None` splits on white space."""
    if '"' in line:
        text = line if separator else " ".join(line.split())
        cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(line: str) -> str | None:
    """The separator that yields most numbers from a row of data."""
    rows = {separator: split(line, separator) for separator in (None, ";", ",", "\t")}
    return max(rows, key=lambda separator: (sum(map(is_number, rows[separator])), len(rows[separator]) > 1))


def looks_like_data(line: str) -> bool:
    cells = split(line, find_separator(line))
    return bool(cells) and (is_number(cells[0]) or 2 * sum(map(is_number, cells)) >= len(cells))


def split_header(line: str, least_spaces: int = 1) -> list[str]:
    line = line.lstrip("#% ")
    for separator in ";,\t":
        if separator in line:
            return split(line, separator)
    return re.split(rf"\s{{{least_spaces},}}(?![\s\[(])", line.strip())  # "x [m]" is one name


@lru_cache(maxsize=1024)
def name_and_unit(title: str) -> tuple[str, str | None]:
    """`Turn rate [deg/s]` and `turn_rate_deg_per_s` both give `("turnrate", "deg/s")`."""
    text = re.sub(r"[ _]per[ _]", "/", title.lower()).replace("°", " deg")
    bracket = re.search(r"[\[(]\s*([^\])]*?)\s*[\])]\s*$", text)
    words = re.findall(r"[^\W_]+(?:/[^\W_]+)?", text[: bracket.start()] if bracket else text)
    if bracket:
        return "".join(words), bracket[1] or None
    if len(words) > 1 and words[-1] in UNITS:
        return "".join(words[:-1]), words[-1]
    return "".join(words), None


def uses_decimal_comma(cells: list[str]) -> bool:
    """Whether some cell can only be read with a decimal comma, unlike 1,234."""
    return any(
        "," in cell and is_number(cell) and not re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell)
        for cell in cells
    )


def parse_number(cell: str, decimal_comma: bool) -> float:
    """Raises ValueError, saying what is wrong with the cell."""
    if not cell:
        raise ValueError("is empty")
    if not is_number(cell):
        raise ValueError(f"is {cell!r}, not a plain number such as -1234.5")
    if ("." if decimal_comma else ",") in cell:
        raise ValueError(
            f"is {cell!r}, which may have a thousands separator; use one decimal mark and no other"
        )
    return float(cell.replace(",", ".").replace("\u2212", "-"))
