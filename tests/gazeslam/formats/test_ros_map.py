import json

import numpy as np

from gazeslam.attention.images import read_image
from gazeslam.formats.ros_map import write_ros_map
from gazeslam.slam.base.datasheets import RangeRingDatasheet
from gazeslam.slam.navigation.grid import OccupancyGrid
from gazeslam.slam.navigation.trail import FixedPlaces


def test_read_as_the_map_server_reads_it_obstacles_lie_where_they_were_seen(tmp_path):
    grid = OccupancyGrid(RangeRingDatasheet(beams=4))
    grid.add_scan(np.array([1.0, 2.0, np.nan, np.inf]), np.array([10.02, -3.02, 0]), FixedPlaces())
    write_ros_map(tmp_path / "grid.yaml", grid)

    keys = dict(line.split(": ") for line in (tmp_path / "grid.yaml").read_text().splitlines())
    occupancy = 1 - read_image(tmp_path / keys["image"])[::-1, :, 0] / 255
    cells = np.argwhere(occupancy > float(keys["occupied_thresh"]))[:, ::-1]
    obstacles_m = json.loads(keys["origin"])[:2] + (cells + 0.5) * float(keys["resolution"])
    np.testing.assert_allclose(obstacles_m, [[11.02, -3.02], [10.02, -1.02]], atol=0.025)
    assert 100 < (occupancy < float(keys["free_thresh"])).sum() < 150  # the three beams, and no unseen cell
