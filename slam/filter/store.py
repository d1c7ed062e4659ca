"""The covariance of the whole map, as it stood when the local filter last settled."""

import numpy as np
from scipy.linalg.blas import dgemm

from slam.base.geometry import Array

_GROWTH_STATES = 192


class CovarianceStore:
    """A symmetric matrix that grows with the map."""

    def __init__(self) -> None:
        self._matrix = np.zeros((0, 0))

    @property
    def size(self) -> int:
        return len(self._matrix)

    def reserve(self, size: int) -> None:
        if size > self.size:
            self._matrix = np.pad(self._matrix, (0, size - self.size + _GROWTH_STATES))

    def entries(self, rows: Array, columns: Array) -> Array:
        return self._matrix[rows[:, None], columns]

    def read(self, rows: Array) -> Array:
        return self._matrix[rows]

    def write(self, rows: Array, values: Array) -> None:
        """Replace whole rows, and the matching columns."""
        self._matrix[rows] = values
        self._matrix[:, rows] = values.T

    def downdate(self, factor: Array) -> None:
        """Subtract `factor.T @ factor`."""
        subtract_square(self._matrix, factor)


def subtract_square(symmetric: Array, factor: Array) -> None:
    """`symmetric -= factor.T @ factor` in place. BLAS sees the transposes, which need no copy."""
    if factor.size:
        dgemm(-1.0, factor.T, factor.T, beta=1.0, c=symmetric.T, trans_b=True, overwrite_c=True)
