"""The `[world]` table."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from gazeslam.base.settings import Settings
from gazeslam.sim.fields import Coordinate, Point, UserPath

StyleName = Literal["office", "home", "bare", "clutter", "warehouse"]
FurnitureKind = Literal[
    "armchair", "bin", "bookcase", "boxes", "cabinet", "clock", "desk", "door", "extinguisher", "lockers",
    "noticeboard", "picture", "plant", "rack", "radiator", "sign", "sofa", "table", "whiteboard", "window",
]  # fmt: skip


class Furniture(Settings):
    kind: FurnitureKind
    at: Point
    """The middle of its back edge."""
    yaw_rad: float = 0.0
    """The way it faces."""


class UserObject(Settings):
    """A model from a mesh, URDF or SDF file. It stays where it is put."""

    file: UserPath
    at: tuple[Coordinate, Coordinate, Coordinate]
    yaw_rad: float = 0.0
    scale: float = Field(1.0, gt=0, le=1000)
    up: Literal["z", "y"] | None = None
    """The file's vertical axis. The default is the one that it states, or else z."""


class Twin(Settings):
    """The decoration inside `box` is repeated, moved by `offset`."""

    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    offset: Point


class WorldSettings(Settings):
    walls: tuple[Annotated[tuple[Point, ...], Field(min_length=2)], ...] = ()
    """Polylines of [x, y] in metres. Repeat the first point to close one."""
    doorways: tuple[Point, ...] = ()
    """Points on walls where a framed opening is cut."""
    doorway_width_m: float = Field(1.2, ge=0.6, le=5)
    height_m: float = Field(2.6, ge=2.3, le=12)
    """Of the ceiling."""
    generator: Literal["apartment", "any"] | None = None
    """The seed draws walls, doorways and a route: of an "apartment", or of "any" small building."""
    map: UserPath | None = None
    """In place of walls, the YAML file of a ROS map."""
    scene: UserPath | None = None
    """In place of walls, a Gazebo world, or a whole building in glTF, OBJ, PLY, COLLADA or STL."""
    scale: float | None = Field(None, gt=0, le=1000)
    """Multiplies the scene's size. The default keeps its file's unit, or else tells m from cm and mm."""
    up: Literal["x", "y", "z"] | None = None
    """The scene's vertical axis. The default comes from its file and its shape."""
    floor_m: Coordinate | None = None
    """The height in the scene of the floor to drive on. The default is the lowest."""
    seed: int | None = Field(None, ge=0, lt=2**63)
    """Fixes the building and its decoration, whatever the run's seed."""
    style: StyleName = "office"
    """How the seed furnishes the building."""
    styles: tuple[StyleName, ...] = Field((), max_length=100)
    """If any are listed, the seed picks the style from them."""
    furnishing: float = Field(1.0, ge=0, le=3)
    """Scales how much furniture and decoration the style brings. 0 leaves the rooms empty."""
    keep_clear: tuple[Point, ...] = ()
    """Points, besides the route, near which the seed puts no furniture."""
    packages: int = Field(0, ge=0, le=20)
    """Printed packages near the route, to be searched for. Two unlisted ones come with them."""
    pictures: UserPath | None = None
    """A folder of your images, to hang on the walls."""
    textures: UserPath | None = None
    """A folder of your images, to tile floors, walls and furniture."""
    furniture: tuple[Furniture, ...] = Field((), max_length=5000)
    """Pieces at places of your choice, such as {kind = "sofa", at = [2, 0.06], yaw_rad = 1.5708}."""
    objects: tuple[UserObject, ...] = Field((), max_length=200)
    """Your meshes, or URDF or SDF models, such as {file = "vase.obj", at = [2, 1, 0], scale = 0.5}."""
    twins: tuple[Twin, ...] = Field((), max_length=20)
    """Areas that look alike, such as {box = [0, 0, 10, 2], offset = [0, 5]}."""

    @field_validator("walls", mode="before")
    @classmethod
    def _is_list_of_polylines(cls, walls: Any) -> Any:
        match walls:
            case [[int() | float(), *_], *_]:
                raise ValueError("it is a list of polylines; put one more pair of brackets round the points")
        return walls
