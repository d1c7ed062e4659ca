"""Makes a scenario's events happen, and knows which are still going on."""

import math

import numpy as np

from gazeslam.sim.events import Blindness, Bump, Carry, Event, LightChange, Obstacle, Slip
from gazeslam.sim.robot.physics import Physics
from gazeslam.sim.robot.steering import RouteFollower
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.staging.mishaps import Mishaps
from gazeslam.sim.staging.room import FreeRoom
from gazeslam.sim.world import World, obstacle_solid
from gazeslam.slam.base.geometry import compose, flatten

_SLACK_S = 1e-6
_OBSTACLE_GAP_M = 0.1  # that the robot must leave before one appears


class Timeline:
    def __init__(
        self,
        settings: SimulationSettings,
        world: World,
        physics: Physics,
        follower: RouteFollower,
        mishaps: Mishaps,
    ) -> None:
        self._world, self._physics, self._follower = world, physics, follower
        self._radius_m = settings.drive.radius_m
        self._mishaps, self._room = mishaps, FreeRoom(world, settings.drive.radius_m)
        self._later = sorted(settings.events, key=lambda event: event.at_s)
        self._due: list[Event] = []
        self._slip = (0.0, 0.0)
        self._blind_until_s = self._carried_until_s = self._slips_until_s = -math.inf
        self.past: list[tuple[float, Event]] = []  # with the time at which each began
        self.time_s = 0.0
        self.was_put_down = False  # at this frame

    @property
    def is_blind(self) -> bool:
        return self._is_before(self._blind_until_s) or self.is_carried

    @property
    def is_carried(self) -> bool:
        return self._is_before(self._carried_until_s)

    @property
    def slip(self) -> tuple[float, float]:
        """The share of its turning that the left and the right wheel lose."""
        return self._slip if self._is_before(self._slips_until_s) else (0.0, 0.0)

    def stage(self, event: Event) -> None:
        self._later = [other for other in self._later if other != event]
        self._due.append(event)

    def advance_to(self, time_s: float) -> None:
        self.time_s, self.was_put_down = time_s, False
        while self._later and not self._is_before(self._later[0].at_s):
            self._due.append(self._later.pop(0))
        self._due = [event for event in self._due if not self._start(event)]
        if self._mishaps.are_pending:
            pose = flatten(self._physics.world_from_body())
            if not self.is_blind:
                self._mishaps.note_mapped(pose, self._follower.tick)
            if not self.is_carried and (mishap := self._mishaps.due(time_s, pose, self._room)):
                self._start(mishap)

    def _is_before(self, time_s: float) -> bool:
        return self.time_s < time_s - _SLACK_S

    def _start(self, event: Event) -> bool:
        """False if the event has to wait."""
        pose = flatten(self._physics.world_from_body())
        match event:
            case LightChange():
                self._world.set_light(event)
            case Blindness():
                self._blind_until_s = max(self._blind_until_s, self.time_s + event.duration_s)
            case Slip():
                self._slip, self._slips_until_s = (event.left, event.right), self.time_s + event.duration_s
            case Bump():
                shift = np.array(event.shift)
                shift[:2] *= self._room.free_share(pose[:2], compose(pose, shift)[:2])
                self._physics.put_at(compose(pose, shift))
            case Carry():
                self._physics.put_at(np.array(event.to))
                if event.resume_m is None:
                    self._follower.resume_near(np.array(event.to))
                else:
                    self._follower.resume_at(event.resume_m)
                self._carried_until_s, self.was_put_down = self.time_s + event.duration_s, True
            case Obstacle():
                solid = obstacle_solid(event)
                if solid.distances_m(pose[None, :2])[0] < self._radius_m + _OBSTACLE_GAP_M:
                    return False
                self._world.raise_obstacle(event)
                self._physics.add_solids([solid])
        self.past.append((self.time_s, event))
        return True
