"""Now and then, replacing the filter's belief by the one that it would hold with hindsight.

A planar bearing says little, so a filter must linearise at distances and headings that later prove far off,
and it can never take that back. Adjusting the history can. Only past frames are used.
"""

import math

import numpy as np

from gazeslam.slam.base.geometry import Array, between
from gazeslam.slam.filter.models.motion import BIASES
from gazeslam.slam.filter.state import BODY, CAMERA
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.settings import SlamSettings
from gazeslam.slam.smoothing.adjustment import Adjustment

# Bearings taken closer together than this share their errors, so one of them stands for all.
_SPACING_S, _SPACING_M, _SPACING_RAD = 0.95, 0.2, 0.25
# Growth of the history that pays for one adjustment, so that their cost stays in proportion to the log.
_GROWTH, _GROWTH_PER_LANDMARK, _MOST_SAVED = (0.02, 0.1), 0.001, 4
SMALL_MAP = 100  # a larger one keeps the filter's covariance, and takes only the means


class Relineariser:
    def __init__(self, mapper: Mapper, points: Points, settings: SlamSettings) -> None:
        assert mapper.history
        self.history, self._ekf, self._points = mapper.history, mapper.history.ekf, points
        self._settings = settings.smoothing.model_copy(update={"most_iterations": 6})
        self._recorded_s: dict[int, float] = {}
        self._recorded_pose = np.zeros(3)
        self._saved, self._size = 0.0, 0
        self.is_active = (
            True  # with elevations every sighting has a spare angle, and the filter does well alone
        )

    def wants_node(self, time_s: float, ids: Array, is_needed: bool) -> bool:
        """Whether a frame that sees these landmarks adds enough. If so, it counts as recorded."""
        forward_m, left_m, turn_rad = between(self._recorded_pose, self._ekf.pose).tolist()
        is_needed |= (
            not self.is_active or math.hypot(forward_m, left_m) > _SPACING_M or abs(turn_rad) > _SPACING_RAD
        )
        if is_needed or any(time_s - self._recorded_s[id_] > _SPACING_S for id_ in ids.tolist()):
            self._recorded_pose = self._ekf.pose
            self._recorded_s.update(dict.fromkeys(ids.tolist(), time_s))
            return True
        return False

    def step(self, is_in_doubt: bool) -> None:
        """After a frame that has become a node."""
        history, landmarks = self.history, len(self._points.rows)
        size = len(history.nodes) + len(history.sightings)
        earned = (size - self._size) / max(size * np.clip(_GROWTH_PER_LANDMARK * landmarks, *_GROWTH), 4)
        self._saved, self._size = self._saved + earned, size
        if self._saved >= (1 if is_in_doubt else _MOST_SAVED) and len(history.nodes) > 1:
            self._saved -= 1
            self._adjust(landmarks <= SMALL_MAP)

    def _adjust(self, with_covariance: bool) -> None:
        ekf, history, points, rows = self._ekf, self.history, self._points, self._points.rows
        ekf.settle()
        history.note_places(rows, points.id[rows])
        kept = np.array([history.point_of[id_] for id_ in points.id[rows].tolist()])
        solution = Adjustment(history, self._settings, kept if with_covariance else kept[:0])
        solution.solve()
        key_frames, first = np.unique(ekf.landmarks.anchor[rows], return_index=True)
        frames = np.append([BODY, CAMERA], key_frames)
        nodes = np.append([len(history.nodes) - 1] * 2, history.points["node"][kept[first]])
        blocks = np.concatenate(
            [ekf.poses.blocks[frames].ravel(), ekf.landmarks.block[rows], ekf.bias_blocks]
        )
        if with_covariance:
            ekf.fetch(blocks)
            covariance = solution.covariance(nodes)
            ekf.covariance.transform(blocks, blocks[:1], np.zeros((len(covariance), 3)), covariance)
            points.inverse_distance_variance[rows] = covariance.diagonal()[6 * len(frames) + 2 : -BIASES : 3]
            points.is_landmark[rows], points.triangulated_variance[rows] = True, np.inf
        ekf.poses.world_from_frame[frames] = solution.cameras[nodes]
        ekf.world_from_body[:], ekf.biases[:] = solution.bodies[-1], solution.biases
        ekf.landmarks.polar[rows] = solution.polars[kept]
        history.restart_from(solution.bodies, solution.polars)
