"""Random numbers."""

import zlib

import numpy as np


def stream(seed: int, name: str) -> np.random.Generator:
    """The seed's generator for one purpose. What is drawn from it leaves all others as they were."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])
