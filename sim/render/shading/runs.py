"""Where neighbouring pixels show different triangles."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

_BLOCK = 8
# Scratch: a flag for each pixel, the same flags eight at a time, and the columns of those that are set.
Changes = tuple[Array, Array, Array]


def scratch_for_changes(width: int) -> Changes:
    words = np.empty(width // _BLOCK + 2, np.uint64)
    return words.view(np.uint8), words, np.empty(width + _BLOCK, np.uint32)


@compiled
def find_changes(row: Array, others: Array, length: int, changes: Changes) -> int:
    """Lists the columns in which two rows differ, and returns their count."""
    differs, words, columns = changes
    for x in range(length):
        differs[x] = row[x] != others[x]
    for x in range(_BLOCK):
        differs[length + x] = 0
    count = np.uint64(0)
    for block in range((length + _BLOCK - 1) // _BLOCK):
        word = words[block]
        if word:
            for x in range(_BLOCK):  # with no branch to mispredict
                columns[count] = _BLOCK * block + x
                count += (word >> np.uint64(8 * x)) & np.uint64(1)
    return count
