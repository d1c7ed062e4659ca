"""Whether the camera is mounted as stated, judged by optical flow and odometry alone.

A few pairs of pictures are kept. In each, a point must move by the camera's turn, and along its epipolar
line to the side on which it lies in front of the camera. If that fails for the stated mount and holds for
one of the usual mistakes, the mistake is named. The filter has no say, since it is misled by then.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.base.geometry import Array, between, lift, rotation_from_rpy, wrap_rad
from gazeslam.slam.health.optics.shots import Move, Shot

_LEAST_PAIRS, _MOST_PAIRS = 3, 12  # of each kind
_WIDEST_PX, _CORNERS, _LEAST_POINTS = 480, 60, 8
_LEAST_FLOW_PX, _ROUND_TRIP_PX = 1.0, 0.5
_NEAREST_M = 0.15
_TURN_GAINS = (1.0, 0.7, 0.5)  # a skid-steered base turns less than it reports
# Shares of the flow: what a refuted mount leaves unexplained, and how much two equal causes may differ.
_REFUTED, _AS_GOOD = 0.3, 0.04
_CONFIRMED_SHARE = 0.35  # of what the stated mount leaves, the most that the right one does
_SAME = np.eye(3)


class _Mistake(NamedTuple):
    words: str
    of_rays: Array = _SAME  # true rays from stated ones, in the camera's frame
    of_mount: Array = _SAME  # the same in the body's frame


def _mistakes(camera: Camera) -> list[_Mistake]:
    """The commoner ones first."""
    backward = "the camera faces the opposite way (the yaw in camera.mount_rpy_rad)"
    mistakes = [
        _Mistake("the pictures are mirrored", np.diag([-1.0, 1.0, 1.0])),
        _Mistake("the pictures are upside down", np.diag([-1.0, -1.0, 1.0])),
        _Mistake(f"{backward}, or the odometry runs backward", of_mount=rotation_from_rpy(0.0, 0.0, math.pi)),
        _Mistake("the pictures are mirrored top to bottom", np.diag([1.0, -1.0, 1.0])),
        _Mistake("the focal length is for smaller pictures than these", np.diag([0.45, 0.45, 1.0])),
    ]
    stated = rotation_from_rpy(*camera.mount_rpy_rad)
    for axis, name in (2, "yaw"), (1, "pitch"), (0, "roll"):
        for degrees in 90, -90, 45, -45, 135, -135:
            rpy_rad = list(camera.mount_rpy_rad)
            rpy_rad[axis] += math.radians(degrees)
            words = f"the {name} in camera.mount_rpy_rad is about {wrap_rad(rpy_rad[axis]):.1f} rad, "
            words += f"not {camera.mount_rpy_rad[axis]:.1f}"
            mistakes.append(_Mistake(words, of_mount=rotation_from_rpy(*rpy_rad) @ stated.T))
    for angle_rad, way in (-math.pi / 2, "clockwise"), (math.pi / 2, "anticlockwise"):
        words = f"the pictures are turned a quarter {way}"
        mistakes.append(_Mistake(words, rotation_from_rpy(0.0, 0.0, angle_rad)))
    return mistakes


@dataclass
class _Pair:
    camera: Camera
    first: Shot
    second: Shot

    @cached_property
    def rays(self) -> Array:
        """Of the points that moved, in both pictures: (2, n, 3)."""
        shrink = min(_WIDEST_PX / self.camera.width, 1.0)
        first, second = (
            cv2.resize(shot.grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            for shot in (self.first, self.second)
        )
        starts_uv = cv2.goodFeaturesToTrack(first, _CORNERS, 0.01, 10)
        if starts_uv is None:
            return np.zeros((2, 0, 3))
        ends_uv, is_found, _ = cv2.calcOpticalFlowPyrLK(first, second, starts_uv, starts_uv.copy())
        back_uv, is_back, _ = cv2.calcOpticalFlowPyrLK(second, first, ends_uv, ends_uv.copy())
        is_good = (is_found & is_back > 0) & (np.linalg.norm(back_uv - starts_uv, axis=2) < _ROUND_TRIP_PX)
        is_good &= np.linalg.norm(ends_uv - starts_uv, axis=2) > _LEAST_FLOW_PX
        return self.camera.rays((np.array([starts_uv[is_good], ends_uv[is_good]]) + 0.5) / shrink - 0.5)

    def unexplained(self, mistake: _Mistake, turn_gain: float) -> float:
        """The median share of a point's flow that no depth in front of the camera accounts for."""
        rays = self.rays @ mistake.of_rays.T
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        step = lift(between(self.first.odometry_pose, self.second.odometry_pose) * (1, 1, turn_gain))
        first, second = self.first.body_from_camera, self.second.body_from_camera
        before = rays[0] @ (mistake.of_mount @ first[:3, :3]).T
        after = rays[1] @ (step[:3, :3] @ mistake.of_mount @ second[:3, :3]).T
        baseline_m = (step @ second)[:3, 3] - first[:3, 3]
        miss, slope_m = np.cross(after, before), np.cross(after, baseline_m)
        inverse_distances = (miss * slope_m).sum(axis=1) / ((slope_m**2).sum(axis=1) + 1e-12)
        miss -= inverse_distances.clip(0, 1 / _NEAREST_M)[:, None] * slope_m
        shares = np.linalg.norm(miss, axis=1) / np.linalg.norm(rays[1] - rays[0], axis=1)
        return min(float(np.median(shares)), 1.0)


class _Sample:
    """An even sample of all the pairs offered."""

    def __init__(self) -> None:
        self.pairs: list[_Pair] = []
        self._offered, self._stride = 0, 1

    def offer(self, pair: _Pair) -> None:
        if self._offered % self._stride == 0:
            self.pairs.append(pair)
        self._offered += 1
        if len(self.pairs) > _MOST_PAIRS:
            self.pairs, self._stride = self.pairs[::2], 2 * self._stride


class MountCheck:
    """Keeps pairs as the robot drives. The flow is computed only when findings are asked for."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        # Only turning shows a mirror, and only driving straight shows the side to which the camera faces.
        self._turning, self._straight = _Sample(), _Sample()

    def note(self, move: Move) -> None:
        """Keep the move, perhaps."""
        (self._turning if move.is_turn else self._straight).offer(
            _Pair(self._camera, move.first, move.second)
        )

    def findings(self) -> list[Finding]:
        """The mistake that explains the flow, or the two that do equally."""
        kinds = [
            [pair for pair in sample.pairs if pair.rays.shape[1] >= _LEAST_POINTS]
            for sample in (self._turning, self._straight)
        ]
        kinds = [pairs for pairs in kinds if len(pairs) >= _LEAST_PAIRS]
        stated = _unexplained(kinds, _Mistake("none")) if kinds else 0.0
        if stated < _REFUTED:
            return []
        shares = {mistake.words: _unexplained(kinds, mistake) for mistake in _mistakes(self._camera)}
        least = min(shares.values())
        if least > _CONFIRMED_SHARE * stated:
            return []
        causes = [words for words, share in shares.items() if share < least + _AS_GOOD][:2]
        return [
            Finding(None, "failed", f"The optical flow contradicts the settings: {', or '.join(causes)}.")
        ]


def _unexplained(kinds: list[list[_Pair]], mistake: _Mistake) -> float:
    """In the kind of pair that fits worse."""
    return min(
        max(float(np.median([pair.unexplained(mistake, gain) for pair in pairs])) for pairs in kinds)
        for gain in _TURN_GAINS
    )
