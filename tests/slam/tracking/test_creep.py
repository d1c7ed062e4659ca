import numpy as np

from slam.tracking.creep import distrust, follow_creep, is_crossed_by_an_edge, is_off_its_corner, is_sliding


def creep_after(misfits):
    creep = np.zeros((1, 2))
    for misfit in misfits:
        creep = follow_creep(creep, np.array([misfit]))
    return creep


def test_a_misfit_that_keeps_its_direction_is_distrusted_and_one_that_alternates_is_not():
    sliding, noisy = creep_after([(0.0, 1.6)] * 8), creep_after([(0.0, 1.6), (0.0, -1.6)] * 4)
    assert is_sliding(sliding)[0]
    assert not is_sliding(noisy)[0]
    assert distrust(sliding)[0] > 100 * distrust(noisy)[0]


def test_the_crossing_of_two_edges_is_told_from_a_corner():
    corner = np.full((33, 33, 3), 200, np.uint8)
    corner[16:, 16:] = 60
    crossing = corner.copy()
    crossing[:, :16] = 130
    assert not is_crossed_by_an_edge(corner)
    assert is_crossed_by_an_edge(crossing)
    assert is_crossed_by_an_edge(np.ascontiguousarray(crossing.swapaxes(0, 1)))


def test_a_point_beside_its_corner_is_told_from_one_on_it():
    corner = np.full((33, 33), 200, np.uint8)
    corner[16:, 16:] = 60
    assert not is_off_its_corner(corner)
    assert is_off_its_corner(np.roll(corner, (-3, -3), axis=(0, 1)))
