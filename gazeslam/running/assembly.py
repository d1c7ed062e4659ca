"""Builds the robot from its settings and the user's plug-ins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.factories import named_parameters
from gazeslam.loop.own_saliency import OwnSaliency
from gazeslam.loop.robot import Robot
from gazeslam.plugins import Plugin
from gazeslam.running.checked_tracker import CheckedTracker
from gazeslam.running.own_parts import gaze_plugin
from gazeslam.slam.base.estimates import Estimate, Landmarks
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.base.stopwatch import Stopwatch
from gazeslam.slam.estimator import Estimator, MoverFinder
from gazeslam.slam.gaze.view import KnownLandmarks
from gazeslam.slam.mapping.saved import SavedMap
from gazeslam.slam.navigation.trail import FixedPlaces

_NO_LANDMARKS = Landmarks(np.zeros(0, int), np.zeros((0, 3)), np.zeros(0))


class PlainEstimator:
    """Completes an estimator that has `step`, but perhaps no map and no stage times."""

    def __init__(self, estimator: Any) -> None:
        self._estimator, self._stopwatch = estimator, Stopwatch()
        self.landmarks = getattr(estimator, "landmarks", lambda: _NO_LANDMARKS)
        self.known_landmarks = getattr(estimator, "known_landmarks", KnownLandmarks)
        self.joint_covariance = getattr(estimator, "joint_covariance", None)
        self.export_map = getattr(estimator, "export_map", lambda: None)
        self.smoothed = getattr(estimator, "smoothed", lambda: None)
        self.findings = getattr(estimator, "findings", list)
        self._places = FixedPlaces()
        self.mark_place = getattr(estimator, "mark_place", self._places.mark_place)
        self.place_poses = getattr(estimator, "place_poses", self._places.place_poses)
        self.forget_pose = getattr(estimator, "forget_pose", lambda: None)

    @property
    def stage_s(self) -> Mapping[str, float]:
        return getattr(self._estimator, "stage_s", self._stopwatch.stage_s)

    def step(self, frame: Frame) -> Estimate:
        self._stopwatch.start()
        estimate = self._estimator.step(frame)
        self._stopwatch.lap("estimation")
        if not isinstance(estimate, Estimate):
            raise GazeslamError(f"step() returned {type(estimate).__name__}; it should return an Estimate")
        self._places.pose = estimate.pose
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
    model = build_plugin(plugins, "attention.model", settings)
    attention = Attention(settings.attention, None if model is None else OwnSaliency(model))
    if "slam.estimator" in plugins:
        own = build_plugin(plugins, "slam.estimator", settings, attention=attention, settings=settings.slam)
        if settings.slam.smooth:
            raise InputError(
                "--smooth would go unused, because slam.estimator replaces the built-in estimator"
            )
        return Robot(settings, PlainEstimator(own), attention)
    if not has_images:
        from gazeslam.slam.bearings.estimator import BearingEstimator

        sensors = settings.camera.pinhole, settings.odometry, settings.head
        own = BearingEstimator(*sensors, settings.slam, getattr(settings, "bearings", None))
        return Robot(settings, PlainEstimator(own))
    if settings.slam.detect_movers and find_movers is None:
        from gazeslam.slam.movers import finder

        find_movers = finder.MoverFinder(settings.camera.pinhole)
    tracker = build_plugin(plugins, "slam.tracker", settings)
    estimator = Estimator(
        settings.camera,
        settings.odometry,
        settings.head,
        attention,
        settings.slam,
        tracker=None if tracker is None else CheckedTracker(tracker),
        loop_closer=build_plugin(plugins, "slam.loop_closer", settings),
        saved_map=saved_map,
        find_movers=find_movers,
    )
    return Robot(settings, estimator, attention, find_movers)


def add_gaze(robot: Robot, plugins: Mapping[str, Plugin]) -> None:
    settings, plugin = robot.settings, gaze_plugin(robot.settings, plugins)
    tilt, tilt_rad = {}, settings.gaze.tilt_rad
    if tilt_rad is None and settings.slam.detect_movers and settings.gaze.policy == "active":
        tilt_rad = 0.0  # a camera that stoops to the floor sees only people's legs
    if tilt_rad is not None:
        factory = plugin.factory()
        if factory and "tilt_rad" in named_parameters(factory):
            tilt["tilt_rad"] = tilt_rad
        else:
            robot.added_tilt_rad = tilt_rad
    robot.gaze = build_plugin({plugin.key: plugin}, plugin.key, settings, **tilt)


def _refuse_unused(plugins: Mapping[str, Plugin], saved_map: SavedMap | None, has_images: bool) -> None:
    if has_images and "slam.estimator" not in plugins:
        return
    keys = ["slam.tracker", "slam.loop_closer"] + ([] if has_images else ["attention.model"])
    unused = [key for key in keys if key in plugins] + (["a saved map"] if saved_map else [])
    if unused:
        reason = "slam.estimator replaces the built-in estimator" if has_images else "this run has no images"
        raise InputError(f"{unused[0]} would go unused, because {reason}")


def build_plugin(plugins: Mapping[str, Plugin], key: str, settings: Any, /, **extras: Any) -> Any:
    """The user's part for this key, or None. It may ask for what a real robot knows of itself."""
    if key not in plugins:
        return None
    known = {"camera": settings.camera.pinhole, "odometry": settings.odometry, "head": settings.head}
    options = getattr(settings, key.partition(".")[0]).options
    return plugins[key].build(options, **known, seed=getattr(settings, "seed", 0), **extras)
