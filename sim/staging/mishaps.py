"""Mishaps that the seed draws. Their kinds and times are drawn first, and the rest when each falls due."""

import math
from typing import Any, NamedTuple

import numpy as np

from gazeslam.sim.events import Blindness, Bump, Carry, Cover, Event, LightChange, MishapKind, Slip
from gazeslam.sim.movers.settings import MoversSettings
from gazeslam.sim.robot.route import PlannedRoute
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.staging.room import FreeRoom
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array, compose

_FIRST_S, _AFTERMATH_S = 1.0, 6.0  # no mishap comes sooner, or leaves less of the route
_LEAST_SHARE = 0.2  # of each limit in `[mishaps]`
_LEAST_CARRY_M = 2.0
_CARRY_S = (1.0, 3.0)
_LANDING_OFF = (0.2, 0.2, 0.5)  # at most this far ahead of, beside and turned from a pose that it has had
_TRIES = 30


class Mishap(NamedTuple):
    at_s: float
    kind: MishapKind


class Mishaps:
    def __init__(self, settings: SimulationSettings, route: PlannedRoute) -> None:
        self._limits, self._random = limits, random = settings.mishaps, stream(settings.seed, "mishaps")
        self._manners = stream(settings.seed, "manner of mishaps")
        tick_s = 1 / (settings.camera.rate_hz * settings.ticks_per_frame)
        route_s = (len(route.poses) - 1 - route.frame_at(settings.route.start_m)) * tick_s
        times_s = np.sort(random.uniform(_FIRST_S, max(route_s - _AFTERMATH_S, _FIRST_S), limits.count))
        kinds = [limits.kinds[index] for index in random.integers(len(limits.kinds), size=limits.count)]
        drawn = list(map(Mishap, times_s.round(1).tolist(), kinds))
        self._later = [mishap for mishap in drawn if mishap.kind != "people"]
        self._travel_m = route.travel_m
        self._mapped: list[Array] = []  # poses, each with its distance along the route
        arrivals_s = [mishap.at_s for mishap in drawn if mishap.kind == "people"]
        self._people = sum(math.ceil(self._up_to(limits.people)) for _ in arrivals_s)
        self.movers = (
            _with_people(settings.movers, self._people, arrivals_s[0]) if arrivals_s else settings.movers
        )
        self.happened: list[dict[str, Any]] = []  # as the `[[events]]` that would repeat them

    @property
    def are_pending(self) -> bool:
        return bool(self._later)

    def due(self, time_s: float, pose: Array, room: FreeRoom) -> Event | None:
        """What befalls a robot at `pose` now. A carry waits until there is mapped ground far enough away."""
        for mishap in self._later:
            if mishap.at_s <= time_s + 1e-6 and (event := self._draw(mishap.kind, time_s, pose, room)):
                self._later.remove(mishap)
                self.happened.append(event.model_dump(mode="json"))
                return event
        return None

    def note_arrival(self, time_s: float) -> None:
        if self._people:
            self.happened.append({"kind": "people", "at_s": time_s, "people": self._people})

    def note_mapped(self, pose: Array, tick: int) -> None:
        """The robot has been here with its eyes open."""
        self._mapped.append(np.append(pose, self._travel_m[tick]))

    def _draw(self, kind: MishapKind, at_s: float, pose: Array, room: FreeRoom) -> Event | None:
        limits, random = self._limits, self._random
        match kind:
            case "bump":
                return self._draw_bump(at_s, pose, room)
            case "carry":
                return self._draw_carry(at_s, pose, room)
            case "slip":
                share = self._up_to(limits.slip)
                share = 1.0 if self._manners.random() < limits.total_slip_share else share
                left, right = [(share, share), (share, 0.0), (0.0, share)][random.integers(3)]
                return Slip(at_s=at_s, duration_s=self._up_to(limits.slip_s), left=left, right=right)
            case "blind":
                return Blindness(at_s=at_s, duration_s=self._up_to(limits.blind_s), cover=self._draw_cover())
            case _:
                level, lamps_off, warmth = random.uniform((0.4, 0, -0.2), (1.5, 0.7, 0.4)).round(2).tolist()
                colour = (1 + min(warmth, 0), 1 - abs(warmth) / 2, 1 - max(warmth, 0))
                return LightChange(at_s=at_s, level=level, lamps_off=lamps_off, colour=_rounded(colour))

    def _draw_bump(self, at_s: float, pose: Array, room: FreeRoom) -> Bump | None:
        """Of the size that was drawn, in any direction in which the robot has that much room."""
        shift_m = self._up_to(self._limits.bump_m)
        turn_rad = self._up_to(self._limits.bump_rad) * self._random.choice([-1, 1])
        for direction_rad in self._random.uniform(0, math.tau, _TRIES):
            shift = _rounded((shift_m * math.cos(direction_rad), shift_m * math.sin(direction_rad), turn_rad))
            if room.free_share(pose[:2], compose(pose, np.array(shift))[:2]) == 1:
                duration_s = round(self._limits.bump_s * self._manners.uniform(_LEAST_SHARE, 1), 2)
                return Bump(at_s=at_s, shift=shift, duration_s=duration_s)
        return None

    def _draw_carry(self, at_s: float, pose: Array, room: FreeRoom) -> Carry | None:
        """The route goes on from where the robot last passed that place, so that none of it is left out."""
        random, mapped = self._random, np.reshape(self._mapped, (-1, 4))
        far = mapped[np.hypot(*(mapped[:, :2] - pose[:2]).T) >= _LEAST_CARRY_M]
        for place in random.permutation(far)[:_TRIES, :3]:
            to = _rounded(compose(place, random.uniform(-1, 1, 3) * _LANDING_OFF).tolist())
            if room.has_room_at(np.array(to[:2])):
                is_there = (np.hypot(*(far[:, :2] - place[:2]).T) < 0.1) & (
                    np.cos(far[:, 2] - place[2]) > 0.9
                )
                resume_m, duration_s = round(far[is_there][-1, 3], 3), round(random.uniform(*_CARRY_S), 1)
                is_open = self._manners.random() < self._limits.open_carry_share
                return Carry(
                    at_s=at_s,
                    to=to,
                    duration_s=duration_s,
                    resume_m=resume_m,
                    cover="none" if is_open else self._draw_cover(),
                    wheels_spin=bool(self._manners.random() < self._limits.spinning_carry_share),
                )
        return None

    def _draw_cover(self) -> Cover:
        return self._limits.covers[self._manners.integers(len(self._limits.covers))]

    def _up_to(self, limit: float) -> float:
        return min(round(limit * self._random.uniform(_LEAST_SHARE, 1), 2), limit)


def _with_people(movers: MoversSettings, people: int, at_s: float) -> MoversSettings:
    """All movers come in together: with the scenario's own, if it has any."""
    arrive_at_s = movers.arrive_at_s if movers.count else at_s
    return movers.model_copy(update={"people": movers.people + people, "arrive_at_s": arrive_at_s})


def _rounded(values: tuple[float, float, float]) -> tuple[float, float, float]:
    first, second, third = (round(float(value), 3) for value in values)
    return first, second, third
