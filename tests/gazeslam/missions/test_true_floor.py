import math

import numpy as np
import pytest

from gazeslam.missions.judging.floor import TrueFloor
from gazeslam.sim.building.solids import wall_solid

OUTLINE = [[[0, 0], [8, 0]], [[8, 0], [8, 5]], [[8, 5], [0, 5]], [[0, 5], [0, 0]]]


def floor_with(*walls):
    return TrueFloor([wall_solid(np.array(wall, float)) for wall in [*OUTLINE, *walls]], radius_m=0.2)


def test_the_shortest_way_is_straight_or_round_the_wall():
    start_m, goal_m = np.array([1, 1.0]), np.array([7, 2.0])
    assert floor_with().shortest_m(start_m, goal_m) == pytest.approx(math.dist(start_m, goal_m), rel=0.04)
    round_the_end_m = math.dist(start_m, (4, 4.25)) + math.dist((4, 4.25), goal_m)
    assert floor_with([[4, 0], [4, 4]]).shortest_m(start_m, goal_m) == pytest.approx(
        round_the_end_m, rel=0.04
    )


def test_a_gap_narrower_than_the_robot_leads_nowhere():
    floor = floor_with([[4, 0], [4, 2]], [[4, 2.3], [4, 5]])
    assert floor.shortest_m(np.array([1, 1]), np.array([7, 1])) == math.inf
    assert floor.reachable(np.array([1, 1])).sum() * floor.cell_m**2 == pytest.approx(3.88 * 4.88, rel=0.03)
