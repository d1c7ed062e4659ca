"""Sparse least squares by multifrontal Cholesky, with LAPACK on each front.

Short stretches of the path are merged in pairs, those that share the most unknowns first. An unknown is
eliminated as soon as one stretch holds all its equations, so a loop costs only what its two passes share.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf, dtrtri

from gazeslam.base.errors import GazeslamError
from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

FIXED = -1  # in place of an unknown's column
_EVERYWHERE = 50  # an unknown in more stretches than this says nothing of which are neighbours


class Equations(NamedTuple):
    """In sigmas: `slopes` (m, d, k) times the unknowns `columns` (m, k) should be `residuals` (m, d)."""

    nodes: Array  # where on the path each belongs, in rising order
    columns: Array
    slopes: Array
    residuals: Array


class _Front(NamedTuple):
    children: tuple[int, ...]
    eliminated: Array
    remaining: Array


class Elimination:
    """The order of work for equations of one pattern. The unknowns `kept` come last, for their covariance."""

    def __init__(self, parts: Sequence[Equations], size: int, nodes_per_stretch: int, kept: Array) -> None:
        count = max(int(part.nodes.max(initial=0)) for part in parts) // nodes_per_stretch + 1
        edges = nodes_per_stretch * np.arange(count + 1)
        self._bounds = [np.searchsorted(part.nodes, edges).tolist() for part in parts]
        self._size, self._kept = size, kept
        self._fronts: list[_Front] = []
        groups: list[tuple[tuple[int, ...], Array]] = []
        for stretch in range(count):
            pieces = zip(parts, self._bounds, strict=True)
            columns = [part.columns[at[stretch] : at[stretch + 1]] for part, at in pieces]
            groups.append(((), np.unique(np.concatenate([[FIXED], *columns], axis=None))[1:]))
        waiting: list[int] = []
        while groups:
            held = [unknowns for _, unknowns in groups] + [self._fronts[at].remaining for at in waiting]
            holders = np.bincount(np.concatenate([*held, kept]), minlength=size)
            for children, unknowns in groups:
                is_own = holders[unknowns] == 1
                waiting.append(len(self._fronts))
                self._fronts.append(_Front(children, unknowns[is_own], unknowns[~is_own]))
            remaining = [self._fronts[at].remaining for at in waiting]
            pairs = _pair_up(remaining, holders) if len(waiting) > 1 else []
            groups = [((waiting[a], waiting[b]), np.union1d(remaining[a], remaining[b])) for a, b in pairs]
            waiting = np.delete(waiting, np.array(pairs, int).ravel()).tolist()
        self._fronts.append(_Front((len(self._fronts) - 1,), kept, kept[:0]))
        self._last_root = np.zeros((0, 0))

    @property
    def kept_covariance(self) -> Array:
        """By the last `solve`."""
        return self._last_root.T @ self._last_root

    def solve(self, parts: Sequence[Equations]) -> Array:
        """The best change of each unknown, and a last zero for those that are `FIXED`."""
        places, gains = np.zeros(self._size, np.int64), []
        passed: dict[int, Array] = {}
        for index, (children, eliminated, remaining) in enumerate(self._fronts):
            own, width = len(eliminated), len(eliminated) + len(remaining)
            places[eliminated], places[remaining] = np.arange(own), np.arange(own, width)
            front = np.zeros((width + 1, width + 1))  # the last column is the right-hand side
            for child in children:
                _add_front(front, np.append(places[self._fronts[child].remaining], width), passed.pop(child))
            if not children:
                for part, bounds in zip(parts, self._bounds, strict=True):
                    rows = slice(bounds[index], bounds[index + 1])
                    _add_equations(front, places, part.columns[rows], part.slopes[rows], part.residuals[rows])
            self._last_root = root = _inverse_root(front[:own, :own])
            half = root @ front[:own, own:]
            passed[index] = front[own:, own:] - half.T @ half
            gains.append(root.T @ half)
        change = np.zeros(self._size + 1)
        for (_, eliminated, remaining), gain in zip(self._fronts[::-1], gains[::-1], strict=True):
            change[eliminated] = gain[:, -1] - gain[:, :-1] @ change[remaining]
        return change


def _pair_up(unknowns: list[Array], holders: Array) -> list[tuple[int, int]]:
    sizes, columns = np.array([len(each) for each in unknowns]), np.concatenate(unknowns)
    weights = (holders[columns] <= _EVERYWHERE) / np.sqrt(holders[columns] - 1)
    holds = sparse.csr_array((weights, columns, np.append(0, sizes.cumsum())), (len(sizes), len(holders)))
    holds.eliminate_zeros()
    shared = sparse.triu(holds @ holds.T, 1, "coo")
    order = np.argsort(-shared.data / (sizes[shared.row] + sizes[shared.col]), kind="stable")
    pairs, taken = [], set[int]()
    for pair in zip(shared.row[order].tolist(), shared.col[order].tolist(), strict=True):
        if taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
    return pairs or [(0, 1)]


def _inverse_root(information: Array) -> Array:
    if not len(information):
        return information
    root, failed = dpotrf(information, lower=True)
    if failed:
        raise GazeslamError("the smoother's equations are singular")
    return dtrtri(root, lower=True, overwrite_c=True)[0]


@compiled
def _add_front(front: Array, places: Array, child: Array) -> None:
    for i in range(len(places)):
        row = front[places[i]]
        for j in range(len(places)):
            row[np.uint64(places[j])] += child[i, j]


@compiled
def _add_equations(front: Array, places: Array, columns: Array, slopes: Array, residuals: Array) -> None:
    at, values = np.empty(columns.shape[1], np.uint64), np.empty(columns.shape[1])
    for m in range(len(slopes)):
        for d in range(slopes.shape[1]):
            count = 0
            for k in range(len(at)):
                if columns[m, k] != FIXED and slopes[m, d, k] != 0.0:
                    at[count], values[count] = places[columns[m, k]], slopes[m, d, k]
                    count += 1
            for i in range(count):
                row = front[at[i]]
                row[-1] += values[i] * residuals[m, d]
                for j in range(count):
                    row[at[j]] += values[i] * values[j]
