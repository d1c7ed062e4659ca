import numpy as np
import pytest
import trimesh

import gazeslam
from gazeslam.attention.images import write_image
from gazeslam.base.errors import InputError
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.building.walls import nearest_on_segments
from gazeslam.sim.planning.layout import lay_out
from gazeslam.sim.simulator import Simulator
from gazeslam.sim.sites.scenes import open_scene
from gazeslam.slam.base.sensors import Command, Wheels

Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
WALLS_M = np.array([(0.1, 3), (11.9, 3), (3, 0.1), (3, 5.9), (6, 2.5), (6, 3.5), (9, 3), (10, 3)])
SMALL = {"camera.width": 96, "camera.height": 72}
QUIET_RING = {"beams": 4, "max_range_m": 20, "noise_sigma_m": 0, "dropout_probability": 0}


@pytest.mark.parametrize(
    ("name", "is_y_up", "scale"),
    [
        ("a.glb", True, 1),
        ("a.glb", False, 1),
        ("a.obj", True, 100),
        ("a.ply", False, 1000),
        ("a.dae", True, 1),
    ],
)
def test_every_format_unit_and_up_axis_gives_the_same_plan(house, tmp_path, name, is_y_up, scale):
    house.apply_transform(Y_UP if is_y_up else np.eye(4)).apply_scale(scale).export(tmp_path / name)
    layout = lay_out(load_scenario(tmp_path / name))
    assert nearest_on_segments(WALLS_M, layout.walls)[0].min(axis=1).max() < 0.02
    assert layout.site.grid.at(layout.site.floor, np.array([(6, 3), (3, 3), (2, 2)])).all()
    assert layout.site.mesh.corners_m[..., 2].max() == pytest.approx(2.7, abs=0.001)
    assert {x > 6 for x, _ in layout.route.waypoints} == {False, True}


def test_the_robot_passes_under_beams_and_through_doorways_but_not_under_a_table(house, tmp_path):
    house.export(path := tmp_path / "house.ply")
    settings = SMALL | {"route.waypoints": [[1, 3], [8, 3]], "ranges": QUIET_RING}
    with Simulator(load_scenario(path, settings)) as simulator:
        frame = simulator.first_frame()
        np.testing.assert_allclose(frame.ranges_m, [8, 2.9, 0.9, 2.9], atol=0.02)
        assert simulator.surface_points(0.0, np.array([47.5, 35.5]))[0][0] == pytest.approx(
            (11.9, 3, 0.9), abs=0.01
        )
    with Simulator(load_scenario(path, settings | {"ranges.height_m": 0.3}), images=False) as simulator:
        assert simulator.first_frame().ranges_m[0] == pytest.approx(8.45, abs=0.002)  # the table's leg
        for _ in range(180):
            simulator.step(Command(wheels=Wheels(0.5)))
        assert (simulator.truth.pose[0], simulator.truth.collisions) == (pytest.approx(8.8, abs=0.02), 1)
    with pytest.raises(InputError, match="crosses the wall"):
        load_scenario(path, settings | {"camera.mount_xyz_m": [0, 0, 1.2]})


def test_a_room_that_is_one_box_is_seen_from_inside(tmp_path, renderer_name):
    room = trimesh.creation.box(bounds=[[0, 0, 0], [7, 6, 2.5]])
    room.visual.vertex_colors = (255, 0, 0)
    room.export(tmp_path / "room.obj")
    with Simulator(
        load_scenario(tmp_path / "room.obj", SMALL | {"camera.renderer": renderer_name})
    ) as simulator:
        assert (simulator.first_frame().image.argmax(axis=2) == 0).all() and simulator.route.length_m >= 30


def test_walls_on_gazebos_ground_plane_are_toured_from_within(house, tmp_path):
    house.update_faces(np.arange(len(house.faces)) >= 24)  # no floor and no roof
    house.update_faces(house.triangles_center[:, 0] < 11.8)  # and one end open
    house.export(tmp_path / "walls.stl")
    (path := tmp_path / "yard.world").write_text(
        "<sdf><world name='w'><include><uri>model://ground_plane</uri></include><model name='m'>"
        "<link name='l'><pose>0 0 -0.3 0 0 0</pose><visual name='v'><geometry>"
        "<mesh><uri>walls.stl</uri></mesh></geometry></visual></link></model></world></sdf>"
    )
    for seed in range(3):
        tour_m = np.array(lay_out(load_scenario(path, {"seed": seed})).route.waypoints)
        assert ((tour_m > 0) & (tour_m < (12, 6))).all()


def test_an_upper_floor_is_chosen_by_its_height(house, tmp_path):
    upper = house.copy().apply_transform(np.diag([0.5, 1, 1, 1])).apply_translation((0, 0, 2.9))
    (house + upper).export(path := tmp_path / "tower.ply")
    widths_m = [
        np.ptp(np.array(lay_out(load_scenario(path, settings)).route.waypoints)[:, 0])
        for settings in ({}, {"world.floor_m": 3.2})
    ]
    assert widths_m[0] > 6 > widths_m[1]


def test_a_scene_past_the_limit_is_refused_from_its_header(tmp_path):
    (path := tmp_path / "big.ply").write_text("ply\nformat ascii 1.0\nelement face 2000001\nend_header\n")
    with pytest.raises(InputError, match="2,000,001 triangles or more; the limit is 2,000,000"):
        load_scenario(path)


