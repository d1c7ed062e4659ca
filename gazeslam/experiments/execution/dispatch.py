"""Hands a sweep's runs to the workers, together where they see the same frames."""

import queue
from collections.abc import Generator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from gazeslam.base.text import describe_error
from gazeslam.experiments.execution import job
from gazeslam.experiments.execution.fingerprint import pack, surroundings
from gazeslam.experiments.execution.workers import open_workers
from gazeslam.experiments.plan import Variant
from gazeslam.experiments.result import SweptRun
from gazeslam.running.setup import Setup
from gazeslam.scores.measurable import judges_detections
from gazeslam.sim.settings import SimulationSettings
from gazeslam.slam.gaze.policies import OPEN_LOOP_POLICIES

Batch = tuple[list[Variant], int]  # and their seed
_MAX_BATCH = 8  # its runs are kept only once all have ended


def perform_runs(
    pending: list[tuple[Variant, int]], folder: Path | None, jobs: int | None, scheduler: str | None
) -> Generator[SweptRun, None, None]:
    if not pending:
        return
    setups = {variant.fingerprint: variant.setup for variant, _ in pending}
    parcels = {key: job.Parcel(pack(setup), surroundings(setup)) for key, setup in setups.items()}
    running: dict[Future[Any], Batch] = {}
    ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    with open_workers(jobs, scheduler) as (workers, count):

        def submit(variants: list[Variant], seed: int) -> None:
            future = workers.submit(job.perform, [parcels[variant.fingerprint] for variant in variants], seed)
            running[future] = variants, seed
            future.add_done_callback(ended.put)

        for batch in batches(pending, count):
            submit(*batch)
        while running:
            variants, seed = running.pop(future := ended.get())
            try:
                outcomes = future.result()
            except (Exception, SystemExit) as error:
                if len(variants) > 1:  # one that kills its worker must not fail the others
                    for variant in variants:
                        submit([variant], seed)
                    continue
                outcomes = [describe_error(error)]
            yield from [_kept(folder, seed, *pair) for pair in zip(variants, outcomes, strict=True)]


def batches(pending: list[tuple[Variant, int]], workers: int) -> list[Batch]:
    """Never so large that a worker would stand idle."""
    most = min(max(len(pending) // workers, 1), _MAX_BATCH)
    setups = {variant.fingerprint: variant.setup for variant, _ in pending}
    keys = {fingerprint: _footage_key(setup) for fingerprint, setup in setups.items()}
    alike: dict[tuple[str, int], list[Variant]] = {}
    for variant, seed in pending:
        alike.setdefault((keys[variant.fingerprint] or variant.fingerprint, seed), []).append(variant)
    return [
        (variants[start : start + most], seed)
        for (_, seed), variants in alike.items()
        for start in range(0, len(variants), most)
    ]


def _footage_key(setup: Setup) -> str | None:
    """Equal for runs that get the same frames from a seed. None if the frames depend on the estimate."""
    scenario = setup.scenario
    is_open_loop = scenario.gaze.policy in OPEN_LOOP_POLICIES and "gaze.policy" not in setup.plugins
    has_judge = scenario.mission.kind != "route" or judges_detections(scenario)
    if not is_open_loop or has_judge or scenario.slam.sightings != "camera":
        return None
    return scenario.model_dump_json(include={*SimulationSettings.model_fields, "gaze"}) + str(
        setup.max_frames
    )


def _kept(folder: Path | None, seed: int, variant: Variant, outcome: job.JobOutcome | str) -> SweptRun:
    if isinstance(outcome, str):
        return SweptRun(variant, seed, error=outcome)
    if folder:
        job.keep(folder / "runs" / variant.run_name(seed), variant.setup.with_seed(seed), outcome)
    return SweptRun(variant, seed, outcome.metrics, job.Trace.of(outcome.paths))
