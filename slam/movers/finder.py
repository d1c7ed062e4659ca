"""Finds and tracks people and carts from a robot that knows its own motion."""

from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.motion.tracks import MoverTracker, TrackNoise
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array, invert, lift
from gazeslam.slam.base.sensors import Box, Frame
from gazeslam.slam.movers.evidence import Shot, motion_evidence
from gazeslam.slam.movers.grouping import MoverCandidate, group_cells, mover_mask
from gazeslam.slam.movers.network import read_cells

_SURE_QUALITY, _TRACKED_QUALITY = 0.7, 0.55  # to report a new mover, and one seen before
_TRACK_NOISE = TrackNoise(acceleration=2.0, first_speed=1.0, patience=1.0)  # metres and seconds
_ACROSS_SIGMA_M, _DEPTH_SIGMA_SHARE = 0.08, 0.1
_JUMP = 0.03  # metres or radians by which the estimate's step departs from the odometry's


class Mover(NamedTuple):
    track_id: int
    box: Box
    is_person: bool
    position_m: Array  # on the floor, in the odometry's frame, which never jumps
    velocity_m_per_s: Array


class MoverFinder:
    """An `Estimator`'s `find_movers`. After each call, `movers` holds those of that frame."""

    def __init__(self, camera: Camera) -> None:
        self.movers: list[Mover] = []
        self._camera = camera
        self._tracker = MoverTracker(_TRACK_NOISE)
        self._reported_ids: set[int] = set()
        self._last: tuple[Shot, Array, float] | None = None

    def __call__(self, frame: Frame, world_from_camera: Array) -> Array | None:
        assert frame.image is not None
        shot = Shot.take(frame.image, self._camera, world_from_camera)
        odometry_from_camera = lift(frame.odometry_pose) @ self._camera.body_from_camera(frame.head)
        last, self._last = self._last, (shot, odometry_from_camera, frame.time_s)
        if last is None:
            return None
        before, odometry_from_before, before_s = last
        # A closed loop moves the estimate, but not the camera.
        by_odometry = world_from_camera @ invert(odometry_from_camera) @ odometry_from_before
        if abs(by_odometry - before.world_from_camera).max() > _JUMP:
            before = before._replace(world_from_camera=by_odometry)

        evidence = motion_evidence(shot, before)
        cells = read_cells(evidence)
        candidates = group_cells(cells, evidence.shape[1::-1], _TRACKED_QUALITY)
        self._tracker.predict(frame.time_s - before_s)
        self.movers = self._track(candidates, shot, odometry_from_camera) if candidates else []
        mask = mover_mask(cells, evidence)
        if not mask.any():
            return None
        return cv2.resize(mask, frame.image.shape[1::-1], interpolation=cv2.INTER_NEAREST).view(bool)

    def _track(
        self, candidates: list[MoverCandidate], shot: Shot, odometry_from_camera: Array
    ) -> list[Mover]:
        boxes_px = np.array([candidate.box_px for candidate in candidates])
        centres = np.column_stack([(boxes_px[:, :2] + boxes_px[:, 2:] - 1) / 2, np.ones(len(boxes_px))])
        depths_m = shot.camera_matrix[0, 0] / np.array(
            [[candidate.scale_px_per_m] for candidate in candidates]
        )
        offsets_m = depths_m * centres @ (odometry_from_camera[:2, :3] @ np.linalg.inv(shot.camera_matrix)).T
        along_m = _DEPTH_SIGMA_SHARE * offsets_m
        covariances_m2 = along_m[:, :, None] * along_m[:, None] + _ACROSS_SIGMA_M**2 * np.eye(2)
        tracks = self._tracker.update(odometry_from_camera[:2, 3] + offsets_m, covariances_m2)

        scale = np.divide((self._camera.width, self._camera.height) * 2, shot.image_rgb.shape[1::-1] * 2)
        boxes = np.round(boxes_px * scale).astype(int).tolist()
        self._reported_ids &= {track.id for track in self._tracker.tracks}
        movers = []
        for candidate, track, box in zip(candidates, tracks, boxes, strict=True):
            if candidate.quality >= _SURE_QUALITY or track.id in self._reported_ids:
                self._reported_ids.add(track.id)
                movers.append(Mover(track.id, Box(*box), candidate.is_person, track.position, track.velocity))
        return movers
