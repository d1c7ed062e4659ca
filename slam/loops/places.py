"""Recognising a place with no help from the filter's pose: SIFT proposes, geometry and patches verify."""

from typing import NamedTuple

import cv2
import numpy as np

from attention.attend import Attention
from attention.sift import describe_points
from slam.base.camera import Camera, HeadAngles
from slam.base.geometry import Array, compose, lift, wrap_rad
from slam.filter.ekf import Ekf
from slam.loops.resection import Resection, resect
from slam.mapping.database import Database
from slam.mapping.upkeep import SIFT_SIDE_PX
from slam.tracking.observer import Observer
from slam.tracking.protocol import View

_REGIONS, _CORNERS = 24, 60
_SCALES = (0.75, 1.1, 1.6)
_MIN_SIMILARITY, _MAX_MATCHES = 0.8, 60
_HYPOTHESES = 3
_SEARCH_SIGMA_PX = 5.0
_MAX_SEARCHES = 24
_MIN_PATCH_SCORE = 0.88
_FAMILIAR_NOVELTY = 0.3
_MIN_WITNESSES, _MIN_FOUND_SHARE = 5, 0.45
_RIVAL_SHARE = 0.5


class Place(NamedTuple):
    pose: Array  # of the body
    covariance: Array
    key_frame: int  # of a landmark that the pose rests on
    witnesses: int
    found_share: float  # of the landmarks that should have been found


class PlaceRecogniser:
    def __init__(
        self, camera: Camera, ekf: Ekf, database: Database, observer: Observer, attention: Attention
    ) -> None:
        self._camera, self._ekf, self._database = camera, ekf, database
        self._observer, self._attention = observer, attention
        self._centre_to_body = np.array([-camera.mount_xyz_m[0], -camera.mount_xyz_m[1], 0.0])

    def recognise(self, view: View, head: HeadAngles, rows: Array) -> Place | None:
        """The one place among the landmarks `rows` that explains the view. Two that do cancel out."""
        pixels_uv, matched = self._match(view, rows)
        places = [
            self.verify(
                view, head, rows, compose(guess.pose, self._centre_to_body), matched[guess.inliers][0]
            )
            for guess in self._resect(head, pixels_uv, matched, 4.0, _HYPOTHESES)
            if guess.inliers.any()
        ]
        found = sorted((place for place in places if place), key=lambda place: -place.witnesses)
        if not found or not is_convincing(found[0]):
            return None
        best = found[0]
        for rival in found[1:]:
            elsewhere = (
                np.hypot(*(rival.pose - best.pose)[:2]) > 0.5
                or abs(wrap_rad(rival.pose[2] - best.pose[2])) > 0.3
            )
            if elsewhere and rival.witnesses >= _RIVAL_SHARE * best.witnesses:
                return None
        return best

    def verify(self, view: View, head: HeadAngles, rows: Array, pose: Array, nearby: int) -> Place | None:
        """Look for every landmark that would be in view from a pose. `nearby` is one that gives the floor's height."""
        ekf = self._ekf
        world_from_camera = lift(pose) @ self._camera.body_from_camera(head)
        world_from_camera[2, 3] = ekf.poses.world_from_frame[ekf.landmarks.anchor[nearby], 2, 3]
        looks = self._observer.in_view(world_from_camera)
        index = np.isin(looks.rows, rows).nonzero()[0]
        looks = looks.take(index[np.argsort(looks.novelty[index], kind="stable")[:_MAX_SEARCHES]])
        findings = self._observer.search(
            view, looks, np.tile(_SEARCH_SIGMA_PX**2 * np.eye(2), (len(looks.rows), 1, 1))
        )
        found = findings.scores > _MIN_PATCH_SCORE
        for fit in self._resect(head, findings.pixels_uv[found], looks.rows[found], 2.5, 1):
            witnesses = looks.rows[found][fit.inliers]
            if len(witnesses):
                due = (looks.novelty < _FAMILIAR_NOVELTY) | np.isin(looks.rows, witnesses)
                pose, key_frame = (
                    compose(fit.pose, self._centre_to_body),
                    int(ekf.landmarks.anchor[witnesses[0]]),
                )
                return Place(pose, fit.covariance, key_frame, len(witnesses), len(witnesses) / due.sum())
        return None

    def _match(self, view: View, rows: Array) -> tuple[Array, Array]:
        """Corners inside attended regions, and the stored landmarks that they resemble most."""
        attended = np.zeros_like(view.grey)
        for region in self._attention.regions(view.image, _REGIONS):
            left, top, right, bottom = region.box
            attended[top:bottom, left:right] = 1
        smooth = cv2.GaussianBlur(view.grey, (3, 3), 0)
        corners = cv2.goodFeaturesToTrack(smooth, _CORNERS, 0.01, 5, mask=attended, blockSize=5)
        if corners is None:
            return np.zeros((0, 2)), rows[:0]
        corners = corners.reshape(-1, 2).astype(float)
        sizes_px = np.tile(_SCALES, len(corners)) * SIFT_SIDE_PX
        descriptors = describe_points(view.grey, corners.repeat(len(_SCALES), axis=0), sizes_px)
        similarity = (
            (descriptors @ self._database.sift[rows].T).reshape(len(corners), len(_SCALES), -1).max(axis=1)
        )
        # Each landmark takes its own best corner, so that a place and its twin are both proposed.
        corner, best = similarity.argmax(axis=0), similarity.max(axis=0)
        chosen = np.argsort(-best, kind="stable")[:_MAX_MATCHES]
        chosen = chosen[best[chosen] > _MIN_SIMILARITY]
        return corners[corner[chosen]], rows[chosen]

    def _resect(
        self, head: HeadAngles, pixels_uv: Array, rows: Array, gate_sigmas: float, most: int
    ) -> list[Resection]:
        points_m = self._ekf.positions_world_m(rows)
        points_m[:, 2] -= self._ekf.poses.world_from_frame[self._ekf.landmarks.anchor[rows], 2, 3]
        rays = self._camera.rays(pixels_uv) @ self._camera.body_from_camera(head)[:3, :3].T
        return resect(points_m, rays, gate_sigmas, most)


def is_convincing(place: Place) -> bool:
    return place.witnesses >= _MIN_WITNESSES and place.found_share >= _MIN_FOUND_SHARE
