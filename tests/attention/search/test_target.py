import cv2
import numpy as np
import pytest

from gazeslam.attention.images import read_image
from gazeslam.attention.search.recognition import UNIT_SQUARE, transform
from gazeslam.attention.search.target import Target
from gazeslam.attention.search.top_down import Example, SearchView, TopDown


def bars(order):
    """Five bars in a row. Each is unique, so only a learnt target can single one out."""
    kinds = [((220, 30, 30), 90), ((30, 160, 30), 90), ((30, 30, 220), 90), ((240,) * 3, 0), ((240,) * 3, 90)]
    image = np.full((240, 320, 3), 110, np.uint8)
    for slot, kind in enumerate(order):
        colour, angle_deg = kinds[kind]
        cv2.fillPoly(
            image, [cv2.boxPoints(((40 + 60 * slot, 120), (36, 10), angle_deg)).astype(np.int32)], colour
        )
    return image


@pytest.mark.parametrize("kind", range(5))
def test_vocus_weights_find_the_learnt_bar_in_a_new_place(kind):
    top_down = TopDown([Example(bars(range(5)), (20 + 60 * kind, 100, 60 + 60 * kind, 140))])
    order = [3, 2, 4, 0, 1]
    values = top_down.vocus_map(SearchView(bars(order)))
    assert abs(4 * values.max(axis=0).argmax() - (40 + 60 * order.index(kind))) < 22


@pytest.mark.parametrize(("scene", "number"), [("graf", 4), ("boat", 4), ("leuven", 6)])
def test_a_real_target_is_placed_where_the_homography_says(shared_data, scene, number):
    folder = shared_data("oxford-affine") / scene
    target = Target([Example(read_image(folder / "img1.png"), (300, 200, 500, 400))])
    found = target.search(read_image(folder / f"img{number}.png")).recognition
    true_uv = transform(np.loadtxt(folder / f"H1to{number}p"), UNIT_SQUARE * 200 + (299.5, 199.5))
    assert np.abs(found.outline_uv - true_uv).max() < 5


def test_a_real_target_is_not_found_in_other_scenes(shared_data):
    folder = shared_data("oxford-affine")
    target = Target([Example(read_image(folder / "graf" / "img1.png"), (300, 200, 500, 400))])
    for scene in ("boat", "leuven"):
        assert target.search(read_image(folder / scene / "img1.png")).recognition is None
