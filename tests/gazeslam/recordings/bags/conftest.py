"""Bags as other people's drivers write them."""

from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

START_NS = 1_700_000_000 * 10**9
RED = np.full((48, 64, 3), (200, 40, 10), np.uint8)
OPTICAL = Rotation.from_quat((-0.5, 0.5, -0.5, 0.5))
STILL = Rotation.identity()


@cache
def typestore(ros):
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if ros == 1 else Stores.ROS2_HUMBLE)
    for kind in ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage") if ros == 1 else ():
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    return store


class BagBuilder:
    """Collects messages, and saves them with the bag's own clock an hour off the headers'."""

    optical = OPTICAL

    def __init__(self, ros=2):
        self.ros, self.store, self.messages = ros, typestore(ros), []

    def make(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def add(self, topic, kind, *fields):
        self.messages.append((topic, self.make(kind, *fields)))
        return self

    def header(self, time_s, frame):
        """A time of None is a stamp that was never set."""
        time_ns = 0 if time_s is None else START_NS + round(time_s * 1e9)
        stamp = self.make("builtin_interfaces/Time", *divmod(time_ns, 10**9))
        return self.make("std_msgs/Header", *[0][: 2 - self.ros], stamp, frame)

    def pose(self, topic, time_s, position_m, turn=STILL, child="base", parent="odom"):
        """Odometry, or with no child a PoseStamped."""
        point = self.make("geometry_msgs/Point", *position_m)
        pose = self.make("geometry_msgs/Pose", point, self.make("geometry_msgs/Quaternion", *turn.as_quat()))
        if child is None:
            return self.add(topic, "geometry_msgs/PoseStamped", self.header(time_s, parent), pose)
        zero = self.make("geometry_msgs/Vector3", 0, 0, 0)
        parts = (("Pose", pose), ("Twist", self.make("geometry_msgs/Twist", zero, zero)))
        parts = (self.make(f"geometry_msgs/{kind}WithCovariance", part, np.zeros(36)) for kind, part in parts)
        return self.add(topic, "nav_msgs/Odometry", self.header(time_s, parent), child, *parts)

    def odometry(self, topic="/odom", times_s=(0, 0.3, 0.6), x_m=None, child="base"):
        for time_s in times_s:
            self.pose(topic, time_s, (x_m or 2 * (time_s or 0), 0, 0), child=child)
        return self

    def images(self, encoding="rgb8", pixels=RED, topic="/cam/image_raw", times_s=(0.1, 0.4), frame="/lens"):
        for time_s in times_s:
            header = self.header(time_s, frame)
            if topic.endswith("compressed"):
                data = cv2.imencode(".png" if "png" in encoding else ".jpg", pixels)[1].ravel()
                self.add(topic, "sensor_msgs/CompressedImage", header, encoding, data)
            else:
                padding = 0 if encoding.startswith("nv") else 4
                rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
                is_big = int(pixels.dtype.byteorder == ">")
                self.add(
                    topic, "sensor_msgs/Image", header, 48, 64, encoding, is_big, rows.shape[1], rows.ravel()
                )
        return self

    def info(
        self,
        topic="/cam/camera_info",
        size=(48, 64),
        fx=50.0,
        binning=0,
        model="plumb_bob",
        distortion=(-0.2, 0.05, 0, 0, 0),
        baseline_m=0,
        turn=STILL,
        roi=(0, 0, 0, 0, False),
        projected_fx=45.0,
        frame="lens",
    ):
        matrix = np.array([fx, 0, 31.5, 0, fx + 1, 22.5, 0, 0, 1]) * bool(fx)
        projection = np.array([projected_fx, 0, 30, -projected_fx * baseline_m, 0, 46, 20, 0, 0, 0, 1, 0])
        lens = (model, np.array(distortion, float), matrix, turn.as_matrix().ravel(), projection)
        region = self.make("sensor_msgs/RegionOfInterest", *roi)
        return self.add(
            topic, "sensor_msgs/CameraInfo", self.header(0, frame), *size, *lens, binning, binning, region
        )

    def link(
        self,
        parent,
        child,
        position_m=(0, 0, 0),
        turn=STILL,
        time_s=0,
        topic="/tf",
        kind="tf2_msgs/TFMessage",
    ):
        shift = self.make("geometry_msgs/Vector3", *position_m)
        transform = self.make(
            "geometry_msgs/Transform", shift, self.make("geometry_msgs/Quaternion", *turn.as_quat())
        )
        stamped = self.make("geometry_msgs/TransformStamped", self.header(time_s, parent), child, transform)
        return self.add(topic, kind, [stamped])

    def mount(self):
        self.link("base_footprint", "base", (0, 0, 0.1))
        self.link("base", "head", (0.2, -0.1, 0.5), Rotation.from_euler("xyz", (0.02, 0.3, -0.1)))
        return self.link("head", "lens", turn=OPTICAL)

    def save(self, folder, storage="SQLITE3", compression=None, name="drive", rows=slice(None), late_s=0):
        """`compression` is a format in ROS 1, and a mode in ROS 2."""
        from rosbags import rosbag1, rosbag2

        path = folder / (f"{name}.bag" if self.ros == 1 else name)
        if self.ros == 1:
            writer, serialise = rosbag1.Writer(path), self.store.serialize_ros1
            writer.chunk_threshold = 30_000
            if compression:
                writer.set_compression(writer.CompressionFormat[compression])
        else:
            writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
            serialise = self.store.serialize_cdr
            if compression:
                writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        connections = {}
        with writer:
            for index, (topic, message) in list(enumerate(self.messages))[rows]:
                kind = message.__msgtype__
                if (topic, kind) not in connections:
                    connections[topic, kind] = writer.add_connection(topic, kind, typestore=self.store)
                received_ns = START_NS + (3600 + late_s) * 10**9 + index
                writer.write(connections[topic, kind], received_ns, serialise(message, kind))
        return path


@pytest.fixture
def build():
    pytest.importorskip("rosbags")
    return BagBuilder


@pytest.fixture
def seen(build):
    """A bag with odometry, images and their calibration, and as yet no tf."""
    return build().odometry().images().info()


@pytest.fixture
def camera_poses(play):
    """A function from a bag to the camera's pose on the body at each frame, as the estimator takes it."""

    def read(path, overrides=None):
        settings, frames, _ = play(path, overrides)
        poses = [frame.body_from_camera for frame in frames]
        on_head = [settings.camera.body_from_camera(frame.head) for frame in frames]
        return np.array(on_head if poses[0] is None else poses)

    return read
