"""The building while it runs: its scene, its light and the things that come and go."""

from typing import TYPE_CHECKING

import numpy as np

from gazeslam.sim.building.solids import Solid
from gazeslam.sim.decor.palette import Palette
from gazeslam.sim.events import LightChange, Obstacle
from gazeslam.sim.interior.meshes import furniture_mesh, obstacle_mesh, shell_mesh
from gazeslam.sim.planning.plan import FloorPlan
from gazeslam.sim.render.choice import open_renderer
from gazeslam.sim.scene.lighting import shade_corners, shade_evenly
from gazeslam.sim.scene.rays import cast_rays
from gazeslam.sim.scene.scene import Part, Scene
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array, lift, wrap_rad

if TYPE_CHECKING:
    from gazeslam.sim.movers.crowd import Crowd

_LAMP_SPACING_M = 4.0
_OUT_OF_SIGHT_M = -1000.0  # where an obstacle or a mover waits
_PERSON_REACH_M, _PERSON_TOP_M = 0.6, 1.8


class World:
    def __init__(self, settings: SimulationSettings, plan: FloorPlan, rendered: bool) -> None:
        seed = settings.world_seed
        self.plan = plan
        self.solids = plan.solids
        self.palette = palette = Palette(plan.layout.world, seed)
        self.crowd = self._gather_crowd(settings) if settings.movers.count else None
        self.crowd_is_due_s = settings.movers.arrive_at_s if self.crowd else 0.0  # 0 once it is in
        self._obstacles = [event for event in settings.events if isinstance(event, Obstacle)]
        self._world_from_obstacles = np.tile(np.eye(4, dtype=np.float32), (len(self._obstacles), 1, 1))
        self._world_from_obstacles[:, 2, 3] = _OUT_OF_SIGHT_M
        parts = [Part(0, obstacle_mesh(obstacle, palette, seed)) for obstacle in self._obstacles]
        parts += self.crowd.parts if self.crowd else []
        self.scene = Scene(shell_mesh(plan, palette, seed), furniture_mesh(plan, palette, seed), parts, None)
        self._pose_parts()
        self._lamps_xy_m = _lamps_xy_m(plan)
        self._shade = shade_evenly if settings.world.scene else shade_corners
        self._lamp_ranks = stream(seed, "lamps").random(len(self._lamps_xy_m))
        self.renderer = open_renderer(settings.camera.renderer, self.scene) if rendered else None
        self.set_light(LightChange())

    def set_light(self, light: LightChange) -> None:
        if self.renderer:
            lit, level = self._lamp_ranks >= light.lamps_off, light.level * np.array(light.colour)
            self.renderer.relight(self._shade(self.scene, self._lamps_xy_m, lit, level))

    def raise_obstacle(self, obstacle: Obstacle) -> None:
        """`obstacle` is one of the scenario's events."""
        self._world_from_obstacles[self._obstacles.index(obstacle)] = lift(
            np.array([*obstacle.at, obstacle.yaw_rad])
        )
        self.solids.append(obstacle_solid(obstacle))
        self._pose_parts()

    def let_crowd_in(self, world_from_camera: Array, half_fov_rad: float) -> None:
        """At places out of the camera's sight. If those are too few, it has to be tried again."""
        assert self.crowd is not None
        eye_m, axis = world_from_camera[:3, 3], world_from_camera[:2, 2]
        offsets_m = self.crowd.spots_m - eye_m[:2]
        sideways_m = _PERSON_REACH_M * offsets_m[:, ::-1] * (1, -1) / (np.hypot(*offsets_m.T)[:, None] + 1e-9)
        is_seen = np.zeros(len(offsets_m), bool)
        for aims_m in (offsets_m - sideways_m, offsets_m, offsets_m + sideways_m):
            bearings_rad = wrap_rad(np.arctan2(aims_m[:, 1], aims_m[:, 0]) - np.arctan2(axis[1], axis[0]))
            rays = np.column_stack([aims_m, np.full(len(aims_m), _PERSON_TOP_M - eye_m[2])])
            is_seen |= (abs(bearings_rad) < half_fov_rad) & (cast_rays(self.scene, eye_m, rays)[0] > 1)
        if self.crowd.come_in(self.crowd.spots_m[~is_seen], eye_m[:2]):
            self.crowd_is_due_s = 0.0
            self._pose_parts()

    def move_crowd(self, frame_s: float, robot_pose: Array, robot_speed_m_per_s: float) -> None:
        if self.crowd and not self.crowd_is_due_s:
            self.crowd.step(frame_s, robot_pose, robot_speed_m_per_s)
            self._pose_parts()

    def discs(self) -> Array:
        """Each mover's footprint: x, y and radius."""
        return self.crowd.discs() if self.crowd and not self.crowd_is_due_s else np.zeros((0, 3))

    def close(self) -> None:
        if self.renderer:
            self.renderer.close()

    def _gather_crowd(self, settings: SimulationSettings) -> "Crowd":
        from gazeslam.sim.movers.crowd import Crowd  # slow to import, and seldom needed

        random = stream(settings.seed, "movers")
        return Crowd(settings.movers, self.plan.route, self.solids, settings.drive.radius_m, random)

    def _pose_parts(self) -> None:
        movers = [self.crowd.world_from_parts()] if self.crowd else []
        if self.crowd_is_due_s:
            movers[0][:, 2, 3] = _OUT_OF_SIGHT_M
        self.scene.pose_parts(np.concatenate([self._world_from_obstacles, *movers]))


def _lamps_xy_m(plan: FloorPlan) -> Array:
    """A scene gets unseen ones, so that some can go out."""
    if plan.layout.world.scene:
        (west, south), (east, north) = plan.rooms.grid.low_m, plan.rooms.grid.high_m
        return np.mgrid[west:east:_LAMP_SPACING_M, south:north:_LAMP_SPACING_M].reshape(2, -1).T
    return np.array([(p.x_m, p.y_m) for p in plan.pieces if p.kind == "lamp"]).reshape(-1, 2)


def obstacle_solid(obstacle: Obstacle) -> Solid:
    return Solid(*obstacle.at, obstacle.yaw_rad, *obstacle.size_m[:2])
