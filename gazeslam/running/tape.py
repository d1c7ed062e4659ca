"""One simulation, played again for runs that would have seen exactly the same."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numba.core import event

from gazeslam.base.errors import GazeslamError
from gazeslam.running.simulated import SimulatedSource
from gazeslam.scenarios.schema import Scenario
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Command, Frame

_MAX_BYTES = 2**31


class _Take(NamedTuple):
    command: Command | None  # that led to it
    frame: Frame  # without its image
    true_pose: Array
    stage_s: Mapping[str, float]  # what it took to simulate


class Tape(SimulatedSource):
    """The images wait in a temporary file. Whoever reaches the end of the tape drives the simulator on."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._takes: list[_Take] = []
        self.is_whole = True  # or it outgrew its limit or the disk, and cannot be played again
        first = self.simulator.first_frame()
        assert first.image is not None
        self._blank = np.empty_like(first.image)
        self._keep(None, first, dict(self.simulator.stage_s))
        self._stage_s: dict[str, float] = {}
        self._place, self._ahead_s = 0, 0.0

    @property
    def stage_s(self) -> Mapping[str, float]:
        return self._stage_s

    def clock(self) -> float:
        """Runs as if every frame were simulated and none taped, so that the runs' times stay comparable."""
        return perf_counter() + self._ahead_s

    def first_frame(self) -> Frame:
        self._place, self._stage_s = 0, dict.fromkeys(self.simulator.stage_s, 0.0)
        return self._play() if self.is_whole else self.simulator.first_frame()

    def step(self, command: Command) -> Frame | None:
        started_s = perf_counter()
        is_taped = self._place + 1 < len(self._takes)
        if not is_taped and (frame := self._simulate(command)) is None:
            return None
        self._place += 1
        take = self._takes[self._place]
        if take.command != command:
            raise GazeslamError("this run shares its frames with another, but its commands differ")
        frame = self._play() if is_taped else frame
        for stage, spent_s in take.stage_s.items():
            self._stage_s[stage] += spent_s
        self._ahead_s += sum(take.stage_s.values()) - (perf_counter() - started_s)
        return frame

    def true_pose(self) -> Array:
        return self._takes[self._place].true_pose

    def close(self) -> None:
        self._file.close()
        super().close()

    def _simulate(self, command: Command) -> Frame | None:
        before_s = dict(self.simulator.stage_s)
        with event.install_recorder("numba:compiler_lock") as compiling:
            frame = self.simulator.step(command)
        if frame is not None:
            spent_s = {stage: total_s - before_s[stage] for stage, total_s in self.simulator.stage_s.items()}
            self._keep(command, frame, self._takes[-1].stage_s if compiling.buffer else spent_s)
        return frame and _own_copy(frame)

    def _keep(self, command: Command | None, frame: Frame, stage_s: Mapping[str, float]) -> None:
        size = self._blank.nbytes
        self.is_whole &= (len(self._takes) + 1) * size <= _MAX_BYTES
        if self.is_whole:
            try:
                self._file.seek(len(self._takes) * size)
                self.is_whole = self._file.write(np.ascontiguousarray(frame.image).data) == size
            except OSError:
                self.is_whole = False
        bare = replace(_own_copy(frame), image=None, raw_image=None)
        self._takes.append(_Take(command, bare, self.simulator.truth.pose, stage_s))

    def _play(self) -> Frame:
        image = np.empty_like(self._blank, order="C")
        self._file.seek(self._place * image.nbytes)
        self._file.readinto(image.data)
        return replace(_own_copy(self._takes[self._place].frame), image=image)


def _own_copy(frame: Frame) -> Frame:
    """A plug-in may write into what it is given."""
    ranges_m = None if frame.ranges_m is None else frame.ranges_m.copy()
    return replace(frame, odometry_pose=frame.odometry_pose.copy(), ranges_m=ranges_m)
