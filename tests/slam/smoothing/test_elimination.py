import numpy as np
import pytest

from gazeslam.slam.smoothing.elimination import FIXED, Elimination, Equations


@pytest.mark.parametrize("nodes_per_stretch", [1, 7, 100])
def test_the_solution_and_the_kept_covariance_are_those_of_dense_least_squares(nodes_per_stretch):
    random, nodes = np.random.default_rng(0), np.arange(60)
    # A chain of 60 from a fixed start, 20 points that three laps share, and one constant.
    columns = np.column_stack([np.where(nodes, nodes - 1, FIXED), nodes, 60 + nodes % 20, np.full(60, 80)])
    part = Equations(nodes, columns, random.normal(size=(60, 3, 4)), random.normal(size=(60, 3)))
    dense = np.zeros((60, 3, 82))
    np.put_along_axis(dense, columns[:, None].repeat(3, axis=1), part.slopes, axis=2)
    dense, kept = dense.reshape(-1, 82)[:, :-1], np.array([5, 59, 63, 80])

    elimination = Elimination([part], 81, nodes_per_stretch, kept)
    best = np.linalg.lstsq(dense, part.residuals.ravel())[0]
    np.testing.assert_allclose(elimination.solve([part]), [*best, 0], atol=1e-9)
    np.testing.assert_allclose(
        elimination.kept_covariance, np.linalg.inv(dense.T @ dense)[np.ix_(kept, kept)]
    )
