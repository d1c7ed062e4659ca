import numpy as np

from gazeslam.attention.attend import Region
from gazeslam.slam.routes.trajectories import PlainTracker

RED, BLUE = np.array([0.1, 0.8, 0.1]), np.array([0.1, 0.1, 0.8])


def region(u, descriptor):
    return Region(np.array([u, 50.0]), (0, 0, 1, 1), 1.0, descriptor)


def ids(trajectories):
    return [trajectory.id for trajectory in trajectories]


def test_a_region_must_be_near_in_both_position_and_descriptor():
    tracker = PlainTracker(max_shift_px=10)
    tracker.link([region(20, RED), region(100, RED), region(200, RED)])
    assert ids(tracker.link([region(205, BLUE), region(25, RED), region(115, RED)])) == [3, 0, 4]


def test_one_trajectory_takes_one_region():
    tracker = PlainTracker(max_shift_px=10)
    tracker.link([region(20, RED)])
    assert ids(tracker.link([region(26, RED), region(18, RED)])) == [1, 0]


def test_a_trajectory_outlives_a_short_gap_only():
    tracker = PlainTracker(max_shift_px=10)
    frames = [[region(20, RED)], [], [], [region(20, RED)], [], [], [], [region(20, RED)]]
    assert [ids(tracker.link(regions)) for regions in frames] == [[0], [], [], [0], [], [], [], [1]]


def test_a_trajectory_keeps_the_mean_of_its_descriptors():
    tracker = PlainTracker(max_shift_px=10)
    tracker.link([region(20, RED)])
    (trajectory,) = tracker.link([region(22, 0.8 * RED)])
    assert (trajectory.id, trajectory.length) == (0, 2)
    np.testing.assert_allclose(trajectory.mean_descriptor, 0.9 * RED)
