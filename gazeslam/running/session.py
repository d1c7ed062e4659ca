"""Takes a loop from its first frame to its scores and its folder, and keeps what there is if it fails."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.base.errors import GazeslamError, InputError, no_exit
from gazeslam.base.text import Progress, describe_error
from gazeslam.drawing.shapes import Plan
from gazeslam.loop.runner import Loop
from gazeslam.missions.protocol import Mission
from gazeslam.results.folder import FORMAT_VERSION
from gazeslam.results.provenance import versions
from gazeslam.results.result import Closures, RunResult
from gazeslam.results.sightings import LabelledSightings
from gazeslam.results.timeline import timeline_of
from gazeslam.running.outputs import Outputs
from gazeslam.running.own_parts import OwnMetrics, add_own_metrics
from gazeslam.scores.budget import run_misses
from gazeslam.scores.candidates import candidate_metrics, candidate_table
from gazeslam.scores.labels import mark_closures
from gazeslam.scores.landmarks import landmark_metrics
from gazeslam.scores.poses import lost_spans, pose_metrics
from gazeslam.slam.base.geometry import Array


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
        result = self.score(failures[0] if failures else None)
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
            kind = InputError if isinstance(error, InputError) else GazeslamError
            failure = kind(f"frame {self.loop.frame_number}: {describe_error(error)}")
            failure.__cause__ = error.__cause__ if isinstance(error, GazeslamError) else error
            return failure
        return None

    def score(self, failure: BaseException | None = None) -> RunResult:
        loop, estimator = self.loop, self.loop.robot.estimator
        saved_map = estimator.export_map()  # first, because it settles the far parts of the map
        paths, landmarks = loop.log.paths(), estimator.landmarks()
        sightings = self.label(mark_closures(loop.log.sightings(), paths.odometry))
        attended = loop.log.candidates()
        is_fixed = self.label_candidates(attended["frame"], attended["pixel_uv"])
        candidates = candidate_table(attended, paths, sightings, is_fixed)
        metrics = {
            "format_version": FORMAT_VERSION,
            **self.identity,
            "status": "failed" if failure else "cut short" if loop.cut_short else "finished",
            **({"error": str(failure) or f"frame {loop.frame_number}: interrupted"} if failure else {}),
            **pose_metrics(paths),
            **landmark_metrics(paths, sightings, landmarks, self.true_landmarks_m(landmarks.ids)),
            **candidate_metrics(candidates),
            **{"collisions": None, "goals": 0, "goals_reached": 0, "renderer": None},
            **self.source_metrics(),
        }
        for mission in self.missions:
            metrics |= mission.metrics()
        metrics |= loop.times.metrics() | {"lost_spans": lost_spans(paths), "versions": versions()}
        closures = Closures.among(sightings, paths, landmarks)
        timeline = timeline_of(paths, loop.log.head_angles_rad(), sightings, self.events(), metrics)
        result = RunResult(metrics, paths, self.settings, landmarks, closures, sightings, saved_map, ())
        result = replace(result, timeline=timeline | loop.diary.columns(len(paths)), candidates=candidates)
        add_own_metrics(self.own_metrics, result)
        return replace(result, misses=tuple(run_misses(self.settings.budget, metrics)))


def _with_sequels(first: BaseException, later: list[BaseException], folder: Path | None) -> BaseException:
    """The first failure is the cause, so it leads."""
    sequels = [f"then {text}" for text in dict.fromkeys(map(describe_error, later)) if text not in str(first)]
    if isinstance(first, GazeslamError):
        place = f"; the results so far are in {folder}" if folder else ""
        first.args = ("\n    ".join([f"{first}{place}", *sequels]),)
    else:
        for sequel in sequels:
            first.add_note(sequel)
    return first
