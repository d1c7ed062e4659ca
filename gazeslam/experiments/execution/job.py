"""One run of a sweep: what a worker does, and how the client keeps what comes back."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.files import write_text, writing
from gazeslam.base.text import describe_error, to_json
from gazeslam.experiments.execution.fingerprint import surroundings
from gazeslam.formats.columns import Columns
from gazeslam.results import folder as run_folder
from gazeslam.results.paths import Paths
from gazeslam.results.result import Closures
from gazeslam.results.timeline import TABLE_FILES, write_tables
from gazeslam.running.setup import Setup
from gazeslam.scenarios.loader import dump_toml
from gazeslam.slam.base.geometry import Array

_TRACE_STRIDE = 5
_ONE_RUN_AT_A_TIME = threading.Lock()  # for Dask workers that were started with several threads


class JobOutcome(NamedTuple):
    metrics: dict[str, Any]
    paths: Paths
    closures: Closures
    timeline: Columns
    candidates: Columns


class Trace(NamedTuple):
    """Every few frames of a run: as much as a sweep's report draws."""

    times_s: Array
    truth_m: Array
    estimate_m: Array
    nees_per_dof: Array

    @classmethod
    def of(cls, paths: Paths) -> "Trace":
        columns = paths.times_s, paths.truth[:, :2], paths.placed_m, paths.nees_per_dof
        return cls(*(column[::_TRACE_STRIDE].astype(np.float32) for column in columns))


class Parcel(NamedTuple):
    packed_setup: bytes
    surroundings: Mapping[str, str]


def perform(parcels: Sequence[Parcel], seed: int) -> list[JobOutcome | str]:
    """An outcome or an error for each. Several parcels see the same frames, which are simulated once.

    It runs on a worker, and reads no file but the scenario's own pictures and models.
    """
    from gazeslam.running.simulation import simulate
    from gazeslam.running.tape import Tape

    outcomes: list[JobOutcome | str] = []
    tape = None
    with _ONE_RUN_AT_A_TIME, ExitStack() as stack:
        for parcel in parcels:
            try:
                setup = _unpack(parcel).with_seed(seed)
                if tape is None and len(parcels) > 1:
                    tape = stack.enter_context(closing(Tape(setup.scenario)))
                result = simulate(setup, tape if tape and tape.is_whole else None)
                outcomes.append(JobOutcome._make(getattr(result, name) for name in JobOutcome._fields))
            except (Exception, SystemExit) as error:
                outcomes.append(describe_error(error))
    return outcomes


def _unpack(parcel: Parcel) -> Setup:
    setup = cloudpickle.loads(parcel.packed_setup)
    for name, own in surroundings(setup).items():
        if own != (expected := parcel.surroundings.get(name)):
            raise GazeslamError(f"the worker's {name} is {own}, but this sweep's is {expected}")
    return setup


def keep(folder: Path, setup: Setup, outcome: JobOutcome) -> None:
    """A run folder without its map and pictures. `metrics.json` comes last, so a torn one is never reused."""
    forget(folder)
    write_text(folder / "scenario.toml", dump_toml(setup.scenario))
    run_folder.append_paths(folder, outcome.paths)
    run_folder.write_closures(folder, outcome.closures)
    write_tables(folder, outcome.timeline, outcome.candidates)
    write_text(folder / "metrics.json", to_json(outcome.metrics))


def forget(folder: Path) -> None:
    """Remove what `keep` wrote, and nothing that a user has added."""
    with writing(folder):
        for name in ("metrics.json", "scenario.toml", "loops.csv", *TABLE_FILES, *run_folder.PATH_FILES):
            (folder / name).unlink(missing_ok=True)


def recall(folder: Path) -> tuple[dict[str, Any], Trace] | None:
    """A run that was kept whole, or None."""
    try:
        metrics = run_folder.read_metrics(folder)
        paths = run_folder.read_paths(folder, metrics)
    except InputError:
        return None
    return (metrics, Trace.of(paths)) if len(paths) == metrics.get("frames") else None
