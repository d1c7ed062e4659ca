"""A sweep's folder: which of its runs can be reused, and where the results of an earlier sweep go."""

import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gazeslam.base.destinations import (
    choose_folder,
    contents,
    keep_ledger,
    read_ledger,
    refuse_input,
    require_replaceable,
)
from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text, write_text, writing
from gazeslam.base.ledger import open_ledger
from gazeslam.base.text import to_csv, to_json
from gazeslam.experiments.execution.job import JobOutcome, Trace
from gazeslam.experiments.plan import PlannedRun
from gazeslam.experiments.reporting.naming import Naming
from gazeslam.experiments.reporting.tables import TABLE_FORMATS, paper_table
from gazeslam.experiments.result import SweepResult, SweptRun
from gazeslam.experiments.reuse.inputs import INPUTS_FILE, InputsNow, read_inputs, write_inputs
from gazeslam.results import folder as run_folder
from gazeslam.results.provenance import require_unchanged_source
from gazeslam.results.timeline import TABLE_FILES, write_tables
from gazeslam.scenarios.loader import dump_toml

_LIST_FILE = "sweep.json"
_SUMMARY_FILES = (
    "results.csv",
    "comparisons.csv",
    "report.html",
    *(f"summary.{kind}" for kind in TABLE_FORMATS),
)
_RUN_FILES = ("metrics.json", "scenario.toml", "loops.csv", INPUTS_FILE, *TABLE_FILES, *run_folder.PATH_FILES)
_SMOOTHED_FILE = "smoothed.tum"
_REASONS_SHOWN = 3
_log = logging.getLogger(__name__)


