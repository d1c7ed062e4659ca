"""The `[route]` table."""

from pydantic import Field

from gazeslam.base.settings import Settings
from gazeslam.sim.fields import Point, Pose


class Manoeuvre(Settings):
    """What the robot does on reaching the waypoint `at`, in the order of these fields."""

    at: Point
    stop_s: float = Field(0.0, ge=0, le=3600)
    spin_rad: float = Field(0.0, ge=-100, le=100)
    """A turn on the spot, positive to the left."""
    reverse_m: float = Field(0.0, ge=0, le=100)
    """The robot backs up this far along the leg it came by, and returns."""


class RouteSettings(Settings):
    waypoints: tuple[Point, ...] = Field((), max_length=10_000)
    """[x, y] in metres. The robot starts at the first, facing the second, and rounds the corners."""
    laps: int = Field(1, ge=1, le=1000)
    """More than one needs a route that ends where it starts."""
    manoeuvres: tuple[Manoeuvre, ...] = Field((), max_length=1000)
    """Stops, spins and reversing at waypoints, such as {at = [4, 1], stop_s = 2, spin_rad = 6.283}."""
    start: Pose | None = None
    """[x, y, yaw_rad] at the start, for a robot that steers itself or begins beside its route."""
    start_m: float = Field(0.0, ge=0)
    """The robot starts this far along the route."""
