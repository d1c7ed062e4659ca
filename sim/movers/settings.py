"""The `[movers]` table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gazeslam.attention.motion.settings import ColourName
from gazeslam.base.settings import Settings
from gazeslam.sim.fields import Seconds


class MoversSettings(Settings):
    people: int = Field(0, ge=0, le=40)
    """They walk between places on and near the route, pause there, and turn."""
    carts: int = Field(0, ge=0, le=10)
    """Loaded carts that roll by themselves."""
    clothes: Literal["varied", "bright"] = "varied"
    """bright gives everyone a vivid, patterned top, which draws attention."""
    give_way: bool = True
    """Movers step around the robot. If false they only stop short of walking into it."""
    leader: ColourName | None = None
    """Adds a person in a top of this colour, who walks the route ahead of the robot. Nobody else wears it."""
    arrive_at_s: Seconds = 0.0
    """Until then the building is empty. They come in where the camera is not looking."""

    @model_validator(mode="after")
    def _leader_starts_with_the_robot(self) -> Self:
        if self.arrive_at_s and self.leader is not None:
            raise ValueError("a leader sets off with the robot; remove leader or arrive_at_s")
        return self

    @property
    def count(self) -> int:
        return self.people + self.carts + (self.leader is not None)
