"""The plain tracker, after Ouerhani and Huegli: a point is a region's centre, known by its descriptor."""

import numpy as np

from gazeslam.attention.attend import Attention, Region
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.routes.trajectories import PlainTracker, RegionTrajectory
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, Findings, Searches, View

_REGIONS_PER_SEARCH = 2
# As shares of the image's mean side.
_MAX_SHIFT, _SIGMA = 0.035, 0.006


class RegionTracker:
    def __init__(self, attention: Attention) -> None:
        self._attention = attention

    def find(self, view: View, searches: Searches) -> Findings:
        count, side_px = len(searches.pixels_uv), np.sqrt(view.grey.size)
        findings = Findings.empty(count, _SIGMA * side_px)
        regions = self._attention.regions(view.image, _REGIONS_PER_SEARCH * count + 10)
        if not regions or not count:
            return findings
        size = len(regions[0].descriptor)
        descriptors = np.pad(searches.descriptors, ((0, 0), (0, max(size - DESCRIPTOR_SIZE, 0))))[:, :size]
        linker = PlainTracker(_MAX_SHIFT * side_px)
        linker.trajectories = list(map(RegionTrajectory, range(count), searches.pixels_uv, descriptors))
        for trajectory in linker.link(regions):
            if trajectory.length > 1:
                findings.scores[trajectory.id], findings.pixels_uv[trajectory.id] = 1.0, trajectory.centre_uv
        return findings


def centre_of(grey: Array, region: Region, taken_uv: Array, spacing_px: float) -> tuple[float, float]:
    return float(region.centre_uv[0]), float(region.centre_uv[1])
