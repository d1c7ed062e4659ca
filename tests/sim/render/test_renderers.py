import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.render import choice
from gazeslam.sim.render.rasteriser import rasterise
from gazeslam.sim.render.view import Lens
from gazeslam.sim.scene.mesh import Material, Mesh, MeshBuilder
from gazeslam.sim.scene.rays import cast_rays
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.geometry import invert, lift
from gazeslam.slam.base.sensors import Command

STORED = Path(__file__).parents[2] / "stored"
CAMERA = Camera(width=200, height=120, fx=150, fy=170, cx=96.3, cy=63.8)
LENS = Lens(CAMERA.width, CAMERA.height, *CAMERA.intrinsics)
BLACK = Material(tint=(0.0, 0.0, 0.0))


def open_on_black_wall(name, panels):
    """Panels (centre, width, height, material) before a wall at x = -0.01, all facing +x."""
    wall, contents = MeshBuilder(), MeshBuilder()
    wall.panel((-0.01, 0, 0), 40, 40, BLACK)
    for panel in panels:
        contents.panel(*panel)
    scene = Scene(wall.finish(), contents.finish(), [], None)
    renderer = choice.open_renderer(name, scene)
    renderer.relight(
        np.array([m.tint for m in scene.materials], np.float32)[scene.material_ids, None].repeat(4, 1)
    )
    return closing(renderer)


def view(y_m=0.0, head=(0.0, 0.0)):
    return lift(np.array([3.0, y_m, np.pi])) @ CAMERA.body_from_camera(HeadAngles(*head))


def pixel_of(point_m, world_from_camera):
    return CAMERA.project((invert(world_from_camera) @ (*point_m, 1))[:3])


def centroid(image, near_uv, reach=9):
    left, top = np.round(near_uv).astype(int) - reach
    patch = image[top : top + 2 * reach + 1, left : left + 2 * reach + 1, 0].astype(float)
    rows, columns = np.indices(patch.shape)
    return np.array([left + (patch * columns).sum() / patch.sum(), top + (patch * rows).sum() / patch.sum()])


@pytest.mark.parametrize("head", [(0.0, 0.0), (0.1, -0.05)])
def test_red_spots_in_a_texture_appear_at_their_predicted_pixels(renderer_name, head):
    rows, columns = np.indices((256, 256)) + 0.5
    image = np.zeros((256, 256, 3), np.uint8)
    image[..., 0] = 220 * np.exp(-((columns - 96) ** 2 + (rows - 64) ** 2) / (2 * 16**2))
    centres = [(0, y, z) for y in (-1.1, 0.03, 1.2) for z in (0.3, 1.4)]
    with open_on_black_wall(
        renderer_name, [(centre, 0.5, 0.5, Material(image)) for centre in centres]
    ) as renderer:
        frame = renderer.render(LENS, view(head=head))
    assert (frame.shape, frame.dtype) == ((120, 200, 3), np.uint8)
    assert frame[..., 0].max() > 100 and frame[..., 2].max() == 0
    for centre in centres:
        predicted = pixel_of(np.add(centre, (0, -0.0625, 0.125)), view(head=head))
        np.testing.assert_allclose(centroid(frame, predicted), predicted, atol=0.06)


def test_the_fast_renderer_places_the_edges_of_shapes_to_a_fraction_of_a_pixel():
    centre = (0, 0.2, 1.0)
    with open_on_black_wall("fast", [(centre, 0.2, 0.2, Material())]) as renderer:
        for y_m in np.linspace(0, 0.02, 9):  # one pixel
            predicted = pixel_of(centre, view(y_m))
            np.testing.assert_allclose(
                centroid(renderer.render(LENS, view(y_m)), predicted), predicted, atol=0.05
            )


def test_two_live_worlds_of_different_sizes_do_not_disturb_each_other(simulate, renderer_name):
    first_settings = {"camera.renderer": renderer_name}
    second_settings = first_settings | {"seed": 1, "camera.width": 96, "camera.height": 64}
    alone = []
    for settings in (first_settings, second_settings):
        with simulate(settings) as simulator:
            alone.append([simulator.step(Command()).image for _ in range(2)])
    first, second = simulate(first_settings), simulate(second_settings)
    np.testing.assert_array_equal(first.step(Command()).image, alone[0][0])
    np.testing.assert_array_equal(second.step(Command()).image, alone[1][0])
    first.close()
    np.testing.assert_array_equal(second.step(Command()).image, alone[1][1])


