"""An occupancy grid from a ring of range sensors, redrawn whenever the map moves under it."""

import math

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.datasheets import RangeRingDatasheet
from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.navigation.trail import Places, Trail

CELL_M = 0.05
# Evidence is counted in whole steps. A hit outweighs a pass, because rays graze the walls that they miss.
HIT, PASS = 3, -1
FIRMLY_FREE, FIRMLY_OCCUPIED = -6, 12
UNSEEN = -128
GROWTH_M = 2.0
REDRAW_SHIFT_M = 0.08  # how far a scan's obstacles may have moved before the grid is redrawn
TYPICAL_RANGE_M = 2.0
SCANS_PER_WAITED_FRAME = 100  # a longer history is redrawn less often, so the cost per frame stays level


class OccupancyGrid:
    """`evidence[row, column]` is the cell whose lower corner is `origin_m + (column, row) * CELL_M`."""

    def __init__(self, ring: RangeRingDatasheet) -> None:
        self.evidence: Array = np.full((0, 0), UNSEEN, np.int8)
        self.origin_m: Array = np.zeros(2)
        self._was_free: Array = np.zeros((0, 0), np.uint8)
        self._ring = ring
        self._trail = Trail()
        self._scans: list[Array] = []
        self._drawn_poses: list[Array] = []
        self._frames_to_check = 0

    @property
    def occupied(self) -> Array:
        return self.evidence > 0

    @property
    def seen(self) -> Array:
        return self.evidence != UNSEEN

    @property
    def driven_m(self) -> Array:
        """Where the scans were taken, (n, 2)."""
        return np.reshape(self._drawn_poses, (-1, 3))[:, :2]

    def lasting_obstacles(self, inspected_m: list[Array], reach_m: float, doubt_edges: bool) -> Array:
        """`occupied`, less what may have been a passer-by and is out of reach of every inspected point.

        That is anything on floor that was once open, and anything only glimpsed. At the edge of what has
        been seen a glimpse is nearly always a wall, so it is doubted only with `doubt_edges`.
        """
        in_the_open = cv2.boxFilter(self.seen.view(np.uint8), cv2.CV_32F, (11, 11)) > 0.7
        glimpsed = (in_the_open | doubt_edges) & (self.evidence <= 2 * HIT)
        doubtful = cv2.erode(self._was_free, np.ones((5, 5), np.uint8)) | glimpsed
        for point_m in inspected_m:
            cell = ((point_m - self.origin_m) // CELL_M).astype(int).tolist()
            cv2.circle(doubtful, cell, round(reach_m / CELL_M), 0, cv2.FILLED)
        return self.occupied & (doubtful == 0)

    def add_scan(self, ranges_m: Array, pose: Array, places: Places) -> None:
        self._trail.append(pose, places)
        self._scans.append(ranges_m)
        self._drawn_poses.append(pose)
        self._draw(pose[None], ranges_m[None])
        self._frames_to_check -= 1
        if self._frames_to_check <= 0:
            self.follow_map(places)

    def follow_map(self, places: Places) -> None:
        """Redraw every scan from where it is now believed to have been taken, if that has changed."""
        self._frames_to_check = 10 + len(self._scans) // SCANS_PER_WAITED_FRAME
        if not self._scans:
            return
        poses = self._trail.poses(places)
        moved = poses - np.array(self._drawn_poses)
        shifts_m = np.hypot(moved[:, 0], moved[:, 1]) + TYPICAL_RANGE_M * np.abs(wrap_rad(moved[:, 2]))
        if shifts_m.max() > REDRAW_SHIFT_M:
            self.evidence.fill(UNSEEN)
            self._was_free.fill(0)
            self._drawn_poses = list(poses)
            self._draw(poses, np.array(self._scans))

    def evidence_at(self, points_world_m: Array) -> Array:
        """The evidence under points (n, 2), which is `UNSEEN` outside the grid."""
        cells = ((points_world_m - self.origin_m) // CELL_M).astype(int) + 1
        bordered = np.pad(self.evidence, 1, constant_values=UNSEEN)
        return bordered.flat[np.ravel_multi_index(cells.T[::-1], bordered.shape, mode="clip")]

    def is_open_floor(self, point_world_m: Array, reach_m: float) -> bool:
        """Whether a point, and all within reach of it, has been seen to be free."""
        column, row = ((point_world_m - self.origin_m - reach_m) // CELL_M).astype(int).clip(min=0).tolist()
        side = round(2 * reach_m / CELL_M) + 1
        around = self.evidence[row : row + side, column : column + side]
        return bool(around.size and around.max() <= 0 and around.min() != UNSEEN)

    def include(self, points_world_m: Array) -> None:
        """Grow, if need be, to hold everything within sensor range of the points (n, 2)."""
        reach_m = self._ring.max_range_m + 0.5
        low_m, high_m = points_world_m.min(axis=0) - reach_m, points_world_m.max(axis=0) + reach_m
        if not self.evidence.size:
            self.origin_m = np.floor(low_m)
        end_m = self.origin_m + np.array(self.evidence.shape[::-1]) * CELL_M
        lack_m = np.array([self.origin_m - low_m, high_m - end_m])
        if (lack_m > 0).any():
            extra_m = np.ceil(lack_m.clip(min=0) / GROWTH_M) * GROWTH_M
            extra_cells = np.rint(extra_m / CELL_M).astype(int)
            self.evidence = np.pad(self.evidence, extra_cells.T[::-1], constant_values=UNSEEN)
            self._was_free = np.pad(self._was_free, extra_cells.T[::-1])
            self.origin_m = self.origin_m - extra_m[0]

    def _draw(self, poses: Array, scans_m: Array) -> None:
        self.include(poses[:, :2])
        _trace_scans(
            self.evidence,
            self._was_free,
            (poses[:, :2] - self.origin_m) / CELL_M,
            poses[:, 2].copy(),
            scans_m.astype(float) / CELL_M,
            self._ring.max_range_m / CELL_M,
            self._ring.noise_sigma_m / CELL_M,
        )


@compiled
def _trace_scans(
    evidence: Array,
    was_free: Array,
    positions: Array,
    yaws_rad: Array,
    scans: Array,
    max_range: float,
    sigma: float,
) -> None:
    """Lengths are in cells. The grid must hold everything within `max_range` of the positions."""
    beams = scans.shape[1]
    for scan in range(len(scans)):
        x, y = positions[scan, 0], positions[scan, 1]
        for beam in range(beams):
            length = scans[scan, beam]
            if math.isnan(length):
                continue
            angle_rad = yaws_rad[scan] + 2 * math.pi * beam / beams
            cos, sin = math.cos(angle_rad), math.sin(angle_rad)
            for step in range(int(min(length, max_range) - sigma)):
                row, column = int(y + step * sin), int(x + step * cos)
                old = evidence[row, column]
                evidence[row, column] = PASS if old == UNSEEN else max(old + PASS, FIRMLY_FREE)
                was_free[row, column] |= evidence[row, column] < 2 * PASS
            if 0 <= length <= max_range:
                row, column = int(y + length * sin), int(x + length * cos)
                old = evidence[row, column]
                evidence[row, column] = HIT if old == UNSEEN else min(old + HIT, FIRMLY_OCCUPIED)
