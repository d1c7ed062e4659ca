"""What a run writes and shows. Each heavy part is imported only if it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gazeslam.base.destinations import protect
from gazeslam.base.files import write_text
from gazeslam.base.text import describe_error, to_json
from gazeslam.plugins import METRIC_PREFIX
from gazeslam.reports.thumbnails import Thumbnails
from gazeslam.results.folder import PATH_FILES, append_paths, run_title, slug, write_closures, write_sightings
from gazeslam.results.ledger import BAG_FILES, RECORDING_FILES
from gazeslam.results.maps import write_map
from gazeslam.results.placement import RunFolder
from gazeslam.results.result import RunResult
from gazeslam.results.timeline import TABLE_FILES, write_tables
from gazeslam.scenarios.loader import dump_toml
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.sensors import Frame

if TYPE_CHECKING:
    from gazeslam.recordings.bags.writing import BagWriter
    from gazeslam.recordings.folders.writing import RecordingWriter
    from gazeslam.running.session import Session

Recorder = TypeVar("Recorder", "RecordingWriter", "BagWriter")

# Every name that a run may write is listed here, or `--overwrite` would take that file for the user's.
_FILES = (
    *PATH_FILES,
    *TABLE_FILES,
    "scenario.toml",
    "metrics.json",
    "map.npz",
    "loops.csv",
    "trajectory.png",
    "report.html",
    "calibrated.toml",
    "calibration.png",
)
_MISSION_FILES = ("goals.csv", "objects.csv", "grid.yaml", "grid.pgm")
_FRAMES_PER_WRITE = 200
_RESERVED_BYTES, _RESERVED_BYTES_PER_LANDMARK = 2**21, 2**13


@dataclass(frozen=True)
class Outputs:
    """The default writes nothing and draws nothing."""

    out: Path | str | bool = False
    name: str = ""  # of the folder under `runs/`, if `out` names none
    overwrite: bool = False
    record: bool = False
    bag: bool = False
    video: bool = False
    show: bool = False
    sightings: bool = False

    def __post_init__(self) -> None:
        if self.video or self.show:
            from gazeslam.drawing.screens import require_screens

            require_screens(self.video, self.show)

    def open_writer(self, session: Session) -> Writer | None:
        if not (self.out or self.record or self.bag or self.video or self.sightings):
            return None
        extras = (
            (self.record, RECORDING_FILES),
            (self.bag, BAG_FILES),
            (self.video, ["video.mp4"]),
            (self.sightings, ["sightings.csv"]),
            (session.missions, _MISSION_FILES),
        )
        planned = [*_FILES, *(name for is_wanted, names in extras if is_wanted for name in names)]
        requested = Path(self.out) if self.out and self.out is not True else None
        protect(*_files_named_in(session.settings.model_dump()))
        folder = RunFolder(requested, Path("runs", slug(self.name)), self.overwrite, planned)
        return Writer(session, folder, self)

    def add_watchers(self, session: Session, writer: Writer | None, stack: ExitStack) -> None:
        """`stack` closes them. They go before the judges, who may stage events."""
        if writer:
            writer.start()
        if writer and self.record:
            from gazeslam.recordings.folders.writing import RecordingWriter

            _add_recorder(session, RecordingWriter, writer.folder.path / "recording")
        if writer and self.bag:
            from gazeslam.recordings.bags.writing import BagWriter

            stack.callback(_add_recorder(session, BagWriter, writer.folder.path / "bag").close)
        if self.video or self.show:
            video = writer.folder.path / "video.mp4" if writer and self.video else None
            _add_screens(session, video, self.show, stack)


class Writer:
    """Fills a run folder: the paths as the run goes, and the rest at its end."""

    def __init__(self, session: Session, folder: RunFolder, outputs: Outputs) -> None:
        self.folder = folder
        self._session, self._outputs = session, outputs
        self._thumbnails = Thumbnails()
        self._written_frames = 0

    def start(self) -> None:
        self.folder.open()
        write_text(self.folder.path / "scenario.toml", dump_toml(self._session.settings))
        self._reserve(0)
        self._session.loop.watchers[:0] = [self._thumbnails, self._stream]

    def finish(self, result: RunResult) -> tuple[RunResult, list[Exception]]:
        """Writes each file that can be written, the most valuable first, and returns what went wrong."""
        folder, errors = self.folder, list[Exception]()

        def attempt(write: Callable[..., object], *arguments: object) -> None:
            try:
                write(*arguments)
            except Exception as error:
                errors.append(error)
                if "error" not in result.metrics:
                    result.metrics.update(status="failed", error=describe_error(error))

        def write_metrics() -> None:
            write_text(folder.path / "metrics.json", to_json(result.metrics) + "\n")

        attempt(folder.release_reserve)
        attempt(self._flush)
        attempt(write_closures, folder.path, result.closures)
        attempt(write_map, folder.path / "map.npz", result.landmarks, result.saved_map)
        for mission in self._session.missions:
            attempt(mission.write, folder.path)
        attempt(write_metrics)
        attempt(write_tables, folder.path, result.timeline, result.candidates)
        if self._outputs.sightings:
            attempt(write_sightings, folder.path, result, self._session.loop.log.head_angles_rad())
        if calibration := result.calibration:
            settings = self._session.loop.robot.settings
            attempt(lambda: write_text(folder.path / "calibrated.toml", calibration.as_toml(settings)))
        attempt(self._draw, result)
        attempt(self._report, result)
        if errors:
            attempt(write_metrics)
        attempt(folder.seal)
        if result.metrics["status"] != "failed":  # a failed run never replaces a whole one
            attempt(folder.commit)
        return replace(result, folder=folder.path), errors

    def _draw(self, result: RunResult) -> None:
        from gazeslam.drawing.calibration_figure import save_calibration_figure
        from gazeslam.drawing.run_figure import RunView, save_run_figure

        session, landmarks_m = self._session, result.landmarks.positions_world_m[:, :2]
        view = RunView(
            run_title(result.metrics),
            result.metrics,
            result.paths,
            landmarks_m,
            result.closures,
            session.plan,
        )
        save_run_figure(
            self.folder.path / "trajectory.png", view, [mission.draw for mission in session.missions]
        )
        if result.calibration:
            save_calibration_figure(self.folder.path / "calibration.png", result.calibration)

    def _report(self, result: RunResult) -> None:
        from gazeslam.reports.run_report import write_run_report

        if result.saved_map:
            self._thumbnails.add_patches(result.saved_map.id, result.saved_map.patch_rgb)
        write_run_report(self.folder.path, result, self._thumbnails)

    def _stream(self, frame: Frame, estimate: Estimate) -> None:
        if len(self._session.loop.log) - self._written_frames >= _FRAMES_PER_WRITE:
            self._flush()
            ids = self._session.loop.robot.estimator.landmarks().ids
            self._thumbnails.forget_all_but(ids)
            self._reserve(len(ids))

    def _reserve(self, landmarks: int) -> None:
        if self._outputs.record or self._outputs.bag or self._outputs.video:
            self.folder.reserve(_RESERVED_BYTES + _RESERVED_BYTES_PER_LANDMARK * landmarks)

    def _flush(self) -> None:
        paths = self._session.loop.log.paths(self._written_frames)
        append_paths(self.folder.path, paths)
        self._written_frames += len(paths)


def _files_named_in(settings: object) -> Iterator[Path]:
    """Such as the map of a building, which an earlier run may have written."""
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, dict | list | tuple):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from _files_named_in(value)


def _add_recorder(session: Session, kind: type[Recorder], folder: Path) -> Recorder:
    plugins = {
        name: spec
        for name, spec in session.settings.plugins.items()
        if name != "gaze" and not name.startswith(METRIC_PREFIX)
    }
    recorder = kind(folder, session.loop.robot.settings.model_copy(update={"plugins": plugins}))
    session.loop.watchers.insert(
        0, lambda frame, estimate: recorder.add(frame, session.loop.source.true_pose())
    )
    return recorder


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
