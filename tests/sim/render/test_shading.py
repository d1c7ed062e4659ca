from contextlib import closing

import cv2
import numpy as np
import pytest

from gazeslam.sim.render.choice import open_renderer
from gazeslam.sim.render.view import Lens
from gazeslam.sim.scene.mesh import Material, MeshBuilder
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.geometry import lift


def photograph_wall(material, lens, light=1.0):
    """A wall 4 m wide, seen squarely from 1 m."""
    wall = MeshBuilder()
    wall.panel((0, 0, 0.9), 4, 4, material)
    scene = Scene(wall.finish(), MeshBuilder().finish(), [], None)
    with closing(open_renderer("fast", scene)) as renderer:
        renderer.relight(np.full((1, 4, 3), light, np.float32))
        return renderer.render(lens, lift(np.array([1, 0, np.pi])) @ Camera().body_from_camera(HeadAngles()))


@pytest.mark.parametrize(("side_px", "is_fine"), [(256, False), (1024, True)])
def test_a_texture_is_drawn_texel_for_pixel_at_its_own_size_and_lit_up_to_white(side_px, is_fine):
    image = np.random.default_rng(0).integers(0, 256, (side_px, side_px, 3), np.uint8)
    lens = Lens(side_px, side_px, side_px / 4, side_px / 4, (side_px - 1) / 2, (side_px - 1) / 2)
    drawn = photograph_wall(Material(image, is_fine=is_fine), lens, light=1.5)
    np.testing.assert_allclose(drawn, np.minimum(1.5 * image, 255), atol=4)


@pytest.mark.parametrize("focal_px", [23, 9, 0.7])
def test_a_far_pattern_fades_to_its_mean_rather_than_sparkle(focal_px):
    checks = (np.indices((256, 256)).sum(axis=0) % 2 * 200).astype(np.uint8)
    side_px = max(int(3 * focal_px), 1)
    lens = Lens(side_px, side_px, focal_px, focal_px, side_px / 2 - 0.5, side_px / 2 - 0.5)
    np.testing.assert_allclose(
        photograph_wall(Material(cv2.merge([checks] * 3), tile_m=1.3), lens), 100, atol=1
    )


def test_a_picture_and_a_warped_one_are_close_to_one_of_sixteen_samples_a_pixel(simulate):
    simulator = simulate()
    renderer, lens, pose = simulator.renderer, simulator.lens, simulator.truth.world_from_camera
    fine = renderer.render(
        Lens(*(4 * value for value in lens[:4]), 4 * lens.cx + 1.5, 4 * lens.cy + 1.5), pose
    )
    expected = cv2.resize(fine, lens[:2], interpolation=cv2.INTER_AREA).astype(float)
    plain_grey = abs(renderer.render(lens, pose) - expected).mean()
    shifted = lens._replace(cx=lens.cx + 0.45, cy=lens.cy + 0.45)
    assert plain_grey < 0.6 * abs(renderer.render(shifted, pose) - expected).mean()
    places = np.indices((lens.height, lens.width), np.float32)[::-1].copy() + np.float32(0.45)
    warped = renderer.render_warped(shifted, pose, places, lambda _: places)
    assert abs(warped - expected).mean() < 1.25 * plain_grey
