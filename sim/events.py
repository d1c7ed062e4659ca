"""The `[[events]]` of a scenario: what happens to the robot or its world at a given time."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from gazeslam.base.settings import Settings
from gazeslam.sim.fields import Point, Pose, Seconds

Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[float, Field(gt=0, le=20)]
# What covers a lens: a cap; a sheet of even grey; or a finger, through which blurred red light comes.
Cover = Literal["black", "grey", "lit"]


class LightChange(Settings):
    kind: Literal["light"] = "light"
    at_s: Seconds = 0.0
    level: float = Field(1.0, ge=0, le=3)
    colour: tuple[Share, Share, Share] = (1.0, 1.0, 1.0)
    lamps_off: Share = 0.0
    """The share of lamps that go out. The seed picks them."""


class Blindness(Settings):
    """The lens is covered."""

    kind: Literal["blind"] = "blind"
    at_s: Seconds = 0.0
    duration_s: Seconds
    cover: Cover = "black"


class Slip(Settings):
    """Each wheel loses this share of its turning to the floor, and its encoder still counts it."""

    kind: Literal["slip"] = "slip"
    at_s: Seconds = 0.0
    duration_s: Seconds
    left: Share = 0.0
    right: Share = 0.0


class Bump(Settings):
    """The robot is knocked aside, as far as it has room. Its wheels do not notice."""

    kind: Literal["bump"] = "bump"
    at_s: Seconds = 0.0
    shift: Pose
    """[forward_m, left_m, turn_rad]."""
    duration_s: Seconds = 0.0
    """Over which the shift is spread. By default it falls between two frames."""


class Carry(Settings):
    """The robot is carried away, is held over its new place, and resumes its route from nearby."""

    kind: Literal["carry"] = "carry"
    at_s: Seconds = 0.0
    to: Pose
    duration_s: Seconds = 1.0
    resume_m: float | None = Field(None, ge=0)
    """How far along the route it goes on, if not from the nearest place."""
    cover: Cover | Literal["none"] = "black"
    """With none, the camera sees the new place while the robot sways and is lowered to the floor."""
    wheels_spin: bool = False
    """They go on turning in the air as they were, and their encoders count it."""


class Obstacle(Settings):
    """A stack of crates appears, as soon after `at_s` as the robot is not in its place."""

    kind: Literal["obstacle"] = "obstacle"
    at_s: Seconds = 0.0
    at: Point
    size_m: tuple[Side, Side, Side] = (0.6, 0.6, 1.0)
    yaw_rad: float = 0.0


Event = Annotated[LightChange | Blindness | Slip | Bump | Carry | Obstacle, Field(discriminator="kind")]
MishapKind = Literal["bump", "slip", "blind", "light", "people", "carry"]


class MishapSettings(Settings):
    """The `[mishaps]` table. Each size is drawn evenly from a fifth of its limit to all of it."""

    count: int = Field(0, ge=0, le=20)
    """How many mishaps the seed draws, each of any kind and at any time along the route."""
    kinds: tuple[MishapKind, ...] = Field(get_args(MishapKind), min_length=1, max_length=100)
    bump_m: float = Field(0.3, ge=0, le=2)
    bump_rad: float = Field(0.4, ge=0, le=3.1416)
    bump_s: Seconds = 0.0
    slip: Share = 0.9
    """Of one wheel, or of both."""
    total_slip_share: Share = 0.0
    """Of the slips: those in which a wheel has no grip at all."""
    slip_s: Seconds = 3.0
    blind_s: Seconds = 5.0
    covers: tuple[Cover, ...] = Field(("black",), min_length=1, max_length=100)
    """Of the lens, in a blind spell or a carry."""
    open_carry_share: Share = 0.0
    """Of the carries: those with nothing over the lens."""
    spinning_carry_share: Share = 0.0
    """Of the carries: those in which the wheels spin in the air."""
    people: int = Field(5, ge=1, le=10)
    """They come in where the camera is not looking, and stay."""
