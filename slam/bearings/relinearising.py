"""Now and then, replacing the filter's belief by the one that it would hold with hindsight.

A planar bearing says little, so a filter must linearise at distances and headings that later prove far off,
and it can never take that back. Adjusting the history can. Only past frames are used.
"""

import numpy as np

from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import Array, between, lift
from gazeslam.slam.bearings.adjustment import PLANAR_AXES, PRIOR_INVERSE_DISTANCE, Adjustment
from gazeslam.slam.bearings.history import History
from gazeslam.slam.bearings.tracks import Seen, Track
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.poses import planar_jacobian
from gazeslam.slam.filter.state import BODY, CAMERA

# Past either limit the filter goes on alone.
MAX_HISTORY_SIZE, MAX_LANDMARKS = 60_000, 100

_SHORTEST_INTERVAL_S = 2.0
_AGREEMENT_SIGMAS = 0.3  # while the filter stays this close to hindsight, it is left alone for longer
_SIZE_PER_S = 1500  # how much history may be adjusted per second of log, which keeps the cost linear
_MOST_SAVED_ADJUSTMENTS = 6
_FILTER_BIASES = np.array([0, 1, 3])  # turn scale, drift and crab angle


class Relineariser:
    def __init__(self, ekf: Ekf, odometry: OdometryDatasheet, body_from_camera: Array, time_s: float) -> None:
        self.history = History(ekf.pose, body_from_camera)
        self._ekf = ekf
        self._indices: dict[Track, int] = {}  # of the history's landmarks
        self._identities: set[int] = set()
        self._biases = np.zeros(3)
        self._bias_sigmas = np.array(
            [odometry.turn_scale_sigma, odometry.drift_sigma_rad_per_m, odometry.crab_sigma_rad]
        )
        self._last_s = self._paid_until_s = time_s
        self._interval_s = _SHORTEST_INTERVAL_S

    @property
    def is_full(self) -> bool:
        return self.history.size > MAX_HISTORY_SIZE or len(self._identities) > MAX_LANDMARKS

    def step(self, time_s: float, pose: Array, body_from_camera: Array, seen: Seen, in_doubt: bool) -> None:
        """Record a frame, given the pose before its update, and adjust if the time has come."""
        landmarks = [self._indices.get(track, -1) for track in seen.tracks]
        if in_doubt or -1 in landmarks:
            self._interval_s = _SHORTEST_INTERVAL_S
        is_due = in_doubt or time_s - self._last_s >= self._interval_s
        adjusts = bool(landmarks) and is_due and time_s >= self._paid_until_s
        if adjusts or self.history.wants_node(time_s, landmarks):
            self.history.add_node(pose, body_from_camera)
            self._record(time_s, seen)
        if adjusts:
            self._adjust(time_s)

    def _record(self, time_s: float, seen: Seen) -> None:
        azimuths_rad, sigmas_rad = seen.bearings_rad[:, 0].tolist(), np.sqrt(seen.variances_rad2).tolist()
        for track, azimuth_rad, sigma_rad in zip(seen.tracks, azimuths_rad, sigmas_rad, strict=True):
            if track not in self._indices:
                polar = np.array([azimuth_rad, 0.0, PRIOR_INVERSE_DISTANCE])
                self._indices[track] = self.history.add_landmark(polar)
                self._identities.add(track.landmark_id)
            self.history.add_sighting(time_s, self._indices[track], azimuth_rad, sigma_rad)

    def _adjust(self, time_s: float) -> None:
        history, filtered_pose = self.history, self._ekf.pose
        history.erase({landmark for track, landmark in self._indices.items() if track.is_doubted})
        solution = Adjustment(history, self._biases, self._bias_sigmas)
        history.poses, history.polars, self._biases = (
            list(solution.poses),
            list(solution.polars),
            solution.biases,
        )
        self._hand_over(solution)
        is_enriched = self._rehear(solution)

        forward_m, left_m, turn_rad = between(filtered_pose, self._ekf.pose)
        variances = self._ekf.covariance.project(
            self._ekf.poses.blocks[:1], planar_jacobian(self._ekf.world_from_body[:3, 3])[None]
        )[0].diagonal()
        sigmas_squared = (forward_m**2 + left_m**2) / variances[:2].sum() + turn_rad**2 / variances[2]
        agrees = sigmas_squared < _AGREEMENT_SIGMAS**2 and not is_enriched
        self._interval_s = 2 * self._interval_s if agrees else max(self._interval_s / 2, _SHORTEST_INTERVAL_S)
        cost_s = history.size / _SIZE_PER_S
        self._paid_until_s = max(self._paid_until_s, time_s - _MOST_SAVED_ADJUSTMENTS * cost_s) + cost_s
        self._last_s = time_s

    def _rehear(self, solution: Adjustment) -> bool:
        """Give a doubted first sighting to the landmark that was begun again, once that can vouch for it."""
        history, count = self.history, len(self.history.sightings)
        current = {track.landmark_id: index for track, index in self._indices.items() if track.is_mapped}
        for track, old in list(self._indices.items()):
            new = current.get(track.landmark_id)
            if track.is_doubted and not track.is_mapped and new is not None and solution.is_placed(new):
                node, _, azimuth_rad, sigma_rad = next(item for item in history.sightings if item[1] == old)
                if solution.would_fit(node, new, azimuth_rad, sigma_rad):
                    history.sightings.append((node, new, azimuth_rad, sigma_rad))
                del self._indices[track]
        return len(history.sightings) > count

    def _hand_over(self, solution: Adjustment) -> None:
        """Give the filter the solution's mean and covariance for everything that it holds."""
        ekf = self._ekf
        tracks = [track for track in self._indices if track.is_mapped]
        rows, landmarks = [track.row for track in tracks], [self._indices[track] for track in tracks]
        last = len(solution.poses) - 1
        nodes = {BODY: last, CAMERA: last}
        nodes.update(
            zip(ekf.landmarks.anchor[rows].tolist(), np.array(self.history.anchors)[landmarks], strict=True)
        )
        frames, at_nodes = list(nodes), list(nodes.values())
        blocks = np.concatenate(
            [ekf.poses.blocks[frames].ravel(), ekf.landmarks.block[rows], ekf.bias_blocks]
        )
        ekf.fetch(blocks)

        ekf.poses.world_from_frame[frames] = solution.world_from_cameras[at_nodes]
        ekf.poses.world_from_frame[BODY] = lift(solution.poses[last])
        ekf.landmarks.polar[rows] = solution.polars[landmarks]
        # The filter divides the reported turn by (1 + scale); the adjustment takes a share off it.
        kept = 1 - solution.biases[0]
        ekf.biases[_FILTER_BIASES] = solution.biases / (kept, kept, 1)
        for track in tracks:
            track.has_distance = True

        pose_states = 6 * np.arange(len(frames))[:, None] + PLANAR_AXES
        landmark_states = 6 * len(frames) + 3 * np.arange(len(rows))[:, None] + (0, 2)
        bias_states = 6 * len(frames) + 3 * len(rows) + _FILTER_BIASES
        states = np.concatenate([pose_states, landmark_states, bias_states], axis=None)
        unknowns = (
            solution.pose_unknowns[at_nodes],
            solution.landmark_unknowns[landmarks],
            solution.bias_unknowns,
        )
        covariance = np.zeros((3 * len(blocks), 3 * len(blocks)))
        covariance[np.ix_(states, states)] = solution.covariance(np.concatenate(unknowns, axis=None))
        ekf.covariance.transform(blocks, blocks[:1], np.zeros((len(covariance), 3)), covariance)
