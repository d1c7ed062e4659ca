"""Takes a loop from its first frame to its scores and its folder, and keeps what there is if it fails."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from gazeslam.base.errors import GazeslamError, InputError, no_exit
from gazeslam.base.text import Progress, describe_error
from gazeslam.drawing.shapes import Plan
from gazeslam.loop.runner import Loop
from gazeslam.missions.protocol import Mission
from gazeslam.results.calibration import CalibrationHistory
from gazeslam.results.folder import FORMAT_VERSION
from gazeslam.results.paths import Paths
from gazeslam.results.provenance import versions
from gazeslam.results.result import Closures, RunResult
from gazeslam.results.sightings import LabelledSightings
from gazeslam.results.timeline import timeline_of
from gazeslam.running.assembly import PlainEstimator
from gazeslam.running.own_parts import OwnMetrics, add_own_metrics
from gazeslam.running.writing.outputs import Outputs
from gazeslam.scores.budget import run_misses
from gazeslam.scores.candidates import candidate_metrics, candidate_table
from gazeslam.scores.labels import mark_closures
from gazeslam.scores.landmarks import landmark_metrics
from gazeslam.scores.poses import lost_spans, pose_metrics
from gazeslam.scores.verdict import pose_findings, staged_frames, verdict_metrics
from gazeslam.sim.sensors.extras import Extras
from gazeslam.slam.base.estimates import Finding, Smoothed
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame


@dataclass(frozen=True)
class Session:
    """A loop, and what the testbed knows besides. The defaults are those of a recording."""

    loop: Loop
    settings: Any
    identity: Mapping[str, Any]  # the first entries of the metrics
    source_metrics: Callable[[], Mapping[str, Any]] = dict
    label: Callable[[LabelledSightings], LabelledSightings] = lambda sightings: sightings
    true_landmarks_m: Callable[[Array], Mapping[int, Array]] = lambda ids: {}
    missions: Sequence[Mission] = ()
    plan: Plan = field(default_factory=Plan)
    label_candidates: Callable[[Array, Array], Array] = lambda frames, pixels_uv: np.full(len(frames), np.nan)
    events: Callable[[], Sequence[tuple[float, str]]] = tuple
    own_metrics: OwnMetrics = field(default_factory=dict)
    starts_lost: bool = False
    extras: Callable[[Frame, bool, bool], Extras] = lambda frame, depth, scan: Extras()

    def conduct(self, outputs: Outputs, max_frames: int | None, progress: Progress | None) -> RunResult:
        writer = outputs.open_writer(self)
        failures: list[BaseException] = []
        try:
            with ExitStack() as stack:
                # Watchers refer back to the loop, which would keep the world alive until a full collection.
                stack.callback(self.loop.watchers.clear)
                outputs.add_watchers(self, writer, stack)
                failures += filter(None, [self._drive(max_frames, progress)])
        except (Exception, KeyboardInterrupt) as error:  # from opening or closing a bag or a video
            failures.append(error)
        if failures and not len(self.loop.log):
            if writer:
                writer.folder.discard()
            raise failures[0]
        try:
            with no_exit():
                result = self._score_smoothed(failures)
        except Exception as error:  # an estimator that cannot hand over its map still had its poses logged
            failures.append(_as_failure(error, "after the last frame"))
            self.loop.robot.estimator = PlainEstimator(None)
            result = self.score(failures[0])
        if not failures and "error" in result.metrics:  # from a metric of the user's
            failures.append(GazeslamError(result.metrics["error"]))
        if writer:
            result, unwritten = writer.finish(result)
            failures += unwritten
        if failures:
            raise _with_sequels(failures[0], failures[1:], result.folder)
        return result

    def _drive(self, max_frames: int | None, progress: Progress | None) -> BaseException | None:
        try:
            with no_exit():
                self.loop.run(max_frames, progress)
        except KeyboardInterrupt as interrupt:
            return interrupt
        except Exception as error:
            return _as_failure(error, f"frame {self.loop.frame_number}")
        return None

    def _score_smoothed(self, failures: list[BaseException]) -> RunResult:
        """A smoother that fails joins `failures`, and takes nothing else with it."""
        started_s, smoothed = perf_counter(), None
        if self.settings.slam.smooth and not failures:
            try:
                smoothed = self.loop.robot.estimator.smoothed()
            except (Exception, KeyboardInterrupt) as error:
                failures.append(_as_failure(error, "smoothing") if isinstance(error, Exception) else error)
        return self.score(failures[0] if failures else None, smoothed, perf_counter() - started_s)

    def score(
        self, failure: BaseException | None = None, smoothed: Smoothed | None = None, smoothing_s: float = 0.0
    ) -> RunResult:
        loop, estimator = self.loop, self.loop.robot.estimator
        saved_map = estimator.export_map()  # first, because it settles the far parts of the map
        paths, landmarks = loop.log.paths(), estimator.landmarks()
        if smoothed:
            paths = replace(paths, smoothed=smoothed.poses)
        sightings = self.label(mark_closures(loop.log.sightings(), paths.odometry))
        attended = loop.log.candidates()
        is_fixed = self.label_candidates(attended["frame"], attended["pixel_uv"])
        candidates = candidate_table(attended, paths, sightings, is_fixed)
        error = (str(failure) or f"frame {loop.frame_number}: interrupted") if failure else None
        metrics = {
            **self._verdict(paths, error),
            "format_version": FORMAT_VERSION,
            **self.identity,
            "status": "failed" if failure else "cut short" if loop.cut_short else "finished",
            **({"error": error} if error else {}),
            **pose_metrics(paths),
            "staged_lost_share": float(self._staged_frames(paths).mean()),
            **landmark_metrics(paths, sightings, landmarks, self.true_landmarks_m(landmarks.ids)),
            **candidate_metrics(candidates),
            **{"collisions": None, "goals": 0, "goals_reached": 0, "renderer": None},
            **self.source_metrics(),
        }
        calibration = None
        if len(rows := loop.log.calibrations()):
            calibration = CalibrationHistory.of(rows, loop.robot.settings, metrics.get("true_calibration"))
        metrics |= calibration.metrics() if calibration else {"calibration": None}
        for mission in self.missions:
            metrics |= mission.metrics()
        metrics |= {"smoothing_ms": 1e3 * smoothing_s / len(paths)} if smoothed else {}
        metrics |= loop.times.metrics() | {"lost_spans": lost_spans(paths), "versions": versions()}
        closures = Closures.among(sightings, paths, landmarks)
        timeline = timeline_of(paths, loop.log.head_angles_rad(), sightings, self.events(), metrics)
        result = RunResult(metrics, paths, self.settings, landmarks, closures, sightings, saved_map, ())
        result = replace(
            result,
            timeline=timeline | loop.diary.columns(len(paths)),
            candidates=candidates,
            calibration=calibration,
            smoothed_landmarks_m=smoothed.positions_world_m if smoothed else None,
        )
        add_own_metrics(self.own_metrics, result)
        return replace(result, misses=tuple(run_misses(self.settings.budget, metrics)))

    def _verdict(self, paths: Paths, error: str | None) -> dict[str, Any]:
        findings = [
            *self.loop.source.findings(),
            *self.loop.robot.estimator.findings(),
            *pose_findings(paths, self._staged_frames(paths), self.settings.budget),
        ]
        if error:
            findings.append(Finding(None, "failed", f"The run did not end well: {error}"))
        return verdict_metrics(findings)

    def _staged_frames(self, paths: Paths) -> Array:
        losses_s = [time_s for mission in self.missions for time_s in mission.staged_losses_s]
        return staged_frames(paths, [*paths.times_s[: int(self.starts_lost)], *losses_s])


def _as_failure(error: Exception, when: str) -> GazeslamError:
    kind = InputError if isinstance(error, InputError) else GazeslamError
    failure = kind(f"{when}: {describe_error(error)}")
    failure.__cause__ = error.__cause__ if isinstance(error, GazeslamError) else error
    return failure


def _with_sequels(first: BaseException, later: list[BaseException], folder: Path | None) -> BaseException:
    """The first failure is the cause, so it leads."""
    sequels = [f"then {text}" for text in dict.fromkeys(map(describe_error, later)) if text not in str(first)]
    if isinstance(first, GazeslamError):
        place = f"; the results so far are in {folder}" if folder else ""
        first.args = ("\n    ".join([f"{first}{place}", *sequels]),)
    else:
        for sequel in sequels:
            first.add_note(sequel)
        if folder:
            first.add_note(f"The results so far are in {folder}.")
    return first
