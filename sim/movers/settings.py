"""The `[movers]` table."""

from typing import Literal

from pydantic import Field

from gazeslam.attention.motion.settings import ColourName
from gazeslam.base.settings import Settings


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

    @property
    def count(self) -> int:
        return self.people + self.carts + (self.leader is not None)
