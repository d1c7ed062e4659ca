import numpy as np

from gazeslam.slam.tracking.creep import distrust, follow_creep, is_sliding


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
