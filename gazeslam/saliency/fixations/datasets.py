"""Eye-tracking data sets: images with a table of fixations, or with a folder of fixation maps."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from pathlib import Path

import cv2
import numpy as np

from gazeslam.attention.images import IMAGE_SUFFIXES, list_images, read_image, to_grey
from gazeslam.attention.maps.pyramid import size_of
from gazeslam.base.errors import InputError
from gazeslam.formats.tables import Column, read_table

SCORING_PIXELS = 320 * 240
_SEARCH_DEPTH = 3
# Folder names, in lower case and without punctuation: MIT1003's, TORONTO's, and the usual ones.
_IMAGE_FOLDER = re.compile(r"allstimuli|originalimageset|images|stimuli")
_MAP_FOLDER = re.compile(r"(all)?fixation(map|loc|point)?s|densitymaps.*|maps|output")
_MAP_ENDING = re.compile(r"_fix(map|pts)$")
_COLUMNS = (
    Column("image", ("file", "filename", "stimulus"), text=True),
    Column("x_px"),
    Column("y_px"),
)
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Stimulus:
    """An image, reduced to the size at which it is scored, and where people looked in it."""

    name: str
    image: np.ndarray
    fixations: np.ndarray | None
    """(n, 2): x and y as shares of the width and the height. None if only their density is published."""
    density: np.ndarray | None
    """The published map of fixations, if any, at the image's size."""


# From an image's file and its full size (width, height) to its fixations and its density.
_GazeReader = Callable[[Path, tuple[int, int]], tuple[np.ndarray | None, np.ndarray | None]]


def read_dataset(root: Path, first: str | None = None, last: str | None = None) -> list[Stimulus]:
    """The images from `first` to `last`, by name in natural order, that have gaze data."""
    entries = _entries(root)
    folder = _find(entries, _IMAGE_FOLDER, root)[0]
    paths = list_images(folder)
    tables = [path for path in entries if path.name.lower() == "fixations.csv"]
    read_gaze = _from_table(tables[0], paths) if tables else _from_maps(root, entries)
    start, end = _place(paths, first, 0), _place(paths, last, len(paths) - 1)
    if start > end:
        raise InputError(f"{folder}: {first} comes after {last}")
    stimuli = []
    for path in paths[start : end + 1]:
        try:
            image = read_image(path)
        except InputError as error:
            _log.warning("skipped %s", error)
            continue
        fixations, density = read_gaze(path, size_of(image))
        if fixations is None and density is None:
            _log.warning("skipped %s: it has no fixations", path)
            continue
        scale = min(sqrt(SCORING_PIXELS / (image.shape[0] * image.shape[1])), 1)
        size = tuple(max(round(side * scale), 1) for side in size_of(image))
        density = None if density is None else cv2.resize(density, size, interpolation=cv2.INTER_AREA)
        stimuli.append(
            Stimulus(path.name, cv2.resize(image, size, interpolation=cv2.INTER_AREA), fixations, density)
        )
    if not stimuli:
        raise InputError(f"{root}: no image in {folder.name} has fixations")
    return stimuli


def _entries(root: Path) -> list[Path]:
    """Folders and data files near the root, the shallowest first."""
    if not root.is_dir():
        raise InputError(f"{root}: not a folder; a data set is a folder of images and fixations")
    entries, level = [], [root]
    for _ in range(_SEARCH_DEPTH):
        level = [
            path
            for folder in level
            for path in sorted(folder.glob("[!._]*"))
            if path.suffix.lower() not in IMAGE_SUFFIXES
        ]
        entries += level
    return entries


def _find(entries: list[Path], pattern: re.Pattern[str], root: Path) -> list[Path]:
    folders = [
        path
        for path in entries
        if pattern.fullmatch(re.sub(r"[\W_]", "", path.name.lower()))
        and any(file.suffix.lower() in IMAGE_SUFFIXES for file in path.glob("*"))
    ]
    if not folders:
        raise InputError(
            f"{root}: a data set needs a folder images/, and beside it fixations.csv (image,x,y) or a folder "
            "maps/; MIT1003 and TORONTO are read as published"
        )
    return folders


def _place(paths: list[Path], name: str | None, default: int) -> int:
    if name is None:
        return default
    for index, path in enumerate(paths):
        if name in (path.name, path.stem):
            return index
    raise InputError(
        f"{paths[0].parent}: no image {name!r}; they run from {paths[0].stem} to {paths[-1].stem}"
    )


def _from_table(path: Path, images: list[Path]) -> _GazeReader:
    table = read_table(path, _COLUMNS)
    by_name = {name.casefold(): image for image in images for name in (image.stem, image.name)}
    rows = defaultdict(list)
    for row, name in enumerate(table["image"]):
        image = by_name.get(re.split(r"[/\\]", name)[-1].casefold())
        if image is None:
            raise table.error(row, f"{images[0].parent} has no image {name!r}")
        rows[image].append(row)
    points_px = table.stack("x_px", "y_px")
    if points_px.max() <= 1:
        raise InputError(f"{path}: no x or y exceeds 1; give them in pixels, not as shares of the image")

    def read(image: Path, size: tuple[int, int]) -> tuple[np.ndarray | None, None]:
        shares = points_px[rows[image]] / size
        inside = ((shares >= 0) & (shares < 1)).all(axis=1)
        if not inside.all():
            line = table.lines[rows[image][int(inside.argmin())]]
            _log.warning("%s, line %d: left out %d fixations off %s", path, line, (~inside).sum(), image.name)
        return shares[inside] if inside.any() else None, None

    return read


def _from_maps(root: Path, entries: list[Path]) -> _GazeReader:
    maps = defaultdict(list)
    for folder in _find(entries, _MAP_FOLDER, root):
        for path in list_images(folder):
            maps[_MAP_ENDING.sub("", path.stem.casefold())].append(path)
    toronto_points = _toronto_points(entries)

    def read(image: Path, size: tuple[int, int]) -> tuple[np.ndarray | None, np.ndarray | None]:
        stem = image.stem.casefold()
        fixations, density = toronto_points.get(stem), None
        for path in maps[stem] or maps[f"d{stem}"]:  # TORONTO's map of 7.jpg is d7.jpg
            grey = to_grey(read_image(path))
            if _holds_lone_points(grey):
                fixations = _shares(grey > grey.max() / 2)  # JPEG leaves faint rings around each point
            elif grey.any():
                density = grey.astype(np.float32)
        return fixations, density

    return read


def _toronto_points(entries: list[Path]) -> dict[str, np.ndarray | None]:
    """TORONTO keeps its fixations in a MATLAB file, as one mask per image in the order of their numbers."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    for path in entries:
        if path.name.lower() == "origfixdata.mat":
            try:
                masks = loadmat(path)["white"].ravel()
            except (KeyError, MatReadError, OSError, ValueError) as error:
                raise InputError(f"{path}: cannot read the variable 'white': {error}") from None
            return {str(number): _shares(mask) for number, mask in enumerate(masks, 1)}
    return {}


def _holds_lone_points(grey: np.ndarray) -> bool:
    return bool(cv2.blur(grey, (7, 7)).max() < 0.5 * grey.max())


def _shares(mask: np.ndarray) -> np.ndarray | None:
    rows, columns = mask.nonzero()
    return (np.column_stack([columns, rows]) + 0.5) / size_of(mask) if len(rows) else None
