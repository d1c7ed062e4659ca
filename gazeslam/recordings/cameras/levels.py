"""Images deeper than eight bits. Sensors of 10 to 14 bits fill only a part of their 16."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gazeslam.slam.base.geometry import Array

SAMPLE_IMAGES = 16


class GreyLevels(NamedTuple):
    """One range for a whole recording, so that a patch keeps its look from frame to frame."""

    black: float = 0.0
    white: float = 65536.0

    @classmethod
    def in_use(cls, images: Iterable[Array]) -> "GreyLevels":
        """The sensor's own bits, or less if the images fill under a quarter of those, as thermal ones do."""
        values = np.concatenate([image[::3, ::3].ravel() for image in images])
        is_whole = values.dtype.kind == "u"
        low, high = np.percentile(np.nan_to_num(values, posinf=0, neginf=0), (0.1, 99.9)).tolist()
        full = 2.0 ** int(high).bit_length() if is_whole else 256.0 if 1 < high < 256 else max(high, 1.0)
        return cls(low, high) if 0 < high - low < full / 4 else cls(0.0, full)

    def to_bytes(self, image: Array) -> Array:
        if image.dtype == np.uint8:
            return image
        scaled = (np.nan_to_num(image.astype(np.float32)) - self.black) * (256 / (self.white - self.black))
        return scaled.clip(0, 255).astype(np.uint8)
