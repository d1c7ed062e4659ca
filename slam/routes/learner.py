"""The learning pass: long trajectories become landmarks, and each portion of the path gets a key frame."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.gist import gist_change
from gazeslam.attention.sift import unit_rows
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.routes.route import Route
from gazeslam.slam.routes.trajectories import PlainTracker
from gazeslam.slam.routes.views import REGIONS, STILL, RouteView, landmark_change, look_at

MAX_SHIFT_PX = 12.0
MAX_PORTION_FRAMES = 50


class _Seen(NamedTuple):
    view: RouteView
    trajectory_ids: list[int]


class RouteLearner:
    def __init__(self, attention: Attention) -> None:
        self._attention = attention
        self._tracker = PlainTracker(MAX_SHIFT_PX)
        self._portion: list[_Seen] = []
        self._names: list[str] = []
        self._travel_m: list[float] = []
        self._gists: list[Array] = []
        self._key_frames: list[dict[str, Array]] = []

    def add(self, name: str, image: Array, travel_m: float = math.nan) -> None:
        """Learn the next frame. `travel_m` is the odometry's account of the way from the first one."""
        view = look_at(image, self._attention)
        if not view.gist.any() or (self._gists and gist_change(view.gist, self._gists[-1]) < STILL):
            return
        if self._portion and (
            len(self._portion) == MAX_PORTION_FRAMES or landmark_change(view, self._portion[0].view) >= 1
        ):
            self._end_portion()
        trajectory_ids = [trajectory.id for trajectory in self._tracker.link(view.regions)]
        self._portion.append(_Seen(view, trajectory_ids))
        self._names.append(name)
        self._travel_m.append(travel_m)
        self._gists.append(view.gist)

    def finish(self) -> Route | None:
        """The route, or None if no frame had anything salient in it."""
        self._end_portion()
        if not any(key_frame["sift"].any() for key_frame in self._key_frames):
            return None
        frame_positions = [key_frame.pop("frame_positions") for key_frame in self._key_frames]
        return Route(
            attention_json=np.array(self._attention.settings.model_dump_json()),
            frame_names=np.array(self._names),
            frame_portions=np.repeat(np.arange(len(frame_positions)), list(map(len, frame_positions))),
            frame_positions=np.concatenate(frame_positions),
            frame_gists=np.array(self._gists),
            frame_travel_m=np.array(self._travel_m),
            **{
                name: np.array(np.broadcast_arrays(*(each[name] for each in self._key_frames)))
                for name in self._key_frames[0]
            },
        )

    def _end_portion(self) -> None:
        if self._portion:
            self._key_frames.append(_key_frame(self._portion))
        self._portion = []


def _key_frame(portion: list[_Seen]) -> dict[str, Array]:
    """The arrays of a `Route` for one portion, from its longest trajectories."""
    lengths = Counter(each for seen in portion for each in seen.trajectory_ids)
    chosen = [each for each, _ in lengths.most_common(REGIONS)]
    positions, descriptors, sift = (
        _along_trajectories(portion, chosen, name) for name in ("positions", "descriptors", "sift")
    )
    across, height = np.nanmean(positions, axis=0).T
    landmarks = {
        "horizontal_order": across.argsort().argsort().astype(np.int16),
        "mean_height": height,
        "height_deviation": np.nanmax(np.abs(positions[..., 1] - height), axis=0),
        "mean_descriptor": np.nanmean(descriptors, axis=0),
        "descriptor_sigma": np.nanstd(descriptors, axis=0),
        "mean_across": across,
        "sift": unit_rows(np.nansum(sift, axis=0)),
    }
    unused = (0, REGIONS - len(chosen))
    return {
        **{name: np.pad(array, [unused, (0, 0)][: array.ndim]) for name, array in landmarks.items()},
        "frame_positions": np.pad(positions, [(0, 0), unused, (0, 0)], constant_values=np.nan),
    }


def _along_trajectories(portion: list[_Seen], chosen: list[int], name: str) -> Array:
    """A view's attribute as (frames, trajectories, values), with NaN where a trajectory was not seen."""
    # With no region a descriptor's length is unknown; one column broadcasts to that of the other portions.
    width = max(1, *(getattr(seen.view, name).shape[-1] for seen in portion))
    values = np.full((len(portion), len(chosen), width), np.nan, np.float32)
    for frame, seen in zip(values, portion, strict=True):
        rows, columns = np.nonzero(np.equal.outer(seen.trajectory_ids, chosen))
        if len(rows):
            frame[columns] = getattr(seen.view, name)[rows]
    return values
