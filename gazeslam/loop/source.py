"""Where frames come from: the simulator, a recording or a log."""

from collections.abc import Mapping
from typing import Protocol

from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Command, Frame


class Source(Protocol):
    @property
    def frame_count(self) -> int | None:
        """How many frames to expect, for the progress bar. It may be approximate or unknown."""

    @property
    def stage_s(self) -> Mapping[str, float]:
        """Seconds spent so far in each of the source's own stages."""

    def first_frame(self) -> Frame: ...

    def step(self, command: Command) -> Frame | None:
        """The next frame, or None at the end. A recording ignores the command."""

    def true_pose(self) -> Array | None:
        """`(x_m, y_m, yaw_rad)` at the current frame, in the odometry's world frame; None where unknown."""

    def findings(self) -> list[Finding]:
        """What it had to put right or leave out so far, such as messages out of order."""

    def close(self) -> None: ...
