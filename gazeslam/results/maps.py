"""`map.npz`: where the landmarks are, and all that the estimator needs to start among them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.archive import read_archive, write_archive
from gazeslam.formats.ply import write_ply
from gazeslam.slam.base.estimates import Landmarks
from gazeslam.slam.base.geometry import Array

if TYPE_CHECKING:
    from gazeslam.results.result import RunResult
    from gazeslam.slam.mapping.saved import SavedMap

MAP_VERSION = 2
_UNSEEN_RGB = (142, 95, 168)  # of a landmark that has no patch


@dataclass(frozen=True)
class _Positions:
    """What the map of any estimator holds. A `SavedMap` has these arrays too."""

    id: Array
    positions_world_m: Array

    def __post_init__(self) -> None:
        if self.positions_world_m.shape != (self.id.size, 3):
            raise ValueError("positions_world_m does not have three numbers for each id")


def write_map(path: Path, landmarks: Landmarks, saved_map: SavedMap | None) -> None:
    write_archive(
        path, "map", MAP_VERSION, saved_map or _Positions(landmarks.ids, landmarks.positions_world_m)
    )


def write_cloud(path: Path, result: RunResult) -> None:
    """The landmarks, in hindsight if the run was smoothed, each in the colour of the middle of its patch."""
    landmarks, saved = result.landmarks, result.saved_map
    colours_rgb = np.full((len(landmarks.ids), 3), _UNSEEN_RGB, np.uint8)
    if saved:
        middle = slice(saved.patch_rgb.shape[1] // 2 - 2, saved.patch_rgb.shape[1] // 2 + 3)
        _, rows, saved_rows = np.intersect1d(landmarks.ids, saved.id, return_indices=True)
        colours_rgb[rows] = saved.patch_rgb[saved_rows, middle, middle].mean(axis=(1, 2))
    smoothed_m = result.smoothed_landmarks_m
    write_ply(path, landmarks.positions_world_m if smoothed_m is None else smoothed_m, colours_rgb)


def read_positions_m(path: Path) -> Array:
    return read_archive(path, "map", MAP_VERSION, _Positions, [dict]).positions_world_m


def read_map(path: Path) -> SavedMap:
    """From the file, or from the run folder that holds it."""
    from gazeslam.slam.mapping.saved import SavedMap, add_places_to_version_1

    path = path / "map.npz" if path.is_dir() else path
    read_positions_m(path)
    with np.load(path) as archive:
        if "patch_rgb" not in archive:
            raise InputError(f"{path}: holds only positions; a run can start only in a map made from images")
    return read_archive(path, "map", MAP_VERSION, SavedMap, [add_places_to_version_1])
