"""Messages out of a bag, with the library's failures turned into messages for the user."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.trajectory import Trajectory, normalise
from gazeslam.slam.base.geometry import Array

Message = Any  # rosbags makes its message classes at run time
Reading = tuple[int, list[float]]  # a stamp in nanoseconds, and values

# The joints of a simulated head. tf carries the same angles, but not to the last digit.
HEAD_JOINTS = ["gazeslam_head_pan", "gazeslam_head_tilt"]


def need_rosbags() -> None:
    if find_spec("rosbags") is None:
        raise InputError("bags need the optional package rosbags: pip install rosbags")


def stamp_ns(message: Message) -> int:
    """When the sensor took the reading, which is not when the bag received it."""
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def pose_row(position: Message, rotation: Message) -> list[float]:
    return [position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w]


def split_readings(place: str, readings: list[Reading]) -> tuple[Array, Array]:
    """Times in seconds, which never run backwards, and rows of finite values."""
    times_s = np.array([stamp / 10**9 for stamp, _ in readings])
    values = np.array([row for _, row in readings])
    if len(times_s) > 1 and np.ptp(times_s) == 0:
        raise InputError(f"{place}: every header has the same stamp, {times_s[0]} s")
    for row in np.flatnonzero(np.diff(times_s) < 0):
        raise InputError(f"{place}: time runs backwards, from {times_s[row]} to {times_s[row + 1]} s")
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
        raise InputError(f"{place}: the message at {times_s[row]} s holds NaN or infinity")
    return times_s, values


def trajectory_of(place: str, readings: list[Reading]) -> Trajectory:
    times_s, rows = split_readings(place, readings)
    quaternions, is_rotation = normalise(rows[:, 3:])
    for row in np.flatnonzero(~is_rotation):
        raise InputError(f"{place}: the quaternion at {times_s[row]} s is not a rotation")
    return Trajectory(times_s, rows[:, :3], quaternions)


class Bag:
    def __init__(self, path: Path) -> None:
        need_rosbags()
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore

        self.path = path
        with self._reading():
            # Bags from before ROS 2 Iron do not carry the definitions of their messages.
            self._reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            self._reader.open()
        self.duration_s = self._reader.duration / 10**9
        topics = self._reader.topics
        self.counts = {name: topic.msgcount for name, topic in topics.items() if topic.msgcount}
        self.types = {name: (topics[name].msgtype or "").rpartition("/")[2] for name in self.counts}

    def topics_of(self, *types: str) -> list[str]:
        return sorted(name for name, kind in self.types.items() if kind in types)

    def messages(self, *topics: str) -> Generator[tuple[str, Message], None, None]:
        connections = [connection for connection in self._reader.connections if connection.topic in topics]
        if connections:  # to the library, no connections means all of them
            with self._reading():
                for connection, _, data in self._reader.messages(connections):
                    yield connection.topic, self._reader.deserialize(data, connection.msgtype)

    def first(self, topic: str) -> Message:
        with closing(self.messages(topic)) as messages:
            for _, message in messages:
                return message
        raise InputError(f"{self.path}: the bag's index lists messages on {topic}, but it holds none")

    def close(self) -> None:
        self._reader.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a damaged bag raises the errors of whichever container or codec it uses
            raise InputError(
                f"{self.path}: cannot read this bag; is it damaged or cut short? {error!r}"
            ) from None
