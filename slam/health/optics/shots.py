"""Pairs of pictures between which the camera has moved, by its odometry's word."""

import math
from typing import NamedTuple

from gazeslam.slam.base.geometry import Array, between, invert, lift

_LEAST_M, _LEAST_RAD = 0.09, 0.03  # of travel or of turning, for a picture to count as another


class Shot(NamedTuple):
    """A picture, and where the odometry and the head put its camera."""

    grey: Array
    odometry_pose: Array
    body_from_camera: Array


class Move(NamedTuple):
    """Two shots, and the camera's motion between them."""

    first: Shot
    second: Shot
    second_from_first: Array
    is_turn: bool


class Shots:
    """Cuts a stream of pictures into moves."""

    def __init__(self) -> None:
        self._first: Shot | None = None

    def add(self, shot: Shot) -> Move | None:
        """The move that this shot ends, if the camera has gone far enough."""
        first = self._first = self._first or shot
        step = lift(between(shot.odometry_pose, first.odometry_pose))
        motion = invert(shot.body_from_camera) @ step @ first.body_from_camera
        is_turn = bool(motion[:3, :3].trace() < 1 + 2 * math.cos(_LEAST_RAD))
        if not is_turn and math.hypot(*motion[:3, 3].tolist()) < _LEAST_M:
            return None
        self._first = shot
        return Move(first, shot, motion, is_turn)
