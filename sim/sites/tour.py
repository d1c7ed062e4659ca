"""A random route, fixed by the seed: through all of a house, or round a loop of a larger building."""

import logging
import math
from functools import lru_cache

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.building.grid import CELL_M
from gazeslam.sim.building.section import cut_section
from gazeslam.sim.building.site import Site
from gazeslam.sim.building.solids import Solid
from gazeslam.sim.fields import Point
from gazeslam.sim.sites.storeys import indoors
from gazeslam.sim.sites.visits import House
from gazeslam.sim.sites.ways import COMFORT_M, Ways, length_m
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array

TOUR_M = 33.0  # of straight legs, which leaves over 30 m once the corners are rounded
_LARGEST_HOUSE_M2 = 400.0  # that the robot's centre can reach; a tour of more would take too long
_LEAST_ROOM_M2 = 0.3  # that the robot's centre can reach; a smaller area is not a room
_ROOTS = 6  # random nodes from which loops are searched for
_LOOPS_PER_ROOT = 40
_MAX_LENGTH_RATIO = 1.6  # a loop may be this many times as long as the shortest that is long enough
_LEAST_WIDTH_M = 1.5  # on average; a thinner loop is only a way there and back
_LONGEST_LEG_M = 20.0
_LEAST_INDOORS_M2 = 10.0
_WALL_HEIGHTS_M = (0.3, 1.0)


@lru_cache(8)
def draw_tour(
    site: Site, seed: int, radius_m: float, start: Point | None, taken: tuple[Solid, ...]
) -> tuple[Point, ...]:
    """The waypoints of a closed tour, from `start` if given, for a robot of `radius_m`.

    `taken` holds the solids that stand on the site's floor, which the tour avoids.
    """
    ways = _ways(site, radius_m, start, taken)
    random = stream(seed, "tour")
    if not len(ways.parts):
        raise InputError(f"{site.files[0]}: it has no room for a robot of radius {radius_m:g} m")
    first = None if start is None else ways.nearest(np.array(start))
    reached = ways.parts == (np.bincount(ways.parts).argmax() if first is None else ways.parts[first])
    roomy = np.flatnonzero(reached & (ways.room_m >= min(np.median(ways.room_m[reached]), COMFORT_M)))
    is_house = ways.areas_m2()[ways.parts[roomy[0]]] <= _LARGEST_HOUSE_M2
    if loop := _draw_loop(ways, roomy, TOUR_M / 2 if is_house else TOUR_M, random):
        tree = None if first is None else ways.tree(first)
        wide = np.flatnonzero(ways.room_m[loop] >= min(np.median(ways.room_m[loop]), COMFORT_M))
        entry = random.choice(wide) if tree is None else tree.costs[loop].argmin()
        lap_m = ways.straighten([*loop[entry:], *loop[1 : entry + 1]])
        approach_m = lap_m[:1] if tree is None else ways.straighten(tree.way_to(loop[entry]))
        points_m = np.vstack([approach_m, *[lap_m] * math.ceil(TOUR_M / length_m(lap_m)), approach_m[::-1]])
    else:
        points_m = _draw_round_trip(
            site, ways, roomy, random.choice(roomy) if first is None else first, random
        )
    if is_house:
        _warn_of_rooms_left_out(site, ways.rooms_cut_off_m(roomy[0], _LEAST_ROOM_M2))
        house = House(ways, reached, roomy)
        if not house.is_seen_from(points_m):
            lap_m = house.draw_lap(first, TOUR_M, random)
            points_m = np.vstack([lap_m] * math.ceil(TOUR_M / length_m(lap_m)))
    points_m = points_m[np.append(True, np.diff(points_m, axis=0).any(axis=1))].round(2)
    points = [(x, y) for x, y in points_m.tolist()]
    if start is None:
        return tuple(points)
    return (start, *(points[1:-1] if math.dist(start, points[0]) < 0.1 else points), start)


def _warn_of_rooms_left_out(site: Site, middles_m: Array) -> None:
    if len(middles_m):
        logging.getLogger(__name__).warning(
            "%s: the tour leaves out the floor at %s, since the way there is too narrow for the robot",
            site.files[0].name,
            ", ".join(map(str, middles_m.round(1).tolist())),
        )


