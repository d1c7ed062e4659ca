"""Medians with their intervals as a table, in LaTeX or Markdown."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gazeslam.experiments.comparison import FAILED, Interval
from gazeslam.experiments.reporting.naming import Naming
from gazeslam.experiments.samples import Sample, baselines

TABLE_FORMATS = ("tex", "md")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "},
    **{"°": r"\textdegree{}", "²": r"\textsuperscript{2}"},
}


class PaperTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    name_columns: int  # those before the figures

    def latex(self) -> str:
        def line(cells: Sequence[str]) -> str:
            texts = [cell.translate(str.maketrans(_LATEX)) for cell in cells]
            for column in range(self.name_columns, len(texts)):
                texts[column] = re.sub(r" (\[.*\])$", r" {\\footnotesize \1}", texts[column])
                texts[column] = re.sub(r"(?<![^ \[])-(?=\d)", "$-$", texts[column])
            return re.sub(r"^([\[*])", r"{\1}", " & ".join(texts)) + r" \\"  # or the line before takes it

        alignments = "l" * self.name_columns + "r" * (len(self.header) - self.name_columns)
        head = [
            r"% needs \usepackage{booktabs}",
            rf"\begin{{tabular}}{{{alignments}}}",
        ]
        body = [r"\toprule", line(self.header), r"\midrule", *map(line, self.rows), r"\bottomrule"]
        return "\n".join([*head, *body, r"\end{tabular}", ""])

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            texts = (re.sub(r"[\\|*_`<>&$~]|\](?=\()", r"\\\g<0>", " ".join(cell.split())) for cell in cells)
            return f"| {' | '.join(texts)} |"

        rule = "|---" * self.name_columns + "|--:" * (len(self.header) - self.name_columns) + "|"
        return "\n".join([line(self.header), rule, *map(line, self.rows), ""])

    def text(self, kind: str) -> str:
        return self.latex() if kind == "tex" else self.markdown()


def paper_table(
    samples: Sequence[Sample], metrics: Sequence[str], naming: Naming, with_ratios: bool = False
) -> PaperTable:
    names = {}
    if len({sample.scenario for sample in samples}) > 1 and naming.keys:
        names["scenario"] = [naming.scenario(sample.scenario) for sample in samples]
    if naming.other_keys and naming.numeric_keys:
        names["variant"] = list(map(naming.category, samples))
        names |= {naming.title(key): [s.values[key] for s in samples] for key in naming.numeric_keys}
    else:
        names["variant" if naming.keys else "scenario"] = list(map(naming.variant, samples))
    columns = list(names.items())
    for metric in metrics:
        columns.append((naming.title(metric), _column([sample.summary(metric) for sample in samples])))
        if with_ratios:
            pairs = zip(samples, baseline_of_each(samples, naming), strict=True)
            columns.append(("ratio", _column([sample.ratio(baseline, metric) for sample, baseline in pairs])))
    if FAILED not in metrics and any(sample.failures != (0, 1) for sample in samples):
        columns.append(("failed", ["{}/{}".format(*sample.failures) for sample in samples]))
    header, cells = zip(*columns, strict=True)
    return PaperTable(list(header), [list(row) for row in zip(*cells, strict=True)], len(names))


def baseline_of_each(samples: Sequence[Sample], naming: Naming) -> list[Sample | None]:
    """With the first value of the first key that is not a number, and the same values of the others."""
    places = dict(reversed(list(baselines(samples, (naming.other_keys or naming.keys)[:1]))))
    return [samples[places[place]] if place in places else None for place in range(len(samples))]


def decimals_for(values: Sequence[float]) -> int:
    """Enough for two digits of the smallest and three of the largest, or none for whole numbers."""
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    if all(float(size).is_integer() for size in sizes):
        return 0
    least = min(1 - math.floor(math.log10(min(sizes))), 4 - math.floor(math.log10(max(sizes))))
    return max(least, 2 - math.floor(math.log10(max(sizes))), 0)


def _column(intervals: Sequence[Interval]) -> list[str]:
    decimals = max(decimals_for([each.value for each in intervals]), 0)
    if not decimals:
        decimals = min(decimals_for([end for each in intervals for end in each]), 2)

    def spell(value: float, low: float, high: float) -> str:
        ends = "" if math.isnan(low) else f" [{low:.{decimals}f}, {high:.{decimals}f}]"
        return "" if math.isnan(value) else f"{value:.{decimals}f}{ends}"

    return [spell(*each) for each in intervals]
