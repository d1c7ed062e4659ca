"""From whatever results the user names to one figure or table."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gazeslam.base.destinations import choose_file, guarded, protect
from gazeslam.base.errors import InputError, suggest
from gazeslam.base.files import read_text
from gazeslam.drawing.style import FIGURE_FORMATS
from gazeslam.experiments.reporting.naming import Naming
from gazeslam.experiments.reporting.tables import TABLE_FORMATS
from gazeslam.experiments.samples import read_samples
from gazeslam.figures.request import DEFAULT_METRIC, KINDS, Request, Size, parse_size
from gazeslam.figures.runs import plot_runs
from gazeslam.figures.trajectories import plot_trajectories

MAX_INPUTS = 40


@guarded("plot")
def plot(
    runs: Path | str | Sequence[Path | str],
    out: Path | str | None = None,
    overwrite: bool = False,
    *,
    labels: str | Sequence[str] = (),
    size: Size = None,
    metric: str | Sequence[str] = (),
    kind: str | None = None,
    ratio: bool = False,
    seed: int | None = None,
    truth: Path | str | None = None,
    **scoring: Any,
) -> Path:
    """Draw a sweep, run folders or trajectory files, by default into `plot.png`, and return that path.

    `out` ends in `.png`, `.pdf` or `.svg` for a figure, and in `.tex` or `.md` for a table. `size` is
    `"column"`, `"page"`, a width, or `(width, height)` in inches. `scoring` takes `align` and the other
    arguments of `score`.
    """
    inputs = [Path(run) for run in ([runs] if isinstance(runs, str | Path) else runs)]
    if not 1 <= len(inputs) <= MAX_INPUTS:
        raise InputError(f"a plot takes 1 to {MAX_INPUTS} runs or files, not {len(inputs)}")
    if missing := [path for path in inputs if not path.exists()]:
        raise InputError(f"{missing[0]}: no such file or folder")
    if kind not in (None, *KINDS):
        raise InputError(f"the kind is {kind!r}; {suggest(str(kind), KINDS)}")
    protect(truth, *filter(Path.is_file, inputs))
    path = choose_file(out or None, Path("plot.png"), overwrite)
    if path.suffix.lower().removeprefix(".") not in (*FIGURE_FORMATS, *TABLE_FORMATS):
        raise InputError(f"{path}: a figure's name ends in .png, .pdf or .svg, and a table's in .tex or .md")
    request = Request(path, _listed(labels), _listed(metric), parse_size(size), kind, ratio)
    if request.table_format and not request.wants_scores:
        raise InputError(f"--kind {kind} is a figure; let {path} end in .png, .pdf or .svg")

    inputs = [path.parent if path.name == "results.csv" else path for path in inputs]
    sweeps = [path for path in inputs if (path / "sweep.json").exists() or (path / "results.csv").exists()]
    if sweeps and (inputs[1:] or truth or scoring):
        raise InputError(f"{sweeps[0]} is a sweep, which is drawn alone and has its own truth")
    if seed is not None and not (sweeps and kind in ("paths", "timeline")):
        raise InputError("--seed picks the runs of a sweep, for --kind paths or --kind timeline")
    if sweeps:
        _plot_sweep(sweeps[0], request, seed)
    elif truth or scoring or any(path.is_file() for path in inputs):
        plot_trajectories(inputs, truth, scoring, request)
    else:
        plot_runs(dict(zip(request.names(inputs), inputs, strict=True)), request)
    return path


def _listed(texts: str | Sequence[str] | None) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def _plot_sweep(folder: Path, request: Request, seed: int | None) -> None:
    if request.kind not in ("paths", "timeline"):
        metrics = request.metrics or _compared_metrics(folder)
        samples, _ = read_samples(folder, metrics)
        return request.save_scores(samples, metrics, Naming(samples, metrics, request.labels))
    samples, runs = read_samples(folder, ())
    naming, seed = Naming(samples, request.metrics, request.labels), min(runs[0]) if seed is None else seed
    has_scenarios = len({sample.scenario for sample in samples}) > 1 and bool(naming.keys)
    folders = {
        f"{naming.scenario(sample.scenario)}: " * has_scenarios + naming.variant(sample): by_seed[seed]
        for sample, by_seed in zip(samples, runs, strict=True)
        if seed in by_seed and (by_seed[seed] / "metrics.json").exists()
    }
    if not 1 <= len(folders) <= MAX_INPUTS:
        raise InputError(
            f"{folder} has {len(folders)} finished runs of seed {seed}; a plot takes 1 to {MAX_INPUTS}"
        )
    if has_scenarios and request.kind == "paths":
        raise InputError(
            f"{folder} has several scenarios; for their paths, name folders from {folder / 'runs'}"
        )
    plot_runs(folders, request)


def _compared_metrics(folder: Path) -> list[str]:
    """Those that the sweep was given."""
    with suppress(InputError, ValueError, KeyError, TypeError):
        return [str(name) for name in json.loads(read_text(folder / "sweep.json"))["metrics"]] or [
            DEFAULT_METRIC
        ]
    return [DEFAULT_METRIC]
