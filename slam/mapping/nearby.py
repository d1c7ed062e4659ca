"""An index of the landmarks that could be recognised from about here."""

import math

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.tracking.observer import MAX_NOVELTY, Observer

_REFRESH_M = 1.0
_MARGIN_M = 2.0  # the way until the next refresh, and as much again for corrections of the map


class Nearby:
    """A neighbour list. A grid would not serve, since distant landmarks can be recognised from far around."""

    def __init__(self, database: Database, observer: Observer) -> None:
        self._database, self._observer = database, observer
        self._listed_at_m = [math.inf] * 3

    def rows(self, world_from_camera: Array) -> Array:
        database, here_m = self._database, world_from_camera[:3, 3].tolist()
        if math.dist(here_m, self._listed_at_m) > _REFRESH_M:
            rows, self._listed_at_m = database.rows, here_m
            novelty, offsets_m = self._observer.novelty(world_from_camera, rows)
            database.is_far[rows] = novelty * (offsets_m - _MARGIN_M) > MAX_NOVELTY * offsets_m
        return np.nonzero(database.alive & ~database.is_far)[0]
