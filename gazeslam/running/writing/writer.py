"""Fills a run folder: the paths as the run goes, and the rest at its end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from gazeslam.base.files import write_text
from gazeslam.base.text import describe_error, to_json
from gazeslam.reports.thumbnails import Thumbnails
from gazeslam.results.folder import append_paths, run_title, write_closures, write_sightings, write_smoothed
from gazeslam.results.maps import write_cloud, write_map
from gazeslam.results.result import RunResult
from gazeslam.results.timeline import write_tables
from gazeslam.running.writing.placement import RunFolder
from gazeslam.scenarios.loader import dump_toml
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.sensors import Frame

if TYPE_CHECKING:
    from gazeslam.running.session import Session

_FRAMES_PER_WRITE = 200
_RESERVED_BYTES, _RESERVED_BYTES_PER_LANDMARK = 2**21, 2**13


class Writer:
    def __init__(self, session: Session, folder: RunFolder, with_sightings: bool, with_images: bool) -> None:
        self.folder = folder
        self._session, self._with_sightings, self._with_images = session, with_sightings, with_images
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
        attempt(write_smoothed, folder.path, result.paths)
        attempt(write_cloud, folder.path / "map.ply", result)
        for mission in self._session.missions:
            attempt(mission.write, folder.path)
        attempt(write_metrics)
        attempt(write_tables, folder.path, result.timeline, result.candidates)
        if self._with_sightings:
            attempt(write_sightings, folder.path, result, self._session.loop.log.head_angles_rad())
        if calibration := result.calibration:
            settings = self._session.loop.robot.settings
            attempt(lambda: write_text(folder.path / "calibrated.toml", calibration.as_toml(settings)))
        attempt(self._draw, result)
        attempt(self._report, result)
        if errors:
            attempt(write_metrics)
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
        if self._with_images:
            self.folder.reserve(_RESERVED_BYTES + _RESERVED_BYTES_PER_LANDMARK * landmarks)

    def _flush(self) -> None:
        paths = self._session.loop.log.paths(self._written_frames)
        append_paths(self.folder.path, paths)
        self._written_frames += len(paths)
