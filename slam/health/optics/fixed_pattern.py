"""Removing what stays put in the picture as the camera moves: a projector's dots, dirt, an overlay, a bumper.

Once `StuckCorners` has proved such a pattern, its fine detail is taken as the temporal median of the
pictures' own, and is subtracted. A corner that stays put even then is opaque or large, and is hidden.
Until that proof, pictures pass through untouched.
"""

from collections import deque

import cv2
import numpy as np

from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.health.optics.shots import Move
from gazeslam.slam.health.optics.stuck_corners import StuckCorners, has_scene_moved, is_clear, least_flows_uv

_SAMPLES = 15  # pictures from which the pattern is estimated
_SETTLING_TURNS, _TURNS_PER_SAMPLE = 2 * _SAMPLES, 8  # after so many turning moves, few are sampled
_DETAIL_WIDTHS = 0.01  # the radius of the largest speck that is subtracted, as a share of the picture
_LEAST_GREY = 4  # of a pattern's detail
_LACKING_SHARE = 0.2  # of the samples, which may lack a detail of the pattern
_GRID_PX = 8  # at which the least flow is computed
_STUCK_NCC, _STUCK_RESPONSE = 0.7, 2e-4  # of a corner that stays put; the latter is Shi and Tomasi's
_MEMORY_MOVES = 8


class FixedPattern:
    """Learns the pattern from raw pictures, and removes it."""

    def __init__(self, camera: Camera) -> None:
        self._camera, self._corners = camera, StuckCorners(camera)
        self._side_px = 2 * max(round(_DETAIL_WIDTHS * camera.width), 2) + 1
        self._details: deque[Array] = deque(maxlen=_SAMPLES)
        self._turns = 0
        self._pattern: Array | None = None
        # Of each pixel: the moves in which the scene must have moved there, and the shares of those in which
        # it kept the pattern's detail, and in which a corner stayed put without that detail.
        self._tests, self._detail_share, self._stuck_share = np.zeros((3, camera.height, camera.width), "f4")
        self.hidden: Array | None = None  # the frames' own mask, and what could not be subtracted

    def learn(self, move: Move, hidden: Array | None) -> bool:
        """Returns whether this move has revealed the pattern."""
        is_news = self._pattern is None
        if is_news:
            if not self._corners.prove_pattern(move, hidden):
                return False
            self._details.extend(self._detail(grey) for grey in self._corners.greys[:-1])
        elif not self._is_wanted(move):
            return False
        self._details.append(self._detail(move.second.grey))
        rates = self._learning_rates(move)
        self._estimate_detail(rates)
        self._stuck_share += rates * (self._stuck_corners(move) - self._stuck_share)
        self.hidden = self._with_stuck_hidden(hidden)
        return is_news

    def remove(self, image: Array) -> Array:
        """A grey or an RGB picture without the pattern's detail."""
        if self._pattern is None:
            return image
        pattern = self._pattern if image.ndim == 2 else cv2.merge([self._pattern] * 3)
        return cv2.subtract(image, pattern, dtype=cv2.CV_8U)

    def _is_wanted(self, move: Move) -> bool:
        """Turns move all of the scene, so they make the best samples."""
        self._turns += move.is_turn
        is_due = move.is_turn and (self._turns <= _SETTLING_TURNS or self._turns % _TURNS_PER_SAMPLE == 0)
        return (is_due or len(self._details) < _SAMPLES) and has_scene_moved(
            move.first.grey, move.second.grey
        )

    def _detail(self, grey: Array) -> Array:
        return grey.astype(np.int16) - cv2.medianBlur(grey, self._side_px)

    def _learning_rates(self, move: Move) -> Array:
        """Of a running mean over the moves that test a pixel. Far things ahead stay put on a straight."""
        height, width = self._tests.shape
        grid_uv = np.mgrid[:width:_GRID_PX, :height:_GRID_PX].T + _GRID_PX / 2
        is_tested = is_clear(least_flows_uv(self._camera, move, grid_uv.reshape(-1, 2)))
        is_tested = is_tested.reshape(grid_uv.shape[:2])
        is_tested = is_tested.repeat(_GRID_PX, axis=0).repeat(_GRID_PX, axis=1)[:height, :width]
        self._tests += is_tested
        return is_tested / self._tests.clip(1, _MEMORY_MOVES)

    def _estimate_detail(self, rates: Array) -> None:
        count, details = len(self._details), np.stack(self._details)
        lacking = np.minimum((details < _LEAST_GREY).sum(axis=0), (details > -_LEAST_GREY).sum(axis=0))
        is_lasting = lacking <= _LACKING_SHARE * count
        is_kept = details[-1] * np.sign(details.sum(axis=0)) >= _LEAST_GREY
        self._detail_share += rates * (is_kept - self._detail_share)
        is_lasting &= (self._detail_share > 0.5) | (self._tests == 0)
        is_near = cv2.dilate(is_lasting.view(np.uint8), np.ones((3, 3))) > 0
        self._pattern = np.zeros(is_near.shape, np.int16)
        self._pattern[is_near] = np.rint(np.median(details[:, is_near], axis=0))

    def _stuck_corners(self, move: Move) -> Array:
        """An opaque mark may be darker than one background and lighter than the next, so signs may flip."""
        first, second = (self.remove(shot.grey) for shot in (move.first, move.second))
        response = np.minimum(*(cv2.cornerMinEigenVal(grey, self._side_px) for grey in (first, second)))
        first, second = first.astype(np.float32), second.astype(np.float32)
        spreads = self._local_covariance(first, first) * self._local_covariance(second, second)
        is_same = self._local_covariance(first, second) ** 2 > _STUCK_NCC**2 * spreads
        return is_same & (response > _STUCK_RESPONSE)

    def _local_covariance(self, first: Array, second: Array) -> Array:
        window = (self._side_px + 2,) * 2
        return cv2.blur(first * second, window) - cv2.blur(first, window) * cv2.blur(second, window)

    def _with_stuck_hidden(self, hidden: Array | None) -> Array | None:
        """Stuck corners that lie close together are taken for one thing."""
        is_stuck = (self._stuck_share > 0.5).view(np.uint8)
        if not is_stuck.any():
            return hidden
        is_stuck = cv2.morphologyEx(is_stuck, cv2.MORPH_CLOSE, np.ones((2 * self._side_px + 1,) * 2)) > 0
        return is_stuck if hidden is None else is_stuck | hidden
