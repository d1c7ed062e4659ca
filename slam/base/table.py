"""Rows that come and go, stored as one contiguous array per column."""

import numpy as np
from numpy.typing import DTypeLike

from gazeslam.slam.base.geometry import Array


class Table:
    """Subclasses make their columns with `column`. A row keeps its index until it is removed."""

    def __init__(self) -> None:
        self.alive = np.zeros(64, bool)

    def column(self, *shape: int, dtype: DTypeLike = float) -> Array:
        return np.zeros((len(self.alive), *shape), dtype)

    @property
    def columns(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def rows(self) -> Array:
        return self.alive.nonzero()[0]

    def add(self) -> int:
        """The first free row, all zero."""
        row = len(self.alive) if self.alive.all() else int(self.alive.argmin())
        self.claim(row)
        return row

    def claim(self, row: int) -> None:
        """Take and zero a given row."""
        while row >= len(self.alive):
            for name, column in self.columns.items():
                grown = np.zeros((2 * len(column), *column.shape[1:]), column.dtype)
                grown[: len(column)] = column
                setattr(self, name, grown)
        for column in self.columns.values():
            column[row] = 0
        self.alive[row] = True
