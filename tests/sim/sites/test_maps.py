import math

import numpy as np
import pytest

from gazeslam.base.errors import InputError
from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.building.walls import nearest_on_segments
from gazeslam.sim.planning.plan import plan_building
from gazeslam.sim.simulator import Simulator
from gazeslam.sim.sites.maps import open_map
from gazeslam.sim.sites.occupancy import read_occupancy
from gazeslam.slam.base.geometry import to_body, to_world
from gazeslam.slam.base.sensors import Command

CORNERS_M = np.array([(x, y) for xs, ys in (((1, 15), (1, 11)), ((3, 13), (3, 9))) for x in xs for y in ys])


def with_alpha(image):
    return np.dstack([np.where(image == 205, 255, image)] * 3 + [np.where(image == 205, 0, 255)]).astype(
        np.uint8
    )


FORMS = {
    "negated": (lambda image: 255 - image, {"negate": "true"}),
    "colour": (lambda image: np.dstack([image] * 3), {}),
    "16 bits": (lambda image: image.astype(np.uint16) * 257, {}),
    "raw": (
        lambda image: np.select([image == 0, image == 205], [100, 255], 0).astype(np.uint8),
        {"mode": "raw"},
    ),
    "scale": (with_alpha, {"mode": "Scale"}),
    "saved by ROS 2": (lambda image: image, {"free_thresh": 0.25, "mode": "trinary"}),
    "saved on the robot": (lambda image: image, {"image": "/home/robot/lab.png", "origin": "[0, 0, -nan]"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_map_gives_the_same_cells(ring_image, write_map, form):
    convert, keys = FORMS[form]
    cells = read_occupancy(write_map(convert(ring_image), **keys))
    np.testing.assert_array_equal(
        [cells.free, cells.occupied], [ring_image[::-1] == 254, ring_image[::-1] == 0]
    )


def test_walls_keep_the_maps_coordinates_through_speckle_stray_beams_and_open_edges(ring_image, write_map):
    random, origin = np.random.default_rng(0), np.array([-20, 7, 2.0])
    ring_image[19, 100:160] = 205
    ring_image[2:20, 120] = 254
    ring_image[[35, 45, 200, 205], [50, 150, 90, 220]] = 0
    ring_image[100:103, 38:41] = 205
    ring_image[20, random.integers(25, 295, 30)] = 0
    ring_image[196:202, 150:156] = 0
    site = open_map(write_map(ring_image, origin=origin.tolist()))
    assert len(site.walls) == 2 and len(site.edges) < 16
    assert nearest_on_segments(to_world(origin, CORNERS_M), site.edges)[0].min(axis=1).max() < 0.07
    middles_m = to_world(origin, np.array([(8, 1), (8, 11), (1, 6), (13, 6)]))
    assert nearest_on_segments(middles_m, site.edges)[0].min(axis=1).max() < 0.02
    (block,) = site.blocks
    np.testing.assert_allclose(to_body(origin, block.points_m).mean(axis=0), (7.65, 2.05), atol=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_the_tour_goes_round_a_loop_or_else_comes_back(ring_image, write_map, seed):
    for is_cut, turns in ((False, 1), (True, 0)):
        ring_image[20:60, 150:153] = 0 if is_cut else 254
        plan = plan_building(load_scenario(write_map(ring_image), {"seed": seed}))
        path_m = plan.route.poses[:, :2]
        assert plan.route.length_m >= 30 and math.dist(path_m[0], path_m[-1]) < 0.01
        assert plan.clearance_m(path_m).min() > 0.5
        bearings_rad = np.unwrap(np.arctan2(*(path_m - (8, 6)).T))
        assert abs(bearings_rad[-1] - bearings_rad[0]) / math.tau == pytest.approx(turns, abs=0.01)


def test_a_tour_begins_at_a_given_start_and_avoids_the_users_furniture(ring_image, write_map):
    sofa = {"kind": "sofa", "at": [8, 1.5], "yaw_rad": 1.5708}
    plan = plan_building(
        load_scenario(write_map(ring_image), {"route.start": [2, 2, 0], "world.furniture": [sofa]})
    )
    assert plan.layout.route.waypoints[0] == plan.layout.route.waypoints[-1] == (2, 2)
    assert plan.furniture[0].distances_m(plan.route.poses[:, :2]).min() > 0.25


def test_a_map_is_decorated_and_closed_all_round_and_its_floor_is_left_bare(ring_image, write_map):
    with Simulator(
        load_scenario(write_map(ring_image), {"camera.width": 96, "camera.height": 72})
    ) as simulator:
        kinds = {piece.kind for piece in simulator.plan.pieces}
        assert {"picture", "door", "lamp"} <= kinds and not simulator.plan.furniture
        frame, pixels_uv = simulator.step(Command()), np.indices((96, 72)).reshape(2, -1).T
        assert np.isfinite(simulator.surface_points(frame.time_s, pixels_uv)[0]).all()
        clean = simulator.renderer.render(simulator.lens, simulator.truth.world_from_camera)
        assert (clean != (153, 166, 178)).any(axis=2).all() and clean.std() > 15


@pytest.mark.parametrize(
    ("keys", "overrides", "message"),
    [
        ({"image": "gone.pgm"}, {}, "lab.yaml: cannot find its image gone.pgm"),
        ({"resolution": "0,05"}, {}, "lab.yaml: not a ROS map: resolution: input should be a valid number"),
        ({"resolution": 1}, {}, "the limit is 40,000 square metres"),
        ({"origin": "[0, 0"}, {}, "not valid YAML"),
        ({"free_thresh": 0}, {}, "no cell of it is free"),
        (
            {},
            {"route.waypoints": [[2, 2], [8, 6]]},
            r"route.waypoints\[1\] \[8.0, 6.0\] is not on free floor",
        ),
        ({}, {"route.start": [8, 6, 0]}, r"route.start \[8.0, 6.0\] is not on free floor"),
        ({}, {"world.generator": "apartment"}, "each give the building"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(ring_image, write_map, keys, overrides, message):
    with pytest.raises(InputError, match=message):
        load_scenario(write_map(ring_image, **keys), overrides)


@pytest.mark.parametrize(
    "name",
    [
        "maps/stata_basement.yaml",
        "maps/willow-2010-02-18-0.10.yaml",
        "warehouse/worlds/small_warehouse.world",
    ],
)
def test_real_buildings_load_whole_and_get_a_tour(shared_data, name, caplog):
    plan = plan_building(load_scenario(shared_data("buildings") / name))
    assert plan.route.length_m >= 30 and plan.clearance_m(plan.route.poses[:, :2]).min() > 0.28
    assert "going on without" not in caplog.text
