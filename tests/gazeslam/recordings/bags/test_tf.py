"""The camera's place, by the rules of tf2."""

from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.base.errors import InputError
from gazeslam.recordings.account import Account
from gazeslam.recordings.bags.access import Bag
from gazeslam.recordings.bags.tf.collecting import TransformLog
from gazeslam.slam.base.geometry import HEAD_FROM_OPTICAL, rigid

IMAGES_S = (0.1, 0.4)
MOTIONS = {  # the head's turn, and where the lens is on it
    "pan": (lambda t: Rotation.from_euler("yz", (0.2, t)), (0, 0, 0)),
    "tilted pan": (lambda t: Rotation.from_euler("zy", (t, 0.2)), (0, 0, 0)),
    "hanging pan": (lambda t: Rotation.from_euler("zx", (t, np.pi)), (0, 0, 0)),
    "off-axis lens": (lambda t: Rotation.from_euler("z", t), (0.2, 0, 0.1)),
    "suspension": (lambda t: Rotation.from_euler("x", t / 5), (0.1, 0, 0.3)),
}


def moving(bag, name):
    """With tf at other times than the images. Gives the camera's true poses at the images."""
    turn_at, lens_m = MOTIONS[name]
    bag.link("head", "lens", lens_m, bag.optical, topic="/tf_static")
    for time_s in (0, 0.25, 0.5):
        bag.link("base", "head", (0, 0, 1), turn_at(time_s), time_s)
    return [rigid(turn_at(t).as_matrix(), (0, 0, 1)) @ rigid(HEAD_FROM_OPTICAL, lens_m) for t in IMAGES_S]


@pytest.mark.parametrize("name", MOTIONS)
def test_a_moving_camera_is_where_tf_says(play, camera_poses, seen, tmp_path, name):
    expected = moving(seen, name)
    path = seen.save(tmp_path, "MCAP")
    np.testing.assert_allclose(camera_poses(path), expected, atol=1e-5)
    settings, frames, _ = play(path)
    assert (frames[0].body_from_camera is None) == name.endswith("pan")
    again = {
        "camera.mount_xyz_m": settings.camera.mount_xyz_m,
        "camera.mount_rpy_rad": settings.camera.mount_rpy_rad,
    }
    np.testing.assert_allclose(camera_poses(path, again), expected, atol=1e-5)


@pytest.mark.parametrize(("name", "order"), [("pan", "yz"), ("tilted pan", "zy")])
@pytest.mark.parametrize("pitch_rad", [0.2, 0.26])
def test_a_stated_pitch_of_a_panning_camera_counts_once(camera_poses, seen, tmp_path, name, order, pitch_rad):
    moving(seen, name)
    poses = camera_poses(seen.save(tmp_path, "MCAP"), {"camera.mount_rpy_rad": [0, pitch_rad, 0]})
    turn = Rotation.from_euler(order, [{"y": pitch_rad, "z": 0.4}[axis] for axis in order])
    np.testing.assert_allclose(poses[1, :3, :3], turn.as_matrix() @ HEAD_FROM_OPTICAL, atol=1e-5)


@pytest.mark.parametrize(
    ("is_optical", "rpy_rad"),
    [
        *((False, angles) for angles in ((0, 0, 0), (0, 0.87, 0), (0, -1, 2), (0.05, 0.1, 1.57))),
        *((True, angles) for angles in ((0, np.pi / 2, 0), (0, -0.87, 0), (3.14, 0.1, 0), (0.5, 0, 3))),
    ],
)
def test_the_axes_of_a_frame_show_in_its_pose(play, seen, tmp_path, is_optical, rpy_rad):
    turn = Rotation.from_euler("xyz", rpy_rad)
    settings = play(
        seen.link("base", "lens", turn=turn * seen.optical if is_optical else turn).save(tmp_path, "MCAP")
    )[0]
    assert settings.camera.mount_rpy_rad == pytest.approx(rpy_rad, abs=1e-7)


def test_axes_that_could_be_either_are_asked_for(play, seen, tmp_path):
    path = seen.link("base", "lens", turn=Rotation.from_euler("y", np.pi / 2)).save(tmp_path)
    with pytest.raises(InputError, match=r"--set frames.camera_axes=optical"):
        play(path)
    assert play(path, {"frames.camera_axes": "body"})[0].camera.mount_rpy_rad == pytest.approx(
        (0, np.pi / 2, 0)
    )


def test_the_last_static_transform_holds_for_all_time(play, seen, tmp_path):
    seen.link("mast", "lens", turn=seen.optical, time_s=0.3, topic="/tf_static")
    seen.link(
        "base", "lens", turn=Rotation.from_euler("y", 0.1) * seen.optical, time_s=0.2, topic="/tf_static"
    )
    settings, frames, _ = play(seen.link("base", "lens", (np.nan, 0, 0), topic="/tf_static").save(tmp_path))
    assert (*settings.camera.mount_rpy_rad, *frames[0].head) == pytest.approx((0, 0.1, 0, 0, 0))


def test_a_frame_has_the_parent_of_its_time(camera_poses, seen, tmp_path):
    seen.link("base", "arm", (1, 0, 0), topic="/tf_static")
    for time_s in (0, 0.1, 0.2, 0.3, 0.45):
        seen.link("base" if time_s < 0.3 else "arm", "lens", (0, 0, 1), seen.optical, time_s)
    assert camera_poses(seen.save(tmp_path))[:, 0, 3] == pytest.approx([0, 1])


def test_images_that_tf_does_not_reach_are_left_out(play, seen, tmp_path):
    for time_s in (0, 0.05, 0.1):
        seen.link("base", "lens", turn=Rotation.from_euler("z", time_s) * seen.optical, time_s=time_s)
    assert len(play(seen.save(tmp_path))[1]) == 1 and "after the camera's tf: 1 of 2" in play.findings


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_height_is_above_this_robots_footprint(play, build, tmp_path, is_moved):
    bag = build().odometry(child="r1/base_link").images().info()
    bag.link("r1/base_footprint", "r1/base_link", (0, 0, 0.25), topic="/tf_static")
    bag.link("r1/base_link", "lens", (0, 0, 0.3), bag.optical).link("odom", "base_footprint", (0, 0, -4))
    bag.link("odom", "r1/base_link" if is_moved else "r1/base_footprint")
    assert play(bag.save(tmp_path))[0].camera.mount_xyz_m[2] == pytest.approx(0.55)


def test_both_types_of_message_on_tf_are_read(play, build, tmp_path):
    bag = build(1).odometry().images().info().link("base", "mast", (0, 0, 0.5), kind="tf/tfMessage")
    assert play(bag.link("mast", "lens", turn=bag.optical).save(tmp_path))[0].camera.mount_xyz_m == (
        0,
        0,
        0.5,
    )


def test_a_real_tree_is_understood(build, shared_data):
    path, log = shared_data("trajectories") / "bags" / "nav2_turtlebot.mcap", TransformLog([["/tf_static"]])
    with closing(Bag(path, Account())) as bag:
        log.add("/tf_static", bag.first("/tf_static"))
    pose = log.tree(path, Account()).lookup("base_link", "oakd_rgb_camera_optical_frame", np.zeros(1))
    np.testing.assert_allclose(pose[0], rigid(HEAD_FROM_OPTICAL, (-0.06, 0, 0.244)), atol=1e-3)
