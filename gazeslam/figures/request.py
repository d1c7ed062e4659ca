"""What the user asked of `plot`, and how the answer is saved."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from matplotlib.figure import Figure

from gazeslam.base.errors import InputError, suggest
from gazeslam.base.files import write_text
from gazeslam.drawing.style import new_figure, save_figure
from gazeslam.experiments.comparison import FAILED
from gazeslam.experiments.reporting import metric_figure
from gazeslam.experiments.reporting.naming import Naming
from gazeslam.experiments.reporting.tables import TABLE_FORMATS, paper_table
from gazeslam.experiments.samples import Sample

KINDS = (*metric_figure.KINDS, "paths", "timeline")
DEFAULT_METRIC = "ate_rmse_m"
_WIDTHS_IN = {"column": 3.5, "page": 7.16}  # those of IEEE's two-column papers
_PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.27}
_SIDES_IN = (1.5, 40.0)
_LENGTH = r"(\d+(?:[.,]\d*)?) *(in|cm|mm|pt)?"

Size = str | float | tuple[float, float] | None


class Drawing(Protocol):
    def height_in(self, width_in: float) -> float: ...

    def draw(self, figure: Figure) -> None: ...


@dataclass(frozen=True)
class Request:
    path: Path
    labels: Sequence[str]
    metrics: Sequence[str]
    size_in: tuple[float, ...]  # nothing, a width, or a width and a height
    kind: str | None
    as_ratio: bool

    @property
    def table_format(self) -> str | None:
        suffix = self.path.suffix.lower().removeprefix(".")
        return suffix if suffix in TABLE_FORMATS else None

    @property
    def wants_scores(self) -> bool:
        """Rather than what happened where and when."""
        asks = self.kind or self.metrics or self.table_format or self.as_ratio
        return bool(asks) and self.kind not in ("paths", "timeline")

    def save(self, drawing: Drawing, usual_width_in: float = _WIDTHS_IN["page"]) -> None:
        width_in = self.size_in[0] if self.size_in else usual_width_in
        height_in = self.size_in[1] if self.size_in[1:] else drawing.height_in(width_in)
        with new_figure(width_in, height_in, layout="constrained") as figure:
            drawing.draw(figure)
            save_figure(figure, self.path)

    def save_scores(self, samples: Sequence[Sample], metrics: Sequence[str], naming: Naming) -> None:
        if empty := [name for name in metrics if not any(sample.figures[name] for sample in samples)]:
            raise InputError(f"no run has a figure for {empty[0]}; choose another --metric")
        if self.table_format:
            write_text(
                self.path, paper_table(samples, metrics, naming, self.as_ratio).text(self.table_format)
            )
        else:
            drawing = metric_figure.MetricFigure(samples, metrics, naming, self.kind, self.as_ratio)
            self.save(drawing, _WIDTHS_IN["page"] if drawing.panels[1:] else 5.0)

    def save_single_scores(self, scores: Mapping[str, Mapping[str, Any]]) -> None:
        """Of runs or files, by their names."""
        metrics = self.metrics or [DEFAULT_METRIC]
        figures = [{k: v for k, v in each.items() if isinstance(v, int | float)} for each in scores.values()]
        known = {name for each in figures for name in each}
        if unknown := [name for name in metrics if name not in known]:
            raise InputError(f"there is no figure for {unknown[0]}; {suggest(unknown[0], known)}")
        samples = [
            Sample("", {"": label}, {FAILED: {0: 0}} | {k: {0: own[k]} if k in own else {} for k in metrics})
            for label, own in zip(scores, figures, strict=True)
        ]
        self.save_scores(samples, metrics, Naming(samples, metrics, self._renames(metrics), numbers=False))

    def names(self, paths: Sequence[Path]) -> list[str]:
        """The labels, or else as little of the paths as tells them apart."""
        renames = self._renames(self.metrics or [DEFAULT_METRIC])
        labels = [label for label in self.labels if label not in renames]
        labels = [*map(str.strip, labels[0].split(","))] if len(labels) == 1 < len(paths) else labels
        if labels and not len(paths) == len(labels) == len(set(labels)):
            raise InputError(
                f"{len(set(labels))} different labels for {len(paths)} inputs; give one for each"
            )
        short = [path.resolve().name if path.is_dir() else path.stem for path in paths]
        numbered = [f"{number}: {path}" for number, path in enumerate(paths, 1)]
        choices = (labels, short, list(map(str, paths)), numbered)
        return next(names for names in choices if len(set(names)) == len(paths))

    def _renames(self, metrics: Sequence[str]) -> list[str]:
        return [label for label in self.labels if "=" in label and label.partition("=")[0] in metrics]


def parse_size(size: Size) -> tuple[float, ...]:
    if size is None:
        return ()
    text = ("x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)).strip().lower()
    if text in _WIDTHS_IN:
        return (_WIDTHS_IN[text],)
    if not (found := re.fullmatch(rf"{_LENGTH}(?: *[x\N{{MULTIPLICATION SIGN}}] *{_LENGTH})?", text)):
        raise InputError(
            f"the size is {size!r}; give column, page, a width such as 8.8cm, or inches as 3.5x2.4"
        )
    sides = (found[1], found[2] or found[4]), (found[3], found[4] or found[2])
    sides_in = tuple(float(side.replace(",", ".")) / _PER_INCH[unit or "in"] for side, unit in sides if side)
    if not (sides_in[0] >= _SIDES_IN[0] and 1 <= min(sides_in) <= max(sides_in) <= _SIDES_IN[1]):
        raise InputError(f"the size is {size!r}; a figure is {_SIDES_IN[0]} to {_SIDES_IN[1]:g} inches wide")
    return sides_in
