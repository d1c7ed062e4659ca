"""Messages out of a bag, in the order of their own stamps."""

from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.series import MAX_DISORDER_S, disorder_s
from gazeslam.recordings.account import Account
from gazeslam.recordings.bags.storage.finding import listed_parts, numbered_parts, several_bags, sibling_parts
from gazeslam.recordings.odometry import MAX_DURATION_S
from gazeslam.slam.base.geometry import Array

Message = Any  # rosbags makes its message classes at run time

# The joints of a simulated head. tf carries the same angles, but not to the last digit.
HEAD_JOINTS = ["gazeslam_head_pan", "gazeslam_head_tilt"]
# tf2 takes a stamp of zero to mean "the latest", so a written bag has this stamp for time zero. Shifting
# every stamp instead would put another system's poses on a different clock from the run's truth.
FIRST_STAMP_NS = 1
_TF_KINDS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_STANDARD_PACKAGES = ("sensor_msgs", "nav_msgs", "geometry_msgs")
_PART_PAUSE_NS = 5 * 10**9


def need_rosbags() -> None:
    if find_spec("rosbags") is None:
        raise InputError("bags need the optional package rosbags: pip install rosbags")


def stamp_s(message: Message) -> float:
    """When the sensor took the reading, which is not when the bag received it."""
    stamp_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
    return 0.0 if stamp_ns == FIRST_STAMP_NS else stamp_ns / 10**9


def pose_row(message: Message) -> list[float]:
    """The position and the quaternion of a transform, a pose or odometry."""
    if hasattr(message, "transform"):
        position, rotation = message.transform.translation, message.transform.rotation
    else:
        pose = getattr(message.pose, "pose", message.pose)  # with a covariance or without
        position, rotation = pose.position, pose.orientation
    return [position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w]


def rows_in_order(path: Path, stream: str, stamps_s: Sequence[float] | Array, account: Account) -> Array:
    """The messages to use, by rising stamp. Late ones are put in place; wild or repeated ones go."""
    times_s = np.asarray(stamps_s)
    if len(times_s) > 1 and np.ptp(times_s) == 0:
        raise InputError(f"{path}, {stream}: every header has the same stamp, {times_s[0]} s")
    rows = np.flatnonzero(times_s) if times_s.any() else np.arange(len(times_s))
    if len(rows) and not times_s[0] and times_s[rows].min() <= 2.5 * _usual_step_s(times_s[rows]):
        rows = np.append(0, rows)  # a simulator's clock starts at zero; elsewhere zero is a stamp never set
    rows = rows[np.abs(times_s[rows] - np.sort(times_s[rows])[len(rows) // 2]) <= MAX_DURATION_S]
    errors_s = disorder_s(times_s[rows])
    is_near = errors_s <= MAX_DISORDER_S
    if (~is_near).sum() > max(2, len(rows) / 10):
        before, after = times_s[rows][np.diff(times_s[rows]).argmin() :][:2]
        raise InputError(
            f"{path}, {stream}: time runs backwards, from {before} to {after} s, and stays there; "
            "if the clock was restarted, cut the bag in two"
        )
    kept = rows[is_near][np.unique(times_s[rows[is_near]], return_index=True)[1]]
    if moved := np.isin(kept, rows[errors_s > 0]).sum():
        account.note(f"Messages of {stream} that were put in order of time: {moved}.")
    what = f"Messages of {stream} left out for a stamp that is zero, repeated or far out of order"
    account.count(what, len(times_s) - len(kept), len(times_s))
    return kept


def _usual_step_s(times_s: Array) -> float:
    return float(np.median(np.diff(np.sort(times_s)))) if len(times_s) > 1 else 1.0


@cache
def _typestore(is_ros1: bool) -> Any:
    """The messages that we read are the same in every release, so a bag's own definitions are not needed."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    for kind in _TF_KINDS if is_ros1 else ():
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    return store


class Bag:
    """A file, or a folder of parts."""

    def __init__(self, path: Path, account: Account) -> None:
        need_rosbags()
        from gazeslam.recordings.bags.storage.parts import Part

        self.path, self._account = path, account
        listed = listed_parts(path) if path.is_dir() else [path]
        files = [file for file in listed if file.exists()] or numbered_parts(path)
        with ExitStack() as stack:
            parts = [Part(file, stack) for file in files]
            self._parts = [part for part in parts if part.counts]
            if not self._parts:
                cause = next((part.damage for part in parts if part.damage), "it holds no messages")
                raise InputError(f"{path}: cannot read this bag; is it damaged or cut short? {cause}")
            pauses_ns = (abs(b.span_ns[0] - a.span_ns[1]) for a, b in pairwise(self._parts))
            if not listed and max(pauses_ns, default=0) > _PART_PAUSE_NS:
                raise several_bags(path, files)
            self.close = stack.pop_all().close
        if not path.is_dir() and len(siblings := sibling_parts(path)) > 1 and path in siblings:
            account.note(
                f"If {path.name} is one of {len(siblings)} parts, name their folder to replay them all."
            )
        for file in listed:
            if not file.exists():
                account.note(f"The bag's part {file.name} is missing.", "doubtful")
        for part in parts:
            self._note_damage(part)
        self._channels = sum((part.counts for part in self._parts), Counter())
        self.counts: Counter[str] = Counter()
        self.types: dict[str, str] = {}
        for channel, count in self._channels.most_common():
            self.counts[channel.topic] += count
            self.types.setdefault(channel.topic, _short_kind(channel.kind))

    def topics_of(self, *types: str) -> list[str]:
        return sorted(name for name, kind in self.types.items() if kind in types)

    def messages(self, *topics: str) -> Generator[tuple[str, Message], None, None]:
        channels = {
            channel
            for channel in self._channels
            if channel.topic in topics and _short_kind(channel.kind) == self.types[channel.topic]
        }
        for part in self._parts if channels else ():
            for channel, _, data in part.records(channels):
                store = _typestore(channel.is_ros1)
                try:
                    decode = store.deserialize_ros1 if channel.is_ros1 else store.deserialize_cdr
                    message = decode(data, channel.kind)
                except Exception:  # the decoder raises whatever the bytes lead it to
                    self._account.note(f"Damaged messages of {channel.topic} were left out.", "doubtful")
                else:
                    yield channel.topic, message
            self._note_damage(part)

    def first(self, topic: str) -> Message:
        with closing(self.messages(topic)) as messages:
            for _, message in messages:
                return message
        raise InputError(f"{self.path}: cannot read this bag; no message on {topic} is whole")

    def _note_damage(self, part: Any) -> None:
        if part.damage:
            self._account.note(f"{part.path.name} is cut short or damaged, and was read as far as it goes.")


def _short_kind(kind: str) -> str:
    """As in `Image`. Another package's message of that name is not the same, and keeps its package."""
    package, name = kind.partition("/")[0], kind.rpartition("/")[2]
    return (
        "TFMessage" if kind in _TF_KINDS else name if package in _STANDARD_PACKAGES else f"{package}/{name}"
    )