def test_new_writes_the_tour_and_a_plan_and_overwrites_neither(house, tmp_path):
    house.export(building := tmp_path / "house.ply")
    path = gazeslam.new_scenario(tmp_path / "runs/lab", building=building)
    assert 'scene = "../house.ply"' in path.read_text()
    assert load_scenario(path).route.waypoints == lay_out(load_scenario(building)).route.waypoints
    assert (tmp_path / "runs/lab-plan.png").stat().st_size > 10_000
    path.unlink()
    with pytest.raises(InputError, match=r"lab-plan\.png already exists"):
        gazeslam.new_scenario(path, building=building)


@pytest.mark.parametrize(
    "settings",
    [
        {"mission.kind": "delivery"},
        {"mission.kind": "explore"},
        {"mission.kind": "kidnap"},
        {"mission.kind": "teach-repeat"},
        {"mission.kind": "search", "world.packages": 6},
        {"mission.kind": "follow", "movers.leader": "red"},
        {"slam.sightings": "ideal", "mishaps.count": 2},
        {
            "events": [{"kind": "light", "lamps_off": 0.5}, {"kind": "obstacle", "at": [1, 5]}],
            "movers.people": 2,
        },
    ],
    ids=lambda settings: str(next(iter(settings.items()))[1])[:12],
)
def test_every_mission_starts_in_a_scene(house, tmp_path, settings):
    house.export(path := tmp_path / "house.ply")
    metrics = gazeslam.run(path, settings=SMALL | settings, frames=4).metrics
    assert (metrics["frames"], metrics["collisions"]) == (4, 0)


def test_a_loop_is_found_in_a_house_whose_floor_goes_on_outside_on_one_side(house, tmp_path):
    house.update_faces(np.arange(len(house.faces)) < 6 * 12)  # the floor, the roof and the outer walls
    porch, core = ([[-2, 0, 0.1], [0, 6, 0.3]], [[2, 2.9, 0.3], [10.5, 3.1, 2.9]])
    trimesh.util.concatenate([house, *(trimesh.creation.box(bounds=b) for b in (porch, core))]).export(
        tmp_path / "a.ply"
    )
    tour_m = np.array(lay_out(load_scenario(tmp_path / "a.ply")).route.waypoints)
    bearings_rad = np.unwrap(np.arctan2(*(tour_m - (6, 3)).T))
    assert abs(bearings_rad[-1] - bearings_rad[0]) == pytest.approx(4 * np.pi) and tour_m.min() > 0


def visual(pose, geometry, material=""):
    return f"<visual><pose>{pose} 0 0 0</pose><geometry>{geometry}</geometry>{material}</visual>"


def open_world(folder, *links):
    """Walls round a room of 8 x 4 m, and a link for each of the other parts."""
    rings = [[(-0.2, -0.2), (8.2, -0.2), (8.2, 4.2), (-0.2, 4.2)], [(0, 0), (8, 0), (8, 4), (0, 4)]]
    lines = ["".join(f"<point>{x} {y}</point>" for x, y in ring) for ring in rings]
    walls = visual("0 0 0", "".join(f"<polyline>{line}<height>2.5</height></polyline>" for line in lines))
    text = "".join(f"<link name='{k}'>{inside}</link>" for k, inside in enumerate([walls, *links]))
    (path := folder / "room.world").write_text(f"<sdf><world><model>{text}</model></world></sdf>")
    write_image(folder / "tile.png", np.full((4, 4, 3), 200, np.uint8))
    return open_scene(path, 1.0, None, None, None)


def tints_from_above(site, point_m):
    """Of the level surfaces at a point, the highest first."""
    corners_m = site.mesh.corners_m
    is_there = ((corners_m.min(axis=1)[:, :2] < point_m) & (corners_m.max(axis=1)[:, :2] > point_m)).all(
        axis=1
    )
    is_there &= np.ptp(corners_m[..., :2], axis=1).min(axis=1) > 0.9  # the tops of the walls are narrower
    layers = {(corners_m[row, 0, 2], site.mesh.materials[row].tint) for row in np.flatnonzero(is_there)}
    return [tint for _, tint in sorted(layers, reverse=True)]


RED, BLUE, GREY = (1, 0, 0), (0, 0, 1), (0.7, 0.7, 0.7)
SOLID = "<collision><geometry><plane/></geometry></collision>"
GROUND = SOLID + visual("0 0 0", "<plane><size>1 1</size></plane>")


@pytest.mark.parametrize("picture", ["", "<pbr><metal><albedo_map>tile.png</albedo_map></metal></pbr>"])
@pytest.mark.parametrize(("collision", "under"), [("", []), (SOLID, []), ("", [GROUND])])
def test_every_tile_of_a_floor_is_drawn_and_bears_the_robot(tmp_path, picture, collision, under):
    material = f"<material><diffuse>{{}}</diffuse>{picture}</material>"
    tiles = [
        collision + visual(f"{x_m} 2 0", "<plane><size>4 4</size></plane>", material.format(colour))
        for x_m, colour in ((2, "1 0 0"), (6, "0 0 1"))
    ]
    site = open_world(tmp_path, *tiles, *under)
    assert [tints_from_above(site, point_m)[0] for point_m in ((1, 1), (7, 3))] == [RED, BLUE]
    assert site.grid.at(site.floor, np.array([(1, 1), (4, 2), (7, 3), (8.1, 2)])).tolist() == [1, 1, 1, 0]


def test_a_level_plane_in_the_air_is_a_table_and_not_the_ground(tmp_path):
    table = visual(
        "2 2 0.7", "<plane><size>1 1</size></plane>", "<material><diffuse>1 0 0</diffuse></material>"
    )
    site = open_world(tmp_path, table)
    assert (tints_from_above(site, (2, 2)), tints_from_above(site, (6, 2))) == ([RED, GREY], [GREY])
    assert site.grid.at(site.floor, np.array([(2, 2), (6, 2)])).tolist() == [False, True]
