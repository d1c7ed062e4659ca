"""A bag as a recording."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.recordings.account import Account
from gazeslam.recordings.bags.access import HEAD_JOINTS, Bag, Message, rows_in_order, stamp_s
from gazeslam.recordings.bags.camera import CameraLog, calibration_of
from gazeslam.recordings.bags.poses import PoseLog, base_odometry, base_truth, poses_in_tf, truth_in_tf
from gazeslam.recordings.bags.tf.collecting import TransformLog, frame_name, no_path
from gazeslam.recordings.bags.tf.robot import (
    find_base,
    in_optical_axes,
    odometry_in_tf,
    on_robot,
    optical_from_camera,
)
from gazeslam.recordings.bags.topics import choose_topics, lacking, tf_ranks
from gazeslam.recordings.cameras.calibration import LensCalibration, is_rectified, lens_keys
from gazeslam.recordings.cameras.files import stated_calibration
from gazeslam.recordings.cameras.mount import ABOVE_BASE_LINK, Mount, camera_poses, describe_camera, fit_mount
from gazeslam.recordings.folders.layout import read_truth
from gazeslam.recordings.folders.odometry import read_odometry
from gazeslam.recordings.recording import Captures, Recording
from gazeslam.recordings.settings import StatedSettings
from gazeslam.recordings.transforms import TransformTree, is_known
from gazeslam.slam.base.geometry import Array

_NO_ODOMETRY = "no odometry (nav_msgs/Odometry, a link from odom in tf, or a table as files.odometry)"
_STATE_MOUNT = "set camera.mount_xyz_m and camera.mount_rpy_rad"


def open_bag(path: Path, stated: StatedSettings) -> Recording:
    account = Account()
    with ExitStack() as stack:
        bag = Bag(path, account)
        stack.callback(bag.close)
        recording = _BagReader(bag, stated, account).recording()
        recording.release = stack.pop_all().close
    return recording


class _BagReader:
    """Reads all but the pixels in one pass, and then settles the frames, the camera and the poses."""

    def __init__(self, bag: Bag, stated: StatedSettings, account: Account) -> None:
        self._bag, self._stated, self._account, self._given = bag, stated, account, stated.alone
        self._topics = topics = choose_topics(bag, stated)
        self._transforms = TransformLog(tf_ranks(bag, topics))
        self._require_topics()
        self._camera = CameraLog(bag, topics["image"], account)
        self._poses = {role: PoseLog(topics[role]) for role in ("odometry", "truth") if role in topics}
        self._true_transforms = TransformLog(
            [[topics["truth"], f"{topics['truth']}_static"]] if "truth" in topics else []
        )
        self._joints: list[list[float]] = []
        self._read()
        self._camera.require_images()
        self._find_frames()

    def recording(self) -> Recording:
        path, stated, account, camera = self._bag.path, self._stated, self._account, self._camera
        topic = self._topics["image"]
        rows = rows_in_order(path, topic, camera.stamps_s, account)
        account.understood["images"] = f"{topic}: {len(rows)} of {camera.encoding}"
        times_s = np.array(camera.stamps_s)[rows] + self._given.camera.time_offset_s
        rectified = is_rectified(topic, stated)
        lens = stated_calibration(stated, topic)
        if camera.info and not lens:
            lens = calibration_of(
                camera.info, f"{path}, {self._topics['camera_info']}", camera.size, rectified
            )
        keys = lens_keys(lens, camera.size, rectified, stated, account)
        head, mount = self._simulated_head(), None
        if head is None and (not stated.has_mount or on_robot(self._tree, self._base, self._optical)):
            placed, mount = self._mount(times_s, lens, rectified)
            rows, times_s, keys = rows[placed], times_s[placed], keys | mount.keys
            if not (stated.has_mount or "footprint" in self._base.lower()):
                keys |= ABOVE_BASE_LINK
                account.understood["height"] = f"above {self._base}, since tf has no base_footprint"
        settings = stated.over({"camera": keys, "topics": self._topics})
        settings = mount.settle(settings) if mount else settings
        account.understood |= describe_camera(settings.camera, mount)
        truth = self._truth(camera_poses(settings.camera, head, mount, times_s))
        if self._given.files.odometry:
            odometry = read_odometry(self._given.files.odometry, settings.speeds, truth, account)
        else:
            odometry = base_odometry(path, self._poses["odometry"], self._tree, self._base, account)
        captures = Captures(
            camera.captures(rows, settings.camera, mount), len(rows), (times_s[0], times_s[-1])
        )
        return Recording(path, settings, captures, odometry, head, truth, account=account)

    def _require_topics(self) -> None:
        topics, stated, has_tf = self._topics, self._stated, bool(self._transforms.topics)
        lacks = []
        if "image" not in topics:
            lacks.append("no camera images (sensor_msgs/Image or CompressedImage)")
        elif not ("camera_info" in topics or stated.has_focal_length or self._given.camera.calibration):
            lacks.append(
                "no calibration for its images (sensor_msgs/CameraInfo; or set camera.calibration to a "
                "file, or camera.fx, fy, cx, cy and distortion)"
            )
        if not ("odometry" in topics or has_tf or self._given.files.odometry):
            lacks.append(_NO_ODOMETRY)
        if "image" in topics and not has_tf and not stated.has_mount:
            lacks.append(f"no tf to place the camera (or {_STATE_MOUNT})")
        if lacks:
            raise lacking(self._bag, lacks)

    def _read(self) -> None:
        bag = self._bag
        takers: list[tuple[str | None, Callable[[Message], None]]] = [
            (self._topics["image"], self._camera.add_image),
            (self._topics.get("camera_info"), self._camera.add_info),
            *((log.topic, log.add) for log in self._poses.values() if bag.types[log.topic] != "TFMessage"),
            *((topic, self._add_joints) for topic in bag.topics_of("JointState") if self._stated.has_mount),
        ]
        logs = [(topic, log) for log in (self._transforms, self._true_transforms) for topic in log.topics]
        logs = [(topic, log) for topic, log in logs if bag.types.get(topic) == "TFMessage"]
        for topic, message in bag.messages(*(name for name, _ in (*takers, *logs) if name)):
            for name, take in takers:
                if name == topic:
                    take(message)
            for name, log in logs:
                if name == topic:
                    log.add(topic, message)

    def _add_joints(self, message: Message) -> None:
        if list(message.name) == HEAD_JOINTS:
            self._joints.append([stamp_s(message), *message.position.tolist()])

    def _simulated_head(self) -> Series | None:
        """The joints count from the mount that the run saved beside its bag."""
        joints = np.array(self._joints)
        return Series(joints[:, 0], joints[:, 1:], first_angle=0) if len(joints) else None

    def _find_frames(self) -> None:
        path, given, camera = self._bag.path, self._given.frames, self._camera
        tree = self._transforms.tree(path, self._account)
        named = [
            frame_name(name) for name in (camera.frame, camera.info.header.frame_id if camera.info else "")
        ]
        self._optical = frame_name(
            given.camera or next((name for name in named if name in tree.frames), named[0])
        )
        log = self._poses.get("odometry", PoseLog(""))
        in_tf = not self._given.files.odometry and self._bag.types.get(log.topic, "TFMessage") == "TFMessage"
        if in_tf:
            link = odometry_in_tf(path, tree, self._optical, self._stated)
            if link is None:
                raise lacking(self._bag, [f"{_NO_ODOMETRY}; frames.odometry names another frame than odom"])
            log.parent, log.child = link
        carrier = find_base(tree, self._optical, log.parent, footprint=False) or find_base(
            tree, self._optical
        )
        log.child = frame_name(given.body or log.child or carrier or "base_link")
        self._base = find_base(tree, log.child, log.parent) or log.child
        used = [self._base, self._optical, log.child, *[log.parent] * in_tf]
        self._tree: TransformTree = self._transforms.tree(path, self._account, used)
        if in_tf:
            topic = log.topic or next(
                name for name in self._transforms.topics if not name.endswith("_static")
            )
            self._poses["odometry"] = poses_in_tf(topic, self._tree, log.parent, log.child)

    def _mount(self, times_s: Array, lens: LensCalibration | None, rectified: bool) -> tuple[Array, Mount]:
        """Which of the images tf places, and the mount at those."""
        path, tree, frame, account = self._bag.path, self._tree, self._optical, self._account
        if not on_robot(tree, self._base, frame):
            raise no_path(
                path, tree, self._base, frame, f"set frames.body and frames.camera, or {_STATE_MOUNT}"
            )
        poses = tree.lookup(self._base, frame, times_s)
        placed = is_known(poses)
        if not placed.any():
            first_s, last_s = tree.times_s(self._base, frame)[[0, -1]]
            raise InputError(
                f"{path}: the images run from {times_s[0]:.3f} to {times_s[-1]:.3f} s but the camera's tf "
                f"from {first_s:.3f} to {last_s:.3f} s; "
                "join their clocks with camera.time_offset_s"
            )
        account.count(
            "Images left out for lying before or after the camera's tf", (~placed).sum(), len(placed)
        )
        turn = in_optical_axes(path, tree, frame, poses[placed], self._stated, account)
        if lens:
            turn = turn @ optical_from_camera(tree, frame, turn, lens, rectified, times_s[placed][0])
        account.understood["robot's frame"] = f"{self._base}, by {', '.join(self._transforms.topics)}"
        return placed, fit_mount(poses[placed] @ turn, self._stated, account)

    def _truth(self, body_from_camera: Callable[[Array], Array]) -> Series | None:
        path, follows = self._bag.path, self._given.frames.truth
        if self._given.files.truth:
            return read_truth(self._given.files.truth, follows, body_from_camera, self._account)
        if "truth" not in self._poses:
            return None
        log = self._poses["truth"]
        if self._bag.types[log.topic] == "TFMessage":
            log = truth_in_tf(path, log.topic, self._true_transforms, self._tree, self._base, follows)
        return base_truth(path, log, self._tree, self._base, follows, body_from_camera, self._account)
