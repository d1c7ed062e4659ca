"""A sweep as its statistics, figures and tables need it: each variant's figures, by seed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from gazeslam.base.errors import InputError, suggest
from gazeslam.experiments.comparison import FAILED, Interval, compare_seeds, summarise_seeds
from gazeslam.formats.columns import parse_numbers, read_cells

COMPARED_PREFIX = "compared."  # of a column with the figure that counts, where that is not the run's own


@dataclass(frozen=True)
class Sample:
    scenario: str
    values: Mapping[str, str]  # of the varied keys; empty for an option that does not apply
    figures: Mapping[str, Mapping[int, float]]  # by metric and seed; always with `failed`

    @property
    def failures(self) -> tuple[int, int]:
        """How many runs failed, and of how many."""
        return round(sum(self.figures[FAILED].values())), len(self.figures[FAILED])

    def summary(self, metric: str) -> Interval:
        return summarise_seeds(metric, list(self.figures[metric].values()))

    def ratio(self, baseline: "Sample | None", metric: str) -> Interval:
        others = baseline.figures[metric] if baseline else {}
        comparison = compare_seeds(("", metric, "", ""), self.figures[metric], others)
        return comparison.ratio if comparison else Interval(math.nan, math.nan, math.nan)


class _Varied(Protocol):
    @property
    def scenario(self) -> str: ...
    @property
    def values(self) -> Mapping[str, str]: ...


Varied = TypeVar("Varied", bound=_Varied)


def baselines(variants: Sequence[Varied], keys: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of each variant and of those that differ from it only by having a key's first value."""
    places = {(each.scenario, *each.values.values()): place for place, each in enumerate(variants)}
    firsts = {key: next((each.values[key] for each in variants if each.values[key]), "") for key in keys}
    for place, variant in enumerate(variants):
        for key in (key for key in keys if variant.values[key] not in ("", firsts[key])):
            wanted = (variant.scenario, *{**variant.values, key: firsts[key]}.values())
            if wanted in places:
                yield place, places[wanted]
            else:  # one of the two has an option that the other lacks
                for found, other in places.items():
                    if all(a == b or not (a and b) for a, b in zip(found, wanted, strict=True)):
                        yield place, other


def read_samples(folder: Path, metrics: Sequence[str]) -> tuple[list[Sample], list[dict[int, Path]]]:
    """From a sweep's `results.csv`. Also gives each sample's run folders, by seed."""
    if not (path := folder / "results.csv").exists():
        raise InputError(f"{folder} has no results.csv yet; run the sweep's command again to finish it")
    lines, texts = read_cells(path, ("scenario", "seed", "status", "run"))
    if not any(name.islower() for name in texts.keys() - {"scenario", "seed", "status", "run"}):
        texts = {name.lower(): column for name, column in texts.items()}
    if "" in texts["status"]:
        raise InputError(
            f"{path}, line {lines[texts['status'].index('')]}: this row has no status, so is no run"
        )
    names = list(texts)
    between = names[names.index("seed") + 1 : names.index("status")]
    # A key has a dot, or stands where the sweep wrote it.
    keys = [
        n for n in names if n in between or ("." in n and not n.startswith(("stage_ms.", COMPARED_PREFIX)))
    ]
    texts.setdefault(FAILED, [str(int(status.lower() == "failed")) for status in texts["status"]])
    known = [name for name in texts if name not in ("scenario", "seed", "status", "run", "error", *keys)]
    if unknown := [metric for metric in metrics if metric not in known]:
        raise InputError(f"{path} has no metric {unknown[0]}; {suggest(unknown[0], known)}")
    columns = {}
    for name in ("seed", FAILED, *metrics):
        counted = [
            a or b for a, b in zip(texts.get(COMPARED_PREFIX + name, texts[name]), texts[name], strict=True)
        ]
        columns[name] = parse_numbers(counted, path, name, lines).tolist()
    rows_by_variant: dict[tuple[str, ...], list[int]] = {}
    for row, variant in enumerate(zip(*(texts[name] for name in ("scenario", *keys)), strict=True)):
        rows_by_variant.setdefault(variant, []).append(row)
    if math.isnan(sum(seeds := columns.pop("seed"))):
        raise InputError(f"{path}, line {lines[[*map(math.isnan, seeds)].index(True)]}: the seed is empty")
    samples, runs = [], []
    for (scenario, *values), rows in rows_by_variant.items():
        if len({seeds[row] for row in rows}) < len(rows):
            raise InputError(
                f"{path}: a variant has a seed twice; the varied settings go between seed and status"
            )
        figures = {
            name: {int(seeds[row]): column[row] for row in rows if math.isfinite(column[row])}
            for name, column in columns.items()
        }
        samples.append(Sample(scenario, dict(zip(keys, values, strict=True)), figures))
        runs.append({int(seeds[row]): folder / "runs" / texts["run"][row] for row in rows})
    return samples, runs
