import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

from gazeslam.attention.images import write_image
from gazeslam.sim.decor.pictures import package_print


@pytest.fixture
def scenes(cli):
    """A wall of eight prints, and the same wall with the target among them at (500, 420)."""
    prints = [package_print(np.random.default_rng(seed)) for seed in range(9)]
    wall = np.full((720, 960, 3), 170, np.uint8)
    for index, each in enumerate(prints[1:]):
        wall[60 + 180 * (index % 2) :, 60 + 220 * (index // 2) :][:128, :96] = cv2.resize(each, (96, 128))
    write_image(Path("scenes/without.png"), wall)
    wall[420:548, 500:596] = 0.8 * cv2.resize(prints[0], (96, 128), interpolation=cv2.INTER_AREA)
    write_image(Path("scenes/with.png"), wall)
    write_image(Path("target/front.png"), prints[0])
    write_image(Path("target/small.png"), prints[0][::2, ::2])


@pytest.mark.parametrize("arguments", [["target/front.png"], ["target"], ["target", "--whole"]])
def test_the_target_is_found_among_look_alikes_and_only_where_it_is(cli, scenes, arguments):
    present, absent = cli("find", *arguments, "scenes", "--json", "--out", "found").json["images"]
    np.testing.assert_allclose(present["box"], (500, 420, 596, 548), atol=2)
    assert not absent["found"]
    assert [row["found"] for row in csv.DictReader(Path("found/matches.csv").read_text().splitlines())] == [
        "1",
        "0",
    ]
    assert Path("found/with.png").exists()


def test_a_plain_target_is_attended_though_sift_cannot_confirm_it(cli, viewings):
    write_image(Path("red.png"), np.full((20, 20, 3), (220, 30, 30), np.uint8))
    image, places = viewings[0]
    write_image(Path("scene.png"), image)
    done = cli("find", "red.png", "scene.png", "--json")
    box = done.json["images"][0]["attended"][0]["box"]
    assert "too little detail" in done.err
    np.testing.assert_allclose(np.reshape(box, (2, 2)).mean(axis=0), places.mean(axis=0), atol=8)


def test_a_box_off_the_picture_is_refused(cli, scenes):
    done = cli("find", "target/front.png", "scenes", "--box", 0, 0, 900, 50)
    assert (done.status, "front.png" in done.err) == (2, True)
