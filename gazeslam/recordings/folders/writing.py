"""Writing a run's frames as a recording folder, with no digit and no grey level lost."""

from pathlib import Path

import numpy as np

from gazeslam.attention.images import write_image
from gazeslam.base.files import write_text
from gazeslam.base.settings import Settings
from gazeslam.base.text import to_csv
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import format_rows, write_tum
from gazeslam.recordings.settings import SETTINGS_FILE, settings_to_record
from gazeslam.scenarios.loader import dump_toml
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame


class RecordingWriter:
    """Images go to disk as they come. The tables that list them are written by `close`."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        """`settings` are a scenario or a recording's."""
        self._folder, self._settings = folder, settings_to_record(settings)
        self._images: list[str] = []
        self._odometry: list[list[float]] = []
        self._truth: list[list[float]] = []
        self._head: list[list[float]] = []
        self._bearings: list[tuple[object, ...]] = []

    def add(self, frame: Frame, true_pose: Array | None) -> None:
        time_s = float(frame.time_s)
        if frame.image is not None:
            name = f"rgb/{len(self._images):06d}.png"
            write_image(self._folder / name, frame.image if frame.raw_image is None else frame.raw_image)
            self._images.append(f"{time_s!r} {name}\n")
        self._odometry.append([time_s, *frame.odometry_pose.tolist()])
        self._head.append([time_s, *map(float, frame.head)])
        self._bearings += [(time_s, *bearing) for bearing in frame.bearings]
        if true_pose is not None:
            self._truth.append([time_s, *true_pose.tolist()])

    def close(self) -> None:
        folder = self._folder
        write_text(folder / SETTINGS_FILE, dump_toml(self._settings))
        for name, rows in (("odometry.tum", self._odometry), ("groundtruth.tum", self._truth)):
            if rows:
                table = np.array(rows)
                write_tum(folder / name, Trajectory.from_planar(table[:, 0], table[:, 1:]))
        write_text(folder / "head.csv", "timestamp,pan_rad,tilt_rad\n" + format_rows(self._head, ","))
        # These two make the folder a recording, so they come last.
        if self._bearings:
            header = ["timestamp", "landmark", "azimuth_rad", "elevation_rad", "sigma_rad"]
            write_text(folder / "bearings.csv", to_csv(header, self._bearings))
        if self._images:
            write_text(folder / "rgb.txt", "# timestamp filename\n" + "".join(self._images))
