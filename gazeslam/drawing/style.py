"""The way every figure is made and saved."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from gazeslam.base.errors import InputError
from gazeslam.base.files import SIGNATURE, atomic_path

FIGURE_FORMATS = ("png", "pdf", "svg")
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # a scenario's name is text, dollar signs and all
    "savefig.dpi": 110,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "gazeslam",
}
_METADATA: Any = {
    "png": {"Software": SIGNATURE},
    "pdf": {"Creator": SIGNATURE, "CreationDate": None},
    "svg": {"Creator": SIGNATURE, "Date": None},
}


@contextmanager
def new_figure(width_in: float, height_in: float, **options: Any) -> Iterator[Figure]:
    """Draw and save inside the block. Neither pyplot nor the user's own style is touched."""
    with mpl.rc_context(_STYLE):
        yield Figure(figsize=(width_in, height_in), **options)


def figure_bytes(figure: Figure, kind: str) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=kind, metadata=_METADATA[kind])
    return data.getvalue()


def figure_format(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FIGURE_FORMATS:
        raise InputError(f"{path}: a figure's name ends in .png, .pdf or .svg")
    return kind


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(figure_bytes(figure, figure_format(path)))
