"""Topics, stamps, odometry and truth, and the three real bags."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.base.errors import InputError

TENTHS_S = np.arange(8) / 10


def elapsed_s(frames):
    return [round(frame.time_s - 1.7e9, 5) for frame in frames]


@pytest.mark.parametrize(("ros", "storage"), [(1, None), (2, "SQLITE3"), (2, "MCAP")])
def test_a_bag_gives_calibration_mount_and_odometry_at_the_header_stamps(play, build, tmp_path, ros, storage):
    bag = build(ros).odometry().odometry("/ground_truth/state").images().info().mount()
    bag.images("16UC1", np.ones((48, 64), "<u2"), "/cam/depth/image_raw").info("/cam/depth/camera_info", fx=9)
    settings, frames, truth = play(
        bag.images("jpeg", topic="/cam/image_raw/compressed").save(tmp_path, storage)
    )
    assert settings.camera.intrinsics == (50, 51, 31.5, 22.5) and settings.camera.distortion[0] == -0.2
    assert settings.camera.mount_xyz_m == pytest.approx((0.2, -0.1, 0.6))
    assert settings.camera.mount_rpy_rad == pytest.approx((0.02, 0.3, -0.1))
    assert elapsed_s(frames) == [0.1, 0.4]
    assert [frames[1].odometry_pose[0], truth[1][0]] == pytest.approx([0.8, 0.8], abs=1e-5)


def test_settings_stand_in_for_what_a_bag_lacks_and_choose_among_topics(play, build, tmp_path):
    path = build().odometry().odometry("/filtered", x_m=7).images().info(fx=0, projected_fx=0).save(tmp_path)
    with pytest.raises(InputError, match=r"--set topics.odometry=/filtered\n  --set topics.odometry=/odom"):
        play(path)
    stated = {"topics.odometry": "filtered", "camera.fx": 70, "camera.mount_xyz_m": [0, 0, 1]}
    settings, frames, _ = play(path, stated)
    assert (settings.camera.fx, frames[0].odometry_pose[0]) == (70, 7)
    with pytest.raises(InputError, match="did you mean '/odom'"):
        play(path, stated | {"topics.odometry": "/odon"})


def test_odometry_may_come_from_tf_or_from_a_table(play, build, tmp_path):
    bag = build().images().info().mount().link("map", "odom", (5, 5, 0))
    with pytest.raises(InputError, match="no odometry"):
        play(bag.save(tmp_path, name="without"))
    (tmp_path / "wheels.csv").write_text("time,x,y,yaw\n1700000000,0,0,0\n1700000001,3,0,0\n")
    frames = play(tmp_path / "without", {"files.odometry": tmp_path / "wheels.csv"})[1]
    assert frames[1].odometry_pose == pytest.approx((1.2, 0, 0), abs=1e-5)
    for time_s in TENTHS_S:
        bag.link("odom", "base_footprint", (time_s, 0, 0), time_s=time_s)
    assert play(bag.save(tmp_path))[1][1].odometry_pose == pytest.approx((0.4, 0, 0), abs=1e-5)


def test_odometry_of_a_sensor_is_moved_to_the_base(play, build, tmp_path):
    bag = build().images().info().link("base_link", "lens", (0.3, 0, 0.5), build.optical)
    for time_s in TENTHS_S:
        turn = Rotation.from_euler("z", time_s)
        bag.pose("/odom", time_s, turn.apply((0.3, 0, 0.5)), turn * bag.optical, "lens")
    settings, frames, _ = play(bag.save(tmp_path))
    assert [*frames[1].odometry_pose, *settings.camera.mount_xyz_m] == pytest.approx(
        [0, 0, 0.4, 0.3, 0, 0.5], abs=1e-5
    )


def test_stamps_out_of_order_are_put_in_place_or_left_out_and_counted(play, build, tmp_path):
    bag = build().odometry(times_s=(None, 0, 0.3, 0.2, 0.5, 40, 0.6, 0.7)).odometry(times_s=[0.8], x_m=np.nan)
    frames = play(bag.images(times_s=(0.1, 0.4, 0.2, 0.4, None, 0.5)).info().mount().save(tmp_path))[1]
    assert elapsed_s(frames) == [0.1, 0.2, 0.4, 0.5]
    assert [frame.odometry_pose[0] for frame in frames] == pytest.approx([0.2, 0.4, 0.8, 1], abs=1e-5)
    for count in (
        "order of time: 1.",
        "out of order: 2 of 9",
        "out of order: 2 of 6",
        "bad quaternion: 1 of 7",
    ):
        assert count in play.findings


@pytest.mark.parametrize("form", ["marker", "tf messages", "tf", "camera"])
def test_the_truth_is_found_and_moved_to_the_base(play, build, tmp_path, form):
    turn, place_m = Rotation.from_euler("z", 1.57), np.array([0.3, 0, 0.2])
    bag = build().images().info().link("base", "lens", place_m, build.optical, topic="/tf_static")
    bag.link("base", "marker", place_m, turn, topic="/tf_static")
    for time_s in TENTHS_S:
        heading, position_m = Rotation.from_euler("z", time_s), np.array([time_s, time_s**2, 0])
        bag.pose("/odom", time_s, position_m, heading)
        marker_m = position_m + heading.apply(place_m)
        if form == "marker":
            bag.pose("/vicon/odom", time_s, marker_m, heading * turn, "marker", "world")
        elif form == "camera":
            bag.pose("/mocap", time_s, marker_m, heading * bag.optical, None, "world")
        else:
            topic = "/tf" if form == "tf" else "/gt"
            bag.link("world", "marker", marker_m, heading * turn, time_s, topic)
            bag.link("world", "box", (time_s, 9, 0), time_s=time_s, topic=topic)
    _, frames, truth = play(
        bag.save(tmp_path), {"topics.truth": "/tf", "frames.truth": "marker"} if form == "tf" else {}
    )
    np.testing.assert_allclose(truth, [frame.odometry_pose for frame in frames], atol=1e-6)


def test_a_true_pose_with_nan_is_a_gap_and_the_truth_can_be_switched_off(play, seen, tmp_path):
    for time_s in TENTHS_S:
        seen.pose("/vicon/robot", time_s, (np.nan if time_s == 0.4 else 2 * time_s, 0, 0), child=None)
    path = seen.mount().save(tmp_path)
    assert [pose is None for pose in play(path)[2]] == [False, True]
    assert play(path, {"topics.truth": False})[2] == [None, None]


def test_a_truth_that_drives_sideways_is_named(play, seen, tmp_path, caplog):
    for time_s in np.arange(0, 3, 0.1):
        seen.odometry(times_s=[0.7 + time_s])
        seen.pose("/gt", time_s, (2 * time_s, 0, 0), Rotation.from_euler("z", np.pi / 2), None)
    play(seen.mount().save(tmp_path))
    assert "90 degrees off the odometry's direction" in caplog.text


FAULTS = {
    "no calibration": lambda bag: bag.odometry().images().mount(),
    "not calibrated": lambda bag: bag.odometry().images().info(fx=0, projected_fx=0).mount(),
    "calibration is for 128x96 images": lambda bag: bag.odometry().images().info(size=(96, 128)).mount(),
    "tf does not join 'base' and 'lens'": lambda bag: bag.odometry().images().info().link("odom", "base"),
    "the encoding is 'p010'": lambda bag: bag.odometry().images("p010").info().mount(),
    "bytes are not a 64x48 rgba8 image": lambda bag: bag.odometry().images("rgba8").info().mount(),
    "/odom: time runs backwards": lambda bag: bag.odometry(times_s=[*range(9)] * 2).images().info().mount(),
    "every header has the same stamp": lambda bag: bag.odometry(times_s=(0, 0)).images().info().mount(),
    "camera.time_offset_s": lambda bag: bag.odometry(times_s=(50, 51)).images().info().mount(),
    "/odom: every pose holds NaN": lambda bag: bag.odometry(x_m=np.nan).images().info().mount(),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_bag_is_refused_with_its_cause(play, build, tmp_path, message):
    with pytest.raises(InputError, match=message):
        play(FAULTS[message](build()).save(tmp_path, "MCAP"))


@pytest.mark.parametrize(
    ("name", "lack", "topic"),
    [
        ("test1.bag", "no camera images", "/husky_velocity_controller/odom"),
        ("aruco_images.bag", "no odometry", "/raspicam_node/image/compressed"),
        ("nav2_turtlebot.mcap", "no camera images", "/amcl_pose"),
    ],
)
def test_real_bags_are_told_what_they_lack(cli, build, shared_data, name, lack, topic):
    done = cli("replay", shared_data("trajectories") / "bags" / name)
    assert done.status == 2 and lack in done.err and topic in done.err


def test_a_real_image_and_its_calibration_are_understood(play, build, shared_data, tmp_path):
    (tmp_path / "wheels.csv").write_text("time,x,y,yaw\n1491682300,0,0,0\n1491682400,0,0,0\n")
    path = shared_data("trajectories") / "bags" / "aruco_images.bag"
    stated = {"files.odometry": tmp_path / "wheels.csv", "camera.mount_xyz_m": [0, 0, 1]}
    camera = play(path, stated)[0].camera
    assert (camera.fx, camera.distortion[0]) == pytest.approx((1014.343, 0.157), abs=1e-3)
