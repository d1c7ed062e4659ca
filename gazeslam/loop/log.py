"""What the loop remembers of each frame: a few hundred bytes, and no image."""

import math
from array import array

import numpy as np

from gazeslam.base.errors import GazeslamError
from gazeslam.results.paths import Paths
from gazeslam.results.sightings import LabelledSightings
from gazeslam.slam.base.estimates import CALIBRATION_NAMES, Calibration, Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame

_NO_POSE = (np.nan,) * 3
_NO_PIXEL = (np.nan,) * 2
_FRAME_COLUMNS = 22
_CALIBRATION_COLUMNS = 1 + 2 * len(CALIBRATION_NAMES)
_SIGHTING_COLUMNS = 6


class Log:
    def __init__(self) -> None:
        self._frames = array("d")
        self._sightings = array("d")
        self._candidates = array("d")
        self._trial_ends: dict[int, int] = {}  # the last frame in which each candidate was on trial
        self._calibrations = array("d")

    def __len__(self) -> int:
        return len(self._frames) // _FRAME_COLUMNS

    def add(self, frame: Frame, estimate: Estimate, true_pose: Array | None) -> None:
        belief = estimate.pose.tolist() + estimate.covariance.ravel().tolist()
        if len(belief) != 12 or not math.isfinite(sum(belief)):
            raise GazeslamError("an estimate needs a finite pose (x, y, yaw) and a finite 3x3 covariance")
        if not _is_covariance(belief[3:]):
            raise GazeslamError(
                f"an estimate's covariance must be symmetric, with no negative variance in any direction; "
                f"this is {estimate.covariance.tolist()}"
            )
        if estimate.calibration:
            figures = np.concatenate(_completed(estimate.calibration), axis=None).tolist()
            if len(figures) != _CALIBRATION_COLUMNS - 1 or not math.isfinite(sum(figures)):
                raise GazeslamError(
                    f"a calibration needs a finite value and sigma for each of {CALIBRATION_NAMES}"
                )
            self._calibrations.extend((frame.time_s, *figures))
        truth = _NO_POSE if true_pose is None else true_pose.tolist()
        self._frames.extend((frame.time_s, *truth, *frame.odometry_pose.tolist(), *belief))
        self._frames.extend((float(estimate.lost), *frame.head))
        number = len(self) - 1
        self._trial_ends.update(dict.fromkeys(estimate.trajectory_ids.tolist(), number))
        for candidate in estimate.candidates:
            self._candidates.extend((candidate.landmark_id, number, *_pixel(candidate.first_pixel_uv)))
        for new in estimate.new_landmarks:
            self._sightings.extend((new.first_time_s, new.landmark_id, *_pixel(new.first_pixel_uv), 1, 0))
        for match in estimate.matches:
            row = (frame.time_s, match.landmark_id, *_pixel(match.pixel_uv), 0, float(match.closes_loop))
            self._sightings.extend(row)

    def paths(self, first_frame: int = 0, max_rows: int | None = None) -> Paths:
        """From `first_frame` on. Past `max_rows`, frames are left out evenly, but never the last."""
        rows = self._rows()[first_frame:]
        count = min(len(rows), max_rows or len(rows))
        rows = rows[np.linspace(0, len(rows) - 1, count).round().astype(int)]
        covariance = rows[:, 10:19].reshape(-1, 3, 3)
        return Paths(rows[:, 0], rows[:, 1:4], rows[:, 4:7], rows[:, 7:10], covariance, rows[:, 19] > 0)

    def head_angles_rad(self) -> Array:
        """Pan and tilt at each frame, as the encoders reported them."""
        return self._rows()[:, 20:].copy()

    def calibrations(self) -> Array:
        """The time, the values and the sigmas of each frame whose estimate had them."""
        return np.array(self._calibrations).reshape(-1, _CALIBRATION_COLUMNS)

    def sightings(self) -> LabelledSightings:
        rows = np.array(self._sightings).reshape(-1, _SIGHTING_COLUMNS)
        frames = np.searchsorted(self._rows()[:, 0], rows[:, 0]).clip(max=len(self) - 1)
        order = np.argsort(frames, kind="stable")
        return LabelledSightings.unlabelled(frames[order], rows[order, 1:])

    def candidates(self) -> dict[str, Array]:
        rows = np.array(self._candidates).reshape(-1, 4)
        ids, frames = rows[:, :2].astype(np.int64).T
        ends = np.array(list(map(self._trial_ends.get, ids.tolist(), frames.tolist())), np.int64)
        return {"id": ids, "frame": frames, "pixel_uv": rows[:, 2:], "last_frame": ends}

    def _rows(self) -> Array:
        """A view, which must not outlive the call that takes it, or the log could not grow."""
        return np.frombuffer(self._frames).reshape(-1, _FRAME_COLUMNS)


def _completed(calibration: Calibration) -> Calibration:
    """Turn and sideways scales that an estimator leaves out are taken as exact."""
    values, sigmas = calibration
    if np.size(values) != CALIBRATION_NAMES.index("odometry_turn_scale"):
        return calibration
    return Calibration(np.append(values, [1.0, 1.0]), np.append(sigmas, [0.0, 0.0]))


def _is_covariance(entries: list[float]) -> bool:
    """Within rounding, by its leading minors. It may be singular, as it is at a known start."""
    slack = 1e-6 * max(map(abs, entries)) + 1e-15
    a, b, c, b_below, d, e, c_below, e_below, f = entries
    if max(abs(b - b_below), abs(c - c_below), abs(e - e_below)) > slack:
        return False
    a, d, f = a + slack, d + slack, f + slack
    return a > 0 and a * d > b * b and (a * d - b * b) * (a * f - c * c) > (a * e - b * c) ** 2


def _pixel(pixel_uv: tuple[float, float] | None) -> tuple[float, float]:
    return _NO_PIXEL if pixel_uv is None else pixel_uv
