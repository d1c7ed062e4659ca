"""The walls and the route of a scenario, checked. Faults are `ValueError`s that name the key."""

import math
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gazeslam.sim.building.apartment import draw_apartment
from gazeslam.sim.building.settings import WorldSettings
from gazeslam.sim.building.variety import draw_building
from gazeslam.sim.building.walls import (
    HALF_THICKNESS_M,
    crossings,
    cut_doorways,
    join_walls,
    nearest_on_segments,
)
from gazeslam.sim.fields import Point
from gazeslam.sim.robot.settings import RouteSettings
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array

if TYPE_CHECKING:
    from gazeslam.sim.building.site import Site

MAX_FLOOR_M2 = 10_000
MAX_WALL_SEGMENTS = 1000
MAX_WALL_LENGTH_M = 4000
MAX_FRAMES = 500_000
MAX_ROUTE_M = 50_000


class Layout(NamedTuple):
    world: WorldSettings
    route: RouteSettings
    walls: Array  # (n, 2, 2), with the doorways cut out
    doorways: Array  # (n, 2, 2)
    site: "Site | None" = None  # if there is one, `walls` are the edges of its free floor
    tour: tuple[Point, ...] = ()  # through a site, even for a robot that steers itself
    kind: str | None = None  # of a building that the seed drew


def lay_out(settings: SimulationSettings) -> Layout:
    world = settings.world
    layout = _lay_out_site(settings) if world.map or world.scene else _lay_out_walls(settings)
    if world.styles:
        style = world.styles[stream(settings.world_seed, "style").integers(len(world.styles))]
        layout = layout._replace(world=layout.world.model_copy(update={"style": style}))
    ceiling_m = math.inf if world.scene else world.height_m
    if not 0.1 <= settings.camera.mount_xyz_m[2] <= ceiling_m - 0.1:
        raise ValueError(
            f"camera.mount_xyz_m must have a height of 0.1 to {world.height_m - 0.1:g} m, under the ceiling"
        )
    _check_laps(layout.route, settings)
    if settings.mishaps.count and len(set(layout.route.waypoints)) < 2:
        raise ValueError("mishaps are drawn along a route; give route.waypoints, or list [[events]] instead")
    clearance_m = settings.drive.radius_m + (0 if layout.site else HALF_THICKNESS_M) + 0.03
    _check_places(layout, settings.places(), clearance_m)
    _check_legs(layout, clearance_m)
    return layout


def _lay_out_site(settings: SimulationSettings) -> Layout:
    from gazeslam.sim.planning.placed import users_solids  # slow to import, and seldom needed
    from gazeslam.sim.sites.opening import open_site
    from gazeslam.sim.sites.tour import draw_tour

    world, route = settings.world, settings.route
    given = [
        f"world.{key}" for key in ("map", "scene", "walls", "doorways", "generator") if getattr(world, key)
    ]
    if len(given) > 1:
        raise ValueError(
            f"{given[0]} and {given[1]} each give the building; remove one."
            " For a mission in your own building, run its file with --set mission.kind=..."
        )
    site, tour = open_site(world, settings.headroom_m), route.waypoints
    if not tour:
        start = route.start and route.start[:2]
        taken = tuple(chain(*users_solids(world, settings.headroom_m).values()))
        tour = draw_tour(site, settings.world_seed, settings.drive.radius_m, start, taken)
        (x0, y0), (x1, y1) = tour[:2]
        drawn = {"start": route.start or (x0, y0, math.atan2(y1 - y0, x1 - x0))}
        route = route.model_copy(update={"waypoints": tour} if settings.follows_route else drawn)
    return Layout(world, route, site.edges, np.zeros((0, 2, 2)), site=site, tour=tour)


def _lay_out_walls(settings: SimulationSettings) -> Layout:
    world, route = settings.world, settings.route
    kind = None
    if world.generator:
        kind, world, route = _generate(world, route, settings.world_seed)
    _check_size(world)
    walls = join_walls(world.walls)
    if not len(walls):
        raise ValueError(
            "world.walls is missing; give polylines such as [[[0, 0], [6, 0], [6, 4], [0, 4], [0, 0]]]"
        )
    if len(walls) > 2 * MAX_WALL_SEGMENTS:
        raise ValueError(f"world.walls cross into {len(walls)} pieces; the limit is {2 * MAX_WALL_SEGMENTS}")
    return Layout(world, route, *cut_doorways(walls, world.doorways, world.doorway_width_m), kind=kind)


def _generate(
    world: WorldSettings, route: RouteSettings, seed: int
) -> tuple[str, WorldSettings, RouteSettings]:
    if world.walls or world.doorways or route.waypoints or route.start:
        raise ValueError(
            "world.generator draws the walls, the doorways and the route; remove either it or them"
        )
    if world.doorway_width_m > 2:
        raise ValueError("world.doorway_width_m may be at most 2 with world.generator")
    if world.generator == "apartment":
        kind, drawn = "apartment", draw_apartment(stream(seed, "apartment"), world.doorway_width_m)
    elif route.laps > 1:
        raise ValueError(
            "world.generator = 'any' draws a route that does not end at its start; remove route.laps"
        )
    else:
        kind, drawn = draw_building(stream(seed, "building"), world.doorway_width_m)
    walls, doorways, waypoints = drawn
    world = world.model_copy(update={"walls": walls, "doorways": doorways})
    return kind, world, route.model_copy(update={"waypoints": waypoints})


