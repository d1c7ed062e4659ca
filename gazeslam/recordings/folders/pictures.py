"""The images of a recording folder: files listed in `rgb.txt`, or a video."""

import logging
from collections.abc import Callable, Generator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from gazeslam.attention.images import iter_frames, read_image, to_rgb
from gazeslam.base.errors import InputError
from gazeslam.formats.tables import LEAST_STEP_NS, TIME, Column, TextTable, read_table
from gazeslam.recordings.cameras.calibration import LensCalibration
from gazeslam.recordings.cameras.levels import SAMPLE_IMAGES, GreyLevels
from gazeslam.recordings.recording import Capture, Captures
from gazeslam.recordings.settings import RecordedCamera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.lens import Undistorter

_FILENAME = Column("filename", ("file", "image", "path"), text=True)
_log = logging.getLogger(__name__)


class ImageList(NamedTuple):
    place: Path
    times_s: Array
    paths: list[Path]


class PictureSet(NamedTuple):
    """A folder's images, and what its layout says of them."""

    layout: str
    folders: tuple[Path, ...]  # where the tables may lie; the first one names the recording
    images: ImageList | Path  # or a video
    lens: LensCalibration | None = None
    body_from_camera: Array | None = None
    truth: Path | None = None
    truth_from_camera: Array | None = None  # in the frame that this truth follows


def image_size(images: ImageList | Path) -> tuple[int, int]:
    height, width = next(iter_frames(images if isinstance(images, Path) else images.paths[0]))[1].shape[:2]
    return width, height


def read_listing(listing: Path, folder: Path | None = None, in_nanoseconds: bool = False) -> ImageList:
    """Names are relative to `folder`, or else to the list. `in_nanoseconds` is for a list without units."""
    table = read_table(listing, [TIME, _FILENAME])
    if in_nanoseconds and len(table) > 1 and np.median(np.diff(table[TIME.name])) > LEAST_STEP_NS:
        table.columns[TIME.name] = table[TIME.name] / 1e9
    table = table.in_time_order()
    paths = [(folder or listing.parent) / name.replace("\\", "/") for name in table["filename"]]
    missing = [row for row, path in enumerate(paths) if not path.is_file()]
    if missing:
        raise table.error(
            missing[0],
            f"there is no image {table['filename'][missing[0]]!r} (missing: {len(missing)} of {len(paths)}); "
            "delete the lines of dropped frames",
        )
    return ImageList(listing, frame_times_s(table), paths)


def listed_images(images: ImageList, camera: RecordedCamera) -> Captures:
    times_s = images.times_s + camera.time_offset_s
    lens, read = Undistorter(camera), _image_reader(images.paths)
    stream = (
        Capture(time_s, lens.undistort(read(path), path))
        for time_s, path in zip(times_s.tolist(), images.paths, strict=True)
    )
    return Captures(stream, len(times_s), (times_s[0], times_s[-1]))


def _image_reader(paths: list[Path]) -> Callable[[Path], Array]:
    """Grey images of 16 bits are stretched as a bag's are."""

    def read_deep(path: Path) -> Array:
        image = (
            cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH) if path.stat().st_size else None
        )
        return read_image(path) if image is None else image

    with Image.open(paths[0]) as first:
        if not first.mode.startswith("I"):
            return read_image
    levels = GreyLevels.in_use(map(read_deep, paths[:: 1 + len(paths) // SAMPLE_IMAGES]))
    return lambda path: to_rgb(levels.to_bytes(read_deep(path)))


def video_images(video: Path, times_file: Path | None, camera: RecordedCamera) -> Captures:
    """Frames at the times in `times_file`, or else at the video's own, which begin at 0."""
    reader = cv2.VideoCapture(str(video.resolve()))
    count, rate_hz = int(reader.get(cv2.CAP_PROP_FRAME_COUNT)), reader.get(cv2.CAP_PROP_FPS)
    reader.release()
    times_s = frame_times_s(read_table(times_file, [TIME])) if times_file else None
    if times_s is not None:
        first_s, last_s = times_s[0], times_s[-1]
    else:
        first_s, last_s = 0.0, count / rate_hz if count > 0 and rate_hz > 0 else np.inf
    span_s = (first_s + camera.time_offset_s, last_s + camera.time_offset_s)
    return Captures(_decode(video, times_s, camera), max(count, 1), span_s)


def frame_times_s(table: TextTable) -> Array:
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
