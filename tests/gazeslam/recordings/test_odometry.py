import numpy as np
import pytest

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.recordings.odometry import Odometry, without_spikes
from gazeslam.slam.base.geometry import between

FRAMES_S = np.arange(0.013, 9.7, 1 / 30)


def circle(times_s):
    return np.column_stack([2 * np.sin(times_s / 4), 2 - 2 * np.cos(times_s / 4), times_s / 4])


def steps_m(times_s, poses):
    odometry = Odometry("log", Series(times_s, poses, 2))
    return np.hypot(*np.diff([odometry.at(time_s)[:2] for time_s in FRAMES_S], axis=0).T)


@pytest.mark.parametrize("rate_hz", [4, 10, 100])
@pytest.mark.parametrize("silence_s", [0, 2])
def test_a_reset_falls_between_two_frames_at_any_rate(rate_hz, silence_s):
    times_s = np.arange(0, 10, 1 / rate_hz)
    times_s = times_s[(times_s < 5 - silence_s) | (times_s >= 5)]
    poses = circle(times_s)
    poses[times_s >= 5] = [between(poses[times_s >= 5][0], pose) for pose in poses[times_s >= 5]]
    assert (steps_m(times_s, poses) > 0.02).sum() == 1


def test_stop_and_go_with_uneven_stamps_is_interpolated():
    true_s = np.arange(0, 10, 0.1)
    x_m = np.cumsum(np.where(true_s % 2 < 1, 0.15, 0))
    times_s = true_s + np.random.default_rng(0).uniform(0, 0.09, len(true_s))
    odometry = Odometry("log", Series(times_s, np.outer(x_m, (1, 0, 0)), 2))
    assert [odometry.at(time_s)[0] for time_s in FRAMES_S] == pytest.approx(np.interp(FRAMES_S, times_s, x_m))


def test_millimetres_are_refused_but_one_great_jump_is_not():
    times_s = np.arange(0, 10, 0.05)
    with pytest.raises(InputError, match=r"500 m/s.* millimetres"):
        steps_m(times_s, circle(times_s) * (1000, 1000, 1))
    assert (steps_m(times_s, circle(times_s) + np.outer(times_s > 5, (4e5, 0, 0))) > 0.02).sum() == 1


@pytest.mark.parametrize("rate_hz", [10, 100])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("error", [(0.6, 0, 0), (0, -40, 0), (0, 0, 1.0)])
def test_readings_that_leave_the_way_and_come_back_are_left_out(rate_hz, count, error):
    times_s = np.arange(100) / rate_hz
    poses = circle(times_s)
    poses[40 : 40 + count] += error
    kept_s = without_spikes(Series(times_s, poses, 2)).times_s
    np.testing.assert_array_equal(kept_s, np.delete(times_s, np.s_[40 : 40 + count]))


def test_a_reset_and_a_robot_that_backs_up_are_no_spikes():
    times_s = np.arange(100) / 10
    reset, shuttle = circle(times_s), np.outer(np.sin(1.7 * times_s), (1.0, 0.0, 2.0))
    reset[50:] -= reset[50]
    for poses in reset, shuttle:
        assert len(without_spikes(Series(times_s, poses, 2)).times_s) == 100
