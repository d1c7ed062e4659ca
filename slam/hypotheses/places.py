"""The test of a pose against a view: which landmarks it finds, and which it should have found."""

from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.attend import Attention
from gazeslam.attention.sift import describe_points
from gazeslam.slam.base.geometry import Array, compose, invert, lift, to_body, wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.hypotheses.pnp import improve, solve_pnp
from gazeslam.slam.mapping.database import SIFT_SIDE_PX, Database
from gazeslam.slam.tracking.observer import Observer
from gazeslam.slam.tracking.patch.corners import to_tips
from gazeslam.slam.tracking.protocol import Findings, View

_REGIONS, _MOST_MATCHES, _MOST_SEARCHES, _MOST_GUESSES = 24, 60, 24, 4
_SCALES = (0.75, 1.1, 1.6)
_MIN_SIMILARITY = 0.8
_SEARCH_SIGMA_PX, _GATE_SIGMAS = 5.0, 2.5
_FAMILIAR_NOVELTY, _SAME_VIEWPOINT_M = 0.3, 0.3


class Place(NamedTuple):
    pose: Array  # of the body
    covariance: Array
    rise_m: float  # of the body, since the map may be slightly tilted
    inliers: Array  # the landmarks that agree on it
    findings: Findings  # of those
    misses: int  # landmarks that should have been easy to recognise
    absent: Array  # those of them that were seen from this very spot, so that no wall can hide them


class PlaceTest:
    def __init__(
        self, ekf: Ekf, database: Database, observer: Observer, attention: Attention, least_score: float
    ) -> None:
        self._ekf, self._database, self._observer, self._attention = ekf, database, observer, attention
        self._least_score = least_score

    def propose(self, view: View, rows: Array) -> list[Place]:
        """The places among the landmarks `rows` that the view resembles: SIFT proposes, patches verify."""
        guesses = solve_pnp(*self._sight(*self._match(view, rows)), 4.0, _MOST_GUESSES)
        return [
            self.verify(view, rows, compose(guess.pose, -self._mount))
            for guess in guesses
            if guess.inliers.any()
        ]

    def verify(
        self, view: View, rows: Array, pose: Array, covariance: Array | None = None, wide: float = 1.0
    ) -> Place:
        """Look for every landmark in view from a pose. With no `covariance`, that pose is only a hint."""
        camera, rise_m = self._camera_at(pose, rows)
        looks = self._observer.in_view(camera, rows)
        looks = looks.take(np.argsort(looks.novelty, kind="stable")[:_MOST_SEARCHES])
        search_px2 = _SEARCH_SIGMA_PX**2 * np.diag([wide**2, wide])
        findings = self._observer.search(view, looks, np.tile(search_px2, (len(looks.rows), 1, 1)))
        found = (findings.scores > self._least_score).nonzero()[0]
        sight = self._sight(
            findings.pixels_uv[found], looks.rows[found], camera[2, 3] if rise_m == 0 else None
        )
        if covariance is None:
            fits = solve_pnp(*sight, _GATE_SIGMAS)
        else:
            fits = [improve(compose(pose, self._mount), covariance, *sight, _GATE_SIGMAS)]
        found, covariance = found[fits[0].inliers] if fits else found[:0], np.eye(3)
        if len(found):
            pose, covariance = compose(fits[0].pose, -self._mount), fits[0].covariance
        missing = np.delete(looks.rows, found)
        novelty, offsets_m = self._observer.novelty(camera, missing)
        is_due = (novelty < _FAMILIAR_NOVELTY) & (self._database.is_stored | self._database.is_tracked)[
            missing
        ]
        absent = missing[is_due & (offsets_m < _SAME_VIEWPOINT_M)]
        return Place(
            pose, covariance, rise_m, looks.rows[found], findings.take(found), int(is_due.sum()), absent
        )

    def is_familiar(self, rows: Array) -> Array:
        novelty, offsets_m = self._observer.novelty(self._ekf.world_from_camera, rows)
        return (novelty < _FAMILIAR_NOVELTY) & (offsets_m < _SAME_VIEWPOINT_M)

    def survey(self, pose: Array, rows: Array) -> tuple[float, Array, Array]:
        """How far a pose is off the mapped ground, the landmarks familiar from it, and their pans."""
        novelty, offsets_m = self._observer.novelty(self._camera_at(pose, rows)[0], rows)
        familiar = rows[(novelty < _FAMILIAR_NOVELTY) & (offsets_m < 2 * _SAME_VIEWPOINT_M)]
        ahead_m, left_m = to_body(compose(pose, self._mount), self._ekf.positions_world_m(familiar)[:, :2]).T
        return float(offsets_m.min()), familiar, np.arctan2(left_m, ahead_m)

    @property
    def _level_from_camera(self) -> Array:
        return invert(lift(self._ekf.pose)) @ self._ekf.world_from_camera

    @property
    def _mount(self) -> Array:
        return self._level_from_camera[:3, 3] * (1, 1, 0)

    def _camera_at(self, pose: Array, rows: Array) -> tuple[Array, float]:
        """At the height of the nearest key frame, unless that is one of those in use."""
        ekf, camera = self._ekf, lift(pose) @ self._level_from_camera
        key_frames_m = ekf.poses.world_from_frame[ekf.landmarks.anchor[rows], :3, 3]
        nearest = np.linalg.norm(key_frames_m[:, :2] - pose[:2], axis=1).argmin()
        rise_m = (
            0.0 if self._database.is_tracked[rows].any() else float(key_frames_m[nearest, 2] - camera[2, 3])
        )
        camera[2, 3] += rise_m
        return camera, rise_m

    def _match(self, view: View, rows: Array) -> tuple[Array, Array]:
        """Corners inside attended regions, and the stored landmarks that they resemble most."""
        attended = np.zeros_like(view.grey)
        for region in self._attention.regions(view.image, _REGIONS):
            left, top, right, bottom = region.box
            attended[top:bottom, left:right] = 1
        smooth = cv2.GaussianBlur(view.grey, (3, 3), 0)
        corners = cv2.goodFeaturesToTrack(smooth, _MOST_MATCHES, 0.01, 5, mask=attended, blockSize=5)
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
        chosen = np.argsort(-best, kind="stable")[:_MOST_MATCHES]
        chosen = chosen[best[chosen] > _MIN_SIMILARITY]
        return corners[corner[chosen]], rows[chosen]

    def _sight(
        self, pixels_uv: Array, rows: Array, camera_height_m: float | None = None
    ) -> tuple[Array, Array]:
        """The points and the rays that PnP takes."""
        ekf, points_m = self._ekf, self._ekf.positions_world_m(rows)
        key_frames_m = ekf.poses.world_from_frame[ekf.landmarks.anchor[rows], 2, 3]
        points_m[:, 2] -= key_frames_m if camera_height_m is None else camera_height_m
        azimuths_rad, elevations_rad = ekf.lens.bearings(pixels_uv)[0].T
        rays = np.column_stack([-np.sin(azimuths_rad), -np.tan(elevations_rad), np.cos(azimuths_rad)])
        return points_m, rays @ self._level_from_camera[:3, :3].T


def are_apart(pose: Array, other: Array) -> bool:
    return bool(np.hypot(*(pose - other)[:2]) > 0.5 or abs(wrap_rad(pose[2] - other[2])) > 0.3)
