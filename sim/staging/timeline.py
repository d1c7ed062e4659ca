"""Makes a scenario's events happen, and knows which are still going on."""

import math

import numpy as np

from gazeslam.sim.events import Blindness, Bump, Carry, Cover, Event, LightChange, Obstacle, Slip
from gazeslam.sim.robot.physics import Physics
from gazeslam.sim.robot.steering import RouteFollower
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.staging.mishaps import Mishaps
from gazeslam.sim.staging.room import FreeRoom
from gazeslam.sim.world import World, obstacle_solid
from gazeslam.slam.base.geometry import Array, compose, flatten, rigid, rotation_from_rpy

_SLACK_S = 1e-6
_OBSTACLE_GAP_M = 0.1  # that the robot must leave before one appears
# How a robot is held at first, with its lens open. All of it fades as the robot is lowered.
_HELD_HEIGHT_M, _HELD_SWAY_RAD, _SWAY_HZ = 0.15, np.array([0.05, 0.05, 0.3]), np.array([0.9, 0.7, 0.4])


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
        self._cover: Cover = "black"
        self._carry: Carry | None = None
        self._knock_per_frame = np.zeros(3)
        self._knock_frames = 0
        self._rate_hz = settings.camera.rate_hz
        self._blind_until_s = self._carried_until_s = self._slips_until_s = -math.inf
        self.past: list[tuple[float, Event]] = []  # with the time at which each began
        self.time_s = 0.0
        self.was_put_down = False  # at this frame

    @property
    def cover(self) -> Cover | None:
        """What is over the lens, if anything."""
        if (carry := self.carry) and carry.cover != "none":
            return carry.cover
        return self._cover if self._is_before(self._blind_until_s) else None

    @property
    def is_blind(self) -> bool:
        return self.cover is not None

    @property
    def carry(self) -> Carry | None:
        """The one that is going on."""
        return self._carry if self._is_before(self._carried_until_s) else None

    @property
    def slip(self) -> tuple[float, float]:
        """The share of its turning that the left and the right wheel lose."""
        if (carry := self.carry) and carry.wheels_spin:
            return 1.0, 1.0
        return self._slip if self._is_before(self._slips_until_s) else (0.0, 0.0)

    def as_held(self, world_from_body: Array) -> Array:
        """Where the body is, given where it stands or will be put down."""
        if not ((carry := self.carry) and carry.cover == "none"):
            return world_from_body
        left_s = self._carried_until_s - self.time_s
        share = left_s / carry.duration_s
        sway_rad = share * _HELD_SWAY_RAD * np.sin(math.tau * _SWAY_HZ * left_s)
        return world_from_body @ rigid(rotation_from_rpy(*sway_rad), (0, 0, share * _HELD_HEIGHT_M))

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
            if not (self.is_blind or self.carry):
                self._mishaps.note_mapped(pose, self._follower.tick)
            if not self.carry and (mishap := self._mishaps.due(time_s, pose, self._room)):
                self._start(mishap)
        if self._knock_frames:
            self._knock_frames -= 1
            self._push(self._knock_per_frame)

    def _push(self, shift_world: Array) -> None:
        pose = flatten(self._physics.world_from_body())
        share = self._room.free_share(pose[:2], pose[:2] + shift_world[:2])
        self._physics.put_at(pose + shift_world * (share, share, 1))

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
                self._cover = event.cover
            case Slip():
                self._slip, self._slips_until_s = (event.left, event.right), self.time_s + event.duration_s
            case Bump():
                shift_world = np.append(compose(pose, np.array(event.shift))[:2] - pose[:2], event.shift[2])
                left_over = self._knock_frames * self._knock_per_frame  # of one that is still going on
                self._knock_frames = max(math.ceil(event.duration_s * self._rate_hz - _SLACK_S), 1)
                self._knock_per_frame = (shift_world + left_over) / self._knock_frames
            case Carry():
                self._physics.put_at(np.array(event.to))
                self._carry = event
                self._knock_frames = 0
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
