"""The filter's covariance, compressed so that a frame costs what is nearby (after Guivant and Nebot).

States come in blocks of three. The blocks in use are *local*; the rest wait in a store. When a stored block
becomes local it leaves a *ghost*: a row that stands for its stored covariance with the rest of the map.
Ordinary Kalman updates of the local matrix, ghosts included, then collect all that the rest of the map is
owed, and `settle` pays it. On a small map the result is that of a plain filter. On a large one the means are
still paid in full, but the covariance of what was not local only in its main directions.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from gazeslam.base.errors import GazeslamError
from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import add_blocks
from gazeslam.slam.base.table import Table
from gazeslam.slam.filter.compressed.store import CovarianceStore, square_root, subtract_product

_SPARE_STATES = 40
_GROWTH_SLOTS = 6
_AXES = np.arange(3)


def _states(blocks: Array) -> Array:
    return (3 * blocks[:, None] + _AXES).ravel()


class _Blocks(Table):
    """A row is alive while its block is in use, or its stored row is still needed."""

    def __init__(self) -> None:
        super().__init__()
        self.in_use = self.column(dtype=bool)
        self.is_local = self.column(dtype=bool)
        self.is_idle = self.column(dtype=bool)  # fetched, and since then neither measured nor moved
        self.slot = self.column(dtype=np.int64)
        self.correction = self.column(3)
        self.advance = self.column(3)  # the corrections that it had while it was local and idle


class Covariance:
    """Callers name blocks and pass small Jacobians; nothing else indexes the matrix."""

    def __init__(self) -> None:
        self._blocks = _Blocks()
        self._store = CovarianceStore()
        self._clear_local()

    def _clear_local(self) -> None:
        self._local = np.zeros((0, 0))
        self._free_slots: list[int] = []
        self._ghost_states: Array = np.zeros(0, np.int64)  # where each ghost is in the local matrix
        self._ghost_sources: Array = np.zeros(0, np.int64)  # the stored row that it stands for
        self._owed: Array = np.zeros(0)

    @property
    def local_states(self) -> int:
        """Ghosts included."""
        return len(self._local) - 3 * len(self._free_slots)

    def add(self, covariance: Array) -> Array:
        """New blocks, uncorrelated with the rest."""
        blocks = np.array([self._blocks.add() for _ in range(len(covariance) // 3)])
        self._blocks.in_use[blocks] = True
        states = self._make_local(blocks)
        self._local[states[:, None], states] = covariance
        return blocks

    def remove(self, blocks: Array) -> None:
        """Marginalise blocks out."""
        self._free(self._blocks.slot[blocks[self._blocks.is_local[blocks]]])
        self._blocks.in_use[blocks] = self._blocks.is_local[blocks] = False

    def transform(self, targets: Array, sources: Array, jacobian: Array, noise: Array) -> None:
        """Set the local blocks `targets` to `jacobian @ sources` plus independent noise."""
        slot = self._blocks.slot
        self._blocks.is_idle[targets] = self._blocks.is_idle[sources] = False
        _transform(self._local, slot[targets], slot[sources], jacobian, noise)

    def variances(self, blocks: Array) -> Array:
        """Of the states of local blocks."""
        return self._local.diagonal().reshape(-1, 3)[self._blocks.slot[blocks]].ravel()

    def project(self, blocks: Array, jacobians: Array) -> Array:
        """H P H' for each measurement alone: local `blocks` (m, k), `jacobians` (m, d, 3k) -> (m, d, d)."""
        return _project(self._local, self._blocks.slot[blocks], jacobians)

    def project_jointly(self, blocks: Array, jacobians: Array) -> Array:
        """H P H' of all the measurements together, (m d, m d)."""
        return _spread(self._local, self._blocks.slot[blocks], jacobians)[1]

    def peek_jointly(self, blocks: Array, jacobians: Array) -> Array:
        """As `project_jointly`, for stored blocks too, and without fetching them."""
        table = self._blocks
        unique, slots = np.unique(blocks, return_inverse=True)
        is_local = np.repeat(table.is_local[unique], 3)
        here, there = is_local.nonzero()[0], (~is_local).nonzero()[0]
        local, stored, ghosts = _states(table.slot[unique])[here], _states(unique)[there], self._ghost_states
        matrix = np.empty((len(is_local),) * 2)
        matrix[here[:, None], here] = self._local[local[:, None], local]
        if len(there):
            link = self._store.entries(stored, self._ghost_sources)
            rows = link @ self._local[ghosts]
            matrix[there[:, None], here] = rows[:, local]
            matrix[here[:, None], there] = rows[:, local].T
            matrix[there[:, None], there] = self._store.entries(stored, stored) + rows[:, ghosts] @ link.T
        return _spread(matrix, slots.reshape(blocks.shape), jacobians)[1]

    def update(self, blocks: Array, jacobians: Array, residuals: Array, noises: Array) -> None:
        """A Kalman update with `residuals` (m, d) and `noises` (m, d, d). See `take_corrections`."""
        self._blocks.is_idle[blocks] = False
        cross, innovation = _spread(self._local, self._blocks.slot[blocks], jacobians)
        root, failed = dpotrf(add_blocks(innovation, noises), lower=True)
        if failed:
            raise GazeslamError("the filter's covariance is no longer positive definite")
        whiten = dtrtri(root, lower=True)[0]
        gain = whiten @ cross
        subtract_product(self._local, gain.T, gain.T)
        shift = (whiten @ residuals.ravel() @ gain).reshape(-1, 3)
        local = self._blocks.is_local.nonzero()[0]
        self._blocks.correction[local] += shift[self._blocks.slot[local]]
        self._owed += shift.ravel()[self._ghost_states]

    def stored_marginals(self, blocks: Array) -> Array:
        """The covariance of each row of `blocks` (m, k) when the filter last settled, (m, 3k, 3k)."""
        size = 3 * blocks.shape[1]
        marginals = [
            self._store.entries(states, states) for states in _states(blocks.ravel()).reshape(-1, size)
        ]
        return np.array(marginals).reshape(-1, size, size)

    def take_corrections(self) -> Array:
        """What must be added to each block's mean since the last call, (blocks, 3)."""
        corrections = self._blocks.correction
        self._blocks.correction = np.zeros_like(corrections)
        return corrections

    def are_local(self, blocks: Array) -> bool:
        return bool(self._blocks.is_local[blocks].all())

    def fetch(self, blocks: Array) -> None:
        """Make blocks local. Their means are owed a correction."""
        blocks = np.unique(blocks[~self._blocks.is_local[blocks]])
        stored = _states(blocks)
        ghosts = _states(self._take_slots(len(blocks)))
        states = self._make_local(blocks)
        link = self._store.entries(stored, self._ghost_sources)
        rows = link @ self._local[self._ghost_states]
        own = self._store.entries(stored, stored) + rows[:, self._ghost_states] @ link.T
        rows[:, states] = (own + own.T) / 2
        rows[np.arange(len(ghosts)), ghosts] = 1.0
        self._local[states] = rows
        self._local[:, states] = rows.T
        self._blocks.correction[blocks] += (link @ self._owed).reshape(-1, 3) - self._blocks.advance[blocks]
        self._blocks.is_idle[blocks] = True
        self._ghost_states = np.concatenate([self._ghost_states, ghosts])
        self._ghost_sources = np.concatenate([self._ghost_sources, stored])
        self._owed = np.concatenate([self._owed, np.zeros(len(stored))])

    def make_room(self, limit: int, needed: Array) -> bool:
        """Once a frame: pay an instalment, and say whether the local states fit `limit` without settling.

        `needed` stay local. Any other block may have to be fetched again.
        """
        self._store.pay()
        self._store.grow_toward(3 * int(np.count_nonzero(self._blocks.alive)))
        if self.local_states <= limit:
            return True
        self._blocks.is_idle[needed] = False
        self._release_idle()
        return self.local_states <= limit - _SPARE_STATES

    def settle(self) -> None:
        """Bring the whole map up to date, and leave no block local. Means are owed a correction."""
        self._release_idle()
        table, ghosts = self._blocks, self._ghost_states
        local = table.is_local.nonzero()[0]
        states, stored = _states(table.slot[local]), _states(local)
        self._store.reserve(3 * int(table.rows[-1] + 1))
        waiting = (table.in_use & ~table.is_local).nonzero()[0]
        root = square_root(-self._local[ghosts[:, None], ghosts])
        root = self._store.strongest(root, self._ghost_sources, _states(waiting))
        own, cross = self._local[states[:, None], states], self._local[states[:, None], ghosts]
        shifts = self._store.revise(self._ghost_sources, self._owed, root, stored, cross, (own + own.T) / 2)
        table.correction[waiting] += shifts.reshape(-1, 3)[waiting] - table.advance[waiting]
        table.alive[:] = table.in_use
        table.is_local[:] = table.is_idle[:] = table.advance[:] = False
        self._clear_local()

    def _release_idle(self) -> None:
        """Send back the blocks that were fetched and only looked at. Their ghosts have collected nothing."""
        table = self._blocks
        leaving = table.is_idle[self._ghost_sources // 3]
        blocks = (table.is_idle & table.is_local).nonzero()[0]
        self._free(np.concatenate([table.slot[blocks], self._ghost_states[leaving][::3] // 3]))
        self._ghost_states, self._ghost_sources = self._ghost_states[~leaving], self._ghost_sources[~leaving]
        self._owed = self._owed[~leaving]
        link = self._store.entries(_states(blocks), self._ghost_sources)
        table.advance[blocks] = (link @ self._owed).reshape(-1, 3)
        table.is_local[blocks] = table.is_idle[:] = False

    def _free(self, slots: Array) -> None:
        states = _states(slots)
        self._local[states] = 0.0
        self._local[:, states] = 0.0
        self._free_slots += slots.tolist()

    def _make_local(self, blocks: Array) -> Array:
        slots = self._take_slots(len(blocks))
        self._blocks.slot[blocks] = slots
        self._blocks.is_local[blocks] = True
        return _states(slots)

    def _take_slots(self, count: int) -> Array:
        if count > len(self._free_slots):
            old = len(self._local)
            new = old + 3 * (count - len(self._free_slots) + _GROWTH_SLOTS)
            grown = np.zeros((new, new))
            grown[:old, :old] = self._local
            self._local = grown
            self._free_slots += range(old // 3, new // 3)
        taken, self._free_slots = self._free_slots[:count], self._free_slots[count:]
        return np.array(taken, np.int64)


@compiled
def _combine_rows(matrix: Array, slots: Array, weights: Array, out: Array) -> None:
    """out += weights @ (the rows of `matrix` in `slots`)."""
    for j in range(len(slots)):
        first, second, third = matrix[3 * slots[j]], matrix[3 * slots[j] + 1], matrix[3 * slots[j] + 2]
        for i in range(len(weights)):
            a, b, c = weights[i, 3 * j], weights[i, 3 * j + 1], weights[i, 3 * j + 2]
            if a != 0.0 or b != 0.0 or c != 0.0:
                row = out[i]
                for k in range(len(row)):
                    row[k] += a * first[k] + b * second[k] + c * third[k]


@compiled
def _dot_slots(row: Array, slots: Array, weights: Array) -> float:
    total = 0.0
    for j in range(len(weights)):
        total += weights[j] * row[3 * slots[j // 3] + j % 3]
    return total


@compiled
def _transform(matrix: Array, targets: Array, sources: Array, jacobian: Array, noise: Array) -> None:
    size = len(jacobian)
    rows = np.zeros((size, len(matrix)))
    _combine_rows(matrix, sources, jacobian, rows)
    own = np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            own[i, j] = own[j, i] = _dot_slots(rows[i], sources, jacobian[j]) + noise[i, j]
    for i in range(size):
        state = 3 * targets[i // 3] + i % 3
        for j in range(size):
            rows[i, 3 * targets[j // 3] + j % 3] = own[i, j]
        for k in range(len(matrix)):
            matrix[state, k] = matrix[k, state] = rows[i, k]


@compiled
def _spread(matrix: Array, slots: Array, jacobians: Array) -> tuple[Array, Array]:
    """H P and H P H'."""
    count, size, _ = jacobians.shape
    cross = np.zeros((count * size, len(matrix)))
    joint = np.zeros((count * size, count * size))
    for m in range(count):
        _combine_rows(matrix, slots[m], jacobians[m], cross[m * size : (m + 1) * size])
    for i in range(count * size):
        for j in range(i + 1):
            joint[i, j] = joint[j, i] = _dot_slots(cross[i], slots[j // size], jacobians[j // size, j % size])
    return cross, joint


@compiled
def _project(matrix: Array, slots: Array, jacobians: Array) -> Array:
    count, size, width = jacobians.shape
    out, states, partial = np.zeros((count, size, size)), np.zeros(width, np.uint64), np.zeros(width)
    own = np.zeros((width, width))
    for m in range(count):
        jacobian = jacobians[m]
        for k in range(width):
            states[k] = 3 * slots[m, k // 3] + k % 3
            for n in range(k + 1):
                own[k, n] = own[n, k] = matrix[states[k], states[n]]
        for j in range(size):
            for k in range(width):
                total = 0.0
                for n in range(width):
                    total += own[k, n] * jacobian[j, n]
                partial[k] = total
            for i in range(j + 1):
                total = 0.0
                for k in range(width):
                    total += jacobian[i, k] * partial[k]
                out[m, i, j] = out[m, j, i] = total
    return out
