"""Bags as other people's drivers write them, and the three real ones."""

from contextlib import closing

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.base.errors import InputError
from gazeslam.recordings.bags import images
from gazeslam.recordings.bags.access import Bag
from gazeslam.recordings.bags.mount import TransformTree
from gazeslam.slam.base.camera import HeadAngles

rosbags = pytest.importorskip("rosbags")
from rosbags import rosbag1, rosbag2  # noqa: E402
from rosbags.typesys import Stores, get_types_from_msg, get_typestore  # noqa: E402

RGB = np.full((48, 64, 3), (200, 40, 10), np.uint8)
BGR = np.ascontiguousarray(RGB[..., ::-1])
MOSAIC = np.tile(np.array([[200, 40], [40, 10]], np.uint8), (24, 32))
OPTICAL_XYZW = (-0.5, 0.5, -0.5, 0.5)
START_NS = 1_700_000_000 * 10**9
STORES = {1: get_typestore(Stores.ROS1_NOETIC), 2: get_typestore(Stores.ROS2_HUMBLE)}
STORES[1].register(
    get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
)


class Robot:
    """Collects messages, and saves them with the bag's own clock an hour off the headers'."""

    def __init__(self, ros=2):
        self.ros, self.store, self.messages = ros, STORES[ros], []

    def make(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, time_s, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(START_NS + round(time_s * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0][: 2 - self.ros], stamp, frame)

    def odometry(self, topic="/odom", times_s=(0, 0.3, 0.6), x_m=None):
        zero = self.make("geometry_msgs/Vector3", 0, 0, 0)
        twist = self.make("geometry_msgs/Twist", zero, zero)
        for time_s in times_s:
            point = self.make("geometry_msgs/Point", x_m or 2 * time_s, 0, 0)
            pose = self.make("geometry_msgs/Pose", point, self.make("geometry_msgs/Quaternion", 0, 0, 0, 1))
            parts = (("Pose", pose), ("Twist", twist))
            parts = (
                self.make(f"geometry_msgs/{kind}WithCovariance", part, np.zeros(36)) for kind, part in parts
            )
            self.messages.append(
                (topic, self.make("nav_msgs/Odometry", self.header(time_s, "odom"), "base", *parts))
            )
        return self

    def images(self, encoding="rgb8", pixels=RGB, topic="/cam/image_raw", times_s=(0.1, 0.4)):
        for time_s in times_s:
            header = self.header(time_s, "/lens")
            if topic.endswith("compressed"):
                data = cv2.imencode(".png" if "png" in encoding else ".jpg", pixels)[1].ravel()
                message = self.make("sensor_msgs/CompressedImage", header, encoding, data)
            else:
                rows = np.pad(pixels.reshape(48, -1).view(np.uint8), ((0, 0), (0, 4)))
                is_big = int(pixels.dtype.byteorder == ">")
                message = self.make(
                    "sensor_msgs/Image", header, 48, 64, encoding, is_big, rows.shape[1], rows.ravel()
                )
            self.messages.append((topic, message))
        return self

    def info(self, topic="/cam/camera_info", size=(48, 64), fx=50.0, binning=0):
        matrix = np.array([fx, 0, 31.5, 0, fx + 1, 22.5, 0, 0, 1])
        projection = np.array([45.0, 0, 30, 0, 0, 46, 20, 0, 0, 0, 1, 0])
        lens = ("plumb_bob", np.array([-0.2, 0.05, 0, 0, 0]), matrix, np.eye(3).ravel(), projection)
        roi = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        header = self.header(0, "lens")
        self.messages.append(
            (topic, self.make("sensor_msgs/CameraInfo", header, *size, *lens, binning, binning, roi))
        )
        return self

    def link(self, parent, child, position_m=(0, 0, 0), xyzw=(0, 0, 0, 1), time_s=0):
        parts = self.make("geometry_msgs/Vector3", *position_m), self.make("geometry_msgs/Quaternion", *xyzw)
        transform = self.make("geometry_msgs/Transform", *parts)
        stamped = self.make("geometry_msgs/TransformStamped", self.header(time_s, parent), child, transform)
        self.messages.append(("/tf", self.make("tf2_msgs/TFMessage", [stamped])))
        return self

    def mount(self):
        self.link("base_footprint", "base", (0, 0, 0.1))
        self.link("base", "head", (0.2, -0.1, 0.5), Rotation.from_euler("xyz", (0.02, 0.3, -0.1)).as_quat())
        return self.link("head", "lens", xyzw=OPTICAL_XYZW)

    def save(self, folder, storage="SQLITE3"):
        path = folder / ("drive.bag" if self.ros == 1 else "drive")
        if self.ros == 1:
            writer, serialise = rosbag1.Writer(path), self.store.serialize_ros1
        else:
            writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
            serialise = self.store.serialize_cdr
        connections = {}
        with writer:
            for index, (topic, message) in enumerate(self.messages):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connections[topic], START_NS + 3600 * 10**9 + index, serialise(message, kind))
        return path


