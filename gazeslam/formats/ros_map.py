"""An occupancy grid as the PGM and YAML pair that ROS's map server loads."""

from pathlib import Path

import numpy as np

from gazeslam.attention.images import write_image
from gazeslam.base.files import write_text
from gazeslam.slam.navigation.grid import CELL_M, OccupancyGrid

OCCUPIED, UNKNOWN, FREE = 0, 205, 254


def write_ros_map(path: Path, grid: OccupancyGrid) -> None:
    """Write the YAML file at `path` and the picture beside it, cut to what has been seen."""
    rows, columns = np.nonzero(grid.seen)
    if not len(rows):
        return
    shades = np.select([grid.occupied, grid.seen], [OCCUPIED, FREE], UNKNOWN).astype(np.uint8)
    picture = path.with_suffix(".pgm")
    write_image(picture, shades[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1][::-1])
    x_m, y_m = grid.origin_m + CELL_M * np.array([columns.min(), rows.min()])
    write_text(
        path,
        f"image: {picture.name}\nmode: trinary\nresolution: {CELL_M}\norigin: [{x_m:.3f}, {y_m:.3f}, 0.0]\n"
        "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n",
    )
