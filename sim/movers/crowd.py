"""The people and carts of one run. Mover ids count from 1: the leader, if any, then people, then carts."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from gazeslam.attention.motion.settings import colour_rgb
from gazeslam.base.errors import InputError
from gazeslam.sim.building.solids import Solid
from gazeslam.sim.movers.avoidance import choose_velocities
from gazeslam.sim.movers.bodies import body_from_limbs, cart_mesh, person_meshes
from gazeslam.sim.movers.clothes import draw_outfit, draw_top_colour
from gazeslam.sim.movers.floor import Floor
from gazeslam.sim.movers.leader import Leader
from gazeslam.sim.movers.settings import MoversSettings
from gazeslam.sim.robot.route import PlannedRoute
from gazeslam.sim.scene.scene import Part
from gazeslam.slam.base.geometry import Array, wrap_rad

_PERSON_RADIUS_M, _CART_RADIUS_M = 0.27, 0.36
_PERSON_SPEEDS, _CART_SPEEDS, _LEADER_SPEEDS = (0.8, 1.4), (0.6, 0.9), (0.65, 0.8)  # m/s
_ACCELERATION_M_PER_S2 = 3.0
_PERSON_TURN_RAD_PER_S, _CART_TURN_RAD_PER_S = 4.0, 1.5
_PLACES = 12
_PLACE_REACH_M = 2.0  # from the route
_ARRIVED_M = 0.6
_PAUSE_S = (0.5, 4.0)
_PATIENCE_S = 3.0  # a mover held up for this long goes somewhere else
_LEADER_START_M, _LEADER_PAUSE_EVERY_S = 2.0, 20.0


class Crowd:
    def __init__(
        self,
        settings: MoversSettings,
        route: PlannedRoute,
        solids: Sequence[Solid],
        robot_radius_m: float,
        rng: np.random.Generator,
    ) -> None:
        self._settings, self._route, self._robot_radius_m, self._rng = settings, route, robot_radius_m, rng
        count, people = settings.count, settings.count - settings.carts
        self.is_person = np.arange(count) < people
        self._radii_m = np.where(self.is_person, _PERSON_RADIUS_M, _CART_RADIUS_M)
        self._speeds = np.array(
            rng.uniform(*np.where(self.is_person[:, None], _PERSON_SPEEDS, _CART_SPEEDS).T)
        )
        self._statures, self._girths = rng.uniform((0.9, 0.92), (1.08, 1.1), (people, 2)).T
        self.parts = self._build_bodies()

        self._floor = Floor(solids, route.poses[:, :2])
        self.spots_m = spots_m = self._spots_m()
        self.positions_m = self._start_positions_m(spots_m, route.poses[0, :2])
        if len(self.positions_m) < count:
            raise InputError(
                f"movers: there is room for only {len(self.positions_m)}; lower movers.people or carts"
            )
        self._places_m = _spread_out(rng.choice(spots_m, 3 * _PLACES), _PLACES)
        self._costs = self._floor.costs_to(self._places_m)
        self._goals = rng.integers(_PLACES, size=count)
        self.velocities_m_per_s = np.zeros((count, 2))
        self._yaws_rad, self._phases_rad = rng.uniform(-math.pi, math.pi, (2, count))
        self._pauses_s, self._held_up_s = np.zeros((2, count))
        self._leader: Leader | None = None
        if settings.leader is not None:
            self._leader = Leader(route, self._floor, _LEADER_START_M)
            self._speeds[0], self._yaws_rad[0] = (
                rng.uniform(*_LEADER_SPEEDS),
                route.pose_at(_LEADER_START_M)[2],
            )

    @property
    def leader_has_arrived(self) -> bool:
        return self._leader is not None and self._leader.has_arrived

    def come_in(self, spots_m: Array, robot_m: Array) -> bool:
        """Puts everyone on one of these spots. False, and nobody moves, if they are too few."""
        positions_m = self._start_positions_m(spots_m, robot_m)
        if has_room := len(positions_m) == len(self.positions_m):
            self.positions_m = positions_m
        return has_room

    def discs(self) -> Array:
        """Each mover's footprint: x, y and radius."""
        return np.column_stack([self.positions_m, self._radii_m])

    def step(self, dt_s: float, robot_pose: Array, robot_speed_m_per_s: float) -> None:
        wanted = self._wanted_velocities(dt_s)
        robot_velocity = robot_speed_m_per_s * np.array([math.cos(robot_pose[2]), math.sin(robot_pose[2])])
        bodies = np.hstack([self.discs(), self.velocities_m_per_s])
        if self._settings.give_way:
            bodies = np.vstack([bodies, [*robot_pose[:2], self._robot_radius_m, *robot_velocity]])
        bodies[:, :2] -= self._floor.origin_m
        chosen = np.empty_like(wanted)
        choose_velocities(bodies, wanted, np.maximum(self._speeds, 0.9), self._floor.clearance_m, chosen)
        change = chosen - self.velocities_m_per_s
        limit = _ACCELERATION_M_PER_S2 * dt_s
        velocities = (
            self.velocities_m_per_s + change * (limit / np.maximum(np.hypot(*change.T), limit))[:, None]
        )
        velocities[self._is_blocked(self.positions_m + dt_s * velocities, robot_pose[:2])] = 0
        self.velocities_m_per_s, self.positions_m = velocities, self.positions_m + dt_s * velocities
        self._turn_and_stride(dt_s)

    def world_from_parts(self) -> Array:
        world_from_body = np.tile(np.eye(4), (len(self._yaws_rad), 1, 1))
        world_from_body[:, 0, 0] = world_from_body[:, 1, 1] = np.cos(self._yaws_rad)
        world_from_body[:, 1, 0] = np.sin(self._yaws_rad)
        world_from_body[:, 0, 1] = -world_from_body[:, 1, 0]
        world_from_body[:, :2, 3] = self.positions_m
        people = len(self._statures)
        swings_rad = 0.36 * np.sqrt(np.hypot(*self.velocities_m_per_s[:people].T))
        limbs = body_from_limbs(self._phases_rad[:people], swings_rad, self._statures, self._girths)
        limbs = (world_from_body[:people, None] @ limbs).reshape(-1, 4, 4)
        return np.concatenate([limbs, world_from_body[people:]], dtype=np.float32)

    def _build_bodies(self) -> list[Part]:
        rng, bright = self._rng, self._settings.clothes == "bright"
        leader_rgb = None if self._settings.leader is None else colour_rgb(self._settings.leader)
        parts = []
        for row, size in enumerate(zip(self._statures, self._girths, strict=True)):
            top_rgb = draw_top_colour(rng, bright, leader_rgb)
            if row == 0 and leader_rgb is not None:
                top_rgb = 20 + 0.8 * np.array(leader_rgb)
            parts += [Part(row + 1, mesh) for mesh in person_meshes(draw_outfit(rng, top_rgb, bright), *size)]
        return parts + [Part(int(row) + 1, cart_mesh(rng)) for row in np.flatnonzero(~self.is_person)]

    def _spots_m(self) -> Array:
        """Points to start from and to visit: near the route, if there is one."""
        points_m = self._floor.roomy_points_m(self._route.poses[0, :2])
        if self._route.length_m > 0:
            route_m = np.unique(self._route.poses[:, :2].round(1), axis=0)
            points_m = points_m[KDTree(route_m).query(points_m)[0] < _PLACE_REACH_M]
        return points_m

    def _start_positions_m(self, spots_m: Array, robot_m: Array) -> Array:
        """As many as there is room for."""
        taken = [] if self._settings.leader is None else [self._route.pose_at(_LEADER_START_M)[:2]]
        spots_m = spots_m[np.hypot(*(spots_m - robot_m).T) > self._robot_radius_m + 1.0]
        while len(taken) < self._settings.count:
            if taken:
                spots_m = spots_m[np.hypot(*(spots_m - taken[-1]).T) > 2 * _CART_RADIUS_M]
            if not len(spots_m):
                break
            taken.append(self._rng.choice(spots_m))
        return np.array(taken)

    def _wanted_velocities(self, dt_s: float) -> Array:
        """Downhill towards each mover's goal. One that has arrived pauses, then makes for another."""
        self._pauses_s -= dt_s
        is_slow = np.hypot(*self.velocities_m_per_s.T) < 0.5 * self._speeds
        self._held_up_s = np.where(is_slow & (self._pauses_s < 0), self._held_up_s + dt_s, 0)
        arrived = np.hypot(*(self._places_m[self._goals] - self.positions_m).T) < _ARRIVED_M
        for row in np.flatnonzero(arrived | (self._held_up_s > _PATIENCE_S)):
            self._goals[row] = (self._goals[row] + self._rng.integers(1, _PLACES)) % _PLACES
            self._held_up_s[row] = 0
            if arrived[row] and (row or self._leader is None):
                self._pauses_s[row] = self._rng.uniform(*_PAUSE_S)
        directions = self._floor.downhill(self._costs, self._goals, self.positions_m)
        if self._leader is not None:
            directions[0] = self._leader.direction(self.positions_m[0], self._held_up_s[0])
            if self._rng.random() < dt_s / _LEADER_PAUSE_EVERY_S:
                self._pauses_s[0] = self._rng.uniform(*_PAUSE_S)
        return directions * (self._speeds * (self._pauses_s < 0))[:, None]

    def _is_blocked(self, targets_m: Array, robot_m: Array) -> Array:
        """Which movers would step further into a wall, or into the robot."""
        now, then = (
            self._floor.clearance_m[*self._floor.cells(xy).T] for xy in (self.positions_m, targets_m)
        )
        blocked = (then < now) & (then < self._radii_m - 0.08)
        now, then = (np.hypot(*(xy - robot_m).T) for xy in (self.positions_m, targets_m))
        return blocked | (then < now) & (then < self._radii_m + self._robot_radius_m + 0.1)

    def _turn_and_stride(self, dt_s: float) -> None:
        east, north = self.velocities_m_per_s.T
        speeds = np.hypot(east, north)
        limits_rad = dt_s * np.where(self.is_person, _PERSON_TURN_RAD_PER_S, _CART_TURN_RAD_PER_S)
        limits_rad *= np.minimum(speeds / 0.5, 1)
        self._yaws_rad += np.clip(wrap_rad(np.arctan2(north, east) - self._yaws_rad), -limits_rad, limits_rad)
        # Cadence and stride each grow as the root of the speed: a full cycle is 1.25 m at 1 m/s.
        self._phases_rad += math.tau * np.sqrt(speeds) / 1.25 * dt_s


def _spread_out(points_m: Array, count: int) -> Array:
    """Some of the points, each the farthest from those chosen before it."""
    chosen = [points_m[0]]
    while len(chosen) < count:
        chosen.append(points_m[KDTree(chosen).query(points_m)[0].argmax()])
    return np.array(chosen)
