"""Recognising a place with no help from the filter's pose: SIFT proposes, geometry and patches verify."""

from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.sift import describe_points
from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.geometry import Array, compose, lift, to_body, wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.loops.resection import improve, resect
from gazeslam.slam.mapping.database import SIFT_SIDE_PX, Database
from gazeslam.slam.tracking.observer import Observer
from gazeslam.slam.tracking.patch.corners import to_tips
from gazeslam.slam.tracking.protocol import View

_REGIONS, _CORNERS = 24, 60
_SCALES = (0.75, 1.1, 1.6)
_MIN_SIMILARITY, _MAX_MATCHES = 0.8, 60
_HYPOTHESES = 4
_SEARCH_SIGMA_PX, _GATE_SIGMAS = 5.0, 2.5
_MAX_SEARCHES = 24
_MIN_PATCH_SCORE = 0.88
_FAMILIAR_NOVELTY, _SAME_VIEWPOINT_M, _UNHIDDEN_M = 0.3, 0.3, 0.7
_MIN_WITNESSES, _MIN_FOUND_SHARE = 5, 0.45


class Place(NamedTuple):
    pose: Array  # of the body
    covariance: Array
    key_frame: int  # of a landmark that the pose rests on
    witnesses: Array  # the landmarks that agree on it
    due: int  # how many should have been found
    absentees: Array  # not found, though seen before from this very spot, so that no wall can hide them

    @property
    def is_convincing(self) -> bool:
        return len(self.witnesses) >= max(_MIN_WITNESSES, _MIN_FOUND_SHARE * self.due)


class Survey(NamedTuple):
    """What the map holds around a pose."""

    off_the_map_m: float  # to the nearest spot that a landmark was seen from
    familiar: Array  # the landmarks that should be easy to recognise
    pans_rad: Array  # at which they lie


class PlaceRecogniser:
    def __init__(
        self, camera: Camera, ekf: Ekf, database: Database, observer: Observer, attention: Attention
    ) -> None:
        self._camera, self._ekf, self._database = camera, ekf, database
        self._observer, self._attention = observer, attention
        self._mount = np.array([*camera.mount_xyz_m[:2], 0.0])

    def propose(self, view: View, head: HeadAngles, rows: Array) -> list[Place]:
        """The places among the landmarks `rows` that the view resembles, each one verified, best first."""
        guesses = resect(*self._sight(head, *self._match(view, rows)), 4.0, _HYPOTHESES)
        poses = [compose(guess.pose, -self._mount) for guess in guesses if guess.inliers.any()]
        places = [self.verify(view, head, rows, pose) for pose in poses]
        return sorted(places, key=lambda place: -len(place.witnesses))

    def verify(
        self, view: View, head: HeadAngles, rows: Array, pose: Array, covariance: Array | None = None
    ) -> Place:
        """Look for every landmark in view from a pose. With no `covariance`, that pose is only a hint."""
        world_from_camera = self._camera_at(pose, head, rows)
        looks = self._observer.in_view(world_from_camera, rows)
        looks = looks.take(np.argsort(looks.novelty, kind="stable")[:_MAX_SEARCHES])
        findings = self._observer.search(
            view, looks, np.tile(_SEARCH_SIGMA_PX**2 * np.eye(2), (len(looks.rows), 1, 1))
        )
        found = (findings.scores > _MIN_PATCH_SCORE).nonzero()[0]
        sight = self._sight(head, findings.pixels_uv[found], looks.rows[found])
        if covariance is None:
            fits = resect(*sight, _GATE_SIGMAS)
        else:
            fits = [improve(compose(pose, self._mount), covariance, *sight, _GATE_SIGMAS)]
        witnesses, key_frame, covariance = rows[:0], -1, np.eye(3)
        if fits and fits[0].inliers.any():
            witnesses = looks.rows[found[fits[0].inliers]]
            key_frame = int(self._ekf.landmarks.anchor[witnesses[0]])
            pose, covariance = compose(fits[0].pose, -self._mount), fits[0].covariance
        missing = np.setdiff1d(looks.rows, witnesses)
        novelty, offsets_m = self._observer.novelty(world_from_camera, missing)
        is_due = novelty < _FAMILIAR_NOVELTY
        absentees = missing[is_due & (offsets_m < _SAME_VIEWPOINT_M)]
        return Place(pose, covariance, key_frame, witnesses, len(witnesses) + int(is_due.sum()), absentees)

    def survey(self, pose: Array, rows: Array) -> Survey:
        world_from_camera = self._camera_at(pose, HeadAngles(), rows)
        novelty, offsets_m = self._observer.novelty(world_from_camera, rows)
        familiar = rows[(novelty < _FAMILIAR_NOVELTY) & (offsets_m < _UNHIDDEN_M)]
        ahead_m, left_m = to_body(compose(pose, self._mount), self._ekf.positions_world_m(familiar)[:, :2]).T
        return Survey(float(offsets_m.min()), familiar, np.arctan2(left_m, ahead_m))

    def _camera_at(self, pose: Array, head: HeadAngles, rows: Array) -> Array:
        """At the height of the nearest key frame, since the map may be slightly tilted."""
        world_from_camera = lift(pose) @ self._camera.body_from_camera(head)
        key_frames_m = self._ekf.poses.world_from_frame[self._ekf.landmarks.anchor[rows], :3, 3]
        nearest = np.linalg.norm(key_frames_m[:, :2] - pose[:2], axis=1).argmin()
        world_from_camera[2, 3] = key_frames_m[nearest, 2]
        return world_from_camera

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
            (descriptors @ self._database.sift_of(rows).T).reshape(len(corners), len(_SCALES), -1).max(axis=1)
        )
        # Each landmark takes its own best corner, so that a place and its twin are both proposed.
        corner, best = similarity.argmax(axis=0), similarity.max(axis=0)
        chosen = np.argsort(-best, kind="stable")[:_MAX_MATCHES]
        chosen = chosen[best[chosen] > _MIN_SIMILARITY]
        return corners[corner[chosen]], rows[chosen]

    def _sight(self, head: HeadAngles, pixels_uv: Array, rows: Array) -> tuple[Array, Array]:
        """The points and the rays that a resection takes."""
        points_m = self._ekf.positions_world_m(rows)
        points_m[:, 2] -= self._ekf.poses.world_from_frame[self._ekf.landmarks.anchor[rows], 2, 3]
        rays = self._camera.rays(pixels_uv) @ self._camera.body_from_camera(head)[:3, :3].T
        return points_m, rays


def are_apart(pose: Array, other: Array) -> bool:
    return bool(np.hypot(*(pose - other)[:2]) > 0.5 or abs(wrap_rad(pose[2] - other[2])) > 0.3)
