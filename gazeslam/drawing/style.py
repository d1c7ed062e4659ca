"""The way every figure is made and saved."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazeslam.base.errors import InputError
from gazeslam.base.files import atomic_path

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
    "png": {"Software": "gazeslam"},
    "pdf": {"Creator": "gazeslam", "CreationDate": None},
    "svg": {"Creator": "gazeslam", "Date": None},
}
_PAGE_IN = 7.5  # a figure no wider than this is for print
_PRINT_STYLE = {"font.size": 8, "axes.titlesize": 8, "lines.linewidth": 1.0, "savefig.dpi": 300}


@contextmanager
def new_figure(width_in: float, height_in: float, **options: Any) -> Iterator[Figure]:
    """Draw and save inside the block. Neither pyplot nor the user's own style is touched."""
    with mpl.rc_context(_STYLE | (_PRINT_STYLE if width_in <= _PAGE_IN else {})):
        yield Figure(figsize=(width_in, height_in), **options)


def add_legend(figure: Figure, axes_list: Iterable[Axes]) -> None:
    """Below the figure, with each label once and as many columns as fit."""
    entries: dict[str, Any] = {}
    for axes in axes_list:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(label.strip(), handle)
    if entries:
        entry_in = (0.55 * max(map(len, entries)) + 3.5) * mpl.rcParams["font.size"] / 72
        columns = max(int(figure.get_figwidth() / entry_in), 1)
        style: Any = {"handlelength": 1.6, "columnspacing": 1.2, "handletextpad": 0.5, "borderpad": 0}
        place: Any = "outside lower center" if figure.get_layout_engine() else "lower center"
        figure.legend(entries.values(), entries, loc=place, ncols=columns, **style)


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
