"""Runs the estimator on a recording."""

from contextlib import ExitStack, closing
from pathlib import Path

from gazeslam.base.destinations import guarded, protect
from gazeslam.base.errors import InputError
from gazeslam.base.text import Progress
from gazeslam.loop.runner import Loop
from gazeslam.overrides import SettingsLike, as_overrides, with_smoothing
from gazeslam.plugins import note_plugins, plugins_in_use, split_plugins
from gazeslam.recordings.opening import open_recording
from gazeslam.results.result import RunResult
from gazeslam.running.assembly import build_robot
from gazeslam.running.own_parts import load_own_metrics, require_options_used
from gazeslam.running.session import Session
from gazeslam.running.setup import check_frames
from gazeslam.running.writing.outputs import Outputs
from gazeslam.scores.glossary import MEANINGS
from gazeslam.scores.measurable import require_budget, smoothing_metrics


@guarded("run")  # either may replace the other's folder
def replay(
    recording: Path | str,
    *,
    robot: int | None = None,
    settings: SettingsLike = None,
    frames: int | None = None,
    smooth: bool = False,
    out: Path | str | bool = False,
    overwrite: bool = False,
    video: bool = False,
    show: bool = False,
    sightings: bool = False,
    progress: Progress | None = None,
) -> RunResult:
    """Replay a recording folder, a bag, a data set or a bearing log; `robot` is for MR.CLAM.

    The other arguments are those of `run`.
    """
    check_frames(frames)
    with ExitStack() as stack:
        given = stack.enter_context(plugins_in_use(with_smoothing(as_overrides(settings), smooth)))
        overrides, plugins = split_plugins(given)
        if "gaze.policy" in plugins:
            raise InputError("gaze.policy would go unused, because a recording takes no commands")
        source = stack.enter_context(closing(open_recording(recording, overrides, robot)))
        used = note_plugins(source.settings, plugins, given, recording)
        require_options_used(used, plugins)
        own_metrics = load_own_metrics(plugins)
        require_budget(used.budget, {*MEANINGS, *smoothing_metrics(used.slam), *own_metrics}, source.name)
        named = (used.files.odometry, used.files.truth, used.camera.calibration, used.camera.mask)
        protect(recording, source.path, *filter(None, named))
        outputs = Outputs(
            out, f"{source.name}-replay", overwrite, video=video, show=show, sightings=sightings
        )
        loop = Loop(source, build_robot(used, plugins, is_log=not source.captures.has_images))
        identity = {"scenario": source.name, "recording": str(recording)}
        session = Session(
            loop,
            used,
            identity,
            source_metrics=lambda: {"understood": source.account.understood},
            true_landmarks_m=lambda ids: source.true_landmarks,
            own_metrics=own_metrics,
        )
        return session.conduct(outputs, frames, progress)
