"""What a gaze policy is told."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gazeslam.base.errors import GazeslamError
from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.gaze.information import Forecast, forecast

_AHEAD_M = 0.5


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

    @property
    def elevations_rad(self) -> Array:
        """The tilt that would centre each one."""
        return np.arctan2(self.offsets_m[:, 2], np.hypot(self.offsets_m[:, 0], self.offsets_m[:, 1]))

    @property
    def chances(self) -> Array:
        """Of finding each one, were it in view."""
        return np.where(self.is_tracked, 1.0, 0.8 * 0.6**self.misses * np.maximum(1 - self.novelty, 0))


@dataclass(frozen=True)
class GazeView:
    frame: Frame
    estimate: Estimate
    camera: Camera
    head_limits: HeadDatasheet
    route_ahead_body_m: Array  # (n, 2): a point every 0.25 m of the next few metres; may be empty
    find_landmarks: Callable[[], KnownLandmarks] = KnownLandmarks
    find_covariance: Callable[[Array], Array] | None = None
    odometry: OdometryDatasheet = field(default_factory=OdometryDatasheet)
    sightings_per_frame: int = 10
    floor_pairs: int | None = None  # of views that have measured distance so far; None if none ever will

    @property
    def time_s(self) -> float:
        return self.frame.time_s

    @property
    def head(self) -> HeadAngles:
        return self.frame.head

    @cached_property
    def landmarks(self) -> KnownLandmarks:
        return self.find_landmarks()

    def joint_covariance(self, ids: ArrayLike) -> Array:
        """Of the pose (x, y, yaw) and the world positions of these landmarks: (3 + 3n, 3 + 3n)."""
        ids = np.asarray(ids, np.int64).reshape(-1)
        if len(ids) and len(unknown := ids[~np.isin(ids, self.landmarks.ids)]):
            raise GazeslamError(f"joint_covariance: {unknown[0]} is not among view.landmarks.ids")
        if self.find_covariance is not None:
            return self.find_covariance(ids)
        if len(ids):
            raise GazeslamError("the gaze policy needs an estimator with a method joint_covariance(ids)")
        return self.estimate.covariance

    def forecast(
        self, pans_rad: ArrayLike, tilts_rad: ArrayLike | None = None, ahead_m: float = _AHEAD_M
    ) -> Forecast:
        """The pose's covariance `ahead_m` along the route, blind and looking each way.

        Pans and tilts are broadcast together. Without tilts, the head keeps its own.
        """
        if not 0 <= ahead_m < np.inf:
            raise GazeslamError(f"ahead_m is {ahead_m}; it should be a distance, zero or more")
        return forecast(self, pans_rad, self.head.tilt_rad if tilts_rad is None else tilts_rad, ahead_m)

    def expected_information(
        self, pans_rad: ArrayLike, tilts_rad: ArrayLike | None = None, ahead_m: float = _AHEAD_M
    ) -> Array:
        """What the known landmarks in each direction would tell of the pose, in nats. See `forecast`."""
        return self.forecast(pans_rad, tilts_rad, ahead_m).information_nats


class GazePolicy(Protocol):
    def choose(self, view: GazeView) -> HeadAngles:
        """Where the head should point. It moves there at its own speed, within its limits."""
