import cv2
import numpy as np
import pytest

from gazeslam.attention.gist import GistGallery, gist_change, gist_likeness, gist_of


def scene(seed):
    random, image = np.random.default_rng(seed), np.full((240, 400, 3), 128, np.uint8)
    for _ in range(40):
        corners = random.integers(0, (400, 240)) + random.integers(-50, 50, (3, 2))
        cv2.fillPoly(image, [corners.astype(np.int32)], random.integers(0, 256, 3).tolist())
    return image


@pytest.fixture(scope="module")
def gists():
    return np.array([gist_of(scene(seed)[:, :320]) for seed in range(60)])


@pytest.mark.parametrize(
    "change",
    [
        lambda image: 255 - image[:, :320],
        lambda image: image[:, :320, 1] // 4,
        lambda image: image[:, 70:390],
        lambda image: np.hstack([image[:, :160], image[:, 190:350]]),
        lambda image: cv2.resize(image[:, :320], (80, 60), interpolation=cv2.INTER_AREA),
    ],
    ids=["negative", "dim and grey", "turned", "parallax", "small"],
)
def test_a_place_is_known_in_another_light_or_from_aside(gists, change):
    gallery, gist = GistGallery(gists), gist_of(change(scene(7)))
    likeness = gallery.likeness(gist)
    assert likeness[7] > max(np.delete(likeness, 7).max(), gallery.chance_likeness(gist)) + 0.2


def test_a_step_forward_costs_more_than_a_turn(gists):
    nearer, turned = gist_of(scene(7)[20:220, 27:293]), gist_of(scene(7)[:, 27:347])
    assert gist_likeness(nearer, gists[7:8]) < gist_likeness(turned, gists[7:8]) - 0.15


def test_a_mirror_image_is_as_like_as_chance_makes_it(gists):
    mirrored = gist_of(scene(7)[:, 319::-1])
    assert GistGallery(gists).chance_likeness(mirrored) > 0.97


def test_noise_is_little_change_and_a_covered_lens_has_no_gist(gists):
    noise = np.random.default_rng(0).normal(0, 2, (240, 320, 3))
    assert gist_change(gist_of(np.uint8((scene(7)[:, :320] + noise).clip(0, 255))), gists[7]) < 0.05
    assert gist_change(gists[8], gists[7]) > 0.8
    assert not gist_of(np.uint8(10 + noise)).any()
