"""One drive, written in forms that a seed draws, always reads as the same recording."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, lift, rigid, rotation_from_rpy

TIMES_S = np.arange(6) / 10
POSES = np.column_stack([1 + TIMES_S, TIMES_S**2, 3 + TIMES_S / 5])
PIXELS = np.random.default_rng(0).integers(0, 256, (len(TIMES_S), 48, 64, 3), np.uint8)
BODY_FROM_CAMERA = rigid(rotation_from_rpy(0.03, 0.4, -0.2) @ HEAD_FROM_OPTICAL, (0.2, -0.1, 0.7))
ENCODINGS = {
    "rgb8": lambda rgb: rgb,
    "bgr8": lambda rgb: rgb[..., ::-1].copy(),
    "rgba8": lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA),
    "rgb16": lambda rgb: (rgb.astype("u2") << 4).astype(">u2"),
    "bgr16": lambda rgb: rgb[..., ::-1].astype("<u2", order="C") << 8,
    "rgb8; png compressed bgr8": lambda rgb: rgb[..., ::-1].copy(),
}


def split(pose):
    return pose[:3, 3], Rotation.from_matrix(pose[:3, :3])


def any_pose(random):
    return rigid(Rotation.from_quat(random.normal(size=4)).as_matrix(), random.normal(size=3))


def add_robot(bag, random, space, prefix, body_from_camera, poses):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    def name(frame):
        return pick("", "/") + prefix + frame

    def link(parent, child, pose):
        is_static = random.random() < 0.6
        for time_s in [pick(None, 0, 99)] if is_static else TIMES_S:
            bag.link(name(parent), name(child), *split(pose), time_s, f"{space}/tf" + "_static" * is_static)

    # A chain of any links, whose last one ends at the camera, and branches that lead elsewhere.
    base_pose = rigid(np.eye(3), (0, 0, 0.1))
    link("base_footprint", "base_link", base_pose)
    chain = {"base_footprint": np.eye(4), "base_link": base_pose}
    for index in range(random.integers(5)):
        parent, pose = pick(*chain), any_pose(random)
        link(parent, f"part{index}", pose)
        chain[f"part{index}"] = chain[parent] @ pose
    camera, parent = pick("lens_optical", "lens", "camera_link"), pick(*chain)
    axes = rigid(HEAD_FROM_OPTICAL.T if camera == "camera_link" else np.eye(3), (0, 0, 0))
    link(parent, camera, np.linalg.inv(chain[parent]) @ body_from_camera @ axes)

    followed, marker, in_tf = pick(*chain), pick(*chain), random.random() < 0.3
    truth_topic, truth_in_tf = space + pick("/ground_truth", "/gt", "/mocap/odom"), random.random() < 0.4
    encoding, folder = pick(*ENCODINGS), space + pick("", "/camera", "/front/color")
    topic = f"{folder}/image_raw" + "/compressed" * ("png" in encoding)
    bag.info(f"{folder}/camera_info", distortion=(0,) * pick(0, 5, 8), frame=name(camera))
    for time_s, pose, pixels in zip(TIMES_S, map(lift, poses), PIXELS, strict=True):
        bag.images(encoding, ENCODINGS[encoding](pixels), topic, [time_s], name(camera))
        bag.link(name("odom"), name("base_footprint"), *split(pose), time_s, f"{space}/tf")
        if not in_tf:
            bag.pose(f"{space}/odom", time_s, *split(pose @ chain[followed]), name(followed), name("odom"))
        if truth_in_tf:
            bag.link("world", name(marker), *split(pose @ chain[marker]), time_s, truth_topic)
        else:
            bag.pose(truth_topic, time_s, *split(pose @ chain[marker]), name(marker), "world")
    return topic


@pytest.mark.parametrize("seed", range(40))
def test_every_form_gives_the_same_recording(play, build, tmp_path, seed):
    random = np.random.default_rng(seed)
    bag, space, prefix = (
        build(1 + seed % 2),
        random.choice(["", "/r1", "/lab/r1"]),
        random.choice(["", "r1/"]),
    )
    topic, stated = add_robot(bag, random, space, prefix, BODY_FROM_CAMERA, POSES), {}
    if random.random() < 0.5:  # another robot, whose frames may have the very same names
        other_prefix = random.choice([prefix, "r2/"])
        add_robot(bag, random, space.removesuffix("/r1") + "/r2", other_prefix, any_pose(random), -POSES)
        stated = {"topics.image": topic}
    bag.messages = [bag.messages[row] for row in random.permutation(len(bag.messages))]
    settings, frames, truth = play(bag.save(tmp_path, random.choice(["MCAP", "SQLITE3"])), stated)

    assert settings.camera.intrinsics == (50, 51, 31.5, 22.5)
    assert [frame.time_s - 1.7e9 for frame in frames] == pytest.approx(TIMES_S, abs=1e-6)
    np.testing.assert_array_equal([frame.image for frame in frames], PIXELS)
    np.testing.assert_allclose([[frame.odometry_pose for frame in frames], truth], [POSES] * 2, atol=1e-9)
    for frame in frames:
        assert frame.body_from_camera is None
        np.testing.assert_allclose(settings.camera.body_from_camera(frame.head), BODY_FROM_CAMERA, atol=1e-9)
