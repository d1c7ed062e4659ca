"""Each row of pixels is expected as text: . is free, # occupied and ? unknown."""

import numpy as np
import pytest
from PIL import Image

from gazeslam.sim.sites.occupancy import read_occupancy

GREYS = [0, 89, 90, 205, 206, 255]
ALPHAS = [(255, 255), (255, 254), (255, 0), (0, 255), (0, 128), (0, 0), (100, 255), (205, 255)]


def as_text(path):
    cells = read_occupancy(path)
    assert not (cells.free & cells.occupied).any()
    return "".join(np.select([cells.free, cells.occupied], [".", "#"], "?")[0])


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    ("greys", "keys", "expected"),
    [
        (GREYS, {}, "##??.."),
        ([0, 49, 50, 165, 166, 255], {"negate": 1}, "..??##"),
        ([0, 1, 254, 255], {"free_thresh": 0, "occupied_thresh": 1}, "#??."),
        ([51, 52, 152, 153], {"negate": 1, "free_thresh": 0.2, "occupied_thresh": 0.6}, ".??#"),
        ([0, 128, 255], {"free_thresh": 0.7, "occupied_thresh": 0.3}, "#.."),
        ([0, 89, 90, 204, 206, 255], {"mode": "scale"}, "##??.."),
        ([0, 1, 2, 253, 254], {"mode": "scale", "free_thresh": 0, "occupied_thresh": 1}, "##??."),
        ([0, 128, 255], {"mode": "scale", "negate": 1}, ".?#"),
        ([0, 19, 20, 64, 65, 100, 101, 255], {"mode": "raw"}, "..??##??"),
        ([0, 100, 255], {"mode": "raw", "negate": 1}, ".#?"),
    ],
)
def test_greys_meet_the_thresholds(write_map, bits, greys, keys, expected):
    pixels = np.uint8([greys]) if bits == 8 else 257 * np.uint16([greys])
    assert as_text(write_map(pixels, **keys)) == expected


def test_16_bits_are_rounded_down(write_map):
    assert as_text(write_map(np.uint16([[206 * 257 - 1, 206 * 257, 90 * 257 - 1]]))) == "?.#"


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"mode": "trinary"}, ".??#????"),
        ({"mode": "trinary", "negate": 1}, "#??.???#"),
        ({"mode": "scale"}, ".??#????"),
        ({"mode": "raw"}, "???...#?"),
    ],
)
def test_what_is_not_opaque_is_unknown_except_in_raw_mode(write_map, bits, keys, expected):
    pixels = np.uint8([[(grey, grey, grey, alpha) for grey, alpha in ALPHAS]])
    assert as_text(write_map(pixels if bits == 8 else 257 * pixels.astype(np.uint16), **keys)) == expected


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (Image.fromarray(np.uint8([[(0, 255), (254, 255), (255, 0)]])), {}),
        (Image.fromarray(np.uint8([[0, 254, 255]])), {"transparency": 255}),
        (Image.fromarray(np.uint8([[0, 254, 255]])).convert("P"), {"transparency": 255}),
        (Image.fromarray(np.uint8([[0, 254, 255]])).convert("RGB"), {"transparency": (255, 255, 255)}),
        (Image.fromarray(np.uint16([[0, 65000, 65535]])), {"transparency": 65535}),
    ],
    ids=["grey and alpha", "grey", "palette", "colour", "16 bits"],
)
def test_each_way_that_a_png_states_transparency_is_read(write_map, image, options):
    path = write_map(np.uint8([[0]]))
    image.save(path.with_suffix(".png"), **options)
    assert as_text(path) == "#.?"


def test_a_tiff_of_floats_runs_from_0_to_1(write_map):
    path = write_map(np.uint8([[0]]), image="lab.tif")
    Image.fromarray(np.float32([[0, 1, 0.5]])).save(path.with_suffix(".tif"))
    assert as_text(path) == "#.?"


def test_a_colour_counts_by_its_luma_and_not_by_its_mean(write_map):
    yellow, green, blue = (0, 255, 255), (0, 255, 0), (255, 40, 40)  # in OpenCV's order
    assert as_text(write_map(np.uint8([[yellow, green, blue]]))) == ".?#"
