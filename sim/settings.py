"""All that the simulator needs to know."""

import math

from pydantic import Field

from gazeslam.base.settings import Settings
from gazeslam.sim.building.settings import WorldSettings
from gazeslam.sim.events import Carry, Event, MishapSettings
from gazeslam.sim.fields import Point
from gazeslam.sim.movers.settings import MoversSettings
from gazeslam.sim.robot.settings import RouteSettings
from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.slam.base.datasheets import DriveDatasheet, HeadDatasheet, OdometryDatasheet, RangeRingDatasheet


class SimulationSettings(Settings):
    seed: int = Field(0, ge=0, lt=2**63)
    """Draws the decoration, the sensor errors and the noise, each from its own stream."""
    world: WorldSettings = Field(default_factory=WorldSettings)
    route: RouteSettings = Field(default_factory=RouteSettings)
    camera: SimulatedCamera = Field(default_factory=SimulatedCamera)
    odometry: OdometryDatasheet = Field(default_factory=OdometryDatasheet)
    head: HeadDatasheet = Field(default_factory=HeadDatasheet)
    drive: DriveDatasheet = Field(default_factory=DriveDatasheet)
    ranges: RangeRingDatasheet | None = None
    """The robot has range sensors if this table is there, or if its mission needs them."""
    movers: MoversSettings = Field(default_factory=MoversSettings)
    events: tuple[Event, ...] = Field((), max_length=1000)
    """Such as {kind = "blind", at_s = 20, duration_s = 5}. Also: light, slip, bump, carry, obstacle."""
    mishaps: MishapSettings = Field(default_factory=MishapSettings)

    def places(self) -> dict[str, Point]:
        """Points off the route that the robot must be able to reach, by the key that gives each."""
        places = {f"events[{i}].to": e.to[:2] for i, e in enumerate(self.events) if isinstance(e, Carry)}
        return places | ({"route.start": self.route.start[:2]} if self.route.start else {})

    @property
    def follows_route(self) -> bool:
        return True

    @property
    def headroom_m(self) -> float:
        """The robot reaches a little above its camera, and passes under anything higher."""
        return self.camera.mount_xyz_m[2] + 0.1

    @property
    def ticks_per_frame(self) -> int:
        """The drive is steered at least ten times a second, however slow the camera."""
        return math.ceil(10 / self.camera.rate_hz)

    @property
    def world_seed(self) -> int:
        return self.seed if self.world.seed is None else self.world.seed