class SweepFolder:
    """Claims the folder until the command ends."""

    def __init__(
        self, out: Path | str | None, default: Path, overwrite: bool, metrics: Sequence[str]
    ) -> None:
        require_unchanged_source()
        self.path = choose_folder(out, default, overwrite, _can_resume)
        self._overwrite = overwrite
        self._metrics = metrics
        self._ledger = keep_ledger(self.path)
        self._archive: Path | None = None

    def start(self, planned: Sequence[PlannedRun], inputs_now: InputsNow) -> dict[str, SweptRun]:
        """Make room for this sweep, and return those of its runs that are here already.

        Without `overwrite`, outdated runs whose names it needs move to `earlier/`, and so do tables that list
        any run which it does not reuse.
        """
        is_sweep = (self.path / _LIST_FILE).exists()
        earlier_names = _listed_runs(self.path / _LIST_FILE) if is_sweep else set()
        for name in _SUMMARY_FILES:
            (refuse_input if is_sweep else require_replaceable)(self.path / name)
        finished = [run for run in planned if (self._folder_of(run) / "metrics.json").exists()]
        reasons = {
            run.name: "" if self._overwrite else self._why_outdated(run, inputs_now) for run in finished
        }
        reusable = [run for run in finished if not (self._overwrite or reasons[run.name])]
        reusable_names = {run.name for run in reusable}
        pending = [run for run in planned if run.name not in reusable_names]
        for run in pending:
            refuse_input(self._folder_of(run) / "scenario.toml")

        are_tables_ours = self._ledger.is_recorded(self.path / _LIST_FILE)  # not if an old release wrote them
        would_lose_rows = not self._overwrite and not earlier_names <= reusable_names
        if is_sweep and (would_lose_rows or not are_tables_ours):
            self._archive_tables()
        for run in pending:  # now, or a sweep that is stopped and resumed would mix old runs with new ones
            if reasons.get(run.name):
                self._move_to_archive(self._folder_of(run))
            else:
                _remove_run(self._folder_of(run))
        for reason, count in Counter(filter(None, reasons.values())).most_common(_REASONS_SHOWN):
            _log.warning("%d of the finished runs will run again, because %s", count, reason)
        if self._archive:
            _log.warning("The earlier results that this sweep does not reuse are now in %s", self._archive)
        names = [run.name for run in planned]
        listed = {"format_version": run_folder.FORMAT_VERSION, "metrics": self._metrics, "runs": names}
        write_text(self.path / _LIST_FILE, to_json(listed))
        if reusable:
            _log.warning("%d of %d runs are already finished in %s", len(reusable), len(planned), self.path)
        return {run.name: self._read_run(run) for run in reusable}

    def keep(self, run: PlannedRun, outcome: JobOutcome) -> None:
        """Write a run folder without its map and pictures. `metrics.json` comes last, and marks it whole."""
        folder = self._folder_of(run)
        with open_ledger(folder, "sweep"):
            write_text(folder / "scenario.toml", dump_toml(run.variant.setup.with_seed(run.seed).scenario))
            run_folder.append_paths(folder, outcome.paths)
            run_folder.write_smoothed(folder, outcome.paths)
            run_folder.write_closures(folder, outcome.closures)
            write_tables(folder, outcome.timeline, outcome.candidates)
            write_inputs(folder, outcome.inputs)
            write_text(folder / "metrics.json", to_json(outcome.metrics))

    def write_summaries(self, result: SweepResult) -> None:
        from gazeslam.experiments.reporting.report import write_sweep_report

        self._write_rows("results.csv", result.rows)
        self._write_rows("comparisons.csv", [comparison.as_row() for comparison in result.comparisons])
        metrics = result.compared_metrics
        samples = [group.sample(metrics) for group in result.groups]
        table = paper_table(samples, metrics, Naming(samples, metrics))
        for kind in TABLE_FORMATS:
            write_text(self.path / f"summary.{kind}", table.text(kind))
        write_sweep_report(self.path, result)

    def _folder_of(self, run: PlannedRun) -> Path:
        return self.path / "runs" / run.name

    def _why_outdated(self, run: PlannedRun, inputs_now: InputsNow) -> str:
        """Empty if the kept run is provably the one that would be made now. Its name proves the settings."""
        folder = self._folder_of(run)
        ledger = read_ledger(folder)
        for name in (*_RUN_FILES, *([_SMOOTHED_FILE] if run.variant.setup.scenario.slam.smooth else [])):
            if not ledger.is_intact(folder / name):
                return f"{name} is not as it was written"
        return inputs_now.why_outdated(read_inputs(folder), run.variant.parcel.plugin_folders)

    def _read_run(self, run: PlannedRun) -> SweptRun:
        metrics = run_folder.read_metrics(self._folder_of(run))
        trace = Trace.of(run_folder.read_paths(self._folder_of(run), metrics))
        return SweptRun(run.variant, run.seed, metrics, trace)

    def _archive_tables(self) -> None:
        tables = [self.path / name for name in _SUMMARY_FILES if (self.path / name).exists()]
        if tables or not self._ledger.is_intact(self.path / _LIST_FILE):
            for path in [*tables, self.path / _LIST_FILE]:
                self._move_to_archive(path)

    def _move_to_archive(self, path: Path) -> None:
        self._archive = self._archive or choose_folder(None, self.path / "earlier")
        place = self._archive / path.relative_to(self.path)
        with writing(place):
            place.parent.mkdir(exist_ok=True)
            path.rename(place)

    def _write_rows(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        path = self.path / name
        if rows:
            header = list(dict.fromkeys(key for row in [max(rows, key=len), *rows] for key in row))
            write_text(path, to_csv(header, ([row.get(key) for key in header] for row in rows)))
        elif self._ledger.is_recorded(path):
            with writing(path):
                self._ledger.remove([path])


def _can_resume(folder: Path) -> bool:
    return (folder / _LIST_FILE).exists() or not contents(folder)


def _listed_runs(path: Path) -> set[str]:
    with suppress(ValueError, KeyError, TypeError):
        listed = json.loads(read_text(path))
        if listed["format_version"] == run_folder.FORMAT_VERSION:
            return set(listed["runs"])
    raise InputError(
        f"{path} is not a sweep's list of runs, version {run_folder.FORMAT_VERSION}; choose another --out"
    )


def _remove_run(folder: Path) -> None:
    """What `keep` wrote, and nothing that was added to it."""
    with writing(folder), open_ledger(folder, "sweep") as ledger:
        paths = (folder / name for name in (*_RUN_FILES, _SMOOTHED_FILE))
        ledger.remove(filter(ledger.is_recorded, paths))