def _check_size(world: WorldSettings) -> None:
    segments = [pair for line in world.walls for pair in pairwise(line)]
    if len(segments) > MAX_WALL_SEGMENTS:
        raise ValueError(f"world.walls has {len(segments)} segments; the limit is {MAX_WALL_SEGMENTS}")
    width_m, depth_m = np.ptp(np.reshape(segments, (-1, 2)), axis=0) if segments else (0, 0)
    if width_m * depth_m > MAX_FLOOR_M2:
        raise ValueError(
            f"world.walls span {width_m:g} x {depth_m:g} m; the limit is {MAX_FLOOR_M2:,} square metres."
            " Are they in metres?"
        )
    if (length_m := sum(math.dist(*segment) for segment in segments)) > MAX_WALL_LENGTH_M:
        raise ValueError(
            f"world.walls are {length_m:,.0f} m long in all; the limit is {MAX_WALL_LENGTH_M:,} m"
        )


def _check_laps(route: RouteSettings, settings: SimulationSettings) -> None:
    points, drive = route.waypoints, settings.drive
    if not points and route.start is None:
        raise ValueError("route.waypoints is missing; give points such as [[1, 1], [5, 1]]")
    if route.laps > 1 and points and math.dist(points[0], points[-1]) > 1e-6:
        raise ValueError(
            f"route.laps is {route.laps}, so route.waypoints must end at {list(points[0])}; add it"
        )
    length_m = sum(math.dist(*leg) for leg in pairwise(points))
    turning_rad, waiting_s = len(points) * math.pi / 2, 0.0
    for index, manoeuvre in enumerate(route.manoeuvres):
        legs = [leg for leg in pairwise(points) if leg[1] == manoeuvre.at and leg[0] != leg[1]]
        if not legs:
            raise ValueError(
                f"route.manoeuvres[{index}].at is {list(manoeuvre.at)}; use a waypoint after the first"
            )
        if manoeuvre.reverse_m > (leg_m := min(math.dist(*leg) for leg in legs)):
            raise ValueError(
                f"route.manoeuvres[{index}].reverse_m is longer than its leg; use at most {leg_m:.2f}"
            )
        length_m += 2 * manoeuvre.reverse_m * len(legs)
        turning_rad += abs(manoeuvre.spin_rad) * len(legs)
        waiting_s += manoeuvre.stop_s * len(legs)
    if route.start_m and (route.start or route.start_m >= length_m * route.laps):
        raise ValueError(
            f"route.start_m must be under the route's {length_m * route.laps:.1f} m, and without route.start"
        )
    if length_m * route.laps > MAX_ROUTE_M:
        raise ValueError(f"the route is {length_m * route.laps:,.0f} m long; the limit is {MAX_ROUTE_M:,} m")
    lap_s = length_m / drive.speed_m_per_s + turning_rad / drive.turn_rate_rad_per_s + waiting_s
    if (frames := route.laps * lap_s * settings.camera.rate_hz) > MAX_FRAMES:
        raise ValueError(
            f"the route takes about {frames:,.0f} frames; the limit is {MAX_FRAMES:,}."
            " Lower route.laps or camera.rate_hz, or raise drive.speed_m_per_s"
        )


def _check_places(layout: Layout, off_route: dict[str, Point], clearance_m: float) -> None:
    # What the user gave is blamed before a tour that was drawn from it.
    on_route = {f"route.waypoints[{i}]": point for i, point in enumerate(layout.route.waypoints)}
    corners = layout.walls.reshape(-1, 2)
    low, high = corners.min(axis=0), corners.max(axis=0)
    for key, point in ((off_route | on_route) if layout.site else (on_route | off_route)).items():
        if np.any(point < low - 2) or np.any(point > high + 2):
            raise ValueError(
                f"{key} {list(point)} is outside the building,"
                f" which spans {low.round(2).tolist()} to {high.round(2).tolist()}"
            )
        distances = nearest_on_segments(np.array([point]), layout.walls)[0][0]
        if distances.min() < clearance_m:
            raise ValueError(
                f"{key} {list(point)} is in or against {_name(layout.walls[distances.argmin()])};"
                f" move it at least {clearance_m:.2f} m from that line"
            )
        if layout.site and not layout.site.grid.at(layout.site.floor, np.array(point)):
            raise ValueError(
                f"{key} {list(point)} is not on free floor;"
                " `gazeslam new FILE --from BUILDING` draws the plan"
            )


def _check_legs(layout: Layout, clearance_m: float) -> None:
    walls = layout.walls
    for index, ends in enumerate(pairwise(layout.route.waypoints)):
        leg, name = (
            np.array(ends),
            f"the leg from route.waypoints[{index}] {list(ends[0])} to {list(ends[1])}",
        )
        shares = crossings(leg, walls)
        if np.isfinite(shares).any():
            point = (leg[0] + np.nanmin(shares) * (leg[1] - leg[0])).round(2).tolist()
            otherwise = "" if layout.site else f", or add {point} to world.doorways"
            raise ValueError(
                f"{name} crosses {_name(walls[np.nanargmin(shares)])};"
                f" add a waypoint to go round it{otherwise}"
            )
        distances = nearest_on_segments(walls.reshape(-1, 2), leg[None])[0][:, 0]
        if distances.min() < clearance_m:
            corner = walls.reshape(-1, 2)[distances.argmin()].round(2).tolist()
            raise ValueError(f"{name} grazes the wall's end at {corner}; keep it {clearance_m:.2f} m away")


def _name(wall: Array) -> str:
    return f"the wall from {wall[0].round(2).tolist()} to {wall[1].round(2).tolist()}"
