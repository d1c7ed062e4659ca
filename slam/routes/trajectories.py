"""The plain tracker: salient locations joined from frame to frame by position and descriptor alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazeslam.attention.attend import Region
from gazeslam.slam.base.geometry import Array

_MAX_DESCRIPTOR_CHANGE = 0.5  # a distance, as a share of the length of the trajectory's mean
_MAX_MISSED_FRAMES = 2


@dataclass(slots=True)
class RegionTrajectory:
    id: int
    centre_uv: Array  # where it was last seen
    mean_descriptor: Array
    length: int = 1  # the frames in which it was seen
    missed_frames: int = 0


class PlainTracker:
    def __init__(self, max_shift_px: float) -> None:
        self.trajectories: list[RegionTrajectory] = []
        self._max_shift_px = max_shift_px
        self._begun = 0

    def link(self, regions: Sequence[Region]) -> list[RegionTrajectory]:
        """The trajectory that each region continues or begins."""
        continued = self._pair(regions) if regions and self.trajectories else {}
        for trajectory in self.trajectories:
            trajectory.missed_frames += 1
        linked = [
            _extend(continued[index], region) if index in continued else self._begin(region)
            for index, region in enumerate(regions)
        ]
        self.trajectories = [t for t in self.trajectories if t.missed_frames <= _MAX_MISSED_FRAMES]
        return linked

    def _pair(self, regions: Sequence[Region]) -> dict[int, RegionTrajectory]:
        """By the region's index, each pair that is near in both respects and nearest for both partners."""
        last_uv = np.array([trajectory.centre_uv for trajectory in self.trajectories])
        means = np.array([trajectory.mean_descriptor for trajectory in self.trajectories])
        shifts = _distances([region.centre_uv for region in regions], last_uv) / self._max_shift_px
        changes = _distances([region.descriptor for region in regions], means)
        changes /= _MAX_DESCRIPTOR_CHANGE * np.linalg.norm(means, axis=1) + 1e-9
        costs = np.where((shifts < 1) & (changes < 1), shifts + changes, np.inf)
        best, indices = costs.argmin(axis=1), np.arange(len(regions))
        paired = (costs.argmin(axis=0)[best] == indices) & np.isfinite(costs[indices, best])
        return {index: self.trajectories[best[index]] for index in indices[paired].tolist()}

    def _begin(self, region: Region) -> RegionTrajectory:
        self.trajectories.append(RegionTrajectory(self._begun, region.centre_uv, region.descriptor))
        self._begun += 1
        return self.trajectories[-1]


def _extend(trajectory: RegionTrajectory, region: Region) -> RegionTrajectory:
    trajectory.length += 1
    trajectory.missed_frames = 0
    trajectory.centre_uv = region.centre_uv
    mean = trajectory.mean_descriptor
    trajectory.mean_descriptor = mean + (region.descriptor - mean) / trajectory.length
    return trajectory


def _distances(rows: list[Array], others: Array) -> Array:
    return np.linalg.norm(np.array(rows)[:, None] - others, axis=2)
