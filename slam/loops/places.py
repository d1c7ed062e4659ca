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
from slam.tracking.patch.corners import to_tips
from slam.tracking.protocol import View

_REGIONS, _CORNERS = 24, 60
_SCALES = (0.75, 1.1, 1.6)
_MIN_SIMILARITY, _MAX_MATCHES = 0.8, 60
_HYPOTHESES = 4
_SEARCH_SIGMA_PX = 5.0
_MAX_SEARCHES = 24
_MIN_PATCH_SCORE = 0.88
_FAMILIAR_NOVELTY = 0.3
_MIN_WITNESSES, _MIN_FOUND_SHARE = 5, 0.45
_REFUTING_SHARE = 0.15


class Place(NamedTuple):
    pose: Array  # of the body
    covariance: Array
    key_frame: int  # of a landmark that the pose rests on
    witnesses: Array  # the landmarks that agree on it
    due: int  # how many should have been found

    @property
    def is_convincing(self) -> bool:
        return len(self.witnesses) >= max(_MIN_WITNESSES, _MIN_FOUND_SHARE * self.due)

    @property
    def is_refuted(self) -> bool:
        return self.due >= _MIN_WITNESSES and len(self.witnesses) < _REFUTING_SHARE * self.due


class PlaceRecogniser:
    def __init__(
        self, camera: Camera, ekf: Ekf, database: Database, observer: Observer, attention: Attention
    ) -> None:
        self._camera, self._ekf, self._database = camera, ekf, database
        self._observer, self._attention = observer, attention
        self._centre_to_body = np.array([-camera.mount_xyz_m[0], -camera.mount_xyz_m[1], 0.0])

    def propose(self, view: View, head: HeadAngles, rows: Array) -> list[Place]:
        """The places among the landmarks `rows` that the view resembles, each one verified, best first."""
        pixels_uv, matched = self._match(view, rows)
        guesses = self._resect(head, pixels_uv, matched, 4.0, _HYPOTHESES)
        poses = [compose(guess.pose, self._centre_to_body) for guess in guesses if guess.inliers.any()]
        places = [self.verify(view, head, rows, pose) for pose in poses]
        return sorted(places, key=lambda place: -len(place.witnesses))

    def verify(self, view: View, head: HeadAngles, rows: Array, pose: Array) -> Place:
        """Look for every landmark that would be in view from a pose."""
        ekf = self._ekf
        world_from_camera = lift(pose) @ self._camera.body_from_camera(head)
        key_frames_m = ekf.poses.world_from_frame[ekf.landmarks.anchor[rows], :3, 3]
        world_from_camera[2, 3] = key_frames_m[
            np.linalg.norm(key_frames_m[:, :2] - pose[:2], axis=1).argmin(), 2
        ]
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
                return Place(pose, fit.covariance, key_frame, witnesses, int(due.sum()))
        return Place(pose, np.eye(3), -1, rows[:0], int((looks.novelty < _FAMILIAR_NOVELTY).sum()))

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
        corners = to_tips(smooth, corners.reshape(-1, 2)).astype(float)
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


def are_apart(pose: Array, other: Array) -> bool:
    return bool(np.hypot(*(pose - other)[:2]) > 0.5 or abs(wrap_rad(pose[2] - other[2])) > 0.3)
