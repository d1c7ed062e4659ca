"""What a run writes and shows. Each heavy part is imported only if it is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gazeslam.base.destinations import protect
from gazeslam.base.errors import InputError
from gazeslam.plugins import METRIC_PREFIX
from gazeslam.results.folder import PATH_FILES, run_title, slug
from gazeslam.results.timeline import TABLE_FILES
from gazeslam.running.writing.placement import BAG, RECORDING, RunFolder
from gazeslam.running.writing.writer import Writer
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.sensors import Frame

if TYPE_CHECKING:
    from gazeslam.recordings.bags.writing import BagWriter
    from gazeslam.recordings.folders.writing import RecordingWriter
    from gazeslam.running.session import Session

Recorder = TypeVar("Recorder", "RecordingWriter", "BagWriter")

_USUAL_FILES = (
    *PATH_FILES,
    *TABLE_FILES,
    "scenario.toml",
    "metrics.json",
    "map.npz",
    "map.ply",
    "loops.csv",
    "trajectory.png",
    "report.html",
    "calibrated.toml",
    "calibration.png",
)
_MISSION_FILES = ("goals.csv", "objects.csv", "grid.yaml", "grid.pgm")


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
    depth: bool = False
    scan: bool = False

    def __post_init__(self) -> None:
        if (self.depth or self.scan) and not (self.record or self.bag):
            raise InputError("--depth and --scan add to a recording; give --record or --bag as well")
        if self.video or self.show:
            from gazeslam.drawing.live.screens import require_screens

            require_screens(self.video, self.show)

    def open_writer(self, session: Session) -> Writer | None:
        if not (self.out or self.record or self.bag or self.video or self.sightings):
            return None
        extras = (
            (self.record, [RECORDING]),
            (self.bag, [BAG]),
            (self.video, ["video.mp4"]),
            (self.sightings, ["sightings.csv"]),
            (session.settings.slam.smooth, ["smoothed.tum"]),
            (session.missions, _MISSION_FILES),
        )
        planned = [*_USUAL_FILES, *(name for is_wanted, names in extras if is_wanted for name in names)]
        # What an earlier run wrote would belie this one. But a recording stays until another takes its place.
        outdated = {
            *planned,
            *(name for _, names in extras for name in names if name not in (RECORDING, BAG)),
        }
        requested = Path(self.out) if self.out and self.out is not True else None
        protect(*_files_named_in(session.settings.model_dump()))
        folder = RunFolder(requested, Path("runs", slug(self.name)), self.overwrite, planned, outdated)
        return Writer(session, folder, self.sightings, with_images=self.record or self.bag or self.video)

    def add_watchers(self, session: Session, writer: Writer | None, stack: ExitStack) -> None:
        """`stack` closes them. They go before the judges, who may stage events."""
        if writer:
            writer.start()
        if writer and self.record:
            from gazeslam.recordings.folders.writing import RecordingWriter

            _add_recorder(session, self, RecordingWriter, writer.folder.path / RECORDING)
        if writer and self.bag:
            from gazeslam.recordings.bags.writing import BagWriter

            stack.callback(_add_recorder(session, self, BagWriter, writer.folder.path / BAG).close)
        if self.video or self.show:
            video = writer.folder.path / "video.mp4" if writer and self.video else None
            _add_screens(session, video, self.show, stack)


def _files_named_in(settings: object) -> Iterator[Path]:
    """Such as the map of a building, which an earlier run may have written."""
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, dict | list | tuple):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from _files_named_in(value)


def _add_recorder(session: Session, outputs: Outputs, kind: type[Recorder], folder: Path) -> Recorder:
    plugins = {
        name: spec
        for name, spec in session.settings.plugins.items()
        if name != "gaze" and not name.startswith(METRIC_PREFIX)
    }
    recorder = kind(folder, session.loop.robot.settings.model_copy(update={"plugins": plugins}))

    def record(frame: Frame, estimate: Estimate) -> None:
        recorder.add(
            frame, session.loop.source.true_pose(), session.extras(frame, outputs.depth, outputs.scan)
        )

    session.loop.watchers.insert(0, record)
    return recorder


def _add_screens(session: Session, video: Path | None, show: bool, stack: ExitStack) -> None:
    from gazeslam.drawing.live.dashboard import Dashboard
    from gazeslam.drawing.live.screens import video_file, window

    title = run_title(session.identity)
    dashboard = Dashboard(session.loop, title, session.settings.camera.pinhole, session.plan)
    screens = [stack.enter_context(video_file(video))] if video else []
    screens += [stack.enter_context(window(title))] if show else []

    def display(frame: Frame, estimate: Estimate) -> None:
        image_rgb = dashboard.draw(frame, estimate)
        for screen in screens:
            screen(image_rgb)

    session.loop.watchers.insert(0, display)
