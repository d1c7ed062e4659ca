import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.slam.tracking.junctions import may_be_a_junction

CORNER = np.full((33, 33, 3), 200, np.uint8)
CORNER[16:, 16:] = 60


def is_suspect(patch_rgb):
    patch_rgb = np.ascontiguousarray(patch_rgb)
    return may_be_a_junction(patch_rgb, to_grey(patch_rgb))


def test_the_crossing_of_two_edges_is_told_from_a_corner():
    crossing = CORNER.copy()
    crossing[:, :16] = 130
    assert not is_suspect(CORNER)
    assert is_suspect(crossing)
    assert is_suspect(crossing.swapaxes(0, 1))


def test_a_point_beside_its_corner_is_told_from_one_on_it():
    assert is_suspect(np.roll(CORNER, (-3, -3), axis=(0, 1)))
