import cv2
import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.motion.compass import compare_pictures

CAMERA = Camera()
AHEAD = CAMERA.body_from_camera(HeadAngles())


def picture(seed, pan_rad=0.0):
    """Of a far scene all around."""
    scene = cv2.resize(np.random.default_rng(seed).integers(0, 255, (30, 90), np.uint8), (900, 300))
    rays = CAMERA.rays(np.moveaxis(np.indices((240, 320))[::-1], 0, -1)).astype(np.float32)
    x, y = rays[..., 0], rays[..., 1]
    return cv2.remap(
        scene, 450 + 250 * (np.arctan(x) - pan_rad), 150 + 250 * y / np.hypot(x, 1), cv2.INTER_LINEAR
    )


@pytest.mark.parametrize(("turn_rad", "kind"), [(0.0, "same"), (0.12, "shifted"), (-0.35, "shifted")])
def test_a_turn_that_the_filter_does_not_know_is_measured(turn_rad, kind):
    known = CAMERA.body_from_camera(HeadAngles(0.1))
    found = compare_pictures(CAMERA, None, (picture(0), AHEAD), (picture(0, 0.1 + turn_rad), known))
    assert found.kind == kind and abs(found.turn_rad - turn_rad) < 0.015


def test_another_scene_is_a_cut_and_a_blank_wall_says_nothing():
    blank = np.random.default_rng(0).normal(120, 2, (2, 240, 320)).astype(np.uint8)
    assert compare_pictures(CAMERA, None, (picture(0), AHEAD), (picture(1), AHEAD)).kind == "cut"
    assert compare_pictures(CAMERA, None, (blank[0], AHEAD), (blank[1], AHEAD)).kind == "unknown"


def test_a_passer_by_in_a_bare_room_is_no_turn_and_no_cut():
    def room(left_px):
        grey = np.tile(np.linspace(60, 200, 320), (240, 1)).astype(np.uint8)
        grey[40:, left_px : left_px + 50] = picture(3)[40:, :50]
        return grey, AHEAD

    assert compare_pictures(CAMERA, None, room(100), room(130)).kind in ("stirred", "unknown")


def test_a_cut_between_two_finely_textured_scenes_is_seen():
    def clutter(seed):
        cells = np.random.default_rng(seed).integers(0, 255, (60, 80), np.uint8)
        return cv2.resize(cells, (320, 240), interpolation=cv2.INTER_NEAREST), AHEAD

    assert compare_pictures(CAMERA, None, clutter(0), clutter(1)).kind == "cut"
    assert compare_pictures(CAMERA, None, clutter(0), clutter(0)).kind == "same"


def test_a_cut_is_seen_though_plain_walls_fill_most_of_both_pictures():
    def room(seed, left_px):
        grey = np.full((240, 320), 150, np.uint8)
        grey[40:, left_px : left_px + 110] = picture(seed)[40:, :110]
        return grey, AHEAD

    assert compare_pictures(CAMERA, None, room(0, 10), room(1, 190)).kind == "cut"
