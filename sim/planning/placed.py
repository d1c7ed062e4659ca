"""Things with a place: pieces of furniture, and the user's objects."""

import math
from typing import TYPE_CHECKING, NamedTuple

from gazeslam.sim.building.outline import solids_of
from gazeslam.sim.building.settings import Furniture, WorldSettings
from gazeslam.sim.building.solids import Solid
from gazeslam.sim.decor.catalogue import KINDS

if TYPE_CHECKING:
    from gazeslam.sim.planning.objects import PlacedObject


class Piece(NamedTuple):
    kind: str
    x_m: float  # the middle of its back edge
    y_m: float
    yaw_rad: float
    width_m: float
    serial: int  # counts the pieces of its kind, and seeds its looks

    def floor(self, start_m: float, end_m: float, margin_m: float = 0.0) -> Solid:
        """The floor from `start_m` to `end_m` before its back edge."""
        middle_m = (start_m + end_m) / 2
        x, y = self.x_m + middle_m * math.cos(self.yaw_rad), self.y_m + middle_m * math.sin(self.yaw_rad)
        return Solid(x, y, self.yaw_rad, end_m - start_m, self.width_m + 2 * margin_m)

    @property
    def solid(self) -> Solid | None:
        return self.floor(0, depth_m) if (depth_m := KINDS[self.kind].depth_m) else None


def chosen_piece(wanted: Furniture, serial: int) -> Piece:
    return Piece(wanted.kind, *wanted.at, wanted.yaw_rad, KINDS[wanted.kind].widths_m[0], serial)


def load_objects(world: WorldSettings, headroom_m: float) -> "list[PlacedObject]":
    if not world.objects:
        return []
    from gazeslam.sim.planning.objects import load_object  # slow to import, and seldom needed

    return [load_object(wanted, headroom_m) for wanted in world.objects]


def users_solids(world: WorldSettings, headroom_m: float) -> dict[str, list[Solid]]:
    """What the user put in the robot's way, by its key."""
    pieces = [chosen_piece(wanted, 0).solid for wanted in world.furniture]
    return {
        f"world.objects[{index}]": solids_of(placed.borders)
        for index, placed in enumerate(load_objects(world, headroom_m))
    } | {f"world.furniture[{index}]": [solid] for index, solid in enumerate(pieces) if solid}
