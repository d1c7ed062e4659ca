"""Houses are boxes (left, bottom, right, top) in metres."""

import math
from itertools import pairwise

import numpy as np
import pytest
import trimesh

from gazeslam.scenarios.loader import load_scenario
from gazeslam.sim.building.walls import nearest_on_segments
from gazeslam.sim.planning.layout import lay_out
from gazeslam.sim.sites.ways import length_m

ROOMS = {
    "living room": (1, 1, 9, 8),
    "hall": (9.1, 4, 14, 5.3),
    "bedroom": (9.1, 1, 14, 3.9),
    "bathroom": (9.1, 5.4, 11, 7.2),
    "galley": (11.1, 5.4, 12.3, 8),
    "open dining room": (1, 8.1, 6, 12),
}
DOORS = [
    (8.9, 4.2, 9.2, 5.1),
    (9.5, 3.8, 10.3, 4.1),
    (9.6, 5.2, 10.4, 5.5),
    (11.3, 5.2, 12.1, 5.5),
    (1, 7.9, 6, 8.2),
]
FURNITURE = [(3.4, 3.2, 6.6, 4.1), (3.4, 3.2, 4.3, 5.6), (5, 4.7, 6.2, 5.4), (12, 1, 14, 3)]


def floor_of(free, taken=(), size_m=15):
    """A map's image at 5 cm a cell."""
    image = np.zeros((20 * size_m,) * 2, np.uint8)
    for boxes, grey in ((free, 254), (taken, 0)):
        for left, bottom, right, top in np.rint(20 * np.reshape(boxes, (-1, 4))).astype(int):
            image[bottom:top, left:right] = grey
    return image[::-1]


def as_scene(image, path):
    """A slab, and on it a box for each run of occupied cells in each band of equal rows."""
    rows = image[::-1] == 0
    changes = np.flatnonzero(np.diff(rows, axis=0).any(axis=1)) + 1
    bounds = [[(0, 0, -2), (300, 300, 0)]]
    for bottom, top in pairwise([0, *changes, len(rows)]):
        runs = np.flatnonzero(np.diff(rows[bottom], prepend=False, append=False)).reshape(-1, 2)
        bounds += [[(left, bottom, 0), (right, top, 50)] for left, right in runs]
    trimesh.util.concatenate([trimesh.creation.box(bounds=np.divide(box, 20)) for box in bounds]).export(path)
    return path


def toured(path, **settings):
    """Points along the tour, which must be closed, long enough and clear of the walls."""
    layout = lay_out(load_scenario(path, settings))
    points_m = np.vstack([np.linspace(*leg, 20) for leg in pairwise(layout.tour)])
    assert layout.tour[0] == layout.tour[-1]
    assert length_m(points_m) > 32
    assert nearest_on_segments(points_m, layout.walls)[0].min() > 0.25
    return points_m


def rooms_missed(points_m):
    return {
        name
        for name, box in ROOMS.items()
        if not ((points_m > np.add(box[:2], 0.4)) & (points_m < np.add(box[2:], -0.4))).all(axis=1).any()
    }


@pytest.mark.parametrize("form", ["map", "scene"])
def test_a_tour_enters_every_room_of_a_furnished_house(write_map, tmp_path, form, caplog):
    image = floor_of([*ROOMS.values(), *DOORS], FURNITURE)
    path = write_map(image) if form == "map" else as_scene(image, tmp_path / "house.ply")
    tours_m = [toured(path, seed=seed) for seed in range(3)]
    for points_m in tours_m:
        assert not rooms_missed(points_m)
        assert length_m(points_m) < 60
    assert len({points_m.tobytes() for points_m in tours_m}) > 1
    assert "leaves out" not in caplog.text


def test_a_tour_of_a_house_begins_at_a_given_start(write_map):
    path = write_map(floor_of([*ROOMS.values(), *DOORS], FURNITURE))
    points_m = toured(path, **{"route.start": [13, 4.6, 0]})
    assert tuple(points_m[0]) == (13, 4.6)
    assert not rooms_missed(points_m)


def test_a_speck_in_a_door_shuts_no_room(write_map):
    image = floor_of([*ROOMS.values(), *DOORS], [*FURNITURE, (9.05, 4.65, 9.1, 4.7)])
    assert not rooms_missed(toured(write_map(image)))


def test_a_room_behind_too_narrow_a_door_is_named_and_one_with_no_door_is_not(write_map, caplog):
    doors = [DOORS[0], DOORS[1], (9.7, 5.2, 10.2, 5.5), DOORS[4]]
    assert rooms_missed(toured(write_map(floor_of([*ROOMS.values(), *doors])))) == {"bathroom", "galley"}
    (message,) = caplog.messages
    assert message.startswith("lab.yaml: the tour leaves out the floor at [10.1, 6.3], since")


@pytest.mark.parametrize("box", [(1, 1, 2.6, 2.6), (1, 1, 5, 4), (1, 1, 14, 2)])
def test_a_single_room_has_a_tour(write_map, box):
    points_m = toured(write_map(floor_of([box])))
    assert np.ptp(points_m[:, 0]) > (box[2] - box[0]) / 3


def test_a_large_building_is_not_toured_round_its_only_sofa(write_map):
    image = floor_of([(1, 1, 9, 8), (8.9, 3, 12, 6), (12, 1, 34, 24)], FURNITURE[:3], size_m=35)
    points_m = toured(write_map(image))
    assert math.hypot(*np.ptp(points_m, axis=0)) > 14
