"""What a run writes and shows. Each heavy part is imported only if it is asked for."""

from __future__ import annotations

import shutil
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gazeslam.base.files import choose_output, write_text
from gazeslam.base.text import to_json
from gazeslam.reports.thumbnails import Thumbnails
from gazeslam.results.folder import RunFolder, append_paths, run_title, slug, write_closures, write_sightings
from gazeslam.results.maps import write_map
from gazeslam.results.result import RunResult
from gazeslam.scenarios.loader import dump_toml
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.sensors import Frame

if TYPE_CHECKING:
    from gazeslam.recordings.bags.writing import BagWriter
    from gazeslam.recordings.folders.writing import RecordingWriter
    from gazeslam.running.session import Session

_FRAMES_PER_WRITE = 200


@dataclass(frozen=True)
class Outputs:
    """The default writes nothing and draws nothing."""

    folder: Path | None = None
    record: bool = False
    bag: bool = False
    video: bool = False
    show: bool = False
    sightings: bool = False

    def placed(self, out: Path | str | bool, name: str, overwrite: bool) -> Outputs:
        """With the folder chosen, and all that would be refused later refused now."""
        if self.video or self.show:
            from gazeslam.drawing.screens import require_screens

            require_screens(self.video, self.show)
        if not (out or self.record or self.bag or self.video or self.sightings):
            return self
        requested = Path(out) if out and out is not True else None
        return replace(self, folder=choose_output(requested, Path("runs", slug(name)), overwrite))

    def open(self, session: Session, stack: ExitStack) -> Writer | None:
        """Adds watchers, which `stack` closes. They go before the judges, who may stage events."""
        writer = Writer(session, RunFolder(self.folder), self.sightings) if self.folder else None
        if writer:
            stack.callback(writer.remove_if_empty)
        if writer and self.record:
            from gazeslam.recordings.folders.writing import RecordingWriter

            _add_recorder(session, RecordingWriter, writer.folder.path / "recording", stack)
        if writer and self.bag:
            from gazeslam.recordings.bags.writing import BagWriter

            _add_recorder(session, BagWriter, writer.folder.path / "bag", stack)
        if self.video or self.show:
            video = writer.folder.path / "video.mp4" if writer and self.video else None
            _add_screens(session, video, self.show, stack)
        return writer


class Writer:
    """Fills a run folder: the paths as the run goes, and the rest at its end."""

    def __init__(self, session: Session, folder: RunFolder, with_sightings: bool) -> None:
        self.folder = folder
        self._session, self._with_sightings = session, with_sightings
        self._thumbnails = Thumbnails()
        self._written_frames = 0
        write_text(folder.path / "scenario.toml", dump_toml(session.settings))
        session.loop.watchers[:0] = [self._thumbnails, self._stream]

    def finish(self, result: RunResult) -> RunResult:
        from gazeslam.drawing.run_figure import RunView, save_run_figure
        from gazeslam.reports.run_report import write_run_report

        session, folder = self._session, self.folder.path
        self._flush()
        write_map(folder / "map.npz", result.landmarks, result.saved_map)
        write_closures(folder, result.closures)
        if self._with_sightings:
            write_sightings(folder, result, session.loop.log.head_angles_rad())
        for mission in session.missions:
            mission.write(folder)
        write_text(folder / "metrics.json", to_json(result.metrics) + "\n")
        landmarks_m = result.landmarks.positions_world_m[:, :2]
        view = RunView(
            run_title(result.metrics),
            result.metrics,
            result.paths,
            landmarks_m,
            result.closures,
            session.plan,
        )
        save_run_figure(folder / "trajectory.png", view, [mission.draw for mission in session.missions])
        if result.saved_map:
            self._thumbnails.add_patches(result.saved_map.id, result.saved_map.patch_rgb)
        write_run_report(folder, result, self._thumbnails)
        if result.metrics["status"] != "failed":  # a failed run never replaces a whole one
            self.folder.commit()
        return replace(result, folder=self.folder.path)

    def remove_if_empty(self) -> None:
        """A run that failed before its first estimate leaves nothing. The folder holds only its own files."""
        if not len(self._session.loop.log):
            shutil.rmtree(self.folder.path, ignore_errors=True)

    def _stream(self, frame: Frame, estimate: Estimate) -> None:
        if len(self._session.loop.log) - self._written_frames >= _FRAMES_PER_WRITE:
            self._flush()
            self._thumbnails.forget_all_but(self._session.loop.robot.estimator.landmarks().ids)

    def _flush(self) -> None:
        paths = self._session.loop.log.paths(self._written_frames)
        self._written_frames += len(paths)
        append_paths(self.folder.path, paths)


def _add_recorder(
    session: Session, kind: type[RecordingWriter | BagWriter], folder: Path, stack: ExitStack
) -> None:
    plugins = {name: spec for name, spec in session.settings.plugins.items() if name != "gaze"}
    recorder = kind(folder, session.settings.model_copy(update={"plugins": plugins}))
    stack.callback(recorder.close)
    session.loop.watchers.insert(
        0, lambda frame, estimate: recorder.add(frame, session.loop.source.true_pose())
    )


def _add_screens(session: Session, video: Path | None, show: bool, stack: ExitStack) -> None:
    from gazeslam.drawing.dashboard import Dashboard
    from gazeslam.drawing.screens import video_file, window

    title = run_title(session.identity)
    dashboard = Dashboard(session.loop, title, session.settings.camera.pinhole, session.plan)
    screens = [stack.enter_context(video_file(video))] if video else []
    screens += [stack.enter_context(window(title))] if show else []

    def display(frame: Frame, estimate: Estimate) -> None:
        image_rgb = dashboard.draw(frame, estimate)
        for screen in screens:
            screen(image_rgb)

    session.loop.watchers.insert(0, display)
