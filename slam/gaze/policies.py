"""The gaze policies, by name."""

import math
from collections.abc import Callable

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.gaze.active import ActiveGaze
from gazeslam.slam.gaze.behaviours import ThreeBehaviours
from gazeslam.slam.gaze.view import GazePolicy, GazeView


class FixedGaze:
    """Straight ahead."""

    def choose(self, view: GazeView) -> HeadAngles:
        return HeadAngles()


class SweepingGaze:
    """From side to side, whatever there is to see."""

    AMPLITUDE_RAD, PERIOD_S = 1.2, 12.0

    def choose(self, view: GazeView) -> HeadAngles:
        return HeadAngles(self.AMPLITUDE_RAD * math.sin(math.tau * view.time_s / self.PERIOD_S))


GAZE_POLICIES: dict[str, Callable[[], GazePolicy]] = {
    "active": ActiveGaze,
    "behaviours": ThreeBehaviours,
    "fixed": FixedGaze,
    "sweep": SweepingGaze,
}