@pytest.mark.parametrize(("ros", "storage"), [(1, None), (2, "SQLITE3"), (2, "MCAP")])
def test_a_bag_gives_calibration_mount_and_odometry_at_the_header_stamps(play, tmp_path, ros, storage):
    robot = Robot(ros).odometry().odometry("/ground_truth/state").images().info().mount()
    robot.images("16UC1", MOSAIC.astype("<u2"), "/cam/depth/image_raw").info("/cam/depth/camera_info", fx=9)
    settings, frames, truth = play(
        robot.images("jpeg", BGR, "/cam/image_raw/compressed").save(tmp_path, storage)
    )
    assert settings.camera.intrinsics == (50, 51, 31.5, 22.5) and settings.camera.distortion[0] == -0.2
    assert settings.camera.mount_xyz_m == pytest.approx((0.2, -0.1, 0.6))
    assert settings.camera.mount_rpy_rad == pytest.approx((0.02, 0.3, -0.1))
    assert [frame.time_s - 1.7e9 for frame in frames] == pytest.approx([0.1, 0.4], abs=1e-6)
    assert [frames[1].odometry_pose[0], truth[1][0]] == pytest.approx([0.8, 0.8], abs=1e-5)


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", RGB),
        ("bgr8", BGR),
        ("bgra8", cv2.cvtColor(BGR, cv2.COLOR_BGR2BGRA)),
        ("rgb16", RGB.astype("<u2") << 8),
        ("rgb16", (RGB.astype("<u2") << 8).astype(">u2")),
        ("bayer_rggb8", MOSAIC),
        ("bayer_grbg8", np.roll(MOSAIC, 1, axis=1)),
        ("yuv422", cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_UYVY)),
        ("yuv422_yuy2", cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_YUY2)),
        ("jpg", BGR),
        ("rgb8; jpeg compressed bgr8", BGR),
        ("rgb8; png compressed rgb8", RGB),
        ("bayer_rggb8; png compressed ", MOSAIC),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_red_target_stays_red(play, tmp_path, encoding, pixels):
    topic = "/cam/image/compressed" if "g " in encoding or encoding == "jpg" else "/cam/image"
    _, frames, _ = play(Robot().odometry().images(encoding, pixels, topic).info().mount().save(tmp_path))
    np.testing.assert_allclose(frames[0].image[24, 32], (200, 40, 10), atol=3)


def test_rectified_and_binned_images_get_their_own_calibration(play, tmp_path):
    robot = Robot().odometry().images(topic="/cam/image_rect_color").info(size=(96, 128), binning=2).mount()
    camera = play(robot.save(tmp_path))[0].camera
    assert (camera.intrinsics, camera.distortion) == ((22.5, 23, 14.75, 9.75), ())


def test_a_panning_camera_becomes_head_angles(play, tmp_path):
    robot = Robot().odometry().images().info().link("head", "lens", xyzw=OPTICAL_XYZW)
    for time_s in (0, 0.5):
        robot.link("base", "head", (0, 0, 1), Rotation.from_euler("yz", (0.2, time_s)).as_quat(), time_s)
    assert play(robot.save(tmp_path))[1][1].head == pytest.approx(HeadAngles(0.4, -0.2), abs=1e-5)


@pytest.mark.parametrize(
    ("xyzw", "pitch_rad"), [((0, 0, 0, 1), 0), ((0.5**0.5, -(0.5**0.5), 0, 0), np.pi / 2)]
)
def test_a_frame_with_body_axes_or_one_that_looks_down_keeps_its_direction(play, tmp_path, xyzw, pitch_rad):
    settings, _, _ = play(Robot().odometry().images().info().link("base", "lens", xyzw=xyzw).save(tmp_path))
    assert settings.camera.mount_rpy_rad == pytest.approx((0, pitch_rad, 0), abs=1e-7)


