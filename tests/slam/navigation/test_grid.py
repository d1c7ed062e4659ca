import numpy as np

from gazeslam.slam.base.datasheets import RangeRingDatasheet
from gazeslam.slam.base.geometry import compose
from gazeslam.slam.navigation.grid import CELL_M, OccupancyGrid
from gazeslam.slam.navigation.trail import FixedPlaces

ROOM = [[[0, 0], [6, 0], [6, 3], [0, 3], [0, 0]]]


def wall_errors_m(grid):
    x_m, y_m = (grid.origin_m + (np.argwhere(grid.occupied)[:, ::-1] + 0.5) * CELL_M).T
    return np.abs([x_m, x_m - 6, y_m, y_m - 3]).min(axis=0)


def test_the_grid_is_right_again_after_a_loop_closure_moves_its_places(flat_world):
    world, grid = flat_world(ROOM, [0, 0, 0]), OccupancyGrid(RangeRingDatasheet())
    believed, corrected = FixedPlaces(), FixedPlaces()
    mark_believed = believed.mark_place
    believed.mark_place = lambda: max(mark_believed(), corrected.mark_place())
    for x_m in np.arange(0.5, 5.5, 0.05):
        world.pose = corrected.pose = np.array([x_m, 1.5, 0])
        believed.pose = (
            compose(np.array([0, 0.6, 0.1]), world.pose) if len(corrected._poses) > 3 else world.pose
        )
        grid.add_scan(world.scan()[0], believed.pose, believed)
    assert (wall_errors_m(grid) > 0.15).mean() > 0.2
    grid.follow_map(corrected)
    assert (wall_errors_m(grid) > 0.15).mean() < 0.01


def test_no_reading_says_nothing_and_no_echo_says_free():
    grid, places = OccupancyGrid(RangeRingDatasheet(beams=4)), FixedPlaces()
    grid.add_scan(np.array([np.inf, np.nan, 1.0, np.nan]), np.array([0.02, 0.02, 0.0]), places)
    assert grid.is_open_floor(np.array([3.02, 0.02]), 0)
    assert not grid.is_open_floor(np.array([0.0, 1.0]), 0)
    assert grid.occupied.sum() == 1


def test_growing_keeps_what_was_drawn_where_it_was(flat_world):
    world, grid = flat_world(ROOM, [2, 1, 0.3]), OccupancyGrid(RangeRingDatasheet())
    grid.add_scan(world.scan()[0], world.pose, world.places)
    before_m = wall_errors_m(grid)
    grid.include(np.array([[-20.0, 31.0]]))
    np.testing.assert_allclose(wall_errors_m(grid), before_m, atol=1e-9)
    assert len(before_m) > 20 and before_m.max() < 0.15
