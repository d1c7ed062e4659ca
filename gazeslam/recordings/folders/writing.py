"""Writing a run's frames as a recording folder, with no digit and no grey level lost."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazeslam.attention.images import write_image
from gazeslam.base.files import append_rows, write_text
from gazeslam.base.settings import Settings
from gazeslam.base.text import to_csv
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import TUM_HEADER, format_rows, format_tum
from gazeslam.recordings.settings import SETTINGS_FILE, settings_to_record
from gazeslam.scenarios.loader import dump_toml
from gazeslam.sim.sensors.extras import NO_EXTRAS, Extras
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame

_DEPTH_STEPS_PER_M = 5000  # as in TUM RGB-D
_HEAD_HEADER = "timestamp,pan_rad,tilt_rad\n"
_BEARINGS_HEADER = "timestamp,landmark,azimuth_rad,elevation_rad,sigma_rad\n"


class RecordingWriter:
    """After each frame the folder is a whole recording, so a run that is killed replays as far as it got."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        """`settings` are a scenario or a recording's."""
        self._folder, self._frames = folder, 0
        write_text(folder / SETTINGS_FILE, dump_toml(settings_to_record(settings)))

    def add(self, frame: Frame, true_pose: Array | None, extras: Extras = NO_EXTRAS) -> None:
        folder, time_s, listed = self._folder, float(frame.time_s), ""
        if frame.image is not None:
            name = f"rgb/{self._frames:06d}.png"
            write_image(folder / name, frame.image if frame.raw_image is None else frame.raw_image)
            listed = f"{time_s!r} {name}\n"
        bearings = to_csv((), [(time_s, *bearing) for bearing in frame.bearings]).lstrip()
        append_rows(
            [
                (folder / "odometry.tum", TUM_HEADER, _tum_line(time_s, frame.odometry_pose)),
                (folder / "groundtruth.tum", TUM_HEADER, _tum_line(time_s, true_pose)),
                (folder / "head.csv", _HEAD_HEADER, format_rows([[time_s, *map(float, frame.head)]], ",")),
                *self._extra_rows(time_s, extras),
                # These two say which frames there are, so they come last.
                (folder / "bearings.csv", _BEARINGS_HEADER, bearings),
                (folder / "rgb.txt", "# timestamp filename\n", listed),
            ]
        )
        self._frames += 1

    def _extra_rows(self, time_s: float, extras: Extras) -> Iterator[tuple[Path, str, str]]:
        if extras.depth_m is not None:
            name, steps = f"depth/{self._frames:06d}.png", np.rint(extras.depth_m * _DEPTH_STEPS_PER_M)
            write_image(self._folder / name, np.where(steps < 2**16, steps, 0).astype(np.uint16))
            yield self._folder / "depth.txt", "# timestamp filename\n", f"{time_s!r} {name}\n"
        if extras.scan:
            beams = extras.scan.ring.beams
            header = ",".join(["timestamp", *(f"{360 * beam / beams:g}_deg" for beam in range(beams))])
            row = ",".join([repr(time_s), *(f"{range_m:.4f}" for range_m in extras.scan.ranges_m)])
            yield self._folder / "scan.csv", f"{header}\n", f"{row}\n"


def _tum_line(time_s: float, pose: Array | None) -> str:
    return "" if pose is None else format_tum(Trajectory.from_planar(np.array([time_s]), pose[None]))