def test_settings_stand_in_for_what_a_bag_lacks_and_choose_among_topics(play, tmp_path):
    path = Robot().odometry().odometry("/filtered", x_m=7).images().info(fx=0).save(tmp_path)
    with pytest.raises(InputError, match=r"--set topics.odometry=/filtered\n  --set topics.odometry=/odom"):
        play(path)
    stated = {"topics.odometry": "filtered", "camera.fx": 70, "camera.mount_xyz_m": [0, 0, 1]}
    settings, frames, _ = play(path, stated)
    assert (settings.camera.fx, frames[0].odometry_pose[0]) == (70, 7)
    with pytest.raises(InputError, match="did you mean '/odom'"):
        play(path, stated | {"topics.odometry": "/odon"})


@pytest.mark.parametrize(
    ("robot", "message"),
    [
        (Robot().odometry().images().mount(), "no calibration"),
        (Robot().odometry().images().info(fx=0).mount(), "not calibrated"),
        (Robot().odometry().images().info(size=(96, 128)).mount(), "calibration is for 128x96 images"),
        (Robot().odometry().images().info().link("odom", "base"), "tf does not join 'base' and '/lens'"),
        (Robot().odometry().images("nv24").info().mount(), "the encoding is 'nv24'"),
        (Robot().odometry().images("rgba8").info().mount(), "bytes are not a 64x48 rgba8 image"),
        (Robot().odometry().images(times_s=(0.4, 0.1)).info().mount(), "image_raw .* time runs backwards"),
        (Robot().odometry(times_s=(0, 0.6, 0.3)).images().info().mount(), "/odom: time runs backwards"),
        (Robot().odometry(times_s=(0, 0)).images().info().mount(), "every header has the same stamp"),
        (Robot().odometry(times_s=(50, 51)).images().info().mount(), "camera.time_offset_s"),
        (Robot().odometry(x_m=np.nan).images().info().mount(), "/odom: the message at .* holds NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_bag_is_refused_with_its_cause(play, tmp_path, robot, message):
    with pytest.raises(InputError, match=message):
        play(robot.save(tmp_path))


@pytest.mark.parametrize(("ros", "storage"), [(1, None), (2, "SQLITE3"), (2, "MCAP")])
def test_a_bag_cut_short_is_refused_by_name(play, tmp_path, ros, storage):
    path = Robot(ros).odometry().images().info().mount().save(tmp_path, storage)
    file = path if ros == 1 else next(path.glob("drive*"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(InputError, match=r"drive.*cannot read this bag"):
        play(path)


@pytest.mark.parametrize(
    ("name", "lack", "topic"),
    [
        ("test1.bag", "no camera images", "/husky_velocity_controller/odom"),
        ("aruco_images.bag", "no odometry", "/raspicam_node/image/compressed"),
        ("nav2_turtlebot.mcap", "no camera images", "/amcl_pose"),
    ],
)
def test_real_bags_are_told_what_they_lack(cli, shared_data, name, lack, topic):
    done = cli("replay", shared_data("trajectories") / "bags" / name)
    assert done.status == 2 and lack in done.err and topic in done.err


def test_a_real_image_calibration_and_tf_tree_are_understood(shared_data):
    folder = shared_data("trajectories") / "bags"
    with closing(Bag(folder / "aruco_images.bag")) as bag:
        image = images.decode(bag.first("/raspicam_node/image/compressed"), "")
        camera = images.calibration(bag.first("/raspicam_node/camera_info"), False, image.shape[1::-1], "")
    assert (camera["fx"], camera["distortion"][0]) == pytest.approx((1014.343, 0.157), abs=1e-3)
    tree = TransformTree("")
    with closing(Bag(folder / "nav2_turtlebot.mcap")) as bag:
        tree.add(bag.first("/tf_static"))
    mount, head = tree.mount("base_link", "oakd_rgb_camera_optical_frame")
    assert head is None and mount["mount_rpy_rad"] == pytest.approx((0, 0, 0), abs=1e-9)
    assert mount["mount_xyz_m"] == pytest.approx((-0.06, 0, 0.244), abs=1e-3)
