"""Telling by its looks a corner that may be no point at all, but the crossing of a near edge and a far one.

Where the far edge runs along the robot's path, such a crossing moves just as a true point would, for a while.
"""

import cv2
import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

_EDGE_GREY_PER_PX, _EDGE_GAP_PX = 8, 3
_EDGE_REACH_PX, _NEAR_PX = 11, 5
_OWN_CONTRAST_SHARE = 0.35


def may_be_a_junction(patch_rgb: Array, patch: Array) -> bool:
    smooth = cv2.GaussianBlur(patch_rgb, (3, 3), 0)
    return (
        _has_upright_edge(smooth)
        or _has_upright_edge(smooth.swapaxes(0, 1).copy())
        or _is_off_its_corner(patch)
    )


@compiled
def _has_upright_edge(patch_rgb: Array) -> bool:
    """Whether one runs right through the patch, near its middle. It may lean a little."""
    middle = len(patch_rgb) // 2
    for u in range(middle - _NEAR_PX, middle + _NEAR_PX):
        gap_px = 0
        for v in range(middle - _EDGE_REACH_PX, middle + _EDGE_REACH_PX + 1):
            step = 0
            for i in range(u - 1, u + 2):
                for channel in range(3):
                    step = max(step, abs(np.int64(patch_rgb[v, i + 1, channel]) - patch_rgb[v, i, channel]))
            gap_px += step < _EDGE_GREY_PER_PX
        if gap_px <= _EDGE_GAP_PX:
            return True
    return False


def _is_off_its_corner(patch: Array) -> bool:
    """Whether the middle of a grey patch is plain. It may then lie on a wall far behind what is tracked."""
    middle = len(patch) // 2
    own, around = (
        cv2.minMaxLoc(patch[middle - n : middle + n + 1, middle - n : middle + n + 1]) for n in (1, 4)
    )
    return own[1] - own[0] < _OWN_CONTRAST_SHARE * (around[1] - around[0])
