"""The covariance of the whole map, as it stood when the local filter last settled.

Only its lower triangle is kept, in strips of rows laid end to end, so that growing only appends. A downdate
costs the square of the map, so it is only noted, and every read allows for it. Once a few are pooled, they
are paid off together, some strips in each frame.
"""

import numpy as np
from scipy.linalg.blas import dgemm
from scipy.linalg.lapack import dpstrf

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

EXACT_STATES = 2400  # about 450 landmarks
# Past that, a direction is dropped unless the shares that it takes from all the variances sum to this.
_NEGLIGIBLE_GAIN = 6.0
# A key frame's own sigma grows with the map, but it stays within about a millimetre of its neighbours.
_YARDSTICK_VARIANCES = (1e-4**2, 1e-3**2)
_SAMPLED_STATES = 1000

_STRIP_ROWS, _SLICE_COLUMNS = 96, 768
_CAPACITIES = (EXACT_STATES, 15_000)  # memory is reserved for so many states, and used only as they come
_CACHED_COLUMNS = 96  # the rows of the triangle that a gather or a scatter works on at a time
_PRODUCTS_PER_INSTALMENT = 60e6  # a few milliseconds
# A pass over the matrix pays only for a pool of some width: below that, memory sets its pace.
_LEAST_POOL, _MOST_POOL = 32, 256


class CovarianceStore:
    """A symmetric matrix that grows with the map."""

    def __init__(self) -> None:
        self._values = np.zeros(0)
        self._starts = np.zeros(0, np.int64)  # where each row begins in `_values`
        self._pool = np.zeros((0, 0))  # P, where all of the matrix has yet to lose P P'
        self._debt = np.zeros((0, 0))  # likewise, but only for the strips from `_paid_rows` on
        self._paid_rows = 0

    @property
    def size(self) -> int:
        return len(self._starts)

    def reserve(self, size: int) -> None:
        while self.size < size:
            self.grow_toward(size)

    def grow_toward(self, size: int) -> None:
        """Add at most one strip. Fresh memory is slow to come by, so this is best spread over frames."""
        if self.size < size:
            width = self.size + _STRIP_ROWS
            end, new_end = _entries(self.size), _entries(width)
            if new_end > len(self._values):
                capacity = next((states for states in _CAPACITIES if states >= width), width * 5 // 4)
                old, self._values = self._values, np.empty(_entries(capacity))
                self._values[:end] = old[:end]
            self._values[end:new_end] = 0.0
            self._starts = np.append(self._starts, end + width * np.arange(_STRIP_ROWS))
        if self.size > len(self._pool):
            self._pool, self._debt = (
                np.pad(f, ((0, 8 * _STRIP_ROWS), (0, 0))) for f in (self._pool, self._debt)
            )

    def entries(self, rows: Array, columns: Array) -> Array:
        values = _gather(self._values, self._starts, rows, columns)
        subtract_product(values, self._pool[rows], self._pool[columns])
        if self._debt.size:
            # An entry is paid if both its row and its column are.
            is_paid, down, across = rows[:, None] < self._paid_rows, self._debt[rows], self._debt[columns]
            subtract_product(values, down * ~is_paid, across)
            subtract_product(values, down * is_paid, across * (columns[:, None] >= self._paid_rows))
        return values

    def strongest(self, root: Array, sources: Array, states: Array) -> Array:
        """`root`, cut down to the directions of its downdate that matter to `states`. See `revise`.

        Dropping the others leaves the covariance a little too large, and never too small.
        """
        if self.size <= EXACT_STATES:
            return root
        stride = 3 * (len(states) // (3 * _SAMPLED_STATES)) + 1  # which meets all three axes of the blocks
        sample = states[::stride].copy()
        variances = self._values[self._starts[sample] + sample].clip(*_YARDSTICK_VARIANCES)
        effects = root @ self.entries(sources, sample) / np.sqrt(variances)
        gains, directions = np.linalg.eigh(stride * effects @ effects.T)
        return directions[:, gains > _NEGLIGIBLE_GAIN].T @ root

    def revise(
        self, sources: Array, owed: Array, root: Array, rows: Array, cross: Array, own: Array
    ) -> Array:
        """With L the rows `sources`: subtract (root L)' (root L), and return owed L.

        The `rows`, and the matching columns, become cross L, and `own` among themselves.
        """
        while self._pool.shape[1] > _MOST_POOL:
            self.pay()
        shifts, factor = np.empty(self.size), np.zeros((len(self._pool), len(root)))
        # A slice of L at a time. What one writes is read by later ones only where it no longer matters.
        for first in range(0, self.size, _SLICE_COLUMNS):
            columns = np.arange(first, min(first + _SLICE_COLUMNS, self.size))
            link = self.entries(sources, columns)
            shifts[columns], factor[columns] = owed @ link, (root @ link).T
            _scatter(self._values, self._starts, rows, columns, cross @ link)
        _scatter(self._values, self._starts, rows, rows, own)
        self._pool = np.hstack([self._pool, factor])
        self._pool[rows] = self._debt[rows] = 0.0
        return shifts

    def pay(self) -> None:
        """Work off one instalment, if one is due."""
        if not self._debt.size and self._pool.shape[1] >= _LEAST_POOL:
            self._pool, self._debt, self._paid_rows = self._debt, self._pool, 0
        products = 0
        while self._debt.size and products < _PRODUCTS_PER_INSTALMENT:
            first, end = self._paid_rows, self._paid_rows + _STRIP_ROWS
            strip = self._values[self._starts[first] :][: _STRIP_ROWS * end].reshape(_STRIP_ROWS, end)
            subtract_product(strip, self._debt[first:end], self._debt[:end])
            products += strip.size * self._debt.shape[1]
            self._paid_rows = end
            if end == self.size:
                self._debt = np.zeros((len(self._debt), 0))


def _entries(states: int) -> int:
    return states * (states + _STRIP_ROWS) // 2


def square_root(information: Array) -> Array:
    """Rows F with F' F equal to a positive semi-definite matrix, as few as its rank."""
    if not information.size:
        return information
    scale = np.sqrt(np.abs(information.diagonal())) + 1e-150
    triangle, order, rank, _ = dpstrf(information / scale / scale[:, None], tol=1e-13, lower=True)
    return np.tril(triangle)[np.argsort(order), :rank].T * scale


def subtract_product(matrix: Array, left: Array, right: Array) -> None:
    """`matrix -= left @ right.T` in place. BLAS sees the transposes, which need no copy."""
    if left.size and right.size:
        dgemm(-1.0, right.T, left.T, beta=1.0, c=matrix.T, trans_a=True, overwrite_c=True)


@compiled
def _gather(values: Array, starts: Array, rows: Array, columns: Array) -> Array:
    out = np.empty((len(rows), len(columns)))
    for first in range(0, len(columns), _CACHED_COLUMNS):
        for i in range(len(rows)):
            for j in range(first, min(first + _CACHED_COLUMNS, len(columns))):
                later, earlier = max(rows[i], columns[j]), min(rows[i], columns[j])
                out[i, j] = values[np.uint64(starts[np.uint64(later)] + earlier)]
    return out


@compiled
def _scatter(values: Array, starts: Array, rows: Array, columns: Array, given: Array) -> None:
    for first in range(0, len(columns), _CACHED_COLUMNS):
        for i in range(len(rows)):
            for j in range(first, min(first + _CACHED_COLUMNS, len(columns))):
                later, earlier = max(rows[i], columns[j]), min(rows[i], columns[j])
                values[np.uint64(starts[np.uint64(later)] + earlier)] = given[i, j]
