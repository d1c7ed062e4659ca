"""The cheap test for a fixed pattern: corners that stay put where every point of the scene must move."""

import cv2
import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.health.optics.shots import Move

_FAST_GREY, _MOST_CORNERS, _RADIUS_PX = 12, 300, 3
_ROUNDNESS = 0.15  # of a corner's structure tensor; a line may slide along itself
_SAME_NCC = 0.85
_CLEAR_FLOW_PX = 4.0
_NEAREST_M = 0.3
# Proof takes this many corners after one move, and ever fewer after more.
_CORNERS_AT_ONCE, _FEWEST_CORNERS = 24, 4
_REST_MOVES, _KEPT_PICTURES = 20, 15
# The scene has moved if this share of the pixels is like none within two pixels of it before.
_MOVED_SHARE, _MOVED_GREY, _MOVED_REACH = 0.005, 8, np.ones((5, 5), np.uint8)


class StuckCorners:
    """Watches the corners of one picture until they have moved, then rests and takes new ones."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._rest_moves = 0
        self._pixels_uv = np.zeros((0, 2), int)
        self._patches = np.zeros((0, 0), np.float32)
        self._proofs = np.zeros(0, int)  # of each corner: the moves in which it should have moved
        self.greys: list[Array] = []  # the latest pictures in which the corners stayed

    def prove_pattern(self, move: Move, hidden: Array | None) -> bool:
        """Whether, after this move, enough corners have stayed put."""
        if len(self._pixels_uv) < _FEWEST_CORNERS:
            self._rest_moves -= 1
            if self._rest_moves > 0:
                return False
            self._choose(move.first.grey, hidden)
        grey = move.second.grey
        self._keep((_unit(_patches(grey, self._pixels_uv)) * self._patches).sum(axis=1) > _SAME_NCC)
        if len(self._pixels_uv) < _FEWEST_CORNERS:
            return False
        is_tested = must_move(self._camera, move, self._pixels_uv)
        # Wheels may spin with the robot at rest, and then everything stays put.
        if not (is_tested.any() and has_scene_moved(move.first.grey, grey)):
            return False
        self.greys = [*self.greys[1 - _KEPT_PICTURES :], grey]
        self._proofs += is_tested
        proofs = np.sort(self._proofs)[::-1][_FEWEST_CORNERS - 1 :]
        return bool((proofs * (_FEWEST_CORNERS + np.arange(len(proofs))) >= _CORNERS_AT_ONCE).any())

    def _choose(self, grey: Array, hidden: Array | None) -> None:
        corners = cv2.FastFeatureDetector.create(_FAST_GREY).detect(grey)
        pixels_uv = np.array([corner.pt for corner in corners[:: len(corners) // _MOST_CORNERS + 1]], int)
        pixels_uv = pixels_uv.reshape(-1, 2)  # FAST keeps a patch's radius from the rim
        patches = _patches(grey, pixels_uv)
        down, right = np.gradient(patches, axis=(1, 2))
        a, b, c = (
            (one * other).sum(axis=(1, 2)) for one, other in ((right, right), (right, down), (down, down))
        )
        is_corner = a * c - b**2 > _ROUNDNESS * (a + c) ** 2
        if hidden is not None:
            is_corner &= ~_patches(hidden, pixels_uv).any(axis=(1, 2))
        self._pixels_uv, self._patches, self._proofs = pixels_uv, _unit(patches), np.zeros(len(patches), int)
        self._keep(is_corner)
        self.greys, self._rest_moves = [grey], _REST_MOVES

    def _keep(self, is_kept: Array) -> None:
        self._pixels_uv = self._pixels_uv[is_kept]
        self._patches = self._patches[is_kept]
        self._proofs = self._proofs[is_kept]


def must_move(camera: Camera, move: Move, pixels_uv: Array) -> Array:
    """Which pixels show a point that has clearly moved, at whichever depth short of the floor it lies."""
    rays = camera.rays(pixels_uv)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    motion, mount = move.second_from_first, move.first.body_from_camera
    turned, slopes_m = np.cross(rays, rays @ motion[:3, :3].T), np.cross(rays, motion[:3, 3])
    stillest_per_m = -(turned * slopes_m).sum(axis=1) / ((slopes_m**2).sum(axis=1) + 1e-12)
    floor_per_m = np.maximum(-rays @ mount[2, :3], 0) / max(mount[2, 3], _NEAREST_M)
    flows_rad = turned + stillest_per_m.clip(floor_per_m, 1 / _NEAREST_M)[:, None] * slopes_m
    return camera.intrinsics[0] * np.linalg.norm(flows_rad, axis=1) > _CLEAR_FLOW_PX


def has_scene_moved(before: Array, after: Array) -> bool:
    """Whether something has moved by more than two pixels. A change of exposure does not count."""
    after = cv2.convertScaleAbs(after, alpha=cv2.mean(before)[0] / max(cv2.mean(after)[0], 1.0))
    brighter = cv2.subtract(after, cv2.dilate(before, _MOVED_REACH))
    darker = cv2.subtract(cv2.erode(before, _MOVED_REACH), after)
    return int(np.count_nonzero(cv2.max(brighter, darker) > _MOVED_GREY)) > _MOVED_SHARE * before.size


def _patches(picture: Array, pixels_uv: Array) -> Array:
    offsets = np.arange(-_RADIUS_PX, _RADIUS_PX + 1)
    rows, columns = pixels_uv[:, 1, None, None] + offsets[:, None], pixels_uv[:, 0, None, None] + offsets
    return picture[rows, columns].astype(np.float32)


def _unit(patches: Array) -> Array:
    """Rows whose dot products are normalised cross-correlations."""
    rows = patches.reshape(len(patches), (2 * _RADIUS_PX + 1) ** 2)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
