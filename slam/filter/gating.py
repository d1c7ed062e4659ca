"""Which sightings agree with one another and with the filter."""

from typing import NamedTuple

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import sweep, whiten

GATE_CHI2 = 13.8  # 99.9% of a chi-square with two degrees of freedom


class Consensus(NamedTuple):
    agree: Array  # per sighting
    surprises: Array  # each one's chi-square, given all the others that agree
    log_likelihood: float  # of those that agree, together
    misfits: Array  # (m, 2): the residuals behind those chi-squares, in sigmas


def find_consensus(residuals: Array, covariance: Array, gate_chi2: float = GATE_CHI2) -> Consensus:
    """Drop the worst of `residuals` (m, 2) until each is predicted by all the others.

    That is far sharper than gating each alone, because the others take away the pose error that they share.
    """
    return Consensus(*_leave_one_out(residuals, np.ascontiguousarray(covariance), gate_chi2))


@compiled
def _leave_one_out(
    residuals: Array, covariance: Array, gate_chi2: float
) -> tuple[Array, Array, float, Array]:
    count = len(residuals)
    flat = residuals.reshape(2 * count)
    agree, surprises = np.ones(count, np.bool_), np.zeros(count)
    misfits = np.zeros((count, 2))
    swept = covariance.copy()  # minus the information, among the sightings swept in
    log_determinant = 0.0
    for k in range(2 * count):
        log_determinant += sweep(swept, k)
    while True:
        worst, total = -1, 0.0
        for m in range(count):
            if agree[m]:
                i, j, u, v = 2 * m, 2 * m + 1, 0.0, 0.0
                for k in range(2 * count):
                    if agree[k // 2]:
                        u -= swept[i, k] * flat[k]
                        v -= swept[j, k] * flat[k]
                a, b, c = -swept[i, i], -swept[i, j], -swept[j, j]
                misfits[m, 0], misfits[m, 1] = whiten(a, b, c, u, v)
                surprises[m] = misfits[m, 0] ** 2 + misfits[m, 1] ** 2
                total += u * flat[i] + v * flat[j] + 2 * np.log(2 * np.pi)
                if not surprises[m] <= gate_chi2 and (worst < 0 or surprises[m] > surprises[worst]):
                    worst = m
        if worst < 0:
            return agree, surprises, -0.5 * (total + log_determinant), misfits
        agree[worst] = False
        log_determinant += sweep(swept, 2 * worst) + sweep(swept, 2 * worst + 1)
