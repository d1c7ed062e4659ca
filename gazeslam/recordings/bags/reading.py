"""A bag as a recording."""

import logging
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.recordings.bags import images
from gazeslam.recordings.bags.access import (
    HEAD_JOINTS,
    Bag,
    Message,
    Reading,
    pose_row,
    split_readings,
    stamp_ns,
    trajectory_of,
)
from gazeslam.recordings.bags.mount import TransformTree
from gazeslam.recordings.bags.topics import choose_topics
from gazeslam.recordings.recording import Capture, Captures, Recording, body_poses
from gazeslam.recordings.settings import RecordedCamera, StatedSettings, Topics
from gazeslam.slam.base.lens import Undistorter

_log = logging.getLogger(__name__)


def open_bag(path: Path, stated: StatedSettings) -> Recording:
    with closing(Bag(path)) as bag:
        topics = choose_topics(bag, stated)
        assert topics.image and topics.odometry
        image = bag.first(topics.image)
        camera = _calibration(bag, topics, image, stated)
        tree = TransformTree(str(path))
        poses, head = _read_motion(bag, topics, tree)
        frames = bag.first(topics.odometry).child_frame_id or "base_link", image.header.frame_id
        if not stated.has_mount or (head is None and tree.joins(*frames)):
            mount, head = tree.mount(*frames)
            camera |= mount
        settings = stated.over({"camera": camera, "topics": topics.model_dump()})
        count = bag.counts[topics.image]
        first_s = stamp_ns(image) / 10**9 + settings.camera.time_offset_s
        span_s = (first_s, first_s + bag.duration_s)
    captures = Captures(_decode(path, topics.image, settings.camera), count, span_s)
    return Recording(path, settings, captures, poses[topics.odometry], head, poses.get(topics.truth or ""))


def _calibration(bag: Bag, topics: Topics, image: Message, stated: StatedSettings) -> dict[str, Any]:
    height, width = images.decode(image, f"{bag.path}, {topics.image}").shape[:2]
    camera: dict[str, Any] = {"width": width, "height": height}
    if topics.camera_info:
        rectified = "rect" in (topics.image or "").replace("/", "_").split("_")
        place = f"{bag.path}, {topics.camera_info}"
        try:
            camera |= images.calibration(bag.first(topics.camera_info), rectified, (width, height), place)
        except InputError:
            if not stated.has_focal_length:
                raise
    if stated.has_focal_length:
        camera |= {"fx": None, "fy": None}  # or the bag's would go before a stated field of view
    return camera


def _read_motion(bag: Bag, topics: Topics, tree: TransformTree) -> tuple[dict[str, Series], Series | None]:
    """Poses by topic and a simulated head's angles, in one pass, which also fills the tree."""
    pose_topics = [topic for topic in (topics.odometry, topics.truth) if topic]
    tf_topics = bag.topics_of("TFMessage", "tfMessage")
    readings: dict[str, list[Reading]] = defaultdict(list)
    angles: list[Reading] = []
    for topic, message in bag.messages(*pose_topics, *tf_topics, *bag.topics_of("JointState")):
        if topic in pose_topics:
            readings[topic].append((stamp_ns(message), _pose_of(message)))
        elif topic in tf_topics:
            tree.add(message)
        elif list(message.name) == HEAD_JOINTS:
            angles.append((stamp_ns(message), message.position.tolist()))
    places = {topic: f"{bag.path}, {topic}" for topic in pose_topics}
    poses = {
        topic: body_poses(place, trajectory_of(place, readings[topic])) for topic, place in places.items()
    }
    return poses, Series(*split_readings(f"{bag.path}, head", angles), first_angle=0) if angles else None


def _pose_of(message: Message) -> list[float]:
    if hasattr(message, "transform"):
        return pose_row(message.transform.translation, message.transform.rotation)
    pose = getattr(message.pose, "pose", message.pose)  # with a covariance or without
    return pose_row(pose.position, pose.orientation)


def _decode(path: Path, topic: str, camera: RecordedCamera) -> Generator[Capture, None, None]:
    lens, last_ns, repeats = Undistorter(camera), None, 0
    with closing(Bag(path)) as bag, closing(bag.messages(topic)) as messages:
        for _, message in messages:
            time_ns = stamp_ns(message)
            place = f"{path}, {topic} at {time_ns / 10**9} s"
            if last_ns is not None and time_ns < last_ns:
                raise InputError(f"{place}: time runs backwards, from {last_ns / 10**9} s")
            if time_ns == last_ns:
                repeats += 1
                continue
            last_ns = time_ns
            yield Capture(
                time_ns / 10**9 + camera.time_offset_s, lens.undistort(images.decode(message, place), place)
            )
    if repeats:
        _log.warning("%s: images left out for repeating the stamp before them: %d", path, repeats)
