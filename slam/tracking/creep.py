"""Points that slide, such as the crossing of a near edge and a far one.

Each step of the slide passes the gate, and the filter would bend the path to follow it. What gives it away
is a misfit that keeps its direction from frame to frame.
"""

import numpy as np

from gazeslam.slam.base.geometry import Array

_CREEP_RATE = 0.4
_SUSPECT_SIGMAS, _SLIDING_SIGMAS = 0.35, 1.4


def follow_creep(creep: Array, misfits: Array) -> Array:
    """The running mean (m, 2) of misfits, in sigmas."""
    return creep + _CREEP_RATE * (np.minimum(np.maximum(misfits, -4), 4) - creep)


def distrust(creep: Array) -> Array:
    """How many times its own noise to add to each sighting."""
    return (np.hypot(creep[:, 0], creep[:, 1]) / _SUSPECT_SIGMAS) ** 4


def is_sliding(creep: Array) -> Array:
    return np.hypot(creep[:, 0], creep[:, 1]) > _SLIDING_SIGMAS
