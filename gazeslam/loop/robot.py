"""The robot's side of the loop: estimator, gaze and perhaps a behaviour. It never sees the truth."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.base.errors import GazeslamError
from gazeslam.loop.own_saliency import OwnSaliency
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Command, Frame
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.estimator import Estimator
from gazeslam.slam.gaze.route import RouteProgress
from gazeslam.slam.gaze.view import GazePolicy, GazeView

_NO_ROUTE = np.zeros((0, 2))


class Behaviour(Protocol):
    """The robot's side of a mission. It lives in `slam` and never sees the truth."""

    @property
    def finished(self) -> bool:
        """True ends the run after this frame."""

    def route_ahead_body_m(self) -> Array | None:
        """Points (n, 2) of the path it means to drive, for gaze. None while the scenario's route steers."""

    def act(self, frame: Frame, estimate: Estimate, estimator: Estimator, command: Command) -> Command:
        """The command to send, given the one that holds the gaze policy's choice."""


@dataclass
class Robot:
    settings: Any  # a scenario as the robot is told it, or a recording's settings
    estimator: Any  # an `Estimator`, or another in a `PlainEstimator`
    attention: Attention | None = None
    find_movers: Any = None
    gaze: GazePolicy | None = None  # None on a recording, which takes no commands
    route: RouteProgress | None = None
    behaviour: Behaviour | None = None
    added_tilt_rad: float = 0.0  # `gaze.tilt_rad`, for a policy that does not take it
    _stopwatch: Stopwatch = field(default_factory=Stopwatch)
    _start_pose: Array | None = None

    @property
    def finished(self) -> bool:
        return self.behaviour is not None and self.behaviour.finished

    @property
    def stage_s(self) -> dict[str, float]:
        return {**self.estimator.stage_s, **self._stopwatch.stage_s}

    @property
    def own_saliency(self) -> OwnSaliency | None:
        model = self.attention.model if self.attention else None
        return model if isinstance(model, OwnSaliency) else None

    def perceive(self, frame: Frame) -> Estimate:
        if own := self.own_saliency:
            self._stopwatch.start()
            own.begin(frame)
            self._stopwatch.lap("saliency")
        if self.settings.odometry.scale != 1:
            frame = self._with_wheels_corrected(frame)
        return self.estimator.step(frame)

    def _with_wheels_corrected(self, frame: Frame) -> Frame:
        start = self._start_pose = frame.odometry_pose if self._start_pose is None else self._start_pose
        motion_at = frame.motion_at

        def corrected(values: Array) -> Array:
            return np.concatenate(
                [start[:2] + (values[:2] - start[:2]) / self.settings.odometry.scale, values[2:]]
            )

        between_frames = (lambda time_s: corrected(motion_at(time_s))) if motion_at else None
        return replace(frame, odometry_pose=corrected(frame.odometry_pose), motion_at=between_frames)

    def gaze_view(self, frame: Frame, estimate: Estimate) -> GazeView:
        route_body_m = self.behaviour.route_ahead_body_m() if self.behaviour else None
        if route_body_m is None:
            route_body_m = self.route.ahead_body_m(estimate, frame.odometry_pose) if self.route else _NO_ROUTE
        settings = self.settings
        return GazeView(
            frame,
            estimate,
            settings.camera.pinhole,
            settings.head,
            route_body_m,
            self.estimator.known_landmarks,
            self.estimator.joint_covariance,
            settings.odometry,
            settings.slam.sightings_per_frame(settings.camera),
            getattr(self.estimator, "floor_pairs", None),
        )

    def decide(self, frame: Frame, estimate: Estimate) -> Command:
        if self.gaze is None:
            return Command()
        self._stopwatch.start()
        pan_rad, tilt_rad = as_head_angles(self.gaze.choose(self.gaze_view(frame, estimate)))
        command = Command(head=HeadAngles(pan_rad, tilt_rad + self.added_tilt_rad))
        self._stopwatch.lap("gaze")
        if self.behaviour:
            command = self.behaviour.act(frame, estimate, self.estimator, command)
            self._stopwatch.lap("behaviour")
        return command


def as_head_angles(choice: Any) -> HeadAngles:
    try:
        head = HeadAngles(*map(float, choice))
    except (TypeError, ValueError):
        head = HeadAngles(math.nan)
    if not math.isfinite(sum(head)):
        raise GazeslamError(
            f"the gaze policy chose {choice!r}; it should return finite HeadAngles(pan_rad, tilt_rad)"
        )
    return head
