"""One run, as the Python API returns it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from gazeslam.results.calibration import CalibrationHistory
    from gazeslam.results.miss import Miss
    from gazeslam.results.paths import Paths
    from gazeslam.results.sightings import LabelledSightings
    from gazeslam.slam.base.estimates import Landmarks
    from gazeslam.slam.base.geometry import Array
    from gazeslam.slam.mapping.saved import SavedMap


class Closures(NamedTuple):
    """A row per loop closure."""

    times_s: Array
    landmark_ids: Array
    landmarks_m: Array  # (n, 2), in the final map; NaN if the landmark was dropped
    errors_px: Array  # NaN where the truth cannot say
    is_false: Array

    @classmethod
    def among(cls, sightings: LabelledSightings, paths: Paths, landmarks: Landmarks) -> Closures:
        rows = np.flatnonzero(sightings.closes_loop)
        places_m = dict(zip(landmarks.ids.tolist(), landmarks.positions_world_m[:, :2], strict=True))
        ids = sightings.landmark_ids[rows]
        landmarks_m = np.array([places_m.get(id_, (np.nan, np.nan)) for id_ in ids.tolist()]).reshape(-1, 2)
        times_s = paths.times_s[sightings.frames[rows]]
        return cls(times_s, ids, landmarks_m, sightings.errors_px[rows], sightings.is_wrong[rows])


@dataclass(frozen=True)
class RunResult:
    metrics: dict[str, Any]
    """What `metrics.json` holds."""
    paths: Paths
    settings: Any
    """The resolved scenario, or a recording's settings."""
    landmarks: Landmarks
    closures: Closures
    sightings: LabelledSightings
    saved_map: SavedMap | None
    misses: tuple[Miss, ...]
    """The limits of the `[budget]` that this run missed."""
    folder: Path | None = None
    timeline: dict[str, Array] = field(default_factory=dict)
    """What `timeline.csv` holds, by column."""
    candidates: dict[str, Array] = field(default_factory=dict)
    """What `candidates.csv` holds, by column."""
    calibration: CalibrationHistory | None = None
    """None if the estimator reported none."""
    smoothed_landmarks_m: Array | None = None
    """Where `landmarks` lie in hindsight, if the run was smoothed. The poses are `paths.smoothed`."""