@lru_cache(1)
def _ways(site: Site, radius_m: float, start: Point | None, taken: tuple[Solid, ...]) -> Ways:
    """The graph of where the tour may go: the free floor, and only its indoor part if that can be told."""
    free = site.floor & (site.grid.layer(taken) == 0)
    allowed = free
    if site.mesh is not None:  # a scene's ground may extend beyond the building
        inside = free & indoors(
            cut_section(site.mesh.corners_m, _WALL_HEIGHTS_M, site.grid.low_m, site.grid.high_m, CELL_M)
        )
        if inside.sum() * CELL_M**2 > _LEAST_INDOORS_M2 and (
            start is None or site.grid.at(inside, np.array(start))
        ):
            allowed = inside
    ways = Ways(site.grid, free, allowed, radius_m)
    if not (len(site.specks_m) and len(ways.parts)) or start:
        return ways
    # Specks are a map's lone cells that were taken as floor. One may be a chair's leg, so the tour avoids
    # them, unless they are all over the floor.
    free[site.grid.cells(site.specks_m)] = False
    careful = Ways(site.grid, free, allowed, radius_m)
    if ways.areas_m2().max() <= _LARGEST_HOUSE_M2 and _sizeable_parts(careful) > _sizeable_parts(ways):
        return ways  # a speck shuts a door
    return careful if careful.areas_m2().max() > ways.areas_m2().max() / 2 else ways


def _sizeable_parts(ways: Ways) -> int:
    return int((ways.areas_m2() >= _LEAST_ROOM_M2).sum())


def _draw_loop(ways: Ways, roomy: Array, least_m: float, random: np.random.Generator) -> list[int] | None:
    """The nodes of a random loop round an obstacle, or None if no loop is `least_m` long.

    It is one of the shorter loops that are long enough for a tour, or the longest if none is.
    """
    loops = []
    lengths_m = []
    for root in random.choice(roomy, _ROOTS):
        for loop in ways.loops(ways.tree(root), _LOOPS_PER_ROOT):
            shape_m = cv2.approxPolyDP(ways.points_m[loop].astype(np.float32), 0.3, True)
            perimeter_m = cv2.arcLength(shape_m, True)
            if perimeter_m >= least_m and 2 * cv2.contourArea(shape_m) >= _LEAST_WIDTH_M * perimeter_m:
                loops.append(loop)
                lengths_m.append(perimeter_m)
    if not loops:
        return None
    shortest_m = min((m for m in lengths_m if m >= 1.05 * TOUR_M), default=max(lengths_m))
    fitting = [
        loop for loop, m in zip(loops, lengths_m, strict=True) if 1 <= m / shortest_m <= _MAX_LENGTH_RATIO
    ]
    return fitting[random.integers(len(fitting))][:: random.choice([-1, 1])]


def _draw_round_trip(site: Site, ways: Ways, roomy: Array, first: int, random: np.random.Generator) -> Array:
    """Waypoints from `first` and back, for a site with no loop. Each stop is far from all earlier ones."""
    home = ways.tree(first)
    here = home
    legs_m = []
    remoteness = home.costs[roomy]
    while True:
        is_near = (
            np.linalg.norm(ways.points_m[roomy] - ways.points_m[here.costs.argmin()], axis=1) < _LONGEST_LEG_M
        )
        appeal = np.minimum(remoteness + 1, here.costs[roomy]) * is_near
        stop = random.choice(roomy[appeal >= 0.9 * appeal.max()])
        if here.costs[stop] < 0.5:
            raise InputError(f"{site.files[0]}: it has no room for a tour; give route.waypoints")
        legs_m.append(ways.straighten(here.way_to(stop)))
        points_m = np.vstack([*legs_m, ways.straighten(home.way_to(stop)[::-1])])
        if length_m(points_m) >= TOUR_M:
            return points_m
        here = ways.tree(stop)
        remoteness = np.minimum(remoteness, here.costs[roomy])
