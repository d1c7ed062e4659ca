"""A known object, and where the robot has seen it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.search.recognition import UNIT_SQUARE, Recognition
from gazeslam.attention.search.target import Target
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array, lift
from gazeslam.slam.estimator import Estimator

_ENOUGH_SIGHTINGS = 2


class ObjectSighting(NamedTuple):
    time_s: float
    place: int  # the key frame that it hangs from, so that it moves with the map
    centre_body_m: Array
    range_m: float


@dataclass
class KnownObject:
    name: str
    target: Target
    size_m: tuple[float, float]  # the width and height of the pictured face
    sightings: list[ObjectSighting] = field(default_factory=list)

    @property
    def is_settled(self) -> bool:
        return len(self.sightings) >= _ENOUGH_SIGHTINGS

    def centre_camera_m(self, recognition: Recognition, camera: Camera) -> Array:
        """The face's known size turns its outline into a position."""
        corners_m = np.column_stack([(UNIT_SQUARE - 0.5) * self.size_m, np.zeros(4)])
        _, _, centre_m = cv2.solvePnP(
            corners_m, recognition.outline_uv, camera.matrix, None, flags=cv2.SOLVEPNP_SQPNP
        )
        return centre_m.ravel()

    def centre_world_m(self, estimator: Estimator) -> Array:
        """On the map as it stands now. The error of a range from size grows as the range squared."""
        poses = estimator.place_poses([sighting.place for sighting in self.sightings])
        centres_m = [
            (lift(pose) @ [*sighting.centre_body_m, 1])[:3]
            for pose, sighting in zip(poses, self.sightings, strict=True)
        ]
        return np.average(centres_m, axis=0, weights=[sighting.range_m**-4 for sighting in self.sightings])
