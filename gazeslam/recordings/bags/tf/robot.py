"""Which frames of a tree are the robot's base and its odometry, and how its camera's frame is turned."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from gazeslam.base.errors import InputError
from gazeslam.recordings.account import Account
from gazeslam.recordings.cameras.calibration import LensCalibration
from gazeslam.recordings.settings import StatedSettings
from gazeslam.recordings.transforms import TransformTree, is_known
from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, Array, rigid, rotation_from_rpy

_BASES = (re.compile("footprint", re.IGNORECASE), re.compile("base_?link$", re.IGNORECASE))
_ODOMETRY = re.compile("odom[^/]*$", re.IGNORECASE)
_WORLD = re.compile("(odom[^/]*|map|world|earth|utm)$", re.IGNORECASE)
_RIGHT_EYE = re.compile("right", re.IGNORECASE)
_LINK_FROM_OPTICAL = rigid(HEAD_FROM_OPTICAL, (0, 0, 0))


def on_robot(tree: TransformTree, frame: str, other: str, world: str = "") -> list[str] | None:
    """The path between two frames, unless it leads through the world, as to another robot."""
    path = tree.path(frame, other)
    return path if path and not any(step == world or _WORLD.search(step) for step in path[1:]) else None


def find_base(tree: TransformTree, frame: str, world: str = "", footprint: bool = True) -> str | None:
    """The nearest base_footprint of the robot that carries `frame`, or else its base_link."""
    for pattern in _BASES[not footprint :]:
        paths = [on_robot(tree, frame, name, world) for name in tree.frames if pattern.search(name)]
        if any(paths):
            return min(filter(None, paths), key=len)[-1]
    return None


def odometry_in_tf(
    path: Path, tree: TransformTree, camera: str, stated: StatedSettings
) -> tuple[str, str] | None:
    """The fixed frame that the robot's odometry counts from, and the frame that it moves."""
    given = stated.alone.frames
    starts = [given.body or camera] if (given.body or camera) in tree.frames else tree.frames
    found = set()
    for ancestors in map(tree.ancestors, starts):
        for child, parent in pairwise(ancestors):
            is_meant = parent == given.odometry if given.odometry else _ODOMETRY.search(parent)
            if is_meant and len(tree.times_s(parent, ancestors[0])):
                is_moved = len(tree.times_s(parent, child))
                found.add(
                    (parent, given.body or (child if is_moved else find_base(tree, ancestors[0]) or child))
                )
                break
    if len(found) > 1:
        choices = "".join(
            f"\n  --set frames.odometry={parent} --set frames.body={child}" for parent, child in sorted(found)
        )
        raise InputError(f"{path}: several links of tf could be the odometry; choose one:{choices}")
    return found.pop() if found else None


def in_optical_axes(
    path: Path,
    tree: TransformTree,
    frame: str,
    body_from_frame: Array,
    stated: StatedSettings,
    account: Account,
) -> Array:
    """`frame_from_optical`. ROS asks for an optical frame, but many drivers name one with x forward."""
    axes = stated.alone.frames.camera_axes or _guess_axes(tree, frame, body_from_frame[:, :3, :3], stated)
    if axes is None:
        raise InputError(
            f"{path}: the camera may look along the z of {frame!r}, as in an optical frame, or along its x; "
            "neither its name nor its pose tells which. Choose one:"
            "\n  --set frames.camera_axes=optical\n  --set frames.camera_axes=body"
        )
    account.understood["camera's frame"] = f"{frame}, looking along its {'z' if axes == 'optical' else 'x'}"
    if axes == "body" and not stated.alone.frames.camera_axes:
        account.note(
            f"{frame} is not turned like an optical frame, so the camera is taken to look along its x."
        )
    return np.eye(4) if axes == "optical" else _LINK_FROM_OPTICAL


def _guess_axes(tree: TransformTree, frame: str, rotations: Array, stated: StatedSettings) -> str | None:
    if "optical" in frame.lower():
        return "optical"
    for child in tree.frames:
        if (
            "optical" in child.lower()
            and frame in tree.ancestors(child)
            and not len(tree.times_s(frame, child))
        ):
            turn = tree.lookup(frame, child, np.zeros(1))[0, :3, :3]
            if max(turn[2, 2], turn[0, 2]) > 0.95:
                return "optical" if turn[2, 2] > 0.95 else "body"
    if stated.has("camera", "mount_rpy_rad"):
        wanted = rotation_from_rpy(*stated.alone.camera.mount_rpy_rad)
        as_body, as_optical = (
            np.sum(rotations * goal, axis=(1, 2)).max() for goal in (wanted, wanted @ HEAD_FROM_OPTICAL)
        )
        return "body" if as_body > as_optical else "optical"
    # Cameras are mounted with their rows about level: an optical frame's x, or the other kind's y.
    x_up, y_up = np.median(np.abs(rotations[:, 2, :2]), axis=0)
    z_up, x_forward = np.median(rotations[:, [2, 0], [2, 0]], axis=0)
    if y_up > x_up + 0.2:
        return "optical"
    if x_up > y_up + 0.2:  # at the last, it looks straight down or is an optical frame on its side
        return "body" if x_up < 0.95 or frame.lower().endswith("link") else None
    if z_up > 0.7:
        return "body"
    return "optical" if z_up < -0.7 and x_forward < 0.7 else None  # looking down, unless it hangs upside down


def optical_from_camera(
    tree: TransformTree,
    frame: str,
    frame_from_optical: Array,
    lens: LensCalibration,
    rectified: bool,
    time_s: float,
) -> Array:
    """Both eyes of a stereo pair should name the first one's frame, but some drivers give each its own."""
    pose = lens.frame_from_camera(rectified)
    if lens.baseline_m.any():
        first_eye_m = frame_from_optical[:3, :3] @ -lens.baseline_m
        poses = np.concatenate(
            [
                tree.lookup(frame, other, np.array([time_s]))
                for other in tree.frames
                if on_robot(tree, frame, other)
            ]
        )
        misses_m = np.linalg.norm(poses[is_known(poses), :3, 3] - first_eye_m, axis=1)
        if _RIGHT_EYE.search(frame) or (misses_m < 0.2 * np.linalg.norm(first_eye_m)).any():
            pose[:3, 3] = 0
    return pose
