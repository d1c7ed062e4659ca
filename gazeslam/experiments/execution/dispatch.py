"""Hands a sweep's runs to the workers, together where they see the same frames."""

import queue
from collections.abc import Generator
from concurrent.futures import Future
from typing import Any

from gazeslam.base.text import describe_error
from gazeslam.experiments.execution import job
from gazeslam.experiments.execution.workers import open_workers
from gazeslam.experiments.plan import PlannedRun
from gazeslam.running.setup import Setup
from gazeslam.scores.measurable import judges_detections
from gazeslam.sim.settings import SimulationSettings
from gazeslam.slam.gaze.policies import OPEN_LOOP_POLICIES

_MAX_BATCH = 8  # its runs are kept only once all have ended


def perform_runs(
    pending: list[PlannedRun], jobs: int | None, scheduler: str | None
) -> Generator[tuple[PlannedRun, job.JobOutcome | str], None, None]:
    """Each run with its outcome or its error, as they end."""
    if not pending:
        return
    running: dict[Future[Any], list[PlannedRun]] = {}
    ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    with open_workers(jobs, scheduler) as (workers, count):

        def submit(batch: list[PlannedRun]) -> None:
            future = workers.submit(job.perform, [run.variant.parcel for run in batch], batch[0].seed)
            running[future] = batch
            future.add_done_callback(ended.put)

        for batch in batches(pending, count):
            submit(batch)
        while running:
            batch = running.pop(future := ended.get())
            try:
                outcomes = future.result()
            except (Exception, SystemExit) as error:
                if len(batch) > 1:  # one that kills its worker must not fail the others
                    for run in batch:
                        submit([run])
                    continue
                outcomes = [describe_error(error)]
            yield from zip(batch, outcomes, strict=True)


def batches(pending: list[PlannedRun], workers: int) -> list[list[PlannedRun]]:
    """Runs of one seed that see the same frames. Never so many that a worker would stand idle."""
    most = min(max(len(pending) // workers, 1), _MAX_BATCH)
    setups = {run.variant.fingerprint: run.variant.setup for run in pending}
    keys = {name: _footage_key(setup) or name for name, setup in setups.items()}
    alike: dict[tuple[str, int], list[PlannedRun]] = {}
    for run in pending:
        alike.setdefault((keys[run.variant.fingerprint], run.seed), []).append(run)
    return [runs[start : start + most] for runs in alike.values() for start in range(0, len(runs), most)]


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
