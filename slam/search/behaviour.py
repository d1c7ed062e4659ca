"""Two-camera search: attend in the main camera's frame, and recognise in the close-ups that come back."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazeslam.attention.maps.pyramid import size_of
from gazeslam.attention.search.target import close_up_box, features_in
from gazeslam.attention.search.top_down import SearchView, spread
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array, between, lift
from gazeslam.slam.base.sensors import Box, CloseUp, Command, Frame
from gazeslam.slam.estimator import Estimator
from gazeslam.slam.search.objects import KnownObject, ObjectSighting
from gazeslam.slam.search.scanning import Scan
from gazeslam.slam.search.settings import SearchSettings

_STILL_RAD_PER_S = 0.3
_LOOK_INTERVAL_S = 0.25
_LEAST_SCORE = 0.3
_LEAST_VISIBLE_SHARE = 0.5
_CLOSE_UP_PIXELS = 200 * 200
_LEAST_CLOSE_UP_SHARE = 0.15  # of the image's width


class _Look(NamedTuple):
    time_s: float
    odometry_pose: Array
    body_from_camera: Array


class ObjectSearch:
    finished = False

    def __init__(
        self, objects: list[KnownObject], camera: Camera, head: HeadDatasheet, settings: SearchSettings
    ) -> None:
        self.objects, self._camera, self._settings = objects, camera, settings
        self.looks = self.close_ups = 0
        self._scan = Scan(head)
        self._last_frame: Frame | None = None
        self._look: _Look | None = None

    def route_ahead_body_m(self) -> None:
        return None

    def act(self, frame: Frame, estimate: Estimate, estimator: Estimator, command: Command) -> Command:
        for close_up in frame.close_ups:
            self._recognise(close_up, frame, estimator)
        is_looking = self._can_look(frame)
        self._last_frame = frame
        if is_looking and frame.image is not None and not estimate.lost:
            self._look = _Look(frame.time_s, frame.odometry_pose, self._camera.body_from_camera(frame.head))
            command = replace(command, close_ups=self._attend(frame.image))
        return (
            replace(command, head=self._scan.target(frame.head, is_looking))
            if self._settings.scan
            else command
        )

    def _can_look(self, frame: Frame) -> bool:
        last = self._last_frame
        if last is None or (self._look and frame.time_s - self._look.time_s < _LOOK_INTERVAL_S):
            return False
        turned_rad = np.abs(np.subtract(frame.head, last.head)).max()
        return bool(turned_rad < _STILL_RAD_PER_S * (frame.time_s - last.time_s))

    def _attend(self, image: Array) -> tuple[Box, ...]:
        """The boxes likeliest to hold any object that is still wanted."""
        wanted = [each for each in self.objects if not each.is_settled]
        if not wanted:
            return ()
        self.looks += 1
        if self._settings.recognition == "whole-frame":
            return (Box(0, 0, *size_of(image)),)
        view, count = SearchView(image), self._settings.close_ups_per_look
        candidates = [
            candidate for each in wanted for candidate in each.target.top_down.candidates(view, count)
        ]
        chosen = spread(sorted(candidates, key=lambda candidate: -candidate.score), count)
        least_side_px = _LEAST_CLOSE_UP_SHARE * image.shape[1]
        return tuple(
            Box(*close_up_box(each.box, least_side_px, view.size))
            for each in chosen
            if each.score >= _LEAST_SCORE
        )

    def _recognise(self, close_up: CloseUp, frame: Frame, estimator: Estimator) -> None:
        assert self._look is not None
        self.close_ups += 1
        image, look = close_up.image_rgb, self._look
        pixels = _CLOSE_UP_PIXELS if self._settings.recognition == "attention" else image.size
        features = features_in(image, (0, 0, *size_of(image)), pixels)
        for each in self.objects:
            if each.is_settled or (each.sightings and each.sightings[-1].time_s == look.time_s):
                continue
            found = each.target.recognise(features, image)
            if found and found.is_close and found.visible_share >= _LEAST_VISIBLE_SHARE:
                centre_camera_m = each.centre_camera_m(found, close_up.camera)
                # The close-up shows the frame before this one, and a place can be marked only now.
                now_from_then = lift(between(frame.odometry_pose, look.odometry_pose))
                centre_body_m = (now_from_then @ look.body_from_camera @ [*centre_camera_m, 1])[:3]
                range_m = float(np.linalg.norm(centre_camera_m))
                each.sightings.append(
                    ObjectSighting(look.time_s, estimator.mark_place(), centre_body_m, range_m)
                )
