"""One run of a sweep: what a worker does, and what it sends back."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gazeslam.base.text import describe_error
from gazeslam.experiments.execution.parcel import Parcel
from gazeslam.experiments.reuse.inputs import Inputs
from gazeslam.experiments.reuse.watching import Watcher
from gazeslam.formats.columns import Columns
from gazeslam.plugins import isolated
from gazeslam.results.paths import Paths
from gazeslam.results.result import Closures, RunResult
from gazeslam.slam.base.geometry import Array

_TRACE_STRIDE = 5
_ONE_RUN_AT_A_TIME = threading.Lock()  # for Dask workers that were started with several threads


class JobOutcome(NamedTuple):
    metrics: dict[str, Any]
    paths: Paths
    closures: Closures
    timeline: Columns
    candidates: Columns
    inputs: Inputs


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


def perform(parcels: Sequence[Parcel], seed: int) -> list[JobOutcome | str]:
    """An outcome or an error for each. Several parcels see the same frames, which are simulated once."""
    from gazeslam.running.simulation import simulate
    from gazeslam.running.tape import Tape

    tape: Tape | None = None

    def run(parcel: Parcel) -> RunResult:
        nonlocal tape
        setup = parcel.unpack().with_seed(seed)
        if tape is None and len(parcels) > 1:
            tape = stack.enter_context(closing(Tape(setup.scenario)))
        return simulate(setup, tape if tape and tape.is_whole else None)

    outcomes: list[JobOutcome | str] = []
    with _ONE_RUN_AT_A_TIME, ExitStack() as stack:
        for parcel in parcels:
            try:
                result, inputs = _with_inputs(partial(run, parcel), parcel)
                tables = result.closures, result.timeline, result.candidates
                outcomes.append(JobOutcome(result.metrics, result.paths, *tables, inputs))
            except (Exception, SystemExit) as error:
                outcomes.append(describe_error(error))
    return outcomes


def _with_inputs(run: Callable[[], RunResult], parcel: Parcel) -> tuple[RunResult, Inputs]:
    """The run's result, and what its plug-ins loaded."""
    if parcel.mentions is None:
        return run(), Inputs()
    watcher = Watcher(parcel.mentions, parcel.plugin_folders)
    with isolated(parcel.plugin_folders), watcher.watching():
        result = run()
    return result, watcher.inputs()
