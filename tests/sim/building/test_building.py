from collections import Counter
from typing import get_args

import cv2
import numpy as np
import pytest

from gazeslam.attention.images import write_image
from gazeslam.base.errors import InputError
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.building.settings import FurnitureKind
from gazeslam.sim.building.walls import join_walls, wall_faces
from gazeslam.sim.decor.catalogue import KINDS
from gazeslam.sim.decor.palette import Palette
from gazeslam.sim.planning.layout import lay_out
from gazeslam.sim.planning.plan import plan_building
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.sensors import Command, Wheels

CUBE = "".join(f"v {x} {y} {z}\n" for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1))
CUBE += "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 2 6 8 4\nf 1 3 7 5\n"
URDF = """<robot name="thing"><link name="base"><visual><origin xyz="0 0 0.5"/>
<geometry>{}</geometry><material name="red"><color rgba="1 0 0 1"/></material></visual></link></robot>"""
AHEAD = {"world.furnishing": 0, "route.waypoints": [[1, 2.5], [2, 2.5]]}


def test_rooms_that_share_a_wall_get_it_once_and_faces_meet_exactly():
    walls = join_walls([[(0, 0), (4, 0), (4, 3), (0, 3), (0, 0)], [(4, 1), (7, 0.5), (7, 3), (4, 3), (4, 1)]])
    assert len(walls) == 8
    starts, ends = (Counter(tuple(face[k].round(6)) for face in wall_faces(walls)) for k in (0, 1))
    assert starts == ends


@pytest.mark.parametrize("seed", range(8))
def test_furniture_keeps_the_route_clear_and_every_doorway_passable(seed):
    plan = plan_building(load_scenario("apartment", {"seed": seed, "world.furnishing": 1 + seed % 3}))
    assert len(plan.furniture) > 12
    assert min(solid.distances_m(plan.route.poses[:, :2]).min() for solid in plan.furniture) > 0.4
    grid = plan.rooms.grid
    roomy = cv2.distanceTransform(plan.free_floor.view(np.uint8), cv2.DIST_L2, 5) * 0.05 > 0.3
    areas = cv2.connectedComponents(roomy.view(np.uint8))[1]
    assert (
        set(grid.at(areas, plan.layout.doorways.mean(axis=1))) == {grid.at(areas, plan.start_pose[:2])} != {0}
    )


def test_every_seed_draws_its_own_drivable_apartment():
    routes = {lay_out(load_scenario("apartment", {"seed": seed})).route.waypoints for seed in range(40)}
    assert len(routes) == 40


def test_twin_corridors_look_the_same():
    images = []
    for y_m in (1.2, 6.0, 3.6):
        carry = {"kind": "carry", "to": [3, y_m, 0], "duration_s": 0}
        with Simulator(load_scenario("twin-corridors", {"events": [carry]})) as simulator:
            images.append(simulator.first_frame().image)
    likeness = np.corrcoef([image.ravel() for image in images])[0]
    assert likeness[1] > 0.9 > 0.75 > likeness[2]


def test_every_kind_of_furniture_can_be_placed_and_stays_on_its_footprint(simulate):
    standing = [kind for kind in get_args(FurnitureKind) if KINDS[kind].depth_m]
    furniture = [{"kind": kind, "at": [4, 3 * row + 2]} for row, kind in enumerate(standing)]
    hall = [[[0, 0], [6, 0], [6, 45], [0, 45], [0, 0]]]
    simulator = simulate(AHEAD | {"world.walls": hall, "world.furniture": furniture}, images=False)
    corners_m = simulator.scene.corners_m[~simulator.scene.is_shell].reshape(-1, 3)
    low_m = corners_m[corners_m[:, 2] < 1.2, :2]
    assert np.min([solid.distances_m(low_m) for solid in simulator.plan.furniture], axis=0).max() < 0.02


