"""Where neighbouring pixels show different triangles."""

import numpy as np

from gazeslam.base.jit import compiled
from gazeslam.slam.base.geometry import Array

_BLOCK = 8
# Scratch: a flag for each pixel, the same flags eight at a time, and the columns of those that are set.
Changes = tuple[Array, Array, Array]


def scratch_for_changes(width: int) -> Changes:
    words = np.empty(width // _BLOCK + 2, np.int64)
    return words.view(np.uint8), words, np.empty(width + _BLOCK, np.uint32)


@compiled
def find_changes(numbers: Array, y: int, left: int, down: int, length: int, changes: Changes) -> int:
    """Lists which of `length` pixels differ from the next one to the right, or below. Returns their count."""
    differs, words, columns = changes
    row, others = numbers[y, left:], numbers[y + down, left + 1 - down :]
    for x in range(length):
        differs[x] = row[x] != others[x]
    for x in range(_BLOCK):
        differs[length + x] = 0
    count = 0
    for block in range((length + _BLOCK - 1) // _BLOCK):
        word = words[block]
        if word:
            for x in range(_BLOCK):  # with no branch to mispredict
                columns[np.uint64(count)] = _BLOCK * block + x
                count += word >> 8 * x & 1
    return count
