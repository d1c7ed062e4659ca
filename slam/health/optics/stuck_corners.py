"""The cheap test for a fixed pattern: corners that stay put where every point of the scene must move."""

from collections import deque

import cv2
import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.health.optics.shots import Move

_MOST_CORNERS, _LEAST_QUALITY, _SPACING_PX = 600, 0.002, 7
_RADIUS_PX, _SAME_NCC = 3, 0.85
_TWIN_NCC, _SEARCH_UV = 0.75, np.indices((7, 7)).reshape(2, -1).T - 3
_CLEAR_FLOW_PX = 4.0
_NEAREST_M = 0.3
# Proof takes this many corners after one move, and ever fewer after more.
_CORNERS_AT_ONCE, _FEWEST_CORNERS = 24, 4
_REST_MOVES, _LONGEST_REST_MOVES = 10, 100  # each watch that finds nothing earns a longer rest
_KEPT_PICTURES = 15
_LEAST_AGE_MOVES = 40  # of a corner that is watched, or the whole drive if that is shorter
# The scene has moved if this share of the pixels is like none within two pixels of it before.
_MOVED_SHARE, _MOVED_GREY, _MOVED_REACH = 0.005, 8, np.ones((5, 5), np.uint8)


class StuckCorners:
    """Watches the corners of one picture until they have moved, then rests and takes new ones."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._watches = self._rest_moves = 0
        self._pixels_uv = np.zeros((0, 2), int)
        self._patches = np.zeros((0, 0), np.float32)
        self._proofs = np.zeros(0, int)  # of each corner: the moves in which it should have moved
        self.greys: list[Array] = []  # the latest pictures in which the corners stayed
        self._past_greys: deque[Array] = deque(maxlen=_LEAST_AGE_MOVES)

    def prove_pattern(self, move: Move, hidden: Array | None) -> bool:
        """Whether, after this move, enough corners have stayed put."""
        self._past_greys.append(move.first.grey)
        if len(self._pixels_uv) < _FEWEST_CORNERS:
            self._rest_moves -= 1
            if self._rest_moves > 0:
                return False
            self._choose(move.first.grey, hidden)
        grey = move.second.grey
        self._keep_those_in(grey)
        if len(self._pixels_uv) < _FEWEST_CORNERS:
            return False
        flows_uv = least_flows_uv(self._camera, move, self._pixels_uv)
        sources_uv, size_px = self._pixels_uv - flows_uv, np.array(grey.shape[::-1])
        # Of a corner whose scene came from outside the picture, nobody can say whether it has a twin.
        is_inside = ((sources_uv >= _RADIUS_PX) & (sources_uv < size_px - _RADIUS_PX)).all(axis=1)
        is_tested = is_clear(flows_uv) & is_inside
        # Wheels may spin with the robot at rest, and then everything stays put.
        if not (is_tested.any() and has_scene_moved(move.first.grey, grey)):
            return False
        self.greys = [*self.greys[1 - _KEPT_PICTURES :], grey]
        self._proofs += is_tested
        has_twin = np.zeros_like(is_tested)
        has_twin[is_tested] = _has_twin(move.first.grey, self._pixels_uv[is_tested], flows_uv[is_tested])
        self._keep(~has_twin)
        proofs = np.sort(self._proofs)[::-1][_FEWEST_CORNERS - 1 :]
        return bool((proofs * (_FEWEST_CORNERS + np.arange(len(proofs))) >= _CORNERS_AT_ONCE).any())

    def _choose(self, grey: Array, hidden: Array | None) -> None:
        is_shown = np.zeros_like(grey)
        is_shown[_RADIUS_PX:-_RADIUS_PX, _RADIUS_PX:-_RADIUS_PX] = 1
        if hidden is not None:
            is_shown[cv2.dilate(hidden.view(np.uint8), np.ones((2 * _RADIUS_PX + 1,) * 2)) > 0] = 0
        found = cv2.goodFeaturesToTrack(grey, _MOST_CORNERS, _LEAST_QUALITY, _SPACING_PX, mask=is_shown)
        self._pixels_uv = np.zeros((0, 2), int) if found is None else found[:, 0].astype(int)
        self._patches, self._proofs = _patches(grey, self._pixels_uv), np.zeros(len(self._pixels_uv), int)
        # If the wheels spin while someone walks by, the room's corners stay put too. But those are new.
        self._keep_those_in(self._past_greys[0])
        self.greys, self._watches = [grey], self._watches + 1
        self._rest_moves = min(_REST_MOVES * self._watches, _LONGEST_REST_MOVES)

    def _keep_those_in(self, grey: Array) -> None:
        self._keep((_patches(grey, self._pixels_uv) * self._patches).sum(axis=1) > _SAME_NCC)

    def _keep(self, is_kept: Array) -> None:
        self._pixels_uv = self._pixels_uv[is_kept]
        self._patches = self._patches[is_kept]
        self._proofs = self._proofs[is_kept]


def least_flows_uv(camera: Camera, move: Move, pixels_uv: Array) -> Array:
    """The shortest way that a point at each pixel can have moved, at any depth short of the floor."""
    rays = camera.rays(pixels_uv)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    motion, mount = move.second_from_first, move.first.body_from_camera
    turned = rays @ motion[:3, :3].T
    misses, slopes_m = np.cross(rays, turned), np.cross(rays, motion[:3, 3])
    stillest_per_m = -(misses * slopes_m).sum(axis=1) / ((slopes_m**2).sum(axis=1) + 1e-12)
    floor_per_m = np.maximum(-rays @ mount[2, :3], 0) / max(mount[2, 3], _NEAREST_M)
    moved = turned + stillest_per_m.clip(floor_per_m, 1 / _NEAREST_M)[:, None] * motion[:3, 3]
    moved[:, 2] = np.maximum(moved[:, 2], 1e-3)
    return camera.project(moved) - pixels_uv


def is_clear(flows_uv: Array) -> Array:
    """Which flows are too long to be missed."""
    return np.hypot(*flows_uv.T) > _CLEAR_FLOW_PX


def has_scene_moved(before: Array, after: Array) -> bool:
    """Whether something has moved by more than two pixels. A change of exposure does not count."""
    after = cv2.convertScaleAbs(after, alpha=cv2.mean(before)[0] / max(cv2.mean(after)[0], 1.0))
    brighter = cv2.subtract(after, cv2.dilate(before, _MOVED_REACH))
    darker = cv2.subtract(cv2.erode(before, _MOVED_REACH), after)
    return int(np.count_nonzero(cv2.max(brighter, darker) > _MOVED_GREY)) > _MOVED_SHARE * before.size


def _has_twin(grey: Array, pixels_uv: Array, flows_uv: Array) -> Array:
    """Which patches are also close by, or where the scene comes from. Lines and repeats seem to stay put."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    centres_uv = pixels_uv, (pixels_uv - flows_uv).round().astype(int)
    sources_uv = np.hstack([centre_uv[:, None] + _SEARCH_UV for centre_uv in centres_uv])
    sources_uv = sources_uv.clip(_RADIUS_PX, np.array(grey.shape[::-1]) - 1 - _RADIUS_PX)
    twins = _patches(smooth, sources_uv.reshape(-1, 2)).reshape(*sources_uv.shape[:2], -1)
    is_alike = (twins @ _patches(smooth, pixels_uv)[:, :, None])[..., 0] > _TWIN_NCC
    return (is_alike & (np.abs(sources_uv - pixels_uv[:, None]).max(axis=2) >= _RADIUS_PX)).any(axis=1)


def _patches(grey: Array, pixels_uv: Array) -> Array:
    """A row for each pixel. Dot products of rows are normalised cross-correlations."""
    down, right = np.indices((2 * _RADIUS_PX + 1,) * 2).reshape(2, -1) - _RADIUS_PX
    rows = grey[pixels_uv[:, 1:] + down, pixels_uv[:, :1] + right].astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
