"""What the testbed does to a robot on a mission: it puts it down somewhere, and it calls time."""

import math

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.loop.robot import Behaviour
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array, compose
from gazeslam.slam.base.sensors import Command, Frame
from gazeslam.slam.estimator import Estimator

DIRECTIONS = 24
SPARE_ROOM_M = 0.08


class TimeLimited:
    """A behaviour that also ends at `until_s`. With none inside it, the scenario's route steers."""

    def __init__(self, behaviour: Behaviour | None, until_s: float = math.inf) -> None:
        self.until_s = until_s
        self._behaviour = behaviour
        self._time_s = 0.0

    @property
    def finished(self) -> bool:
        return self._time_s >= self.until_s or (self._behaviour is not None and self._behaviour.finished)

    def route_ahead_body_m(self) -> Array | None:
        return self._behaviour.route_ahead_body_m() if self._behaviour else None

    def act(self, frame: Frame, estimate: Estimate, estimator: Estimator, command: Command) -> Command:
        self._time_s = frame.time_s
        return self._behaviour.act(frame, estimate, estimator, command) if self._behaviour else command


def pose_beside(
    pose: Array, offset_m: float, offset_rad: float, simulator: Simulator, random: np.random.Generator
) -> tuple[float, float, float]:
    """A pose at these offsets, in a random one of the directions where the robot has room."""
    turn_rad = offset_rad * random.choice([-1, 1])
    for direction_rad in random.permutation(DIRECTIONS) * math.tau / DIRECTIONS:
        step = np.array([offset_m * math.cos(direction_rad), offset_m * math.sin(direction_rad), turn_rad])
        x_m, y_m, yaw_rad = compose(pose, step).tolist()
        on_the_way_m = np.linspace(pose[:2], (x_m, y_m), 20)
        if simulator.plan.clearance_m(on_the_way_m).min() > simulator.settings.drive.radius_m + SPARE_ROOM_M:
            return x_m, y_m, yaw_rad
    raise InputError(
        f"there is no room {offset_m} m from {pose[:2].round(2).tolist()}; lower mission.offset_m"
    )
