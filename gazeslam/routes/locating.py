"""`gazeslam route locate`."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeslam.base.destinations import choose_file, guarded, protect
from gazeslam.base.files import write_text
from gazeslam.base.text import Progress, to_csv
from gazeslam.routes.files import iter_pass, read_route
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.routes.localiser import RouteLocaliser

MAX_BELIEF_ROWS = 400


class Location(NamedTuple):
    frame: str
    learned_frame: str
    confidence: float


@dataclass(frozen=True)
class Locations:
    rows: list[Location]
    off_route: Array
    """For each frame, the probability that it was taken nowhere on the route."""
    belief: Array
    """(frames, key frames). On a route with more than 400 key frames, neighbours are summed."""
    key_frames: int
    files: tuple[Path, ...] = ()


@guarded("route locate")
def locate_on_route(
    route: Path | str,
    frames: Path | str,
    out: Path | str | bool | None = None,
    *,
    odometry: Path | str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Locations:
    """Find where on a learned route each frame was taken, using no later frame.

    With `out`, write the rows there as CSV, and a picture of the belief beside it. True chooses a name.
    """
    files: tuple[Path, ...] = ()
    if out:
        protect(route, frames, odometry)
        table = choose_file(None if out is True else out, Path("locations.csv"), overwrite)
        files = table, choose_file(None, table.with_name(f"{table.stem}-belief.png"), overwrite)
    learned, attention = read_route(Path(route))
    has_odometry = odometry is not None and bool(np.isfinite(learned.frame_travel_m).all())
    if odometry is not None and not has_odometry:
        logging.getLogger(__name__).warning("%s was learned without odometry, so none is used", route)
    if not learned.frame_gists.any():
        logging.getLogger(__name__).warning(
            "%s holds landmarks alone; learn it again to add the gists that night and bare walls need", route
        )
    localiser = RouteLocaliser(learned, attention, has_odometry=has_odometry)
    bins = np.arange(0, learned.key_frames, -(-learned.key_frames // MAX_BELIEF_ROWS))
    rows, off_route, belief = [], [], []
    for name, image, travel_m in iter_pass(Path(frames), odometry, progress):
        fix = localiser.locate(image, travel_m)
        rows.append(Location(name, fix.learned_frame, round(fix.confidence, 4)))
        off_route.append(fix.off_route)
        belief.append(np.add.reduceat(fix.belief, bins).astype(np.float32))
    locations = Locations(rows, np.array(off_route), np.array(belief), learned.key_frames, files)
    if files:
        from gazeslam.routes.drawing import draw_belief  # matplotlib takes longer to import than a pass

        write_text(files[0], to_csv(Location._fields, rows))
        draw_belief(locations, files[1])
    return locations