def test_the_users_pictures_hang_the_right_way_round_and_textures_follow_their_names(small_room, tmp_path):
    for name, colour in (("pictures/a.png", 0), ("textures/floor.png", 1), ("textures/brick.png", 2)):
        image = np.zeros((60, 120, 3), np.uint8)
        image[:30, :60, colour] = 255
        write_image(tmp_path / name, image)
    settings = small_room({"world.pictures": tmp_path / "pictures", "world.textures": tmp_path / "textures"})
    palette = Palette(settings.world, seed=0)
    picture = palette.picture(5).image
    assert picture.shape[1] > 1.5 * picture.shape[0] and picture[45, 60].tolist() == [255, 0, 0]
    assert palette.surface("lino", role="floor").image[9, 9].tolist() == [0, 255, 0]
    assert palette.surface("plaster", role="wall").image[9, 9].tolist() == [0, 0, 255]
    assert palette.surface("plaster", role="ceiling").image.min() > 200


def test_real_photographs_and_textures_furnish_a_room(simulate, shared_data):
    folders = {"world.pictures": shared_data("posters"), "world.textures": shared_data("textures")}
    own, generated = simulate(folders), simulate()
    assert own.plan.pieces == generated.plan.pieces
    assert abs(own.first_frame().image.astype(int) - generated.first_frame().image).mean() > 5


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cube.obj", f"mtllib red.mtl\nusemtl red\n{CUBE}"),
        ("box.urdf", URDF.format('<box size="1 1 1"/>')),
        ("mesh.urdf", URDF.format('<mesh filename="plain.obj"/>').replace("0 0 0.5", "0 0 0")),
    ],
)
def test_the_users_objects_are_seen_and_stop_the_robot(simulate, tmp_path, name, text):
    (tmp_path / "red.mtl").write_text("newmtl red\nKd 1 0 0\n")
    (tmp_path / "plain.obj").write_text(CUBE)
    (tmp_path / name).write_text(text)
    simulator = simulate(AHEAD | {"world.objects": [{"file": tmp_path / name, "at": [3.5, 2.5, 0]}]})
    red, green, blue = simulator.first_frame().image[80, 80].tolist()
    assert red > 80 and max(green, blue) < 10
    assert simulator.surface_points(0.0, np.array([80.0, 80.0]))[0][0, 0] == pytest.approx(3.0, abs=1e-4)
    for _ in range(50):
        simulator.step(Command(wheels=Wheels(0.5)))
    assert (simulator.truth.pose[0], simulator.truth.collisions) == (pytest.approx(2.8, abs=0.01), 1)


@pytest.mark.parametrize(
    ("name", "text", "at", "message"),
    [
        ("empty.obj", "", [4, 4, 0], "empty.obj: it has 0 triangles"),
        ("broken.urdf", "<robot", [4, 4, 0], "broken.urdf: not a readable URDF"),
        ("huge.obj", CUBE.replace("0.5", "500"), [4, 4, 0], "For millimetres"),
        ("cube.obj", CUBE, [2, 2.5, 0], r"world.objects\[0\] blocks the route"),
    ],
)
def test_a_bad_object_is_refused_by_name(small_room, tmp_path, capfd, name, text, at, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        plan_building(small_room(AHEAD | {"world.objects": [{"file": tmp_path / name, "at": at}]}))
    assert capfd.readouterr() == ("", "")


def test_packages_show_their_print_where_the_truth_says(simulate):
    simulator = simulate({"world.packages": 2}, images=False)
    packages = simulator.packages()
    assert [package.centre_m is None for package in packages] == [False] * 2 + [True] * 3
    scene = simulator.scene
    for package in packages:
        shows = np.array([material.image is package.image for material in scene.materials])[
            scene.material_ids
        ]
        expected_m = np.zeros((0, 3)) if package.centre_m is None else [package.centre_m]
        np.testing.assert_allclose(scene.corners_m[shows].mean(axis=1), expected_m, atol=1e-5)
