"""The building as seen from above. Making one needs no physics engine, renderer or texture."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sim.building.furnishing import Furnisher, Piece
from sim.building.grid import CELL_M
from sim.building.layout import Layout, lay_out
from sim.building.rooms import Rooms
from sim.building.solids import Solid, wall_solid
from sim.robot.route import Route, plan_route
from sim.settings import SimulationSettings
from sim.streams import stream
from slam.base.geometry import Array


@dataclass(frozen=True)
class FloorPlan:
    layout: Layout
    rooms: Rooms
    route: Route
    start_pose: Array
    pieces: list[Piece]
    furniture: list[Solid]  # all that stands on the floor

    @property
    def walls(self) -> Array:
        """Centre lines (n, 2 ends, xy), with the doorways cut out."""
        return self.layout.walls

    @property
    def solids(self) -> list[Solid]:
        return [*map(wall_solid, self.walls), *self.furniture]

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
    route = plan_route(layout.route, layout.walls, settings.drive, settings.camera.rate_hz)
    start_pose = np.array(layout.route.start) if layout.route.start else route.pose_at(layout.route.start_m)
    spots = np.array([route.poses[0, :2], *settings.places().values()])
    rooms = Rooms(layout, spots)
    furnisher = Furnisher(layout, rooms, settings.drive.radius_m, stream(settings.world_seed, "furnishing"))
    furnisher.keep_clear(route.poses[:, :2])
    for spot in (*spots, *layout.world.keep_clear):
        furnisher.keep_clear(np.array([spot]))
    pieces = furnisher.furnish(route.poses[:, :2])
    return FloorPlan(layout, rooms, route, start_pose, pieces, [p.solid for p in pieces if p.solid])
