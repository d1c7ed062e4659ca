"""Route files, and the frames and odometry of one pass."""

import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.gist import GIST_SHAPE
from gazeslam.attention.images import iter_frames, list_images
from gazeslam.attention.maps.pyramid import size_of
from gazeslam.attention.settings import AttentionSettings
from gazeslam.base.errors import InputError
from gazeslam.base.text import Progress
from gazeslam.formats.archive import Arrays, read_archive, write_archive
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import read_trajectory
from gazeslam.scenarios.validation import validate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.routes.route import Route

VERSION = 2
TRAVEL_M_PER_RAD = 1.0  # turning on the spot passes key frames too

_log = logging.getLogger(__name__)


def write_route(path: Path, route: Route) -> None:
    write_archive(path, "route", VERSION, route)


def read_route(path: Path) -> tuple[Route, Attention]:
    """The route, and the attention that it was learned with."""
    route = read_archive(path, "route", VERSION, Route, [_add_frames_to_version_1])
    try:
        settings = dict(json.loads(str(route.attention_json)))
    except (ValueError, TypeError):
        raise InputError(f"{path}: a damaged route file: its attention settings are unreadable") from None
    return route, Attention(validate(AttentionSettings, settings, path))


def _add_frames_to_version_1(arrays: Arrays) -> Arrays:
    """It had no gists, and only the mean travel of each key frame's portion."""
    portions = arrays["frame_portions"]
    frames = np.arange(len(portions))
    middles = (np.searchsorted(portions, np.unique(portions)) + np.cumsum(np.bincount(portions)) - 1) / 2
    return arrays | {
        "frame_gists": np.zeros((len(frames), *GIST_SHAPE), np.int8),
        "frame_travel_m": np.interp(frames, middles, arrays["travel_m"]),
    }


def iter_pass(
    frames: Path, odometry: Path | str | None, progress: Progress | None
) -> Iterator[tuple[str, Array, float]]:
    """Each frame's name, its image, and the travel so far, which is NaN without odometry."""
    total = len(list_images(frames)) if frames.is_dir() else None
    travel_m = None if odometry is None else _travel_m(read_trajectory(Path(odometry)))

    def require_a_pose_each(frame_count: int | str) -> None:
        if travel_m is not None and frame_count != len(travel_m):
            raise InputError(
                f"{odometry}: has {len(travel_m)} poses, but {frames} has {frame_count} frames;"
                " give a pose for each frame"
            )

    if total is not None:
        require_a_pose_each(total)
    done, sizes = 0, []
    for done, (name, image) in enumerate(iter_frames(frames), 1):
        if travel_m is not None and done > len(travel_m):
            require_a_pose_each("more")
        if (size := "{}x{}".format(*size_of(image))) not in sizes:
            sizes.append(size)
            if done > 1:
                _log.warning(
                    "%s: %s is %s and the first frame %s; is it a stray?", frames, name, size, sizes[0]
                )
        yield name, image, math.nan if travel_m is None else float(travel_m[done - 1])
        if progress:
            progress(done, total)
    require_a_pose_each(done)


def _travel_m(poses: Trajectory) -> Array:
    """In three dimensions, so that a body's axes and a camera's give the same."""
    steps_m = np.linalg.norm(np.diff(poses.positions_m, axis=0), axis=1)
    half_turn_cosines = np.abs((poses.quaternions_xyzw[1:] * poses.quaternions_xyzw[:-1]).sum(axis=1))
    turns_rad = 2 * np.arccos(np.minimum(half_turn_cosines, 1))
    return np.append(0.0, (steps_m + TRAVEL_M_PER_RAD * turns_rad).cumsum())
