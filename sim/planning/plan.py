"""The building as seen from above. Making one needs no renderer and paints no texture."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.sim.building.grid import CELL_M
from gazeslam.sim.building.rooms import Rooms
from gazeslam.sim.building.settings import UserObject
from gazeslam.sim.building.solids import Solid, wall_solid
from gazeslam.sim.planning.furnishing import Furnisher, Piece, chosen_piece
from gazeslam.sim.planning.layout import Layout, lay_out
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
    tick_rate_hz = settings.camera.rate_hz * settings.ticks_per_frame
    route = plan_route(layout.route, layout.walls, settings.drive, tick_rate_hz)
    start_pose = np.array(layout.route.start) if layout.route.start else route.pose_at(layout.route.start_m)
    spots = np.array([route.poses[0, :2], *settings.places().values()])
    rooms = Rooms(layout.walls, layout.doorways, spots)
    furnisher = Furnisher(layout, rooms, settings.drive.radius_m, stream(settings.world_seed, "furnishing"))
    furnisher.keep_clear(route.poses[:, :2])
    for spot in (*spots, *layout.world.keep_clear):
        furnisher.keep_clear(np.array([spot]))
    objects, footprints = _load_objects(layout.world.objects) if layout.world.objects else ([], {})
    for solid in footprints.values():
        furnisher.occupy(solid)
    pieces = furnisher.furnish(route.poses[:, :2])
    chosen = {
        f"world.furniture[{i}]": chosen_piece(wanted, 0).solid
        for i, wanted in enumerate(layout.world.furniture)
    }
    _check_passage(footprints | chosen, np.vstack([route.poses[:, :2], spots]), settings.drive.radius_m)
    furniture = [*footprints.values(), *(piece.solid for piece in pieces if piece.solid)]
    return FloorPlan(layout, rooms, route, start_pose, pieces, objects, furniture)


def _load_objects(wanted: tuple[UserObject, ...]) -> tuple[list[Mesh], dict[str, Solid]]:
    from gazeslam.sim.planning.objects import footprint, load_object  # slow to import, and seldom needed

    meshes = [load_object(one) for one in wanted]
    solids = [footprint(mesh, one.yaw_rad) for mesh, one in zip(meshes, wanted, strict=True)]
    return meshes, {f"world.objects[{index}]": solid for index, solid in enumerate(solids) if solid}


def _check_passage(solids: Mapping[str, Solid | None], path_m: Array, radius_m: float) -> None:
    for key, solid in solids.items():
        if solid and (gaps_m := solid.distances_m(path_m)).min() < radius_m + 0.03:
            raise InputError(
                f"{key} blocks the route at {path_m[gaps_m.argmin()].round(2).tolist()}; move one of them"
            )
