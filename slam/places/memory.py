"""Decides what to remember of the way: when a view is due, and which points are worth keeping."""

import bisect
import math
import weakref

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.places.settings import PlaceSettings
from gazeslam.slam.places.tables import RememberedPoints, Views

_ANCHOR_SPACING_M = 2.0
_LEAST_SIGHTINGS = 3
_MOST_COURSES = 100
_LEAST_WAY_M, _SAME_GAZE_RAD = 0.1, 0.5


class Memory:
    """The views and the points, and the anchors that they hang from."""

    def __init__(self, ekf: Ekf, database: Database, mapper: Mapper, settings: PlaceSettings) -> None:
        self._ekf = ekf
        self._database = database
        self._mapper = weakref.proxy(mapper)  # it holds this too, and a cycle would keep the filter in memory
        self._settings = settings
        self.views = Views()
        self.points = RememberedPoints()
        self.anchors: list[int] = []  # rows of the filter's poses, oldest first
        self._anchor_serials: list[int] = []
        self._anchored_at_m = -math.inf
        self._viewed: Array | None = None  # the camera's pose at the last view
        self.is_learning = True  # false while the robot is where it has been, and sees what it saw
        mapper.before_retiring = self.keep_points

    def add_anchor(self, key_frame: int) -> None:
        """It must be newer than all others, and is held for ever."""
        self.anchors.append(key_frame)
        self._anchor_serials.append(int(self._ekf.poses.serial[key_frame]))

    def has_anchor_since(self, serial: int) -> bool:
        return bool(self.anchors) and self._anchor_serials[-1] >= serial

    def anchor_if_due(self, submaps_first_serial: int) -> None:
        """Call it before a view or a point is begun. Each submap has anchors of its own."""
        is_far = self._mapper.travel_m - self._anchored_at_m > _ANCHOR_SPACING_M
        if (is_far and self.is_learning) or not self.has_anchor_since(submaps_first_serial):
            self.add_anchor(self._ekf.add_key_frame())
            self._anchored_at_m = self._mapper.travel_m

    def spacings_between(self, camera: Array, other: Array) -> float:
        """How far apart two poses of the camera are, in spacings of the views."""
        turn_rad = math.acos(min(max(float(camera[:3, 2] @ other[:3, 2]), -1), 1))
        distance_m = math.dist(camera[:3, 3], other[:3, 3])
        return max(distance_m / self._settings.view_spacing_m, turn_rad / self._settings.view_spacing_rad)

    def spacings_since_view(self, camera: Array) -> float:
        return math.inf if self._viewed is None else self.spacings_between(camera, self._viewed)

    def ask_for_view(self) -> None:
        """Make the next picture a view, because the camera may have been moved."""
        self._viewed = None

    def keep_view(self, gist: Array, world_from_camera: Array) -> None:
        self._viewed = world_from_camera.copy()
        if self.is_learning:
            row = self.views.add()
            self.views.place(row, self.anchors[-1], self._ekf, world_from_camera)
            self.views.gist[row] = gist
            self.views.travel_m[row] = self._mapper.travel_m

    def mapped_gaze_rad(self) -> tuple[float, float]:
        """The usual pan and tilt of the camera against the way that the robot drove, while it mapped."""
        courses = self._courses()
        if not len(courses):
            return 0.0, 0.0
        are_alike = courses @ courses.T > math.cos(_SAME_GAZE_RAD)
        right, down, ahead = courses[are_alike[are_alike.sum(axis=1).argmax()]].mean(axis=0)
        return math.atan2(right, ahead), math.atan2(down, math.hypot(right, ahead))

    def share_seen_like_now(self) -> float:
        """Of the map: what was seen with the camera turned much as it is now."""
        ekf, courses = self._ekf, self._courses()
        course = ekf.world_from_body[:3, 0] @ ekf.world_from_camera[:3, :3]
        return float(np.mean(courses @ course > math.cos(_SAME_GAZE_RAD))) if len(courses) else 0.0

    def _courses(self) -> Array:
        """For each point, the direction in which the camera went on, in that camera's frame."""
        rows = self.points.rows
        ways_m = self.points.seen_to_m[rows[:: len(rows) // _MOST_COURSES + 1]]
        lengths_m = np.linalg.norm(ways_m, axis=1)
        is_clear = lengths_m > _LEAST_WAY_M
        return ways_m[is_clear] / lengths_m[is_clear, None]

    def forget(self, anchors: Array) -> None:
        """All that hangs from these anchors."""
        points = self.points
        gone = points.alive & np.isin(points.anchor, anchors)
        for id_ in points.id[gone].tolist():
            del points.rows_by_id[id_]
        points.alive[gone] = points.sift[gone] = 0
        self.views.alive &= ~np.isin(self.views.anchor, anchors)

    def keep_tracked_points(self) -> None:
        self.keep_points(np.flatnonzero(self._database.is_tracked))

    def keep_points(self, rows: Array) -> None:
        """Of these rows of the filter, those that were tracked for long enough, and kept to their places."""
        database, ekf = self._database, self._ekf
        is_sound = database.sightings[rows] >= _LEAST_SIGHTINGS
        is_sound &= database.evidence[rows] > self._mapper.belief.settings.initial
        for row in rows[is_sound].tolist():
            if self.is_learning or int(database.id[row]) in self.points.rows_by_id:
                index = bisect.bisect(self._anchor_serials, ekf.poses.serial[ekf.landmarks.anchor[row]]) - 1
                self.points.copy_from(database, ekf, row, self.anchors[max(index, 0)])
