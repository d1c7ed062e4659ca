"""The gaze policies, by name. Each takes `tilt_rad`, and its other arguments are set by `gaze.options`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.gaze.active import ActiveGaze
from gazeslam.slam.gaze.behaviours import ThreeBehaviours
from gazeslam.slam.gaze.view import GazePolicy, GazeView


@dataclass
class FixedGaze:
    """Straight ahead, unless given a pan."""

    tilt_rad: float = 0.0
    pan_rad: float = 0.0

    def choose(self, view: GazeView) -> HeadAngles:
        return HeadAngles(self.pan_rad, self.tilt_rad)


@dataclass
class SweepingGaze:
    """From side to side, whatever there is to see."""

    tilt_rad: float = 0.0
    amplitude_rad: float = 1.2
    period_s: float = 12.0

    def choose(self, view: GazeView) -> HeadAngles:
        pan_rad = self.amplitude_rad * math.sin(math.tau * view.time_s / self.period_s)
        return HeadAngles(pan_rad, self.tilt_rad)


GAZE_POLICIES: dict[str, Callable[..., GazePolicy]] = {
    "active": ActiveGaze,
    "behaviours": ThreeBehaviours,
    "fixed": FixedGaze,
    "sweep": SweepingGaze,
}
OPEN_LOOP_POLICIES = ("fixed", "sweep")  # they heed nothing but the time
