"""A robot in a building: commands in; frames and, for scoring only, the truth out."""

from dataclasses import dataclass
from time import perf_counter
from typing import Self

import numpy as np

from sim.render.view import Lens
from sim.robot.physics import Physics
from sim.robot.steering import RouteFollower, limit_wheels, move_head
from sim.scene.rays import cast_rays
from sim.sensors.imager import Imager
from sim.sensors.odometry import Odometer
from sim.settings import SimulationSettings
from sim.streams import stream
from sim.world import World
from slam.base.camera import HeadAngles
from slam.base.geometry import Array, flatten
from slam.base.sensors import Command, Frame, Wheels


@dataclass(frozen=True, slots=True)
class Truth:
    time_s: float
    pose: Array  # (x_m, y_m, yaw_rad)
    world_from_camera: Array  # when the image was taken
    head: HeadAngles
    collisions: int  # separate contacts so far


class Simulator:
    def __init__(
        self, settings: SimulationSettings, *, ideal_sightings: int = 0, images: bool = True
    ) -> None:
        self.settings, self._frame_s = settings, 1 / settings.camera.rate_hz
        self._world = World(settings, images and not ideal_sightings)
        self.plan, self.route = self._world.plan, self._world.plan.route
        renderer = self._world.renderer
        self.renderer_name, self.renderer_driver = (
            (renderer.name, renderer.driver) if renderer else ("none", "none")
        )
        self.stage_s = {"physics": 0.0, "render": 0.0}
        self._physics = Physics(
            self.plan.solids, settings.drive.radius_m, self._frame_s, self.plan.start_pose
        )
        self._follower = RouteFollower(self.route, self._frame_s)
        self.frame_count = len(self.route.poses)
        self._odometer = Odometer(settings.odometry, self.plan.start_pose, stream(settings.seed, "odometry"))
        self._imager = Imager(settings.camera, stream(settings.seed, "image noise"))
        self._encoders = stream(settings.seed, "head encoders")
        self._lens = Lens(settings.camera.width, settings.camera.height, *settings.camera.intrinsics)
        self._wheels, self._head, self._cameras = Wheels(), HeadAngles(), []
        self._first = self._sense()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._world.close()
        self._physics.close()

    def first_frame(self) -> Frame:
        return self._first

    def step(self, command: Command) -> Frame | None:
        if command.wheels is None and self._follower.finished:
            return None
        start = perf_counter()
        wanted = command.wheels or self._follower.steer(self.truth.pose)
        self._wheels = limit_wheels(wanted, self._wheels, self.settings.drive, self._frame_s)
        self._head = move_head(command.head, self._head, self.settings.head, self._frame_s)
        self._odometer.add(self._physics.drive(self._wheels, (0.0, 0.0)))
        self.stage_s["physics"] += perf_counter() - start
        return self._sense()

    def route_ahead_body_m(self) -> Array:
        return self._follower.ahead_body_m(self.truth.pose)

    def surface_points(self, time_s: float, pixels_uv: Array) -> tuple[Array, Array]:
        camera = self._cameras[round(time_s / self._frame_s)]
        directions = self._lens.rays(np.reshape(pixels_uv, (-1, 2))) @ camera[:3, :3].T
        reach, quads = cast_rays(self._world.scene, camera[:3, 3], directions)
        points = camera[:3, 3] + np.where(quads < 0, np.nan, reach)[:, None] * directions
        return points, self._world.scene.mover_ids[quads] * (quads >= 0)

    def _sense(self) -> Frame:
        start = perf_counter()
        body = self._physics.world_from_body()
        camera = body @ self.settings.camera.body_from_camera(self._head)
        self.truth = Truth(
            len(self._cameras) / self.settings.camera.rate_hz, flatten(body), camera, self._head, 0
        )
        self._cameras.append(camera)
        image = None
        if self._world.renderer:
            clean = self._world.renderer.render(self._lens, camera)
            self._imager.adapt(clean)
            before = self._cameras[max(len(self._cameras) - 2, 0)]
            blur = (
                camera[:3, 2]
                @ before[:3, :2]
                * (self._lens.fx * self.settings.camera.exposure_s / self._frame_s)
            )
            image = self._imager.expose(clean, tuple(blur))
        head = self._encoders.normal(self._head, self.settings.head.encoder_sigma_rad).tolist()
        self.stage_s["render"] += perf_counter() - start
        return Frame(self.truth.time_s, self._odometer.pose, image, HeadAngles(*head))
