"""Where OpenLORIS, TUM RGB-D, KITTI and EuRoC keep their images, their calibration and their truth."""

import re
from pathlib import Path

import numpy as np

from gazeslam.attention.images import list_images
from gazeslam.base.errors import InputError
from gazeslam.base.files import read_text
from gazeslam.formats.opencv_files import read_document
from gazeslam.formats.tables import TIME, read_table
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.yaml_files import read_numbers
from gazeslam.recordings.cameras.calibration import LensCalibration
from gazeslam.recordings.cameras.files import read_calibration
from gazeslam.recordings.folders.layout import find_file, need_file
from gazeslam.recordings.folders.pictures import (
    ImageList,
    PictureSet,
    frame_times_s,
    image_size,
    read_listing,
)
from gazeslam.recordings.transforms import Link, TransformTree
from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, Array, rigid

_OPENLORIS_FRAMES = {
    "color.txt": "d400_color_optical_frame",
    "fisheye1.txt": "t265_fisheye1_optical_frame",
    "fisheye2.txt": "t265_fisheye2_optical_frame",
}
# The three Kinects' colour cameras, from the data set's page of file formats: fx, fy, cx, cy and distortion.
_FREIBURG = {
    "1": ((517.3, 516.5, 318.6, 255.3), (0.2624, -0.9531, -0.0054, 0.0026, 1.1633)),
    "2": ((520.9, 521.0, 325.1, 249.7), (0.2312, -0.7849, -0.0033, -0.0001, 0.9172)),
    "3": ((535.4, 539.2, 320.1, 247.6), ()),
}
_KITTI_CAMERAS = tuple(f"image_{number}" for number in (0, 2, 1, 3))
_KITTI_HEIGHT_M = 1.65
_LEAST_HEIGHT_M = 0.1


def published_pictures(path: Path) -> PictureSet | None:
    """Of a data set's folder, or of the list or the folder of one of its cameras."""
    return _openloris(path) or _tum(path) or _kitti(path) or _euroc(path)


def _openloris(path: Path) -> PictureSet | None:
    listing = (
        find_file(path, *_OPENLORIS_FRAMES) if path.is_dir() and not find_file(path, "rgb.txt") else path
    )
    if listing is None or listing.name.lower() not in _OPENLORIS_FRAMES:
        return None
    folder, frame = listing.parent, _OPENLORIS_FRAMES[listing.name.lower()]
    sensors, transforms = find_file(folder, "sensors.yaml"), find_file(folder, "trans_matrix.yaml")
    return PictureSet(
        "OpenLORIS",
        (folder,),
        read_listing(listing),
        read_calibration(sensors, frame) if sensors else None,
        _openloris_mount(transforms, frame) if transforms else None,
    )


def _openloris_mount(path: Path, frame: str) -> Array:
    links = []
    try:
        for entry in read_document(path)["trans_matrix"]:
            pose = _rigid_pose(f"{path}: the matrix of {entry['child_frame']}", entry["matrix"])
            poses = Trajectory.from_matrices(np.zeros(1), pose[None])
            links.append(Link(entry["parent_frame"], entry["child_frame"], poses))
        tree = TransformTree(links)
    except (KeyError, TypeError):
        raise InputError(
            f"{path}: expected trans_matrix, a list of parent_frame, child_frame and matrix"
        ) from None
    if not tree.path("base_link", frame):
        raise InputError(f"{path}: it does not join base_link and {frame}; it has: {', '.join(tree.frames)}")
    return tree.lookup("base_link", frame, np.zeros(1))[0]


def _rigid_pose(place: str, value: object) -> Array:
    pose = read_numbers(place, value, 16).reshape(4, 4)
    rotation = pose[:3, :3]
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.05 or np.linalg.det(rotation) < 0:
        raise InputError(f"{place} is not a rotation and a shift")
    return pose


def _tum(path: Path) -> PictureSet | None:
    """Its folder's name, or the comment atop its list, says which Kinect it was."""
    listing = find_file(path, "rgb.txt") if path.is_dir() else path
    if listing is None or listing.name.lower() != "rgb.txt":
        return None
    comments = re.findall(r"(?m)^#.*", read_text(listing)[:500])
    kinect = re.search(r"freiburg([123])", " ".join([*comments, listing.resolve().parent.name]).lower())
    if not kinect:
        return None
    intrinsics, distortion = _FREIBURG[kinect[1]]
    place = f"TUM RGB-D's camera Freiburg {kinect[1]}"
    lens = LensCalibration.from_intrinsics(place, (640, 480), *intrinsics, distortion=distortion)
    images = read_listing(listing)
    return PictureSet(
        "TUM RGB-D", (listing.parent,), images, lens if image_size(images) == lens.size else None
    )


def _kitti(path: Path) -> PictureSet | None:
    if not path.is_dir() or find_file(path, "rgb.txt"):
        return None
    images = path if path.name.lower() in _KITTI_CAMERAS else find_file(path, *_KITTI_CAMERAS)
    if images is None:
        return None
    folder = images.parent
    times, paths = need_file(folder, "times.txt"), list_images(images)
    times_s = frame_times_s(read_table(times, [TIME]))
    if len(times_s) != len(paths):
        raise InputError(f"{times} has {len(times_s)} times, but {images} has {len(paths)} images")
    calibration = find_file(folder, "calib.txt")
    lens = read_calibration(calibration, f"P{images.name[-1]}") if calibration else None
    first_from_camera = lens.frame_from_camera(True) if lens else np.eye(4)
    published = folder.resolve().parent.parent / "poses" / f"{folder.resolve().name}.txt"
    return PictureSet(
        "KITTI",
        (folder,),
        ImageList(images, times_s, paths),
        lens,
        rigid(HEAD_FROM_OPTICAL, (0, 0, _KITTI_HEIGHT_M)) @ first_from_camera,
        find_file(folder, "poses.txt", published.name) or (published if published.exists() else None),
        first_from_camera,
    )


def _euroc(path: Path) -> PictureSet | None:
    if not path.is_dir() or find_file(path, "rgb.txt"):
        return None
    camera = path if find_file(path, "data.csv") else find_file(find_file(path, "mav0") or path, "cam0")
    if camera is None or not camera.is_dir() or not find_file(camera, "data"):
        return None
    rig, sensor = camera.resolve().parent, find_file(camera, "sensor.yaml")
    lens = read_calibration(sensor) if sensor else None
    entries = read_document(sensor) if sensor else {}
    rig_from_camera = _rigid_pose(f"{sensor}: T_BS", entries["T_BS"]) if "T_BS" in entries else None
    # The published rig's frame is its IMU's, with x up. One with z up and a height is a ground robot's own.
    is_body = (
        rig_from_camera is not None
        and rig_from_camera[2, 1] < -0.5
        and rig_from_camera[2, 3] > _LEAST_HEIGHT_M
    )
    truth = find_file(rig, "state_groundtruth_estimate0")
    return PictureSet(
        "EuRoC",
        (rig.parent, rig) if rig.name.lower() == "mav0" else (rig,),
        read_listing(need_file(camera, "data.csv"), need_file(camera, "data"), in_nanoseconds=True),
        lens,
        rig_from_camera if is_body else None,
        find_file(truth, "data.csv") if truth else None,
        rig_from_camera,
    )
