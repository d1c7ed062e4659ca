"""Writing frames as a ROS 2 bag, so that other SLAM systems can run on them."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.files import write_text, writing
from gazeslam.base.ledger import ledger_over
from gazeslam.base.settings import Settings
from gazeslam.formats.trajectory import Trajectory
from gazeslam.recordings.bags.access import FIRST_STAMP_NS, HEAD_JOINTS, Message, need_rosbags
from gazeslam.recordings.settings import SETTINGS_FILE, settings_to_record
from gazeslam.scenarios.loader import dump_toml
from gazeslam.sim.sensors.extras import NO_EXTRAS, Extras, Scan
from gazeslam.slam.base.geometry import Array, between
from gazeslam.slam.base.sensors import Frame

_WORLD, _BODY, _CAMERA = "odom", "base_link", "camera_optical_frame"
_LASER = "laser"
_UNKNOWN_COVARIANCE = np.zeros(36)


class BagWriter:
    """An MCAP bag in a new folder, with the estimator's settings beside it in `recording.toml`."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        """`settings` are a scenario or a recording's."""
        need_rosbags()
        from rosbags.rosbag2 import StoragePlugin, Writer
        from rosbags.typesys import Stores, get_typestore

        self._folder, self._settings = folder, settings_to_record(settings)
        self._store = get_typestore(Stores.ROS2_HUMBLE)
        self._connections: dict[str, Any] = {}
        self._previous: Frame | None = None
        self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        self._is_damaged = False
        with writing(folder):
            self._writer.open()
        self._record_files()
        write_text(folder / SETTINGS_FILE, dump_toml(self._settings))

    def add(self, frame: Frame, true_pose: Array | None, extras: Extras = NO_EXTRAS) -> None:
        if frame.image is None:
            raise InputError("a bag is written from images, and these frames have only bearings")
        time_ns = round(frame.time_s * 10**9)
        if not 0 <= time_ns < 2**31 * 10**9:
            raise InputError(
                f"the frame at {frame.time_s} s is outside ROS's clock, which runs from 0 to 2^31 s"
            )
        time_ns = max(time_ns, FIRST_STAMP_NS)
        stamp = self._make("builtin_interfaces/Time", *divmod(time_ns, 10**9))
        world, body, camera = (
            self._make("std_msgs/Header", stamp, name) for name in (_WORLD, _BODY, _CAMERA)
        )
        nothing = np.zeros(0)
        messages = {
            "/tf": self._transforms(frame, world, body, extras.scan),
            "/odom": self._odometry(frame, world),
            "/joint_states": self._make(
                "sensor_msgs/JointState", body, HEAD_JOINTS, np.array(frame.head, float), nothing, nothing
            ),
            "/camera/camera_info": self._camera_info(camera),
            "/camera/image_raw": self._image(
                frame.image if frame.raw_image is None else frame.raw_image, camera
            ),
        }
        if true_pose is not None:
            messages["/ground_truth"] = self._make("geometry_msgs/PoseStamped", world, self._pose(true_pose))
        if extras.depth_m is not None:
            # REP 118 asks for a calibration beside a depth image. This one has the colour image's pixels.
            messages["/camera/depth/camera_info"] = messages["/camera/camera_info"]
            messages["/camera/depth/image_raw"] = self._image(extras.depth_m.astype("<f4"), camera)
        if extras.scan:
            messages["/scan"] = self._scan(extras.scan, frame, self._make("std_msgs/Header", stamp, _LASER))
        for topic, message in messages.items():
            self._write(topic, time_ns, message)
        self._previous = frame

    def close(self) -> None:
        """A bag that cannot be finished is left like one that lost power, which replays as far as it goes."""
        try:
            if not self._is_damaged:
                with writing(self._folder):
                    self._writer.close()
        except GazeslamError:
            (self._folder / "metadata.yaml").unlink(missing_ok=True)
            raise
        finally:
            self._record_files()

    def _record_files(self) -> None:
        """The library writes these two in place, unseen by the folder's ledger."""
        for path in (self._folder / f"{self._folder.name}.mcap", self._folder / "metadata.yaml"):
            if path.exists() and (ledger := ledger_over(path)):
                ledger.record_as_it_is(path)

    def _write(self, topic: str, time_ns: int, message: Message) -> None:
        kind = message.__msgtype__
        self._is_damaged = True  # unless the message is written whole
        with writing(self._folder):
            if topic not in self._connections:
                self._connections[topic] = self._writer.add_connection(topic, kind, typestore=self._store)
            self._writer.write(self._connections[topic], time_ns, self._store.serialize_cdr(message, kind))
        self._is_damaged = False

    def _make(self, kind: str, *fields: Any) -> Message:
        return self._store.types[kind.replace("/", "/msg/")](*fields)

    def _pose(self, pose: Array) -> Message:
        lifted = Trajectory.from_planar(np.zeros(1), pose)
        position = self._make("geometry_msgs/Point", *lifted.positions_m[0])
        return self._make("geometry_msgs/Pose", position, self._quaternion(lifted.quaternions_xyzw[0]))

    def _quaternion(self, xyzw: Array) -> Message:
        return self._make("geometry_msgs/Quaternion", *xyzw)

    def _vector(self, x: float, y: float, z: float) -> Message:
        return self._make("geometry_msgs/Vector3", x, y, z)

    def _odometry(self, frame: Frame, header: Message) -> Message:
        forward, left, turn = 0.0, 0.0, 0.0
        if before := self._previous:
            step = between(before.odometry_pose, frame.odometry_pose)
            forward, left, turn = (step / (frame.time_s - before.time_s)).tolist()
        twist = self._make("geometry_msgs/Twist", self._vector(forward, left, 0), self._vector(0, 0, turn))
        return self._make(
            "nav_msgs/Odometry",
            header,
            _BODY,
            self._make(
                "geometry_msgs/PoseWithCovariance", self._pose(frame.odometry_pose), _UNKNOWN_COVARIANCE
            ),
            self._make("geometry_msgs/TwistWithCovariance", twist, _UNKNOWN_COVARIANCE),
        )

    def _transforms(self, frame: Frame, world: Message, body: Message, scan: Scan | None) -> Message:
        body_from_camera = self._settings.camera.body_from_camera(frame.head)
        camera_xyzw = Rotation.from_matrix(body_from_camera[:3, :3]).as_quat()
        links: tuple[tuple[Message, str, Any, Message], ...] = (
            (world, _BODY, (*frame.odometry_pose[:2], 0), self._pose(frame.odometry_pose).orientation),
            (body, _CAMERA, body_from_camera[:3, 3], self._quaternion(camera_xyzw)),
            *(
                [(body, _LASER, (0, 0, scan.ring.height_m or 0.2), self._quaternion(np.eye(4)[3]))]
                if scan
                else []
            ),
        )
        transforms = [
            self._make(
                "geometry_msgs/TransformStamped",
                header,
                child,
                self._make(
                    "geometry_msgs/Transform", self._make("geometry_msgs/Vector3", *position_m), rotation
                ),
            )
            for header, child, position_m, rotation in links
        ]
        return self._make("tf2_msgs/TFMessage", transforms)

    def _camera_info(self, header: Message) -> Message:
        camera = self._settings.camera
        matrices = (camera.matrix, np.eye(3), camera.matrix @ np.eye(3, 4))
        whole_image = self._make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        count = len(camera.distortion)
        model, least = ("rational_polynomial", 8) if count > 5 else ("plumb_bob", 5)
        if camera.distortion_model == "fisheye":
            model, least = "equidistant", 4
        coefficients = np.pad(np.array(camera.distortion, float), (0, max(least - count, 0)))
        lens = (model, coefficients, *(matrix.ravel() for matrix in matrices))
        return self._make(
            "sensor_msgs/CameraInfo", header, camera.height, camera.width, *lens, 0, 0, whole_image
        )

    def _image(self, image: Array, header: Message) -> Message:
        height, width = image.shape[:2]
        encoding = "rgb8" if image.ndim == 3 else "mono8" if image.itemsize == 1 else "32FC1"
        return self._make(
            "sensor_msgs/Image",
            header,
            height,
            width,
            encoding,
            0,
            image[0].nbytes,
            image.ravel().view(np.uint8),
        )

    def _scan(self, scan: Scan, frame: Frame, header: Message) -> Message:
        step_rad, period_s = 2 * np.pi / scan.ring.beams, frame.time_s - (self._previous or frame).time_s
        sweep = (0.0, 2 * np.pi - step_rad, step_rad, 0.0, period_s, 0.0, scan.ring.max_range_m)
        return self._make(
            "sensor_msgs/LaserScan", header, *sweep, scan.ranges_m.astype(np.float32), np.zeros(0, np.float32)
        )
