"""The building as seen from above. Making one needs no renderer and paints no texture."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.building.grid import CELL_M
from gazeslam.sim.building.outline import Border, solids_of
from gazeslam.sim.building.rooms import Rooms, SiteRooms
from gazeslam.sim.building.solids import Solid, wall_solid
from gazeslam.sim.planning.furnishing import Furnisher
from gazeslam.sim.planning.layout import Layout, lay_out
from gazeslam.sim.planning.placed import Piece, load_objects, users_solids
from gazeslam.sim.robot.route import PlannedRoute, plan_route
from gazeslam.sim.scene.mesh import Mesh
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array


@dataclass(frozen=True)
class FloorPlan:
    layout: Layout
    rooms: Rooms
    route: PlannedRoute
    start_pose: Array
    pieces: list[Piece]
    objects: list[Mesh]  # the user's
    furniture: list[Solid]  # all that stands on the floor
    borders: list[Border]  # of the user's own building and objects

    @property
    def walls(self) -> Array:
        """Centre lines (n, 2 ends, xy), with the doorways cut out; or the edges of a site's floor."""
        return self.layout.walls

    @property
    def solids(self) -> list[Solid]:
        site = self.layout.site
        return [
            *(solids_of(site.walls + site.blocks) if site else map(wall_solid, self.walls)),
            *self.furniture,
        ]

    @cached_property
    def free_floor(self) -> Array:
        """A layer of `rooms.grid`: true where the floor is bare and in a room that the robot can reach."""
        return self.rooms.reachable & (self.rooms.grid.layer(self.furniture) == 0)

    def clearance_m(self, points_m: Array) -> Array:
        """The distance from each point (..., 2) to the nearest wall or furniture, to within a cell."""
        return self.rooms.grid.at(self._clearances_m, points_m)

    @cached_property
    def _clearances_m(self) -> Array:
        return CELL_M * cv2.distanceTransform(
            self.free_floor.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
        )


def plan_building(settings: SimulationSettings) -> FloorPlan:
    layout = lay_out(settings)
    tick_rate_hz = settings.camera.rate_hz * settings.ticks_per_frame
    route = plan_route(layout.route, layout.walls, settings.drive, tick_rate_hz)
    start_pose = np.array(layout.route.start) if layout.route.start else route.pose_at(layout.route.start_m)
    spots = np.array([route.poses[0, :2], *settings.places().values()])
    rooms = SiteRooms(layout.site, spots) if layout.site else Rooms(layout.walls, layout.doorways, spots)
    _check_passage(
        users_solids(layout.world, settings.headroom_m),
        np.vstack([route.poses[:, :2], spots]),
        settings.drive.radius_m,
    )
    furnisher = Furnisher(layout, rooms, settings.drive.radius_m, stream(settings.world_seed, "furnishing"))
    furnisher.keep_clear(route.poses[:, :2])
    for spot in (*spots, *layout.world.keep_clear):
        furnisher.keep_clear(np.array([spot]))
    objects = load_objects(layout.world, settings.headroom_m)
    for placed in objects:
        furnisher.occupy(placed.extent)
    pieces = furnisher.furnish(route.poses[:, :2])
    borders = [border for placed in objects for border in placed.borders]
    furniture = [*solids_of(borders), *(piece.solid for piece in pieces if piece.solid)]
    borders += layout.site.walls + layout.site.blocks if layout.site else []
    return FloorPlan(
        layout, rooms, route, start_pose, pieces, [placed.mesh for placed in objects], furniture, borders
    )


def _check_passage(solids: Mapping[str, list[Solid]], path_m: Array, radius_m: float) -> None:
    for key, parts in solids.items():
        for solid in parts:
            if (gaps_m := solid.distances_m(path_m)).min() < radius_m + 0.03:
                raise InputError(
                    f"{key} blocks the route at {path_m[gaps_m.argmin()].round(2).tolist()}; move one of them"
                )


def files_read(settings: SimulationSettings) -> list[Path]:
    """The user's building and objects, with the images, meshes and models that they name."""
    site, objects = lay_out(settings).site, load_objects(settings.world, settings.headroom_m)
    return [*(site.files if site else ()), *(file for placed in objects for file in placed.files)]
