"""Gaze by three behaviours in order of priority, after Frintrop and Jensfelt: redetect, explore, track."""

import numpy as np

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.gaze.view import GazeView

_ENOUGH_TRACKED = 6
_EXPLORE_RAD, _EXPLORE_S, _REST_S = 0.7, 2.0, 4.0
_GIVE_UP_MISSES = 4
_SPEED_RAD = 0.08  # per frame: faster, and new landmarks would leave the view before they are proved


class ThreeBehaviours:
    def __init__(self, tilt_rad: float = 0.0) -> None:
        self._tilt_rad = tilt_rad
        self._explore_pan_rad = 0.0
        self._explore_until_s = -np.inf

    def choose(self, view: GazeView) -> HeadAngles:
        pan_rad = self._redetect(view)
        if pan_rad is None:
            pan_rad = self._explore(view)
        if pan_rad is None:
            pan_rad = self._track(view)
        now_rad = view.head.pan_rad
        return HeadAngles(
            now_rad + float(np.clip(pan_rad - now_rad, -_SPEED_RAD, _SPEED_RAD)), self._tilt_rad
        )

    def _redetect(self, view: GazeView) -> float | None:
        """Toward the old, recognisable landmark that needs the least turn of the head."""
        known = view.landmarks
        old = (known.unseen_for_m >= LOOP_TRAVEL_M) & (known.misses < _GIVE_UP_MISSES) & (known.novelty < 0.3)
        pans_rad = known.azimuths_rad[old & (np.abs(known.azimuths_rad) < view.head_limits.pan_limit_rad)]
        return float(pans_rad[np.abs(pans_rad - view.head.pan_rad).argmin()]) if len(pans_rad) else None

    def _explore(self, view: GazeView) -> float | None:
        """With enough in hand, glance to the side that has fewer landmarks."""
        known = view.landmarks
        if view.time_s > self._explore_until_s + _REST_S and known.is_tracked.sum() >= _ENOUGH_TRACKED:
            fewer_on_left = (known.offsets_m[:, 1] > 0).sum() < (known.offsets_m[:, 1] < 0).sum()
            self._explore_pan_rad = _EXPLORE_RAD if fewer_on_left else -_EXPLORE_RAD
            self._explore_until_s = view.time_s + _EXPLORE_S
        return self._explore_pan_rad if view.time_s < self._explore_until_s else None

    def _track(self, view: GazeView) -> float:
        """On the most useful landmark: long-lived, off the axis of travel but not about to pass by."""
        known = view.landmarks
        azimuths_rad = known.azimuths_rad
        usable = known.is_tracked & (np.abs(azimuths_rad) < 1.0)
        usefulness = np.sqrt(known.sightings) * (1.2 + np.abs(np.sin(2 * azimuths_rad))) * usable
        return float(azimuths_rad[usefulness.argmax()]) if usable.any() else 0.0
