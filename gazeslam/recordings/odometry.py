"""Odometry between its readings, with its silences and its jumps kept apart from its motion."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.formats.trajectory import Trajectory
from gazeslam.slam.base.geometry import Array, between, compose, wrap_rad

MAX_DURATION_S = 24 * 3600.0
GAP_S = 0.5
FASTEST_M_PER_S = 50.0
_NEIGHBOURS = 3
# Travel in metres and turn in radians: what one interval may add to twice its neighbours' pace.
_SURGE_PER_S, _SLACK = np.array([1.0, 2.0]), np.array([0.03, 0.05])
# The same for a spike: the noise of a reading, and the hardest braking.
_SPIKE_SLACK, _BRAKING_PER_S2 = np.array([0.01, 0.02]), np.array([4.0, 12.0])
_LONGEST_SPIKE = 3  # readings


class Odometry(Series):
    """A reset or a jump happens at the instant of the reading that shows it, and is never spread out."""

    def __init__(self, place: Path | str, poses: Series) -> None:
        super().__init__(poses.times_s, poses.values, first_angle=2)
        moves = _moves(self.values[:-1], self.values[1:])
        self._stands = moves.sum(axis=1) == 0
        self._jumps = np.zeros(len(moves), bool)
        if len(moves):
            # Stamps that come in bursts do not make the robot any faster.
            intervals_s = np.maximum(np.diff(self.times_s), max(self.usual_interval_s, 1e-3))[:, None]
            paces = _paces_around(moves / intervals_s)
            _check_speed(place, float(paces[:, 0].max()))
            self._jumps = (moves > (2 * paces + _SURGE_PER_S) * intervals_s + _SLACK).any(axis=1)
            self._jumps |= self._restarts(moves)

    def at(self, time_s: float) -> Array:
        before, after = self.around(time_s)
        if before == after or not self._jumps[before]:
            return super().at(time_s)
        if before == 0 or self._jumps[before - 1] or not self.usual_interval_s:
            return self.values[before].copy()
        last_step = between(*self.values[before - 1 : before + 1])
        last_s = max(self.times_s[before] - self.times_s[before - 1], self.usual_interval_s)
        return compose(self.values[before], last_step * min((time_s - self.times_s[before]) / last_s, 1))

    def is_silent(self, time_s: float, least_gap_s: float = GAP_S) -> bool:
        """Whether the pose at this time is a guess. Some drivers say nothing while the robot stands."""
        before, after = self.around(time_s)
        return before != after and not (self._stands[before] or self.covers(time_s, least_gap_s))

    def _restarts(self, moves: Array) -> Array:
        """Silences that end at the origin. In that time the robot could have gone far, but not just there."""
        silent = np.diff(self.times_s) > self.longest_interval_s(GAP_S)
        at_origin = (np.abs(self.values[1:]) < (*_SLACK[[0, 0]], _SLACK[1])).all(axis=1)
        return silent & at_origin & (moves > 3 * _SLACK).any(axis=1)


def without_spikes(poses: Series) -> Series:
    """Leaves out readings that lie off the way, when those after them are back on it."""
    is_spike = np.zeros(len(poses.times_s), bool)
    for count in range(1, _LONGEST_SPIKE + 1):
        times_s, values = poses.times_s[~is_spike], poses.values[~is_spike]
        if len(values) < count + 2:
            break
        before, first, last, after = (
            values[start : len(values) - count - 1 + start] for start in (0, 1, count, count + 1)
        )
        across = _moves(before, after)
        detours = (_moves(before, first) + _moves(last, after) - across) / 2
        half_spans_s = (times_s[count + 1 :] - times_s[: -count - 1])[:, None] / 2
        # A robot that brakes and backs up makes a detour too, but a short one.
        is_off = (detours > _SPIKE_SLACK + _BRAKING_PER_S2 * half_spans_s**2 / 2).any(axis=1)
        # After a reset the readings do not come back.
        starts = np.flatnonzero(is_off & _comes_back(values, across, count))
        is_spike[np.flatnonzero(~is_spike)[(starts[:, None] + np.arange(1, count + 1)).ravel()]] = True
    return Series(poses.times_s[~is_spike], poses.values[~is_spike], 2, poses.holes_s)


def _moves(start: Array, end: Array) -> Array:
    """The travel and the turn between rows of poses."""
    changes = end - start
    return np.column_stack([np.hypot(*changes[:, :2].T), np.abs(wrap_rad(changes[:, 2]))])


def _comes_back(values: Array, across: Array, count: int) -> Array:
    """Whether each way across `count` readings is no longer than the steps beside it would make it."""
    steps = np.pad(_moves(values[:-1], values[1:]), ((1, 1), (0, 0)), constant_values=np.inf)
    beside = np.minimum(steps[: len(across)], steps[count + 2 :])
    return (across <= 2 * (count + 1) * beside + _SLACK).all(axis=1)


def _paces_around(paces: Array) -> Array:
    """For each interval, the usual pace just before it or just after it, whichever is faster."""
    padded = np.pad(paces, ((_NEIGHBOURS, _NEIGHBOURS), (0, 0)), "reflect")
    medians = np.median(sliding_window_view(padded, _NEIGHBOURS, axis=0), axis=-1)
    return np.maximum(medians[: len(paces)], medians[-len(paces) :])


def _check_speed(place: Path | str, speed_m_per_s: float) -> None:
    if speed_m_per_s > FASTEST_M_PER_S:
        raise InputError(
            f"{place}: the odometry keeps up {speed_m_per_s:.0f} m/s, past the limit of "
            f"{FASTEST_M_PER_S:.0f}. It is likely in millimetres or centimetres; convert it to metres, or "
            "say so in a table's header, as in timestamp,x_mm,y_mm,yaw"
        )


def check_duration(path: Path | str, times_s: Array) -> None:
    duration_s = times_s[-1] - times_s[0]
    if duration_s > MAX_DURATION_S:
        raise InputError(
            f"{path}: it spans {duration_s:.0f} s, over the limit of {MAX_DURATION_S / 3600:.0f} hours; "
            "if its times are not seconds, say so in a header, as in timestamp_ms"
        )


def is_level(trajectory: Trajectory) -> bool:
    *floor_m, height_m = np.ptp(trajectory.positions_m, axis=0)
    return bool(np.median(trajectory.rotations[:, 2, 2]) >= 0.8 and height_m <= max(0.5, *floor_m))


def body_poses(place: Path | str, trajectory: Trajectory) -> Series:
    """The planar poses of a ground robot. Poses in a camera's axes are refused, not flattened."""
    if not trajectory.timed:
        raise InputError(f"{place}: a KITTI file has no times; a recording needs TUM's eight columns")
    check_duration(place, trajectory.times_s)
    if not is_level(trajectory):
        raise InputError(
            f"{place}: these poses are not level. They must be the body's, with x forward, y left and z up, "
            "and the quaternion's w comes last. A truth may be the camera's, if camera.mount_rpy_rad is right"
        )
    return Series(trajectory.times_s, trajectory.planar, first_angle=2)
