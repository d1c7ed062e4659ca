"""Past poses that move with the map when a loop closes."""

import math
from typing import Protocol

import numpy as np

from gazeslam.slam.base.geometry import Array, between, wrap_rad

PLACE_SPACING_M = 0.75


class Places(Protocol):
    """Permanent key frames, whose poses an estimator keeps up to date."""

    def mark_place(self) -> int: ...

    def place_poses(self, ids: Array) -> Array: ...


class FixedPlaces:
    """The places of a robot on dead reckoning, which nothing ever corrects. Set `pose` at each frame."""

    def __init__(self) -> None:
        self.pose: Array = np.zeros(3)
        self._poses: list[Array] = []

    def mark_place(self) -> int:
        self._poses.append(self.pose)
        return len(self._poses) - 1

    def place_poses(self, ids: Array) -> Array:
        return np.array([self._poses[place_id] for place_id in ids])


class Trail:
    """A sequence of poses, each kept relative to a place marked shortly before it."""

    def __init__(self) -> None:
        self._place_ids: list[int] = []
        self._place_rows: list[int] = []
        self._offsets: list[Array] = []

    def append(self, pose: Array, places: Places) -> None:
        """Add the robot's present pose."""
        if not self._place_ids or math.hypot(*self._offset(pose, places)[:2]) > PLACE_SPACING_M:
            self._place_ids.append(places.mark_place())
        self._place_rows.append(len(self._place_ids) - 1)
        self._offsets.append(self._offset(pose, places))

    def poses(self, places: Places) -> Array:
        """All poses (n, 3), where the map now puts them."""
        x, y, yaw = places.place_poses(np.array(self._place_ids))[self._place_rows].T
        forward, left, turn = np.array(self._offsets).T
        cos, sin = np.cos(yaw), np.sin(yaw)
        return np.column_stack(
            [x + cos * forward - sin * left, y + sin * forward + cos * left, wrap_rad(yaw + turn)]
        )

    def _offset(self, pose: Array, places: Places) -> Array:
        return between(places.place_poses(np.array(self._place_ids[-1:]))[0], pose)
