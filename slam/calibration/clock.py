"""The odometry and the head at the instant when a picture was really taken."""

from collections import deque
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import Array, between, wrap_rad
from gazeslam.slam.base.sensors import Frame

# Smaller changes of a rate are the sensors' noise, which is also in the residuals and would bias the offset.
_DEAD_BAND = np.array([0.1, 0.06, 0.06, 0.06])
_SURELY_EARLY_S = 0.015  # only then is a recording asked for what came after a frame's stamp
_MEMORY_S = 2.0


class Motion(NamedTuple):
    step: Array  # of the odometry since the last picture
    duration_s: float
    head: HeadAngles
    rates: Array  # forward (m/s); the body's turn, the camera's pan in the world, and its tilt (rad/s)
    jitter_rad2: tuple[float, float]  # how far pan and tilt may be off, for changing their pace just then
    to_stamp: Array  # the odometry from the picture to its stamp


class Clock:
    def __init__(self, is_exact: bool) -> None:
        self._is_exact = is_exact
        self._history: deque[tuple[float, Array]] = deque()  # x_m, y_m, yaw_rad, pan_rad, tilt_rad
        self._last = np.zeros(5)
        self._rates = np.zeros(4)

    def tick(self, frame: Frame, offset_s: float, offset_sigma_s: float) -> Motion:
        stamped, history = np.array([*frame.odometry_pose.tolist(), *frame.head]), self._history
        history.append((frame.time_s, stamped))
        if len(history) == 1:
            self._last = stamped
            return Motion(np.zeros(3), 0.0, frame.head, self._rates, (0.0, 0.0), np.zeros(3))
        duration_s = max(frame.time_s - history[-2][0], 1e-3)
        while len(history) > 2 and history[1][0] < frame.time_s - _MEMORY_S:
            history.popleft()
        last = self._last
        if self._is_exact:
            self._last, self._rates = stamped, _rates(last, stamped, duration_s)
            step = between(last[:3], stamped[:3])
            return Motion(step, duration_s, frame.head, self._rates, (0.0, 0.0), np.zeros(3))

        time_s, reach_s = frame.time_s + offset_s, duration_s / 4
        known_s = time_s + duration_s if frame.motion_at and offset_s > _SURELY_EARLY_S else frame.time_s
        now = self._last = self._at(frame, time_s, known_s)
        before, after = (self._at(frame, time_s + side_s, known_s) for side_s in (-reach_s, reach_s))
        rates = _rates(before, after, 2 * reach_s)
        unsure_s = offset_sigma_s + max(time_s - known_s, 0.0) + 0.1 * min(abs(offset_s), duration_s)
        pan_rad2, tilt_rad2 = (((rates - self._rates)[2:] * unsure_s) ** 2).tolist()
        self._rates = np.where(np.abs(rates - self._rates) > _DEAD_BAND, rates, self._rates)
        step, to_stamp = between(last[:3], now[:3]), between(now[:3], stamped[:3])
        return Motion(
            step, duration_s, HeadAngles(*now[3:].tolist()), self._rates, (pan_rad2, tilt_rad2), to_stamp
        )

    def _at(self, frame: Frame, time_s: float, known_s: float) -> Array:
        """Between samples, and on at the last pace past `known_s`."""
        if frame.motion_at and time_s <= known_s:
            return _rounded(frame.motion_at(max(time_s, self._history[0][0])))
        row = len(self._history) - 1
        while row > 1 and self._history[row - 1][0] > time_s:
            row -= 1
        (start_s, start), (end_s, end) = self._history[row - 1], self._history[row]
        return _rounded(start + _change(start, end) * max(time_s - start_s, 0.0) / max(end_s - start_s, 1e-3))


def _rounded(sample: Array) -> Array:
    """So that a run and its recording, which interpolate apart, agree to the last bit."""
    return np.concatenate([sample[:2], wrap_rad(sample[2:])]).round(8)


def _change(start: Array, end: Array) -> Array:
    change = end - start
    change[2:] = wrap_rad(change[2:])
    return change


def _rates(start: Array, end: Array, duration_s: float) -> Array:
    forward_m, _, turn_rad = between(start[:3], end[:3]).tolist()
    pan_rad, tilt_rad = (end[3:] - start[3:]).tolist()
    return np.array([forward_m, turn_rad, turn_rad + wrap_rad(pan_rad), tilt_rad]) / duration_s
