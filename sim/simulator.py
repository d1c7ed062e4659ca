"""A robot in a building: commands in; frames and, for scoring only, the truth out."""

import math
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Self

import numpy as np

from gazeslam.base.errors import GazeslamError
from gazeslam.sim.events import Event
from gazeslam.sim.interior.packages import Package, list_packages
from gazeslam.sim.planning.plan import plan_building
from gazeslam.sim.render.view import Renderer
from gazeslam.sim.robot.physics import Physics
from gazeslam.sim.robot.steering import RouteFollower, limit_wheels, move_head
from gazeslam.sim.scene.rays import cast_rays
from gazeslam.sim.sensors.camera.motion import Viewpoint
from gazeslam.sim.sensors.camera.rig import CameraRig
from gazeslam.sim.sensors.extras import LIDAR, DepthCamera, Extras, Scan
from gazeslam.sim.sensors.odometry import Odometer
from gazeslam.sim.sensors.ranges import measure_ranges
from gazeslam.sim.sensors.sightings import IdealSightings
from gazeslam.sim.settings import SimulationSettings
from gazeslam.sim.staging.mishaps import Mishaps
from gazeslam.sim.staging.timeline import Timeline
from gazeslam.sim.streams import stream
from gazeslam.sim.world import World
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.datasheets import RangeRingDatasheet
from gazeslam.slam.base.geometry import Array, flatten
from gazeslam.slam.base.sensors import CloseUp, Command, Frame, Wheels

_SAME_CONTACT_S = 0.5  # touches closer together than this are one collision


@dataclass(frozen=True, slots=True)
class Truth:
    time_s: float
    pose: Array  # (x_m, y_m, yaw_rad)
    world_from_camera: Array  # when the image was taken
    head: HeadAngles
    collisions: int  # so far


