import math

import numpy as np
import pytest

from gazeslam.slam.navigation.behaviours.delivery import Delivery
from gazeslam.slam.navigation.behaviours.exploration import Exploration
from gazeslam.slam.navigation.navigator import Status


def deliver(world, *goals_m, seconds=300):
    return world.run(Delivery(world.navigator, np.array(goals_m, float)), seconds)


def crossing_y_m(world):
    _, x_m, y_m, *_ = np.array(world.history).T
    return y_m[np.abs(x_m - 4).argmin()]


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_doorway_to_a_goal_that_it_has_never_seen(flat_world, two_rooms, seed):
    world = flat_world(two_rooms, [1, 2.2, math.pi], seed)
    assert deliver(world, [7, 2.2]).statuses == [Status.ARRIVED]
    assert math.dist(world.pose[:2], [7, 2.2]) < 0.04
    assert world.least_gap_m > 0.04


def test_it_takes_the_other_doorway_when_one_is_shut_in_front_of_it(flat_world, two_rooms):
    world = flat_world(two_rooms, [1, 1, 0])
    delivery = deliver(world, [7, 1], seconds=3)
    world.add_walls([[4, 0.6], [4, 1.4]])
    assert world.run(delivery).statuses[0] is Status.ARRIVED
    assert crossing_y_m(world) > 3.6
    assert world.least_gap_m > 0.04


def test_it_gives_up_on_a_sealed_room_and_goes_on_to_the_next_goal(flat_world, two_rooms):
    world = flat_world([*two_rooms, [[4, 0], [4, 5]]], [1, 1, 0])
    assert deliver(world, [7, 1], [1, 4]).statuses == [
        Status.NO_WAY,
        Status.ARRIVED,
    ]
    assert world.time_s < 60


def test_it_does_not_try_a_gap_narrower_than_itself(flat_world):
    walls = [[[0, 0], [6, 0], [6, 3], [0, 3], [0, 0]], [[3, 0], [3, 1.3]], [[3, 1.68], [3, 3]]]
    world = flat_world(walls, [1, 1.5, 0])
    assert deliver(world, [5, 1.5]).statuses[0] is Status.NO_WAY
    assert world.least_gap_m > 0


def test_it_waits_for_someone_who_stands_in_the_only_doorway_a_while(flat_world, two_rooms):
    world = flat_world([*two_rooms, [[4, 3.6], [4, 4.4]]], [2, 1, 0])
    world.walkers_m = lambda time_s: [[4 + max(time_s - 12, 0), 1]] if time_s < 15 else []
    assert deliver(world, [6, 3]).statuses[0] is Status.ARRIVED
    assert world.least_gap_m > 0


@pytest.mark.parametrize("crossing_s", [4.5, 5.0, 5.5, 6.0])
def test_it_lets_a_walker_cross_its_path(flat_world, crossing_s):
    world = flat_world([[[0, 0], [8, 0], [8, 8], [0, 8], [0, 0]]], [1, 4, 0])
    world.walkers_m = lambda time_s: [[4, 4 + 0.8 * (time_s - crossing_s)]]
    assert deliver(world, [7, 4]).statuses[0] is Status.ARRIVED
    assert min(speed for time_s, _, _, speed, _ in world.history if abs(time_s - crossing_s) < 1.5) < 0.05
    assert world.least_gap_m > 0.05


def test_exploration_sees_every_room_and_returns(flat_world, two_rooms):
    world = flat_world([*two_rooms, [[6, 0], [6, 4]]], [1, 2.5, 0])
    assert world.run(Exploration(world.navigator)).return_status is Status.ARRIVED
    assert math.dist(world.pose[:2], [1, 2.5]) < 0.04
    corners_m = np.array([[x, y] for x in (0.5, 3.5, 4.5, 5.5, 6.5, 7.5) for y in (0.5, 4.5)])
    assert all(world.navigator.grid.is_open_floor(corner_m, 0.05) for corner_m in corners_m)
    assert world.least_gap_m > 0.04


def test_it_goes_back_to_look_at_a_doorway_that_it_last_saw_barred(flat_world, two_rooms):
    world = flat_world([*two_rooms, [[4, 3.6], [4, 4.4]], [[0, 2.5], [3, 2.5]]], [6, 1, math.pi])
    deliver(world, [2, 1])
    world.walkers_m = lambda time_s: [[4, 1]]
    deliver(world, [2.5, 1.5], [0.6, 4])
    world.walkers_m = lambda time_s: []
    assert deliver(world, [6, 1]).statuses == [Status.ARRIVED]


def test_it_gives_up_once_it_has_seen_both_doorways_shut(flat_world, two_rooms):
    world = flat_world(two_rooms, [3, 1, 0])
    deliver(world, [6, 1], [6, 4], [1, 4])
    world.add_walls([[4, 0], [4, 5]])
    assert deliver(world, [6, 2.5], seconds=90).statuses == [Status.NO_WAY]
