"""Algebra on matrices so small that a call of NumPy or BLAS would cost more than the sums."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array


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


@compiled
def whiten(a: float, b: float, c: float, u: float, v: float) -> tuple[float, float]:
    """(u, v) in independent sigmas, given its covariance [[a, b], [b, c]]."""
    return u / np.sqrt(a), (v - b / a * u) / np.sqrt(c - b * b / a)


@compiled
def product(left: Array, right: Array) -> Array:
    out = np.zeros((len(left), right.shape[1]))
    for i in range(len(left)):
        for k in range(len(right)):
            for j in range(right.shape[1]):
                out[i, j] += left[i, k] * right[k, j]
    return out


@compiled
def transform_covariances(jacobians: Array, covariances: Array) -> Array:
    """J C J' for each pair in two stacks of 2x2 matrices."""
    out = np.zeros(jacobians.shape)
    for m in range(len(out)):
        for i in range(2):
            for j in range(2):
                for k in range(2):
                    for n in range(2):
                        out[m, i, j] += jacobians[m, i, k] * covariances[m, k, n] * jacobians[m, j, n]
    return out


@compiled
def add_blocks(matrix: Array, blocks: Array) -> Array:
    """A matrix (m d, m d) plus `blocks` (m, d, d) along its diagonal."""
    total, size = matrix.copy(), blocks.shape[1]
    for m in range(len(blocks)):
        for i in range(size):
            for j in range(size):
                total[m * size + i, m * size + j] += blocks[m, i, j]
    return total
