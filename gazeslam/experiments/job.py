"""One run of a sweep: what a worker does, and how the client keeps what comes back."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.files import write_text, writing
from gazeslam.base.text import to_json
from gazeslam.experiments.fingerprint import surroundings
from gazeslam.results import folder as run_folder
from gazeslam.results.paths import Paths
from gazeslam.results.result import Closures
from gazeslam.running.setup import Setup
from gazeslam.scenarios.loader import dump_toml
from gazeslam.slam.base.geometry import Array

_TRACE_STRIDE = 5
_ONE_RUN_AT_A_TIME = threading.Lock()  # for Dask workers that were started with several threads


class JobOutcome(NamedTuple):
    metrics: dict[str, Any]
    paths: Paths
    closures: Closures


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


def perform(packed_setup: bytes, seed: int, expected: Mapping[str, str]) -> JobOutcome:
    """Runs on a worker, and touches no file but the scenario's own pictures and models."""
    from gazeslam.running.simulation import simulate

    setup = cloudpickle.loads(packed_setup).with_seed(seed)
    for name, own in surroundings(setup).items():
        if own != expected.get(name):
            raise GazeslamError(f"the worker's {name} is {own}, but this sweep's is {expected.get(name)}")
    with _ONE_RUN_AT_A_TIME:
        result = simulate(setup)
    return JobOutcome(result.metrics, result.paths, result.closures)


def keep(folder: Path, setup: Setup, outcome: JobOutcome) -> None:
    """A run folder without its map and pictures. `metrics.json` comes last, so a torn one is never reused."""
    forget(folder)
    write_text(folder / "scenario.toml", dump_toml(setup.scenario))
    run_folder.append_paths(folder, outcome.paths)
    run_folder.write_closures(folder, outcome.closures)
    write_text(folder / "metrics.json", to_json(outcome.metrics))


def forget(folder: Path) -> None:
    """Remove what `keep` wrote, and nothing that a user has added."""
    with writing(folder):
        for name in ("metrics.json", "scenario.toml", "loops.csv", *run_folder.PATH_FILES):
            (folder / name).unlink(missing_ok=True)


def recall(folder: Path) -> tuple[dict[str, Any], Trace] | None:
    """A run that was kept whole, or None."""
    try:
        metrics = run_folder.read_metrics(folder)
        paths = run_folder.read_paths(folder, metrics)
    except InputError:
        return None
    return (metrics, Trace.of(paths)) if len(paths) == metrics.get("frames") else None
