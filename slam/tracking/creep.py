"""Points that slide, such as the crossing of a near edge and a far one.

Each step of the slide passes the gate, and the filter would bend the path to follow it. What gives it away
is a misfit that keeps its direction from frame to frame.
"""

import cv2
import numpy as np

from slam.base.geometry import Array

_CREEP_RATE = 0.4
_SUSPECT_SIGMAS, _SLIDING_SIGMAS = 0.35, 1.4
_EDGE_GREY_PER_PX, _EDGE_GAP_PX = 8, 3
_OWN_CONTRAST_SHARE = 0.35


def follow_creep(creep: Array, misfits: Array) -> Array:
    """The running mean (m, 2) of misfits, in sigmas."""
    return creep + _CREEP_RATE * (np.minimum(np.maximum(misfits, -4), 4) - creep)


def distrust(creep: Array) -> Array:
    """How many times its own noise to add to each sighting."""
    return ((creep**2).sum(axis=1) / _SUSPECT_SIGMAS**2) ** 2


def is_sliding(creep: Array) -> Array:
    return (creep**2).sum(axis=1) > _SLIDING_SIGMAS**2


def is_crossed_by_an_edge(patch_rgb: Array) -> bool:
    """Whether an upright or level edge runs right through a patch, near its middle.

    Where a second edge meets it and runs along the robot's path, their crossing moves just as a true point
    would, and shows no creep. Only its looks give it away.
    """
    smooth = cv2.GaussianBlur(patch_rgb, (3, 3), 0).astype(np.int16)
    middle = len(smooth) // 2
    along, near = slice(middle - 11, middle + 12), slice(middle - 6, middle + 7)
    for image in (smooth, smooth.swapaxes(0, 1)):
        steps = np.abs(np.diff(image[along, near], axis=1)).max(axis=2)
        steps = np.maximum(np.maximum(steps[:, :-2], steps[:, 2:]), steps[:, 1:-1])  # it may lean a little
        if np.sort(steps, axis=0)[_EDGE_GAP_PX].max() >= _EDGE_GREY_PER_PX:
            return True
    return False


def is_off_its_corner(patch: Array) -> bool:
    """Whether the middle of a grey patch is plain. It may then lie on a wall far behind what is tracked."""
    middle = len(patch) // 2
    own, around = (np.ptp(patch[middle - n : middle + n + 1, middle - n : middle + n + 1]) for n in (1, 4))
    return bool(own < _OWN_CONTRAST_SHARE * around)
