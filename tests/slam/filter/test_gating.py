import numpy as np
from scipy.stats import multivariate_normal

from gazeslam.slam.filter.gating import find_consensus

# Six sightings that share an error of 10, each with a noise of 1.
SHARED = 100 * np.kron(np.ones((6, 6)), np.eye(2)) + np.eye(12)


def test_an_outlier_inside_its_own_gate_is_caught_by_the_others():
    residuals = np.full((6, 2), 8.0)
    residuals[2] = 0.0
    assert find_consensus(residuals, SHARED).agree.tolist() == [True, True, False, True, True, True]


def test_the_likelihood_is_that_of_the_sightings_kept():
    residuals = np.random.default_rng(0).normal(size=(6, 2))
    residuals[[0, 5]] += [[30, 0], [0, -20]]
    expected = multivariate_normal(cov=SHARED[:8, :8]).logpdf(residuals[1:5].ravel())
    assert np.isclose(find_consensus(residuals, SHARED).log_likelihood, expected)
