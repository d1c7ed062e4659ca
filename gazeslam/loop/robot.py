"""The robot's side of the loop: estimator, gaze and perhaps a behaviour. It never sees the truth."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attention.attend import Attention
from attention.base.errors import GazeslamError, InputError
from gazeslam.missions.protocol import Behaviour
from gazeslam.plugins import Plugin
from slam.base.camera import HeadAngles
from slam.base.estimates import Estimate, Landmarks
from slam.base.geometry import Array
from slam.base.sensors import Command, Frame
from slam.base.stopwatch import Stopwatch
from slam.estimator import Estimator, MoverFinder
from slam.gaze.view import GazePolicy, GazeView, KnownLandmarks
from slam.mapping.saved import SavedMap

_NO_LANDMARKS = Landmarks(np.zeros(0, int), np.zeros((0, 3)), np.zeros(0))


@dataclass
class Robot:
    settings: Any  # a scenario, or a recording's settings
    estimator: Any  # an `Estimator`, or another in a `PlainEstimator`
    attention: Attention | None = None
    gaze: GazePolicy | None = None  # None on a recording, which takes no commands
    planned_route_body_m: Callable[[], Array] = lambda: np.zeros((0, 2))
    behaviour: Behaviour | None = None
    _stopwatch: Stopwatch = field(default_factory=Stopwatch)

    @property
    def finished(self) -> bool:
        return self.behaviour is not None and self.behaviour.finished

    @property
    def stage_s(self) -> dict[str, float]:
        return {**self.estimator.stage_s, **self._stopwatch.stage_s}

    def gaze_view(self, frame: Frame, estimate: Estimate) -> GazeView:
        route_body_m = self.behaviour.route_ahead_body_m() if self.behaviour else None
        if route_body_m is None:
            route_body_m = self.planned_route_body_m()
        camera, head = self.settings.camera, self.settings.head
        return GazeView(frame, estimate, camera, head, route_body_m, self.estimator.known_landmarks)

    def decide(self, frame: Frame, estimate: Estimate) -> Command:
        if self.gaze is None:
            return Command()
        self._stopwatch.start()
        command = Command(head=_as_head_angles(self.gaze.choose(self.gaze_view(frame, estimate))))
        self._stopwatch.lap("gaze")
        if self.behaviour:
            command = self.behaviour.act(frame, estimate, self.estimator, command)
            self._stopwatch.lap("behaviour")
        return command


def _as_head_angles(choice: Any) -> HeadAngles:
    try:
        head = HeadAngles(*map(float, choice))
    except (TypeError, ValueError):
        head = HeadAngles(math.nan)
    if not math.isfinite(sum(head)):
        raise GazeslamError(
            f"the gaze policy chose {choice!r}; it should return finite HeadAngles(pan_rad, tilt_rad)"
        )
    return head


class PlainEstimator:
    """Completes an estimator that has `step`, but perhaps no map and no stage times."""

    def __init__(self, estimator: Any) -> None:
        self._estimator, self._stopwatch = estimator, Stopwatch()
        self.landmarks = getattr(estimator, "landmarks", lambda: _NO_LANDMARKS)
        self.known_landmarks = getattr(estimator, "known_landmarks", KnownLandmarks)
        self.export_map = getattr(estimator, "export_map", lambda: None)

    def __getattr__(self, name: str) -> Any:
        """A mission may need more, which the estimator must then have itself."""
        if not name.startswith("_") and not hasattr(self._estimator, name):
            raise InputError(
                f"the mission needs {name}, which {type(self._estimator).__name__} does not have"
            )
        return getattr(self._estimator, name)

    @property
    def stage_s(self) -> Mapping[str, float]:
        return getattr(self._estimator, "stage_s", self._stopwatch.stage_s)

    def step(self, frame: Frame) -> Estimate:
        self._stopwatch.start()
        estimate = self._estimator.step(frame)
        self._stopwatch.lap("estimation")
        if not isinstance(estimate, Estimate):
            raise GazeslamError(f"step() returned {type(estimate).__name__}; it should return an Estimate")
        return estimate


def build_robot(
    settings: Any,
    plugins: Mapping[str, Plugin],
    saved_map: SavedMap | None = None,
    find_movers: MoverFinder | None = None,
    is_log: bool = False,
) -> Robot:
    """A robot without gaze, from a scenario or a recording's settings."""
    has_images = not is_log and settings.slam.sightings == "camera"
    _refuse_unused(plugins, saved_map, has_images)
    attention = Attention(settings.attention, build_plugin(plugins, "attention.model", settings))
    if own := build_plugin(plugins, "slam.estimator", settings, attention=attention, settings=settings.slam):
        return Robot(settings, PlainEstimator(own), attention)
    if not has_images:
        from slam.bearings.estimator import BearingEstimator

        sensors = settings.camera, settings.odometry, settings.head
        own = BearingEstimator(*sensors, settings.slam, getattr(settings, "bearings", None))
        return Robot(settings, PlainEstimator(own))
    estimator = Estimator(
        settings.camera,
        settings.odometry,
        settings.head,
        attention,
        settings.slam,
        tracker=build_plugin(plugins, "slam.tracker", settings),
        loop_closer=build_plugin(plugins, "slam.loop_closer", settings),
        saved_map=saved_map,
        find_movers=find_movers,
    )
    return Robot(settings, estimator, attention)


def _refuse_unused(plugins: Mapping[str, Plugin], saved_map: SavedMap | None, has_images: bool) -> None:
    if has_images and "slam.estimator" not in plugins:
        return
    unused = [key for key in ("slam.tracker", "slam.loop_closer") if key in plugins]
    unused += ["a saved map"] * bool(saved_map) + ["attention.model"] * (
        "attention.model" in plugins and not has_images
    )
    if unused:
        reason = "slam.estimator replaces the built-in estimator" if has_images else "this run has no images"
        raise InputError(f"{unused[0]} would go unused, because {reason}")


def build_plugin(plugins: Mapping[str, Plugin], key: str, settings: Any, /, **extras: Any) -> Any:
    """The user's part for this key, or None. It may ask for what a real robot knows of itself."""
    if key not in plugins:
        return None
    known = {"camera": settings.camera, "odometry": settings.odometry, "head": settings.head}
    return plugins[key].build(**known, seed=getattr(settings, "seed", 0), **extras)
