"""All that the simulator needs to know."""

from pydantic import Field

from attention.base.settings import Settings
from sim.building.settings import WorldSettings
from sim.events import Event
from sim.robot.settings import RouteSettings
from sim.sensors.settings import SimulatedCamera
from slam.base.datasheets import DriveDatasheet, HeadDatasheet, OdometryDatasheet, RangeRingDatasheet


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
    """The robot has range sensors only if this table is there."""
    events: tuple[Event, ...] = Field((), max_length=1000)
    """Such as {kind = "blind", at_s = 20, duration_s = 5}. Kinds: light, blind, slip, bump, carry, obstacle."""

    @property
    def world_seed(self) -> int:
        return self.seed if self.world.seed is None else self.world.seed