class Simulator:
    """With `ideal_sightings`, frames carry up to that many bearings in place of an image."""

    def __init__(
        self, settings: SimulationSettings, *, ideal_sightings: int = 0, images: bool = True
    ) -> None:
        self.settings, self._frame_s, seed = settings, 1 / settings.camera.rate_hz, settings.seed
        plan = plan_building(settings)
        self._mishaps = Mishaps(settings, plan.route)
        peopled = settings.model_copy(update={"movers": self._mishaps.movers})
        self._world = world = World(peopled, plan, rendered=images and not ideal_sightings)
        self.plan, self.route, self.scene, self.crowd = world.plan, world.plan.route, world.scene, world.crowd
        self.solids = world.solids  # grows as obstacles appear
        self.renderer_name = world.renderer.name if world.renderer else "none"
        self.renderer_driver = world.renderer.driver if world.renderer else "none"
        self._tick_s = self._frame_s / settings.ticks_per_frame
        self._physics = Physics(self.solids, settings.drive.radius_m, self._tick_s, self.plan.start_pose)
        self._follower = RouteFollower(self.route, self._tick_s, self.route.frame_at(settings.route.start_m))
        ticks = len(self.route.poses) - 1 - self._follower.tick
        self.frame_count = 1 + math.ceil(ticks / settings.ticks_per_frame)  # if nothing holds the robot up
        self._timeline = Timeline(settings, world, self._physics, self._follower, self._mishaps)
        self.past_events = self._timeline.past

        self._rig = CameraRig(settings.camera, seed)
        self.lens = self._rig.lens  # the true one, calibration errors included
        self._odometer = Odometer(settings.odometry, self.plan.start_pose, stream(seed, "odometry"))
        self._head_random, self._range_random = stream(seed, "head encoders"), stream(seed, "ranges")
        self._sightings = None
        if ideal_sightings:
            self._sightings = IdealSightings(
                self.scene, self.lens, ideal_sightings, stream(seed, "sightings")
            )

        self.stage_s = {"physics": 0.0, "render": 0.0}
        self._wheels, self._head = Wheels(), HeadAngles()
        self._views: list[tuple[Viewpoint, Array]] = []  # the camera and the parts' poses at each frame
        self._collisions, self._touched_s = 0, -math.inf
        self._depth_camera: DepthCamera | None = None
        self._extras: tuple[Frame, Extras] | None = None
        self._is_open = True
        self._first_frame = self._sense(self._settle(perf_counter()), ())
        self.stage_s = dict.fromkeys(self.stage_s, 0.0)  # the first frame pays for compilation

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._world.close()
            self._physics.close()

    def first_frame(self) -> Frame:
        return self._first_frame

    def step(self, command: Command) -> Frame | None:
        """The next frame; None once the route is done, unless the command drives the wheels itself."""
        if command.wheels is None and self.route_is_done:
            return None
        close_ups = self._take_close_ups(command) if command.close_ups else ()
        started_s = perf_counter()
        self._head = move_head(command.head, self._head, self.settings.head, self._frame_s)
        self._drive(self._wheels if self._timeline.carry else command.wheels)
        return self._sense(self._settle(started_s), close_ups)

    def stage(self, event: Event) -> None:
        """Makes an event happen at the next frame. An obstacle must be among the scenario's events."""
        self._timeline.stage(event)

    @property
    def renderer(self) -> Renderer:
        if self._world.renderer is None:
            raise GazeslamError("this run needs images; set slam.sightings = 'camera'")
        return self._world.renderer

    @property
    def route_is_done(self) -> bool:
        return self._follower.finished

    def surface_points(self, time_s: float, pixels_uv: Array) -> tuple[Array, Array]:
        """What pixels of a past frame showed: world points (NaN for none) and mover ids (0 for none)."""
        viewpoint, world_from_parts = self._views[round(time_s / self._frame_s)]
        origins_m, directions = self._rig.true_rays(viewpoint, np.reshape(pixels_uv, (-1, 2)))
        eye_m = viewpoint.world_from_camera[:3, 3]
        self.scene.pose_parts(world_from_parts)
        reach, quads = cast_rays(self.scene, eye_m, directions)
        if self.settings.camera.rolling_shutter_s:  # as in the picture, depths are those seen from its middle
            reach, quads = cast_rays(self.scene, eye_m, directions + (origins_m - eye_m) / reach[:, None])
        self.scene.pose_parts(self._views[-1][1])
        points_m = origins_m + np.where(quads < 0, np.nan, reach)[:, None] * directions
        return points_m, self.scene.mover_ids[quads] * (quads >= 0)

    def true_rays(self, frames: Array, pixels_uv: Array) -> tuple[Array, Array]:
        """The origins and unit directions along which pixels (n, 2) of past frames (n,) really looked."""
        fields = zip(*(viewpoint for viewpoint, _ in self._views), strict=True)
        return self._rig.true_rays(Viewpoint(*(np.array(field)[frames] for field in fields)), pixels_uv)

    def extras(self, frame: Frame, depth: bool, scan: bool) -> Extras:
        """Of the current frame, to be recorded. A robot with no range sensors is lent a lidar."""
        if self._extras is None or self._extras[0] is not frame:  # a recording and a bag get the same
            readings = Extras(self._depth_m() if depth else None, self._scan(frame) if scan else None)
            self._extras = frame, readings
        return self._extras[1]

    def true_calibration(self) -> dict[str, float]:
        """What was drawn for this run, in the order of `CALIBRATION_NAMES`."""
        return self._rig.true_calibration() | {
            "odometry_scale": 1 + self._odometer.scale,
            "odometry_turn_scale": 1 + self._odometer.turn_scale,
            "odometry_sideways_scale": 1.0,
        }

    def drawn(self) -> dict[str, Any]:
        """What the seed chose where the scenario left it open: the building, and the mishaps so far."""
        layout = self.plan.layout
        building = {"building": layout.kind} if layout.kind else {}
        style = {"style": layout.world.style} if layout.world.styles else {}
        return (
            building
            | style
            | ({"mishaps": list(self._mishaps.happened)} if self.settings.mishaps.count else {})
        )

    def sighted_points(self, landmark_ids: Array) -> Array:
        """The true positions (n, 3) behind ideal sightings."""
        assert self._sightings is not None
        return self._sightings.points_m[landmark_ids]

    def mover_ids(self) -> Array:
        """The mover seen at each pixel of the current frame, or 0."""
        return self._rig.mover_ids(self.renderer)

    def packages(self) -> list[Package]:
        """The things to search for. Some are not in the building."""
        return list_packages(self.plan.pieces, self.settings.world.packages, self._world.palette)

    def _depth_m(self) -> Array:
        self._depth_camera = self._depth_camera or DepthCamera(self.scene, self._rig.true_camera)
        depth_m = self._depth_camera.look(self.truth.world_from_camera)
        return np.full_like(depth_m, np.nan) if self._timeline.is_blind else depth_m

    def _scan(self, frame: Frame) -> Scan:
        if self.settings.ranges and frame.ranges_m is not None:
            return Scan(self.settings.ranges, frame.ranges_m)
        return Scan(LIDAR, self._measure_ranges(LIDAR))

    def _measure_ranges(self, ring: RangeRingDatasheet) -> Array:
        pose, discs = self.truth.pose, self._world.discs()
        return measure_ranges(ring, self._physics, self.scene, pose, discs, self._range_random)

    def _drive(self, wheels: Wheels | None) -> None:
        for tick in range(self.settings.ticks_per_frame):
            pose = flatten(self._physics.world_from_body()) if tick else self.truth.pose
            wanted = wheels or self._follower.steer(pose)
            self._wheels = limit_wheels(wanted, self._wheels, self.settings.drive, self._tick_s)
            self._odometer.add(self._physics.drive(self._wheels, self._timeline.slip))

    def _settle(self, started_s: float) -> Truth:
        """Lets this frame's events and movers act, and reads the outcome."""
        time_s = len(self._views) / self.settings.camera.rate_hz
        self._timeline.advance_to(time_s)
        carry = self._timeline.carry
        if self._timeline.was_put_down and not (carry and carry.wheels_spin):
            self._wheels = Wheels()
        world_from_body = self._timeline.as_held(self._physics.world_from_body())
        pose = flatten(world_from_body)
        if time_s:
            self._world.move_crowd(self._frame_s, pose, self._wheels.speed_m_per_s)
        if self._physics.is_touching() or (self.crowd and self._touches_mover(pose)):
            self._collisions += time_s - self._touched_s > max(_SAME_CONTACT_S, 1.5 * self._frame_s)
            self._touched_s = time_s
        self._rig.move(world_from_body, self._head, self._timeline.was_put_down)
        if 0 < self._world.crowd_is_due_s <= time_s + 1e-6:
            self._world.let_crowd_in(
                self._rig.viewpoint.world_from_camera, self.settings.camera.pinhole.half_fov_rad
            )
            if not self._world.crowd_is_due_s:
                self._mishaps.note_arrival(time_s)
        self._views.append((self._rig.viewpoint, self.scene.world_from_parts))
        self.stage_s["physics"] += perf_counter() - started_s
        return Truth(time_s, pose, self._rig.viewpoint.world_from_camera, self._head, self._collisions)

    def _touches_mover(self, pose: Array) -> bool:
        x, y, radii_m = self._world.discs().T
        return bool((np.hypot(x - pose[0], y - pose[1]) < radii_m + self.settings.drive.radius_m).any())

    def _sense(self, truth: Truth, close_ups: tuple[CloseUp, ...]) -> Frame:
        self.truth, settings, started_s = truth, self.settings, perf_counter()
        is_blind, renderer = self._timeline.is_blind, self._world.renderer
        image, raw_image = self._rig.photograph(renderer, self._timeline.cover) if renderer else (None, None)
        bearings = self._sightings.sight(truth.world_from_camera) if self._sightings and not is_blind else ()
        pan_error, tilt_error = (
            self._head_random.standard_normal(2) * settings.head.encoder_sigma_rad
        ).tolist()
        head = HeadAngles(self._head.pan_rad + pan_error, self._head.tilt_rad + tilt_error)
        ranges_m = self._measure_ranges(settings.ranges) if settings.ranges else None
        self.stage_s["render"] += perf_counter() - started_s
        readings = (truth.time_s, self._odometer.pose, image, head, bearings, ranges_m, close_ups)
        return Frame(*readings, hidden=self._rig.hidden if renderer else None, raw_image=raw_image)

    def _take_close_ups(self, command: Command) -> tuple[CloseUp, ...]:
        started_s, cover = perf_counter(), self._timeline.cover
        close_ups = [
            self._rig.close_up(self.renderer, box, self.truth.time_s, cover) for box in command.close_ups
        ]
        self.stage_s["render"] += perf_counter() - started_s
        return tuple(close_ups)