def test_both_renderers_show_the_same_scene(simulate):
    fast, slow = (simulate({"camera.renderer": name}) for name in ("fast", "pybullet"))
    assert (fast.renderer_name, slow.renderer_name) == ("fast", "pybullet")
    assert fast.renderer_driver != slow.renderer_driver
    assert np.corrcoef(fast.first_frame().image.ravel(), slow.first_frame().image.ravel())[0, 1] > 0.85


def test_the_mover_mask_agrees_with_rays(simulate, renderer_name):
    simulator = simulate({"camera.renderer": renderer_name, "movers.leader": "red"})
    mask = simulator.mover_ids()
    for _ in range(10):
        simulator.step(Command())
    pixels_uv = np.indices(mask.shape)[::-1].reshape(2, -1).T
    by_rays = simulator.surface_points(0.0, pixels_uv)[1].reshape(mask.shape)
    assert np.count_nonzero(mask) > 200
    assert np.count_nonzero(mask != by_rays) < 0.01 * np.count_nonzero(mask)
    assert np.count_nonzero(mask != simulator.mover_ids()) > 50


@pytest.mark.parametrize("older_name", ["auto", "gl"])
def test_the_older_names_of_the_fast_renderer_are_read_as_its_name(older_name, tmp_path):
    stored = (STORED / "0.3.0" / "run" / "scenario.toml").read_text()
    assert 'renderer = "auto"' in stored
    (tmp_path / "scenario.toml").write_text(stored.replace('renderer = "auto"', f'renderer = "{older_name}"'))
    for scenario in (tmp_path / "scenario.toml", tmp_path):
        assert load_scenario(scenario).camera.renderer == "fast"
    assert load_scenario("room", {"camera.renderer": older_name}) == load_scenario("room")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the libraries' names as Linux gives them")
def test_a_run_loads_no_graphics_library():
    code = """
import gazeslam, psutil
for name in ("fast", "pybullet"):
    gazeslam.run("room", frames=2, settings={"camera.renderer": name, "world.furnishing": 0})
print(*(region.path for region in psutil.Process().memory_maps()), sep="\\n")
"""
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "pybullet" in loaded
    assert not re.findall(r"lib(?:E?GL|OpenGL|OSMesa|glapi|gallium).*|.*_dri\.so", loaded)


def soup(count, material, random):
    """Triangles of all sizes and colours about the origin, some of them behind the camera."""
    sizes_m = random.choice([0.01, 0.1, 0.6], (count, 1, 1), p=[0.6, 0.38, 0.02])
    corners_m = random.uniform(-3.5, 3.5, (count, 1, 3)) + sizes_m * random.normal(size=(count, 3, 3))
    flat, colours = np.full((count, 4, 2), 0.5), random.random((count, 1, 3), np.float32).repeat(4, axis=1)
    return Mesh(corners_m[:, [0, 1, 2, 2]], flat, flat, [material] * count, colours)


def test_coloured_triangles_are_drawn_from_both_sides_where_rays_meet_them(renderer_name):
    mesh = soup(6000, Material(is_two_sided=True), np.random.default_rng(0))
    scene, camera = Scene(MeshBuilder().finish(), mesh, [], None), view(head=(0.2, 0.1))
    with closing(choice.open_renderer(renderer_name, scene)) as renderer:
        renderer.relight(scene.colours)
        image = renderer.render(LENS, camera).reshape(-1, 3).astype(float)
    rays = LENS.rays(np.indices((LENS.height, LENS.width))[::-1].reshape(2, -1).T)
    depths_m, quads = cast_rays(scene, camera[:3, 3], rays @ camera[:3, :3].T)
    met = (quads >= 0) & (depths_m > 0.1)
    expected, drawn = scene.colours[quads[met], 0], image[met]
    cosines = (expected * drawn).sum(1) / np.linalg.norm(expected, axis=1) / np.linalg.norm(drawn, axis=1)
    assert met.mean() > 0.5 and (cosines > 0.998).mean() > (0.998 if renderer_name == "fast" else 0.95)


def test_only_triangles_that_win_a_pixel_are_shaded():
    wall, camera = MeshBuilder(), view()
    wall.panel((2.5, 0, 0), 40, 40, BLACK)
    scene = Scene(wall.finish(), soup(6000, Material(), np.random.default_rng(0)), [], None)
    triangles = rasterise(scene, LENS, camera).triangles
    assert 1 <= len(triangles) < 60
