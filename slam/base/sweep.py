"""Small symmetric inverses inside compiled loops."""

import numpy as np

from attention.base.jit import compiled
from slam.base.geometry import Array


@compiled
def sweep(matrix: Array, k: int) -> float:
    """Take variable k into the negated inverse, or out again, in place. Returns log |pivot|."""
    pivot = matrix[k, k]
    for i in range(len(matrix)):
        if i != k:
            share = matrix[i, k] / pivot
            for j in range(len(matrix)):
                matrix[i, j] -= share * matrix[k, j]
            matrix[i, k] = share
    for j in range(len(matrix)):
        matrix[k, j] /= pivot
    matrix[k, k] = -1.0 / pivot
    return np.log(abs(pivot))
