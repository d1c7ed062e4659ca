"""The `[mission]` table of kind `delivery`."""

from typing import ClassVar, Literal

from pydantic import Field

from gazeslam.scenarios.mission import MissionSettings
from gazeslam.sim.fields import Point


class DeliverySettings(MissionSettings):
    kind: str = "delivery"
    needs_ranges: ClassVar[bool] = True
    needs_route: ClassVar[bool] = False
    goals: tuple[Point, ...] = Field((), max_length=100)
    """[x, y] in metres, to be visited in this order. In a map or a scene, the seed can draw five."""
    steer_by: Literal["estimate", "odometry"] = "estimate"
    """`odometry` drives the same robot on dead reckoning."""
    time_limit_s: float = Field(900.0, gt=0, le=7200)

    def places(self) -> dict[str, Point]:
        return {f"mission.goals[{index}]": goal for index, goal in enumerate(self.goals)}


SETTINGS = DeliverySettings
