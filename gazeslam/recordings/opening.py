"""Telling what kind of recording a path is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gazeslam.attention.images import VIDEO_SUFFIXES
from gazeslam.base.errors import InputError
from gazeslam.base.ledger import LEDGER_FILES
from gazeslam.recordings.bags.storage.finding import bag_files, is_bag_file
from gazeslam.recordings.datasets.layouts import published_pictures
from gazeslam.recordings.datasets.mrclam import open_mrclam, robots_in
from gazeslam.recordings.folders.layout import ODOMETRY_FILES, TRUTH_FILES, find_file
from gazeslam.recordings.folders.reading import open_folder, open_pictures
from gazeslam.recordings.recording import Recording
from gazeslam.recordings.settings import SETTINGS_FILE, StatedSettings

_SIGHT_SUFFIXES = {*VIDEO_SUFFIXES, ".csv", ".tsv", ".txt"}
_OTHER_FILES = (SETTINGS_FILE, *ODOMETRY_FILES, *TRUTH_FILES, "head.csv", "landmarks.csv", "times.txt")


def open_recording(
    path: Path | str, overrides: Mapping[str, Any] | None = None, robot: int | None = None
) -> Recording:
    """A recording folder or a file in it, a run folder that holds one, a bag, or a data set's folder."""
    path = _look_inside(Path(path))
    path = path.parent if path.name.lower() == "metadata.yaml" else path
    folder = path if path.is_dir() else path.parent
    stated = StatedSettings(find_file(folder, SETTINGS_FILE) or folder / SETTINGS_FILE, overrides or {})
    if path.is_dir() and robots_in(folder):
        return open_mrclam(folder, stated, robot)
    if robot is not None:
        raise InputError(
            f"{path}: --robot is for MR.CLAM folders, and there is no Robot{robot}_Odometry.dat here"
        )
    if is_bag_file(path) or (path.is_dir() and _holds_bag(path)):
        from gazeslam.recordings.bags.reading import open_bag

        return open_bag(path, stated)
    if pictures := published_pictures(folder if path.name.lower() in _OTHER_FILES else path):
        # The settings lie at the data set's top, also when one of its cameras is named.
        files = (find_file(place, SETTINGS_FILE) for place in (folder, *pictures.folders))
        return open_pictures(
            pictures, StatedSettings(next(filter(None, files), stated.file), overrides or {})
        )
    if path.is_dir() or path.name.lower() in _OTHER_FILES:
        return open_folder(folder, stated)
    if path.suffix.lower() in _SIGHT_SUFFIXES:
        return open_folder(folder, stated, path)
    raise InputError(f"{path}: not a recording; give its folder, a video, a CSV of bearings or a bag")


def _look_inside(path: Path) -> Path:
    """The recording or the bag that a folder holds, if it is not a recording itself."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir() or find_file(path, "rgb.txt", "bearings.csv", "metadata.yaml"):
        return path
    if find_file(path, "estimate.tum", *LEDGER_FILES):
        if recorded := find_file(path, "recording", "bag"):
            return _look_inside(recorded)
        raise InputError(f"{path}: this run has no recording; run it again with --record")
    bags = bag_files(path)
    return bags[0] if len(bags) == 1 and path.name != "bag" and _holds_bag(path) else path


def _holds_bag(folder: Path) -> bool:
    is_listed = find_file(folder, "rgb.txt", "bearings.csv", "color.txt", "mav0", "image_0")
    return bool(find_file(folder, "metadata.yaml") or (bag_files(folder) and not is_listed))
