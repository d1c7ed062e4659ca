"""The images of a recording folder: files listed in `rgb.txt`, or a video."""

import logging
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from gazeslam.attention.images import VIDEO_SUFFIXES, iter_frames, read_image
from gazeslam.base.errors import InputError
from gazeslam.formats.tables import TIME, Column, TextTable, read_table
from gazeslam.recordings.recording import Capture, Captures
from gazeslam.recordings.settings import RecordedCamera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.lens import Undistorter

_FILENAME = Column("filename", ("file", "image", "path"), text=True)
_log = logging.getLogger(__name__)


def image_size(sights: Path) -> dict[str, int]:
    """The `width` and `height` of the first image in a listing or a video."""
    first = sights if sights.suffix.lower() in VIDEO_SUFFIXES else _read_listing(sights)[1][0]
    height, width = next(iter_frames(first))[1].shape[:2]
    return {"width": width, "height": height}


def _read_listing(listing: Path) -> tuple[Array, list[Path]]:
    table = read_table(listing, [TIME, _FILENAME]).in_time_order()
    paths = [listing.parent / name.replace("\\", "/") for name in table["filename"]]
    missing = [row for row, path in enumerate(paths) if not path.is_file()]
    if missing:
        raise table.error(
            missing[0],
            f"there is no image {table['filename'][missing[0]]!r} (missing: {len(missing)} of {len(paths)}); "
            "delete the lines of dropped frames",
        )
    return _frame_times_s(table), paths


def listed_images(listing: Path, camera: RecordedCamera) -> Captures:
    times_s, paths = _read_listing(listing)
    times_s = times_s + camera.time_offset_s
    lens = Undistorter(camera)
    stream = (
        Capture(time_s, lens.undistort(read_image(path), path))
        for time_s, path in zip(times_s.tolist(), paths, strict=True)
    )
    return Captures(stream, len(paths), (times_s[0], times_s[-1]))


def video_images(video: Path, times_file: Path | None, camera: RecordedCamera) -> Captures:
    """Frames at the times in `times_file`, or else at the video's own, which begin at 0."""
    reader = cv2.VideoCapture(str(video.resolve()))
    count, rate_hz = int(reader.get(cv2.CAP_PROP_FRAME_COUNT)), reader.get(cv2.CAP_PROP_FPS)
    reader.release()
    times_s = _frame_times_s(read_table(times_file, [TIME])) if times_file else None
    if times_s is not None:
        first_s, last_s = times_s[0], times_s[-1]
    else:
        first_s, last_s = 0.0, count / rate_hz if count > 0 and rate_hz > 0 else np.inf
    span_s = (first_s + camera.time_offset_s, last_s + camera.time_offset_s)
    return Captures(_decode(video, times_s, camera), max(count, 1), span_s)


def _frame_times_s(table: TextTable) -> Array:
    times_s = table.times_s()
    table.require(
        np.diff(times_s, prepend=-np.inf) > 0,
        "this frame has the time of the one before; were times rounded?",
    )
    return times_s


def _decode(video: Path, times_s: Array | None, camera: RecordedCamera) -> Generator[Capture, None, None]:
    lens, reader = Undistorter(camera), cv2.VideoCapture(str(video.resolve()))
    count, last_s = 0, -np.inf
    try:
        while (image_bgr := reader.read()[1]) is not None:
            if times_s is not None and count == len(times_s):
                raise InputError(f"{video} has more frames than the {count} that times.txt gives times for")
            time_s = reader.get(cv2.CAP_PROP_POS_MSEC) / 1e3 if times_s is None else float(times_s[count])
            if time_s <= last_s:
                raise InputError(
                    f"{video}: frame {count} has no time of its own; list the times in times.txt"
                )
            image = lens.undistort(cv2.cvtColor(image_bgr, cv2.COLOR_BGR2RGB), video)
            yield Capture(time_s + camera.time_offset_s, image)
            count, last_s = count + 1, time_s
        declared = reader.get(cv2.CAP_PROP_FRAME_COUNT)
    finally:
        reader.release()
    if times_s is not None and count < len(times_s):
        raise InputError(f"{video} has {count} frames, but times.txt has {len(times_s)} times")
    if count < 0.95 * declared:
        _log.warning("%s: only %d of the %d frames that it declares could be decoded", video, count, declared)
