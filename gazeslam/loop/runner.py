"""The run loop, the same for simulation, replay and the Gymnasium environment."""

from collections.abc import Callable
from time import perf_counter
from typing import Protocol

from gazeslam.base.text import Progress
from gazeslam.loop.diary import OPEN_DIARY, Diary
from gazeslam.loop.log import Log
from gazeslam.loop.robot import Robot
from gazeslam.loop.source import Source
from gazeslam.loop.timing import FrameTimes
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.sensors import Frame


class Watcher(Protocol):
    """Sees each frame once it is logged, and is not timed: a judge, a recorder, a video."""

    def __call__(self, frame: Frame, estimate: Estimate) -> None: ...


class Loop:
    def __init__(self, source: Source, robot: Robot, clock: Callable[[], float] = perf_counter) -> None:
        self._clock = clock  # of the source's steps
        self.source = source
        self.robot = robot
        self.log = Log()
        self.diary = Diary()
        self.times = FrameTimes()
        self.watchers: list[Watcher] = []
        self.frame_number = 0  # of the frame in hand, or of the one being fetched
        self.cut_short = False
        self._spent_s = {"loop": 0.0, "estimator": 0.0}

    def run(self, max_frames: int | None = None, progress: Progress | None = None) -> None:
        total = min(filter(None, (max_frames, self.source.frame_count)), default=None)
        with self.times.running():
            frame: Frame | None = self.source.first_frame()
            while frame is not None:
                if len(self.log) == max_frames:
                    self.cut_short = True
                    return
                frame = self.act(frame, self.perceive(frame))
                if progress:
                    progress(len(self.log), total and max(total, len(self.log)))

    def perceive(self, frame: Frame) -> Estimate:
        start_s = perf_counter()
        self.diary.frame = len(self.log)
        OPEN_DIARY.set(self.diary)
        estimate = self.robot.perceive(frame)
        self._spent_s["estimator"] += perf_counter() - start_s
        self.log.add(frame, estimate, self.source.true_pose())
        self._spent_s["loop"] += perf_counter() - start_s
        return estimate

    def act(self, frame: Frame, estimate: Estimate) -> Frame | None:
        """Decide and move. Returns the next frame, or None at the end."""
        start_s = perf_counter()
        OPEN_DIARY.set(self.diary)
        command = self.robot.decide(frame, estimate)
        decided_s = perf_counter()
        for watcher in self.watchers:
            watcher(frame, estimate)
        self.frame_number += 1
        watched_s = self._clock()
        following = None if self.robot.finished else self.source.step(command)
        self._spent_s["loop"] += decided_s - start_s + self._clock() - watched_s
        self.times.lap({**self.source.stage_s, **self.robot.stage_s, **self._spent_s})
        return following
