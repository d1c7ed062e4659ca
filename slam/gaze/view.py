"""What a gaze policy is told."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import HeadDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame


class KnownLandmarks(NamedTuple):
    """The landmarks that could be recognised from where the robot is, in any direction. A row each."""

    offsets_m: Array = np.zeros((0, 3))  # from the camera, in the body's axes: forward, left, up
    is_tracked: Array = np.zeros(0, bool)
    unseen_for_m: Array = np.zeros(0)  # of travel
    sightings: Array = np.zeros(0, int)
    misses: Array = np.zeros(0, int)  # failed searches since the last sighting
    novelty: Array = np.zeros(0)  # 0 from where it was seen before; about the change of viewpoint in radians
    age_m: Array = np.zeros(0)  # of travel, since it was first seen
    ids: Array = np.zeros(0, int)

    @property
    def azimuths_rad(self) -> Array:
        """The pan that would centre each one."""
        return np.arctan2(self.offsets_m[:, 1], self.offsets_m[:, 0])


@dataclass(frozen=True)
class GazeView:
    frame: Frame
    estimate: Estimate
    camera: Camera
    head_limits: HeadDatasheet
    route_ahead_body_m: Array  # (n, 2): a point every 0.25 m of the next few metres; may be empty
    find_landmarks: Callable[[], KnownLandmarks] = KnownLandmarks

    @property
    def time_s(self) -> float:
        return self.frame.time_s

    @property
    def head(self) -> HeadAngles:
        return self.frame.head

    @cached_property
    def landmarks(self) -> KnownLandmarks:
        return self.find_landmarks()


class GazePolicy(Protocol):
    def choose(self, view: GazeView) -> HeadAngles:
        """Where the head should point. It moves there at its own speed, within its limits."""
